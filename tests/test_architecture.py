"""Imports run one way, user text never reaches eval, and the public interface is documented."""

import ast
import inspect
import re
import subprocess
import sys
from collections import Counter
from importlib.metadata import version
from pathlib import Path

import pytest

import catreg

PACKAGE_DIRECTORY = Path(catreg.__file__).parent
LAYERS = [
    {"arrays", "errors"},
    {"arguments", "differentiation", "settings", "parallel", "progress", "datasets"},
    {"formatting"},
    {"formula"},
    {"data"},
    {"io", "descriptive", "families"},
    {"objectives"},
    {"optimize"},
    {"core"},
    {"estimation"},
    {"inference"},
    {"diagnostics", "prediction"},
    {"tables"},
    {"plots", "summaries"},
    {"models"},
    {"__init__"},
]
LAYER_INDICES = {name: index for index, layer in enumerate(LAYERS) for name in layer}
TOOL_PACKAGES = {"inference", "diagnostics", "prediction", "tables", "plots"}
ABSTRACT_MODULES = {"families.base", "families.links", "objectives.base"}
SYNTAX_TREES = {
    path.relative_to(PACKAGE_DIRECTORY): ast.parse(path.read_text(encoding="utf-8"))
    for path in sorted(PACKAGE_DIRECTORY.rglob("*.py"))
}
PUBLIC_FUNCTIONS = [name for name in catreg.__all__ if inspect.isfunction(getattr(catreg, name))]


def iter_nodes(node_type):
    for path, tree in SYNTAX_TREES.items():
        yield from ((path, node) for node in ast.walk(tree) if isinstance(node, node_type))


def iter_imports():
    """Yield the importing file, its package and the imported module, without `catreg.`."""
    for path, node in iter_nodes(ast.ImportFrom):
        package = path.parts[0].removesuffix(".py")
        if node.module == "catreg":
            yield from ((path, package, alias.name) for alias in node.names)
        elif node.module.startswith("catreg."):
            yield path, package, node.module.removeprefix("catreg.")


def test_imports_run_one_way():
    upward_imports = [
        (path, module)
        for path, package, module in iter_imports()
        if (target := module.split(".")[0]) != package
        and LAYER_INDICES[target] >= LAYER_INDICES[package]
    ]
    assert upward_imports == []


def test_no_tool_imports_a_concrete_family_objective_or_model():
    concrete_imports = [
        (path, module)
        for path, package, module in iter_imports()
        if package in TOOL_PACKAGES
        and module.split(".")[0] in ("families", "objectives", "summaries", "models")
        and module not in ABSTRACT_MODULES
    ]
    assert concrete_imports == []


def test_no_class_name_has_two_meanings():
    counts = Counter(node.name.lstrip("_") for _, node in iter_nodes(ast.ClassDef))
    assert [name for name, definition_count in counts.items() if definition_count > 1] == []


def test_nothing_is_run_as_python():
    called_names = {x.func.id for _, x in iter_nodes(ast.Call) if isinstance(x.func, ast.Name)}
    assert not called_names & {"eval", "exec", "compile", "__import__"}


def test_heavy_libraries_load_only_when_used():
    command = [sys.executable, "-c", "import sys, catreg; print(*sys.modules)"]
    loaded_modules = subprocess.run(command, capture_output=True, text=True).stdout.split()
    assert "catreg" in loaded_modules
    heavy_modules = {"formulaic", "matplotlib", "narwhals", "tabulate", "tqdm"}
    heavy_modules |= {f"scipy.{name}" for name in ("linalg", "optimize", "special", "stats")}
    assert not heavy_modules & set(loaded_modules)


def test_version_equals_that_of_the_distribution():
    assert catreg.__version__ == version("catreg")


@pytest.mark.parametrize("name", catreg.__all__)
def test_public_names_have_an_example(name):
    assert ">>> " in inspect.getdoc(getattr(catreg, name))


@pytest.mark.parametrize("name", PUBLIC_FUNCTIONS)
def test_docstring_names_every_parameter_and_the_result(name):
    function = getattr(catreg, name)
    _, *parts = re.split(r"^(\w+)\n-{3,}\n", inspect.getdoc(function), flags=re.MULTILINE)
    sections = dict(zip(parts[::2], parts[1::2], strict=True))
    entries = re.findall(r"^\S.*", sections["Parameters"], re.MULTILINE)
    signature = inspect.signature(function)
    assert set(signature.parameters) <= set(re.findall(r"\w+", " ".join(entries)))
    assert "Returns" in sections or signature.return_annotation is None

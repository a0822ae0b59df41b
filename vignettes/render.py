"""Run each vignette, and write NAME.md with its output and figures beside NAME.py."""

import io
import warnings
from contextlib import redirect_stdout
from pathlib import Path
from unittest.mock import patch

import jupytext
from matplotlib import pyplot as plt
from matplotlib.figure import Figure

VIGNETTE_DIRECTORY = Path(__file__).parent
VIGNETTES = sorted(set(VIGNETTE_DIRECTORY.glob("*.py")) - {VIGNETTE_DIRECTORY / "render.py"})


def run_cell(code: str, namespace: dict[str, object]) -> tuple[str, list[Figure]]:
    """Execute `code`; return its printed output, warnings included, and its figures."""
    with (
        redirect_stdout(io.StringIO()) as output,
        warnings.catch_warnings(action="always"),
        patch(
            "warnings.showwarning",
            lambda message, category, *_: print(f"{category.__name__}: {message}"),
        ),
        patch.object(plt, "show"),
    ):
        exec(code, namespace)
    figures = [plt.figure(number) for number in plt.get_fignums()]
    plt.close("all")
    return output.getvalue().strip("\n"), figures


def render_vignette(source: Path, output_directory: Path) -> Path:
    """Write one vignette to `output_directory`. A cell's title is its figure's alt text."""
    (output_directory / "figures").mkdir(exist_ok=True)
    for stale_figure in output_directory.glob(f"figures/{source.stem}-*.png"):
        stale_figure.unlink()
    namespace: dict[str, object] = {}
    blocks = [f"<!-- Written by render.py from {source.name}; edit that file. -->"]
    figure_count = 0
    for cell in jupytext.read(source).cells:
        if cell.cell_type == "markdown":
            blocks.append(cell.source)
            continue
        output, figures = run_cell(cell.source, namespace)
        blocks.append(f"```python\n{cell.source}\n```")
        if output:
            blocks.append(f"```text\n{output}\n```")
        for figure in figures:
            figure_count += 1
            name = f"figures/{source.stem}-{figure_count}.png"
            figure.savefig(output_directory / name, dpi=90)
            blocks.append(f"![{cell.metadata['title']}]({name})")
    page = output_directory / f"{source.stem}.md"
    page.write_text("\n\n".join(blocks) + "\n", encoding="utf-8")
    return page


if __name__ == "__main__":
    plt.switch_backend("agg")
    for vignette in VIGNETTES:
        print(render_vignette(vignette, VIGNETTE_DIRECTORY))

"""A user's script passes strict mypy, and the static types are those of the values."""

import runpy
import subprocess
import sys
import typing
from pathlib import Path

ROOT = Path(__file__).parent.parent
SCRIPT = ROOT / "tests" / "typed_script.py"


def test_script_passes_strict_mypy():
    command = [sys.executable, "-m", "mypy", "--strict", "--follow-imports=silent", SCRIPT]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


def test_asserted_types_hold_at_run_time(monkeypatch):
    def assert_instance(value, expected_type):
        assert isinstance(value, typing.get_origin(expected_type) or expected_type)
        return value

    monkeypatch.setattr(typing, "assert_type", assert_instance)
    runpy.run_path(str(SCRIPT), run_name="__main__")

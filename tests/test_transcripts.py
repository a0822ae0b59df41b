"""Compare with R's recorded output; tests/reference/transcript.py describes the format."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
REFERENCE = ROOT / "tests" / "reference"
# The france data may not be redistributed, so it is read from outside the checkout if present.
UNBUNDLED_DATA_DIRECTORY = ROOT.parent / "shared" / "data"


def run_check(script, *arguments):
    environment = os.environ | {"REFERENCE_DATA": f"{ROOT / 'data'}:{UNBUNDLED_DATA_DIRECTORY}"}
    command = [sys.executable, REFERENCE / script, *arguments]
    return subprocess.run(command, env=environment, capture_output=True, text=True)


@pytest.mark.parametrize("path", sorted(REFERENCE.glob("transcripts/*.txt")), ids=lambda p: p.stem)
def test_transcript_matches_r(path):
    if (
        'dataset("france")' in path.read_text(encoding="utf-8")
        and not (UNBUNDLED_DATA_DIRECTORY / "france.csv").exists()
    ):
        pytest.skip("the france data is not available")
    result = run_check("check", path)
    assert result.returncode == 0, result.stdout + result.stderr


def test_hard_cases_have_the_expected_outcome():
    result = run_check("hard/check")
    assert result.stdout.endswith("30 of 30 hard cases are right\n"), result.stdout + result.stderr

"""The GitHub Actions workflows pass actionlint, and name scripts and tests that exist."""

import re
import subprocess

import pytest

from harness.checkout import ROOT
from harness.installers import program


@pytest.mark.parametrize("path", sorted(ROOT.glob(".github/workflows/*")), ids=lambda p: p.name)
def test_a_workflow_is_sound(path):
    done = subprocess.run([program("actionlint"), path], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr

    named = re.findall(r" ((?:\.ci|hack|test)/\S+)", path.read_text())
    assert named
    assert [name for name in named if not (ROOT / name).exists()] == []

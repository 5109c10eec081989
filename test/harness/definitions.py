"""hack/bundle-test's check of an apb.yml, for comparison with the operator's."""

import subprocess
import sys
import tempfile
from pathlib import Path

from harness.checkout import ROOT

LIBRARY = ROOT / "contrib/bundle-base/files/usr/local/lib/lastop"


def faults_by_bundle_test(definition: str) -> list[str]:
    """The bundle has no playbook, so nothing runs, and Ansible is not needed."""
    with tempfile.TemporaryDirectory() as bundle:
        Path(bundle, "apb.yml").write_text(definition)
        command = [sys.executable, str(LIBRARY / "bundle_test.py"), bundle]
        done = subprocess.run(command, capture_output=True, text=True)
    heading, *faults = done.stderr.splitlines()
    assert (done.returncode, done.stdout) == (1, "") and "faults in apb.yml" in heading, done.stderr
    return [fault.strip() for fault in faults]

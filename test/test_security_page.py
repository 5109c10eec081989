"""Each promise of docs/security.md names a test that exists."""

import re

from harness.checkout import ROOT


def test_each_promise_has_its_tests():
    sources = [*ROOT.glob("test/**/test_*.py"), *ROOT.glob("test/unit/test_*.c")]
    code = "\n".join(path.read_text() for path in sources)
    tests = set(re.findall(r"^(?:def |TEST\()(\w+)", code, re.MULTILINE))

    promises = (ROOT / "docs/security.md").read_text().split("\n## Promises\n")[1].split("\n## ")[0]
    rows = re.findall(r"^\| (?!Promise |--- )(.+) \|(.*)\|$", promises, re.MULTILINE)
    assert rows
    for promise, cell in rows:
        named = set(re.findall(r"`(\w+)`", cell))
        assert named and not named - tests, promise

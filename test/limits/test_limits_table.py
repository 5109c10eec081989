"""Holds docs/limits.md against the constants that it links to."""

import re

from harness.checkout import ROOT

LINK = re.compile(r'\[([\d,]+) ?(\w*)\]\(\.\./(\S+) "(\w+)"\)')
UNITS = {"": 1, "KiB": 2**10, "MiB": 2**20, "GiB": 2**30, "s": 1, "min": 60}
MACROS = {"KIB": 2**10, "MIB": 2**20, "SECONDS": 1, "MINUTES": 60}


def constant(path, name):
    """The value of a product or quotient. A name in it may be one of the server's limits."""
    text = (ROOT / path).read_text() + (ROOT / "server/http/limits.h").read_text()
    found = re.search(rf"^#define {name} +\(?([\w */]+?)\)? *(/\*.*)?$", text, re.MULTILINE)
    assert found, f"{path} does not define {name}"
    value = 1
    for sign, word in re.findall(r"([*/]) (\w+)", f"* {found[1]}"):
        factor = int(word) if word.isdigit() else MACROS.get(word) or constant(path, word)
        value = value * factor if sign == "*" else value // factor
    return value


def test_each_value_in_the_table_is_that_of_its_constant():
    table = (ROOT / "docs/limits.md").read_text().split("\n\n")[2]
    cells = [row.split("|")[2] for row in table.splitlines()[2:] if not row.startswith("| **")]
    assert cells
    for cell in cells:
        assert LINK.search(cell) and not re.search(r"\d", LINK.sub("", cell)), cell
        for number, unit, path, name in LINK.findall(cell):
            assert int(number.replace(",", "")) * UNITS[unit] == constant(path, name), name

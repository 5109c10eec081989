"""Counts tests for hack/test's last line."""

from pathlib import Path

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--tally", type=Path, metavar="FILE", help="write 'PASSED FAILED' to FILE")


def pytest_terminal_summary(
    terminalreporter: pytest.TerminalReporter, config: pytest.Config
) -> None:
    def tests(outcome: str) -> set[str]:
        return {report.nodeid for report in terminalreporter.stats.get(outcome, [])}

    if path := config.getoption("tally"):
        # A test that passes and then fails in teardown has failed.
        failed = tests("failed") | tests("error")
        path.write_text(f"{len(tests('passed') - failed)} {len(failed)}\n")

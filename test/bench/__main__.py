"""Takes the measures, and prints a table and JSON. The exit status is 1 if a target is missed."""

import argparse
import json
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from bench import crowds, packages, polls, report, updates
from bench.process import BenchError
from bench.sizes import Scale

MEASURES: dict[str, Callable[[Scale], Iterator[report.Row]]] = {
    "latency": updates.latency,
    "first-sync": updates.first_sync,
    "memory": crowds.memory,
    "unrelated": crowds.unrelated,
    "cpu": updates.cpu,
    "restart": crowds.restart,
    "packages": packages.sync,
    "more-packages": packages.growth,
    "more-resources": crowds.growth,
    "polls": polls.polls,
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="hack/bench", description=__doc__)
    parser.add_argument("measures", nargs="*", help=f"any of {', '.join(MEASURES)}; by default all")
    parser.add_argument("--json", type=Path, metavar="FILE", help="write the JSON to this file")
    parser.add_argument("--scale", type=float, default=1, metavar="FRACTION", help="shrink sizes")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.measures if name not in MEASURES]:
        parser.error(f"there is no measure {unknown[0]}; there are {', '.join(MEASURES)}")
    if not 0 < arguments.scale <= 1:
        parser.error("--scale takes a number above 0 and at most 1")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    rows: list[report.Row] = []
    failed = False
    for name in arguments.measures or MEASURES:
        print(f"==> {name}", file=sys.stderr)
        try:
            for row in MEASURES[name](Scale(arguments.scale)):
                print(report.line(row), file=sys.stderr)
                rows.append(row)
        except (BenchError, AssertionError, OSError, subprocess.SubprocessError) as error:
            print(f"bench: {name} could not be measured: {error}", file=sys.stderr)
            failed = True

    print(f"On {report.machine()}:\n\n{report.table(rows)}\n")
    result = {"machine": report.machine(), "scale": arguments.scale, "rows": report.document(rows)}
    if arguments.json:
        arguments.json.write_text(json.dumps(result, indent=2) + "\n")
    else:
        print(json.dumps(result))
    return 2 if failed else int(not all(target.met for row in rows for target in row.targets))


sys.exit(main())

"""`python -m benchmarks NAME [ARGUMENTS]` prints the rows that `benchmarks.NAME.run` returns."""

import sys
from importlib import import_module
from pathlib import Path

from benchmarks.harness.tables import print_figures


def names() -> list[str]:
    return sorted(path.stem for path in Path(__file__).parent.glob("[!_]*.py"))


def main(arguments: list[str]) -> int:
    if not arguments or arguments[0] not in names():
        print(f"usage: python -m benchmarks {{{','.join(names())}}} [ARGUMENTS]", file=sys.stderr)
        return 0 if arguments[:1] in (["-h"], ["--help"]) else 2
    rows = import_module(f"benchmarks.{arguments[0]}").run(arguments[1:])
    print_figures(rows)
    return int(any(row.get("wrong") for row in rows))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))

"""Markdown tables, which read well in a terminal and can be pasted into the docs."""

from collections.abc import Iterable, Mapping, Sequence


def cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    return "" if value is None else str(value).replace("|", "\\|")


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [list(header), *([cell(value) for value in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


def print_figures(rows: Sequence[Mapping[str, object]]) -> None:
    keys = [key for key in ("case", "value", "unit", "peer", "target", "met") if any(key in r for r in rows)]
    if keys:
        print(table(keys, ([row.get(key) for key in keys] for row in rows)))

"""Usage: table.py BENCH_JSON. Prints the results as the table of docs/performance.md."""

import json
import sys
from pathlib import Path
from typing import Any


def figure(value: float) -> str:
    """Three significant digits, with no exponent."""
    return f"{float(f'{value:.3g}'):,f}".rstrip("0").rstrip(".")


def line(row: dict[str, Any]) -> str:
    worst = min(row.get("variants", [row]), key=lambda variant: variant["ratio"])
    variant = worst["name"].partition("/")[2]
    target = row.get("target", 0)
    cells = [
        f"`{row['name']}`" + (f" ({variant})" if variant else ""),
        f"{figure(row['ours'])} {row['unit']}",
        f"{figure(row['baseline'])}, {row['baseline_name']}",
        f"{row['ratio']:.2f}",
        figure(target) + (", **missed**" if row["ratio"] < target else "") if target else "",
    ]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    rows = json.loads(Path(sys.argv[1]).read_text())
    print("| Work | Ours | Baseline | Ratio | Target |\n|---|---|---|---|---|")
    for row in sorted(rows, key=lambda row: row["name"]):
        print(line(row))


if __name__ == "__main__":
    main()

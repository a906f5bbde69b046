"""The proof's tab-separated files."""

from __future__ import annotations

from pathlib import Path

from .syntax import ProofError


def read_table(path: Path, *columns: str) -> list[list[str]]:
    """The rows under the header `columns`. No cell may be empty."""
    rows = [line.split("\t") for line in path.read_text("utf-8").splitlines()]
    if rows[:1] != [list(columns)]:
        raise ProofError(f"{path} must start with the columns {', '.join(columns)}")
    for line, row in enumerate(rows, 1):
        if len(row) != len(columns) or not all(cell.strip() for cell in row):
            raise ProofError(f"{path}:{line} must have {len(columns)} cells, none of them empty")
    return rows[1:]

import csv
import json
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture(scope="session")
def data():
    return ROOT / "vectors" / "data"


@pytest.fixture(scope="session")
def committed(data):
    """Every committed case, by id, as a user without the generator sees it."""
    parts = json.loads((data / "manifest.json").read_text())["parts"]
    return {c["id"]: c for part in parts for c in json.loads((data / part).read_text())["cases"]}


@pytest.fixture(scope="session")
def registry():
    clauses = {}
    for path in (ROOT / "conformance" / "clauses").glob("*.tsv"):
        with path.open(encoding="utf-8") as rows:
            reader = csv.DictReader(rows, delimiter="\t", quoting=csv.QUOTE_NONE)
            clauses |= {row["id"]: row for row in reader}
    return clauses


@pytest.fixture(scope="session")
def released():
    """The directory of bytes that the authors' released implementation wrote."""
    path = ROOT.parent / "shared" / "peer" / "released"
    if not path.is_dir():
        pytest.skip("../shared/peer/released is absent")
    return path

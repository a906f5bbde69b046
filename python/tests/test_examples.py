"""Runs the Python in the README and the manual.

A page's blocks run in order, as one program in an empty directory. One that imports torch needs
PyTorch. A block under `<!-- excerpt: FILE -->` is not run: its lines must stand in that file.
"""

import importlib.util
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
ALL_PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"(?:<!-- excerpt: (\S+) -->\n+)?^```python\n(.*?)^```$", re.M | re.S)
PAGES = [page for page in ALL_PAGES if BLOCK.search(page.read_text())]

# What a page's examples take for granted.
CONTEXT = {
    "vectors.md": "from hurray.vectors import Pack, describe\n"
    "from hurray.vectors.element_types import FLOAT32"
}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page, fresh_python):
    program, left_out = [CONTEXT.get(page.name, "")], 0
    for source, code in BLOCK.findall(page.read_text()):
        if source:
            lines = iter(line.strip() for line in (ROOT / source).read_text().splitlines())
            for line in map(str.strip, code.splitlines()):
                assert line in ("", "...") or line in lines, f"{source} lacks: {line}"
        elif "import torch" in code and importlib.util.find_spec("torch") is None:
            left_out += 1
        else:
            program.append(code)
    fresh_python("\n".join(program))
    if left_out:
        pytest.skip(f"all but {left_out} examples ran; those need PyTorch: see `make test-torch`")

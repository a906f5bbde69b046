"""The package's modules form layers, and its classes follow the library's tables."""

import ast
import graphlib
from pathlib import Path

import hurray
from hurray import _core

PACKAGE = Path(__file__).parents[1] / "hurray"


def name_of(path):
    parts = path.relative_to(PACKAGE.parent).with_suffix("").parts
    return ".".join(parts).removesuffix(".__init__")


MODULES = {name_of(path): path for path in PACKAGE.rglob("*.py")}


def imported(tree, path):
    """The package's modules that `tree` imports, anywhere in it."""
    found = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            found.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            above = [name_of(path.parents[node.level - 1])] if node.level else []
            source = ".".join(above + ([node.module] if node.module else []))
            for alias in node.names:
                submodule = f"{source}.{alias.name}"
                found.add(submodule if submodule in (*MODULES, "hurray._core") else source)
    return found & MODULES.keys()


def test_no_import_cycle():
    graph = {name: imported(ast.parse(path.read_text()), path) for name, path in MODULES.items()}
    order = list(graphlib.TopologicalSorter(graph).static_order())
    assert order.index("hurray._stored") < order.index("hurray._tensor") < order.index("hurray")


def test_no_function_imports_a_module_of_the_package():
    # A subcommand imports what it needs when it runs, so that the others work without it.
    paths = [path for name, path in MODULES.items() if not name.startswith("hurray.cli")]
    local = [
        f"{path.name}: {node.name}"
        for path in paths
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.FunctionDef) and imported(node, path)
    ]
    assert local == []


def test_every_layout_and_scheme_of_the_library_has_a_public_class():
    public = [getattr(hurray, name) for name in hurray.__all__]
    names = [*_core.LAYOUTS, *_core.SCHEMES]
    assert [name for name in names if _core.RECORDS.get(name) not in public] == []

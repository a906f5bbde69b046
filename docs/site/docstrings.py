"""The reference for Python. A public name with no description is a warning.

A field or a constant needs no docstring of its own if that of its class or module quotes its name.
"""

import inspect
import re
import symtable
import sys
from collections.abc import Iterator
from functools import reduce
from types import ModuleType

from docutils import nodes
from sphinx.addnodes import desc, desc_content, desc_signature
from sphinx.application import Sphinx
from sphinx.util import logging

LOGGER = logging.getLogger(__name__)


def mark_examples(
    app: Sphinx, what: str, name: str, value: object, options: object, lines: list[str]
) -> None:
    """An indented paragraph of a docstring is code, as in Markdown."""
    lines[:] = re.sub(r"(?m)^(\S.*\n\n)(?= {4})", r"\1::\n\n", "\n".join(lines)).split("\n")


def is_quoted(name: str, owner: object) -> bool:
    return any(f"`{name}`" in (each.__doc__ or "") for each in getattr(owner, "__mro__", [owner]))


def undescribed(tree: nodes.document) -> Iterator[str]:
    """The entries of a page that have no text."""
    for entry in tree.findall(desc):
        if any(isinstance(part, nodes.paragraph) for part in next(entry.findall(desc_content))):
            continue
        signature = next(entry.findall(desc_signature))
        *path, name = signature["fullname"].split(".")
        owner = reduce(getattr, path, sys.modules[signature["module"]])
        if entry["objtype"] not in ("attribute", "data") or not is_quoted(name, owner):
            yield f"{signature['module']}.{signature['fullname']}"


def public_names(module: ModuleType) -> list[str]:
    """Those of `__all__`, or else what the module defines and does not merely import."""
    symbols = symtable.symtable(inspect.getsource(module), module.__name__, "exec").get_symbols()
    defined = [symbol.get_name() for symbol in symbols if symbol.is_assigned()]
    return [name for name in getattr(module, "__all__", defined) if not name.startswith("_")]


def unlisted(app: Sphinx) -> Iterator[str]:
    """The public names that have no entry: autodoc leaves out a constant with no docstring."""
    listed = app.env.domains.python_domain.objects
    for path in app.env.domains.python_domain.modules:
        module = sys.modules[path]
        for name in public_names(module):
            value = getattr(module, name)
            entry = value.__name__ if isinstance(value, ModuleType) else f"{path}.{name}"
            if entry not in listed and not is_quoted(name, module):
                yield f"{path}.{name}"


def report(names: Iterator[str]) -> None:
    for name in names:
        LOGGER.warning("%s is not documented", name)


def setup(app: Sphinx) -> None:
    app.connect("autodoc-process-docstring", mark_examples)
    app.connect("doctree-read", lambda _, tree: report(undescribed(tree)))
    app.connect("env-check-consistency", lambda app, _: report(unlisted(app)))

"""Makes a site of Markdown that was written to be read on a code host."""

import re
import shutil
from pathlib import Path

from docutils import nodes
from sphinx.addnodes import pending_xref
from sphinx.application import Sphinx


def add_contents(app: Sphinx, name: str, source: list[str]) -> None:
    """The sidebar has the pages in the README's order, then any others, then the reference."""
    if name != app.config.root_doc:
        return
    readme, _, table = source[0].partition("\n## Documentation\n")
    pages = [*dict.fromkeys(re.findall(r"\]\(([\w/-]+)\.md[#)]", table + readme))]
    if any(page.rpartition("/")[0] == "docs" for page in app.env.found_docs - {*pages}):
        pages.append("docs/*")
    for caption, entries in ("Manual", "\n".join(pages)), ("Reference", "docs/site/*"):
        source[0] += f"\n```{{toctree}}\n:hidden:\n:glob:\n:caption: {caption}\n{entries}\n```\n"


def unlink_folders(app: Sphinx, tree: nodes.document) -> None:
    """A site cannot show a folder, so a link to one that exists becomes text."""
    for link in list(tree.findall(pending_xref)):
        if link["reftype"] == "myst" and link["refdomain"] is None:
            _, target = app.env.relfn2path(link["reftarget"])
            if not link["reftarget"].startswith("#") and Path(target).is_dir():
                link.replace_self(link.children)


def add_front_page(app: Sphinx, error: Exception | None) -> None:
    if error is None:
        shutil.copyfile(app.outdir / f"{app.config.root_doc}.html", app.outdir / "index.html")


def setup(app: Sphinx) -> None:
    app.connect("source-read", add_contents)
    app.connect("doctree-read", unlink_folders)
    app.connect("build-finished", add_front_page)

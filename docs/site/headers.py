"""The reference for C++ and C. Doxygen writes its pages, and the `headers` directive lists every
name with a link to them, so that the site's search finds it. A name with no comment is a warning.
"""

import re
import shutil
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.errors import ExtensionError
from sphinx.util import logging
from sphinx.util.docutils import SphinxDirective

HERE = Path(__file__).parent
LOGGER = logging.getLogger(__name__)
OUTPUT = "html/headers"  # Below the folder that `sphinx -M html` writes to.
LINK = "../../headers"  # The same, from a page in docs/site.
TYPES = ("class", "struct", "union", "concept")


@dataclass(frozen=True)
class Name:
    name: str
    header: str
    line: int
    url: str
    summary: str


def text(element: Element | None) -> str:
    return "" if element is None else " ".join("".join(element.itertext()).split())


def is_the_languages_own(member: Element) -> bool:
    """Destructors, copies, moves and whatever is defaulted mean what they do for any type."""
    arguments = text(member.find("argsstring"))
    owner = text(member.find("definition")).split("::")[-2:][0].split("<")[0].split()[-1]
    copies = re.match(rf"\((const )?{re.escape(owner)} &&?\w*\)", arguments)
    name = text(member.find("name"))
    return (
        name.startswith("~")
        or arguments.endswith(("=default", "=delete"))
        or (copies is not None and name in (owner, "operator="))
    )


def is_listed(member: Element) -> bool:
    is_friend_type = text(member.find("type")) in ("class", "struct")
    is_unnamed = text(member.find("name")).startswith("@")
    if member.get("prot") != "public" or is_friend_type or is_unnamed:
        return False
    return member.get("kind") not in ("function", "friend") or not is_the_languages_own(member)


def named(element: Element, name: str, url: str, of_group: str = "") -> Name:
    place = element.find("location")
    assert place is not None
    own = text(element.find("briefdescription")) or text(element.find("detaileddescription"))
    return Name(name, place.attrib["file"], int(place.get("line", 0)), url, own or of_group)


def names_in(compound: Element) -> Iterator[Name]:
    """An enumerator is not among them: the comment on its enumeration describes it."""
    kind, name = compound.attrib["kind"], text(compound.find("compoundname"))
    if kind in TYPES or name.endswith((".hpp", ".h")):
        yield named(compound, name, f"{compound.attrib['id']}.html")
    scope = "" if kind == "file" else f"{name}::"
    for group in compound.iter("sectiondef"):
        of_group = text(group.find("description"))
        for member in filter(is_listed, group.iter("memberdef")):
            page, _, anchor = member.attrib["id"].rpartition("_1")
            yield named(
                member, scope + text(member.find("name")), f"{page}.html#{anchor}", of_group
            )


@cache
def public_names(root: Path, output: Path) -> dict[str, list[Name]]:
    """Runs Doxygen, and gives each header's own entry followed by those of its names."""
    output.mkdir(parents=True, exist_ok=True)
    settings = (HERE / "Doxyfile").read_text() + f'OUTPUT_DIRECTORY = "{output}"\n'
    if subprocess.run(["doxygen", "-"], input=settings, text=True, cwd=root).returncode != 0:
        raise ExtensionError("Doxygen found the faults above")
    headers = defaultdict(list)
    for path in sorted(output.glob("xml/*.xml")):
        for compound in ElementTree.parse(path).iterfind("compounddef"):
            if compound.get("prot", "public") == "public":
                for name in names_in(compound):
                    headers[name.header].append(name)
    shutil.rmtree(output / "xml")
    return {path: sorted(names, key=lambda name: name.line) for path, names in headers.items()}


class Headers(SphinxDirective):
    """A section for each header whose name ends with the argument."""

    required_arguments = 1

    def run(self) -> list[nodes.Node]:
        headers = public_names(Path(self.env.srcdir), Path(self.env.doctreedir).parent / OUTPUT)
        chosen = sorted(path for path in headers if path.endswith(self.arguments[0]))
        return [self.section(path, headers[path]) for path in chosen]

    def section(self, path: str, names: list[Name]) -> nodes.section:
        section = nodes.section("", nodes.title(text=path), ids=[nodes.make_id(path)])
        for name in names:
            if not name.summary:
                LOGGER.warning("%s is not documented", name.name, location=f"{path}:{name.line}")
            section += self.entry(name)
        return section

    def entry(self, name: Name) -> nodes.paragraph:
        link = nodes.reference("", "", nodes.literal(text=name.name), refuri=f"{LINK}/{name.url}")
        entry = nodes.paragraph("", "", link, nodes.Text(f" {name.summary}"))
        searched = self.env.domains.standard_domain
        if ("declaration", name.name) not in searched.objects:  # The first of its overloads.
            entry["ids"] = [name.name]
            searched.note_object("declaration", name.name, name.name)
        return entry


def setup(app: Sphinx) -> None:
    app.add_directive("headers", Headers)
    app.add_crossref_type("declaration", "declaration")

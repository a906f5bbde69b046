"""Sphinx's settings for `make docs`. The source folder is the repository's root."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent))

project = "hurray-cpp"
extensions = ["myst_parser", "sphinx.ext.autodoc", "pages", "headers", "docstrings"]

root_doc = "README"
include_patterns = ["*.md", "docs/*.md", "docs/site/*.rst"]
exclude_patterns = [".*", "build", "build-*", "dist", "**/target"]

myst_heading_anchors = 6
myst_enable_extensions = ["strikethrough"]
highlight_language = "none"
smartquotes = False

default_role = "literal"
autodoc_member_order = "bysource"
autodoc_default_options = {
    "members": True,
    "undoc-members": True,
    # What a class inherits is listed with it, unless it comes from one of these.
    "inherited-members": "object, BaseException, OSError, Mapping, Error, Layout",
}
autodoc_preserve_defaults = True
python_use_unqualified_type_names = True
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = project
html_show_copyright = False
html_copy_source = False

import re

import draw_layouts


def test_pictures_are_current():
    committed = {path.name: path.read_text() for path in draw_layouts.IMAGES.glob("layout-*.svg")}
    assert committed == draw_layouts.pictures(), "run python vectors/draw_layouts.py"


def test_the_page_shows_all_twelve():
    page = (draw_layouts.IMAGES.parent / "layouts.md").read_text(encoding="utf-8")
    shown = re.findall(r"\]\(images/(.+?)\)", page)
    assert shown == list(draw_layouts.pictures())
    assert len(shown) == 12

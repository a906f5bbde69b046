"""The page of hurray-inspect --html, in Chromium. `make test-browser` runs this."""

import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By

import hurray

INSPECT = os.environ.get("HURRAY_INSPECT", Path(__file__).parents[3] / "build/bin/hurray-inspect")
HOSTILE = "</script><img src=x onerror=\"document.title='ran'\"><!--"
QUIET = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --window-size=1500,950"
)


def program(name):
    path = shutil.which(name)
    assert path, f"{name} is not on PATH"
    return path


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    options.binary_location = program("chromium")
    for flag in QUIET.split():
        options.add_argument(flag)
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND")
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")  # It does not start as root otherwise.
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    driver = webdriver.Chrome(options, webdriver.ChromeService(program("chromedriver")))
    yield driver
    driver.quit()


@pytest.fixture
def show(browser, tmp_path):
    """Opens the page for some bytes. An error in its script or a refused fetch fails the test."""

    def open_page(data):
        page = tmp_path / "page.html"
        subprocess.run([INSPECT, "--html", page, "-"], input=data, capture_output=True, check=False)
        browser.get(page.as_uri())
        return page

    yield open_page
    assert [line for line in browser.get_log("browser") if line["level"] == "SEVERE"] == []
    assert browser.execute_script("return performance.getEntriesByType('resource').length") == 0


def find(browser, selector):
    return browser.find_elements(By.CSS_SELECTOR, selector)


def texts(browser, selector):
    return [element.text for element in find(browser, selector)]


def pixel(browser, canvas, x, y):
    script = "return [...arguments[0].getContext('2d').getImageData(...arguments[1], 1, 1).data]"
    return browser.execute_script(script, canvas, [x, y])[:3]


def test_names_stay_text(browser, show):
    show(hurray.dumps({HOSTILE: np.ones(3, "f4")}, kv={HOSTILE: HOSTILE}))
    assert texts(browser, "#sections button") == ["Header", HOSTILE, "Metadata", "Index", "Trailer"]
    for button in find(browser, "#sections button"):
        button.click()
        assert find(browser, "img") == []
    assert browser.title != "ran"


def test_bytes_and_fields_are_linked_both_ways(browser, show):
    show(hurray.dumps({"w": np.ones((3, 258), "f4")}))
    next(row for row in find(browser, "#fields tr") if "shape[1]" in row.text).click()
    assert texts(browser, "#bytes .lit") == ["02", "01"] + ["00"] * 6
    find(browser, "#bytes .byte")[14].click()
    assert texts(browser, "#fields .lit td") == ["78", "1", "type_tag", "0x03 (float32)"]


def test_faults_are_marked_and_lead_to_their_bytes(browser, show):
    data = bytearray(hurray.dumps({name: np.ones(8, "f4") for name in "abc"}))
    data[64 + 16] = data[8192 + 32 + 16] = 65  # The ranks of the first and the last.
    show(bytes(data))
    assert texts(browser, "#sections .fault") == ["a", "c"]
    assert len(find(browser, "#map .pin")) == 2
    find(browser, "#faults button")[1].click()
    assert texts(browser, "#name") == ["c"]
    assert texts(browser, "#bytes .fault") == ["41", "00", "00", "00"]


def test_pictures_show_the_values_and_the_layout(browser, show):
    values = np.array([[-1, 1], [0, np.nan]], "f4")
    show(
        hurray.dumps(
            {"rows": values, "columns": hurray.to_layout(hurray.asarray(values), "col_major")}
        )
    )
    picture, by_rows = find(browser, "canvas")
    negative, positive = pixel(browser, picture, 2, 2), pixel(browser, picture, 60, 2)
    assert negative[2] > negative[0] and positive[0] > positive[2]
    assert pixel(browser, picture, 2, 60) == [255, 255, 255]
    assert pixel(browser, picture, 60, 60) == [0, 0, 0]

    second_in_memory = pixel(browser, by_rows, 60, 2)
    find(browser, "#sections .tensor")[1].click()
    by_columns = find(browser, "canvas")[1]
    assert (
        pixel(browser, by_columns, 2, 60) == second_in_memory != pixel(browser, by_columns, 60, 2)
    )


def test_many_tensors_make_a_small_page_that_keeps_the_fault(browser, show):
    data = bytearray(hurray.dumps({f"layer.{i}": np.ones((2, 2), "f4") for i in range(6000)}))
    data[4096 * 5000 + 16 + 16] = 65
    assert show(bytes(data)).stat().st_size < 4_000_000
    assert texts(browser, "#name") == ["layer.5000"]
    assert texts(browser, "#bytes .fault") == ["41", "00", "00", "00"]

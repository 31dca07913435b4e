"""The magic and the page in a real Jupyter kernel, on the CUPTI double."""

import json
import sys

import pytest

from double import kernels
from harness import ROOT, run

CELLS = {
    "load": "%load_ext gpugap\nimport cupy, gpugap, time",
    "define": "def step():\n    cupy.launch()\n    cupy.item()\n    time.sleep(0.02) # <b>&",
    "magic": "%%gpugap first -o 'a b.gpugap'\n\nfor i in range(40):\n    step()\n    time.sleep(0.03)\ni",  # noqa: E501
    "after": "print(i, first.check('count sync <= 0'))",
    "block": "with gpugap.trace() as run:\n    for _ in range(30):\n        step()\nrun",
    "raises": "%%gpugap\nstep()\n1 / 0",
    "empty": "%%gpugap\n  %time total = 3\n  total;",
    "taken": "%%gpugap -o 'a b.gpugap'\nprint('ran')",
}
COLOURS = """return [...document.querySelectorAll('canvas')].filter(c => c.width && c.height).map(
    c => new Set(c.getContext('2d').getImageData(0, 0, c.width, c.height).data).size)"""


@pytest.fixture(scope="module")
def folder(installed, tmp_path_factory):
    for part in "nbconvert", "ipykernel":
        pytest.importorskip(part, reason="Jupyter is not installed")
    folder = tmp_path_factory.mktemp("notebook")
    (folder / "cells.json").write_text(json.dumps(list(CELLS.values())))
    env = {**installed, "IPYTHONDIR": folder, "JUPYTER_RUNTIME_DIR": folder}
    run(sys.executable, ROOT / "tests/notebooks.py", "cells.json", "a.ipynb", env=env, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def outputs(folder):
    cells = json.loads((folder / "a.ipynb").read_text())["cells"]
    return dict(zip(CELLS, (cell["outputs"] for cell in cells)))


def plain(output):
    return "".join(output["data"]["text/plain"] if "data" in output else output["text"])


def test_lines_read_as_the_cells_own_with_their_text(outputs):
    words = plain(outputs["magic"][0])
    assert words.startswith("In[3] on Fake GPU") and "each one pass of In[3]:3" in words
    assert "In[3]:5  time.sleep(0.03)" in words and "In[2]:4  time.sleep(0.02)" in words


def test_the_cell_keeps_its_value_and_variables_and_names_the_run(outputs, folder):
    assert plain(outputs["magic"][1]) == "39"
    assert plain(outputs["after"][0]).startswith("39 gpugap check: failed")
    assert "In[2]:3" in plain(outputs["after"][0]) and kernels(folder / "a b.gpugap") == 40


def test_a_block_in_a_cell_shows_as_the_page(outputs):
    (shown,) = outputs["block"]
    assert "each one pass of In[5]:2" in plain(shown) and "text/html" in shown["data"]


def test_an_error_is_the_cells_own(outputs):
    (error,) = outputs["raises"]
    assert error["ename"] == "ZeroDivisionError" and "In[6]" in "".join(error["traceback"])


def test_a_cell_with_no_gpu_work_gets_one_line(outputs):
    assert [output["output_type"] for output in outputs["empty"]] == ["stream", "stream"]
    assert "launched none" in plain(outputs["empty"][1])


def test_a_file_is_not_replaced_and_the_cell_does_not_run(outputs):
    (refusal,) = outputs["taken"]
    assert "exists" in json.dumps(refusal) and "ran" not in refusal.get("text", "")


def test_a_browser_shows_each_page_inside_the_notebook(folder, browser):
    from selenium.webdriver.support.wait import WebDriverWait

    run(sys.executable, "-m", "nbconvert", "--to", "html", "a.ipynb", cwd=folder)
    browser.get((folder / "a.html").as_uri())
    assert not browser.find_elements("tag name", "canvas")
    for index, line in enumerate(["In[3]:5", "In[2]:4"]):
        frame = browser.find_elements("tag name", "iframe")[index]
        assert frame.size["height"] > 400 and frame.size["width"] > 800
        browser.execute_script("arguments[0].scrollIntoView()", frame)
        browser.switch_to.frame(frame)
        text = browser.find_element("tag name", "body").text
        assert line in text and "time.sleep(0.02) # <b>&" in text
        WebDriverWait(browser, 60).until(lambda _: min(browser.execute_script(COLOURS) or [0]) > 3)
        browser.switch_to.default_content()
    assert not [entry for entry in browser.get_log("browser") if "srcdoc" in entry["message"]]

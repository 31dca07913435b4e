"""The HTML report, in a real headless Chromium."""

import re

import pytest

from harness import FIXTURES, RECORDINGS, gpugap, prose, report, unpack
from made_jobs import job, late
from made_workers import producer, starved
from sampled import own, recording, save, stretch
from timelines import HOSTILE, Timeline, hostile_loop

webdriver = pytest.importorskip("selenium.webdriver", reason="selenium is not installed")
Select = pytest.importorskip("selenium.webdriver.support.select").Select


@pytest.fixture
def show(browser, tmp_path):
    def open_page(*traces):
        gpugap("report", *traces, "-o", tmp_path / "page.html")
        browser.get((tmp_path / "page.html").as_uri())
        return lambda selector: browser.find_element("css selector", selector)

    yield open_page
    assert browser.get_log("browser") == []


def view_of(canvas):
    return [float(canvas.get_attribute(f"data-{end}")) for end in ("from", "to")]


def test_it_zooms_pans_and_explains(browser, show):
    find = show(RECORDINGS / "sort-reduce/default.gpugap")
    canvas = find("#timeline")
    start, end = view_of(canvas)
    webdriver.ActionChains(browser).scroll_from_origin(
        webdriver.common.actions.wheel_input.ScrollOrigin.from_element(canvas), 0, -300
    ).pause(0.3).perform()
    zoomed = view_of(canvas)
    assert zoomed[1] - zoomed[0] < (end - start) / 2
    webdriver.ActionChains(browser).drag_and_drop_by_offset(canvas, -100, 0).perform()
    assert view_of(canvas)[0] > zoomed[0]

    find("#findings li").click()
    explanation = find("#explanation").text
    assert "allocation" in explanation and "sort_reduce.cu:" in explanation
    browser.execute_script("explain()")
    assert find("#explanation").text != explanation
    gap_row = 40 - canvas.size["height"] // 2
    webdriver.ActionChains(browser).move_to_element_with_offset(
        canvas, 75, gap_row
    ).click().perform()
    assert find("#explanation").text == explanation


def test_names_stay_text(browser, show, tmp_path):
    find = show(hostile_loop().save(tmp_path / "t"))
    assert HOSTILE in find("#work").get_attribute("textContent")
    assert len(browser.find_elements("tag name", "script")) == 2


@pytest.mark.parametrize(
    ("name", "label", "state"),
    [("write-behind", "fsync (system)", "io"), ("vision_no_workers", "convert (PIL)", "running")],
)
def test_the_flame_graph_widens_a_frame_and_goes_back(browser, show, tmp_path, name, label, state):
    find = show(recording(name, tmp_path))

    def box(text):
        boxes = browser.find_elements("xpath", f"//*[@id='flame']/button[text()='{text}']")
        return max(boxes, key=lambda found: found.size["width"])

    def count():
        return len(browser.find_elements("css selector", "#flame button"))

    whole, narrow, boxes = find("#flame").size["width"], box(label).size["width"], count()
    assert narrow < whole / 2 and state in find("#flame-states").text
    box(label).click()
    assert box(label).size["width"] == whole
    assert find("#flame-caption").text.startswith(label) and state in find("#flame-caption").text
    box("All host time").click()
    assert (box(label).size["width"], count()) == (narrow, boxes)
    find("#flame-whole").click()
    assert count() > boxes or name == "write-behind"
    find("#findings li").click()
    assert f"{state} " in find("#explanation code").text


def test_names_in_the_flame_graph_stay_text(browser, show, trace):
    find = show(save(hostile_loop(), [stretch(400, 900, "gc", [own(HOSTILE)])], trace))
    assert HOSTILE in find("#flame").get_attribute("textContent")
    assert len(browser.find_elements("tag name", "script")) == 2


def test_a_large_trace_says_what_was_summarised(show, tmp_path):
    timeline = Timeline()
    for step in range(90_000):
        timeline.launch(20 * step, 20 * step + 8, 3)
    assert "are merged" in show(timeline.save(tmp_path / "t"))("#summary").text
    assert (tmp_path / "page.html").stat().st_size < 10e6


def test_several_traces_get_a_choice_of_device(show):
    assert len(show(RECORDINGS / "sort-reduce")("#device").find_elements("tag name", "option")) == 3


def test_a_widened_window_is_told_in_the_texts_words(show, trace):
    timeline = Timeline()
    timeline.span("user_annotation", "ProfilerStep#1", 0, 12_000)
    timeline.launch(9000, 9010, 2000)
    window = show(timeline.save(trace))("#window").get_attribute("textContent").split(". ")[0]
    assert "widened" in window and f"{window}, 12.0 ms." in prose(trace)


def test_it_leads_with_the_texts_words_and_shows_the_steps(browser, show, tmp_path):
    path = recording("vision_no_workers", tmp_path)
    find = show(path)
    screen = gpugap("report", path).stdout.split("Idle time by cause")[0]
    screen = screen.replace("--all", "“All findings”")
    words = [word for word in screen.split() if not re.fullmatch(r"\d\.", word)]
    parts = browser.find_elements(
        "css selector", "#headline, #verdict > :not(ol), #findings li > *"
    )
    assert " ".join(part.get_attribute("textContent") for part in parts).split() == words
    assert find("#timeline").location["y"] + 100 < browser.execute_script("return innerHeight")
    scrolls = "return [...document.querySelectorAll('#verdict, #verdict *')].some(e => %s)"
    assert not browser.execute_script(scrolls % "e.scrollHeight > e.clientHeight + 2")
    rows = dict(
        browser.execute_script("return timeline.rows.map((r) => [r.label, r.starts.length])")
    )
    find("#show-all").click()
    assert len(browser.find_elements("css selector", "#findings > li")) > screen.count(" saves ")
    (device,) = report(path)["devices"]
    assert (rows["Phases"], rows["Steps"]) == (len(device["phases"]), device["iterations"]["count"])


def test_a_jobs_page_leads_from_a_wait_to_the_late_rank(browser, show, tmp_path):
    find = show(job(tmp_path / "ranks", late(2), clock=lambda rank: 1_300_000 * rank))
    assert "4 ranks" in find("#headline").text and "on rank 2" in find("#findings li").text
    assert (
        "data.py:7 decode" in find("#job-tables").text
        and "ncclAllReduce" in find("#job-tables").text
    )
    choice, canvas = Select(find("#device")), find("#timeline")
    choice.select_by_index(0)
    rows = browser.execute_script("return timeline.rows.filter((row) => row.onClick)")
    assert len(rows) == 4 and len({row["starts"][-1] for row in rows}) == 1
    row = rows[1]
    x = browser.execute_script("return timeline.x(arguments[0])", row["starts"][2] + 1e6)
    place = (x - canvas.size["width"] / 2, row["top"] + 10 - canvas.size["height"] / 2)
    webdriver.ActionChains(browser).move_to_element_with_offset(canvas, *place).click().perform()
    explanation = find("#explanation").text
    assert "rank 1 GPU 0 in ncclAllReduce" in explanation and "waits for 6.00 ms" in explanation
    assert "due to rank 2 GPU 0, whose time goes to data.py:7 decode" in explanation
    find("#show-late").click()
    assert choice.first_selected_option.text.startswith("rank 2")
    choice.select_by_index(3)
    find("#findings li").click()
    assert choice.first_selected_option.text.startswith("rank 2")
    assert "data.py:7" in find("#explanation").text


def test_names_in_a_jobs_page_stay_text(browser, show, tmp_path):
    find = show(job(tmp_path / "ranks", late(2), exchange=HOSTILE), "--comm", "*")
    assert "=1+1" in find("#job-tables").text
    assert len(browser.find_elements("tag name", "script")) == 2


def test_a_wait_goes_on_into_its_workers(browser, show, trace):
    find = show(unpack(FIXTURES / "workers/loader-fork.gpugap.xz", trace))
    line = "__getitem__ (loader.py:28)"
    assert "behind it: loader.py:28" in find("#findings li").text
    (box,) = browser.find_elements("xpath", f"//*[@id='flame']/button[text()='{line}']")
    assert box.size["width"] > find("#flame").size["width"] / 2
    tracks = browser.execute_script("return JSON.parse(byId('data').textContent)")
    assert line in tracks["names"]
    assert sum(track["kind"] == "worker" for track in tracks["tracks"]) >= 2


def test_names_in_workers_stay_text(browser, show, trace):
    find = show(starved(trace, producer(2, own(HOSTILE))))
    assert HOSTILE in find("#flame").get_attribute("textContent")
    assert len(browser.find_elements("tag name", "script")) == 2


def test_a_click_on_a_slow_step_goes_to_it(browser, show, trace):
    timeline, now = Timeline(), 0
    for step in range(1, 41):
        length = 200_000 if step == 31 else 1000
        timeline.span("user_annotation", "step", now, length - 1)
        timeline.launch(now + 1, now + 10, 900)
        now += length
    find = show(timeline.save(trace))
    plot, label = find("#steps"), 70
    width = plot.size["width"]
    offset = label + (width - label) * 30.5 / 40 - width / 2
    webdriver.ActionChains(browser).move_to_element_with_offset(plot, offset, 0).click().perform()
    start, end = view_of(find("#timeline"))
    (slow,) = report(trace)["devices"][0]["slow_steps"]["slowest"]
    assert start <= slow["start_ns"] and slow["start_ns"] + slow["duration_ns"] <= end
    webdriver.ActionChains(browser).send_keys(webdriver.Keys.ARROW_LEFT).perform()
    start, end = view_of(find("#timeline"))
    assert start < slow["start_ns"] - 0.9e6 and end - start < 10e6

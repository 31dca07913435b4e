"""Source text is shown beside a line, only as it was recorded, and is never saved as data."""

import contextlib
import sqlite3

import pytest

from double import FAKE, PYTHONS, needs_plain_build
from harness import gpugap

pytestmark = needs_plain_build

MARK = "quotedword"
LINE = f"    fake.fake_call(b'cudaMalloc', None)  # {MARK} <script> ` \x1b[31m \u202e"
PROGRAM = f"""import ctypes, sys
(fake := ctypes.CDLL(sys.argv[1])).fake_init()
for step in range(200):
{LINE}
    fake.fake_call(b'cudaLaunchKernel', b'relax')
"""
# The double's calls take no time, so each is given 95 us.
PACE = """
CREATE TEMP TABLE first AS SELECT min(start_ns) AS at FROM call;
UPDATE call SET start_ns = (SELECT at FROM first) + 100000 * correlation;
UPDATE call SET end_ns = start_ns + 95000;
UPDATE operation SET start_ns = (SELECT at FROM first) + 100000 * correlation + 96000;
UPDATE operation SET end_ns = start_ns + 2000;
"""


def record(folder, content):
    source, trace = folder / "train.py", folder / "t.gpugap"
    source.write_bytes(content)
    gpugap("record", "--sample-rate", "0", "-o", trace, "--", PYTHONS[0], source, FAKE)
    with contextlib.closing(sqlite3.connect(trace)) as store:
        store.executescript(PACE)
    return source, trace


def shown(trace, *options, **settings):
    return gpugap("report", trace, "--all", *options, **settings).stdout


@pytest.mark.parametrize(("start", "end"), [("", "\n"), ("\ufeff", "\r\n")])
def test_a_line_comes_with_its_text_as_text(tmp_path, start, end):
    _, trace = record(tmp_path, (start + PROGRAM.replace("\n", end)).encode())
    assert f"train.py:4  fake.fake_call(b'cudaMalloc', None) # {MARK} <script>" in shown(trace)
    for kind in ("text", "markdown", "html"):
        output = shown(trace, "--format", kind)
        assert MARK in output and not {"\x1b", "\u202e", "\r"} & set(output)
    assert f"{MARK} <script>" not in shown(trace, "--format", "html")


def test_traces_and_saved_reports_hold_none_of_it(tmp_path):
    _, trace = record(tmp_path, PROGRAM.encode())
    gpugap("report", trace, "-o", tmp_path / "saved.json")
    assert MARK.encode() not in trace.read_bytes() + (tmp_path / "saved.json").read_bytes()
    assert MARK in shown(tmp_path / "saved.json")


def test_a_file_that_has_changed_is_not_quoted(tmp_path):
    source, trace = record(tmp_path, PROGRAM.encode())
    source.write_text("# one more line\n" + PROGRAM)
    text = shown(trace)
    assert "train.py:4" in text and "range(200)" not in text and MARK not in text


def test_a_file_is_found_in_a_checkout_elsewhere(tmp_path):
    source, trace = record(tmp_path, PROGRAM.encode())
    (tmp_path / "elsewhere").mkdir()
    source.rename(tmp_path / "elsewhere/train.py")
    assert MARK not in shown(trace) and MARK in shown(trace, cwd=tmp_path / "elsewhere")

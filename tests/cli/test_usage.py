"""The command line, bad input, and installing."""

import json
import os
import re
import shutil

import pytest

from double import needs_plain_build
from harness import BUILD, GPUGAP, RECORDINGS, ROOT, codes, gpugap, report, run
from timelines import loop

VERBS = [
    "run",
    "record",
    "report",
    "gaps",
    "demo",
    "diff",
    "check",
    "crosscheck",
    "export",
    "doctor",
]
TRACE = RECORDINGS / "sort-reduce/default.gpugap"


@pytest.mark.parametrize("verb", VERBS)
def test_help_has_examples_and_the_manual_has_each_option(verb):
    text = gpugap(verb, "--help").stdout
    assert f"gpugap {verb}" in text.split("Examples:")[1] and verb in gpugap("--help").stdout
    manual = "".join(path.read_text() for path in (ROOT / "docs").glob("*.md"))
    assert [
        name for name in re.findall(r"^  (?:-o, )?(--[a-z-]+)", text, re.M) if name not in manual
    ] == []


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["reprot"], 2, "'report'"),
        (["report", TRACE, "--rnage", "x"], 2, "--range"),
        (["report", TRACE, "--format", "pdf"], 2, "text|json"),
        (["report", TRACE, "--from", "5"], 2, "unit"),
        (["report", TRACE, "--from", "1h"], 2, "first operation starts"),
        (["report", "missing"], 2, "check the path"),
        (["report", TRACE, "-o", "/no/folder/x"], 2, "choose a folder"),
        (["report", TRACE, "-o", "/dev/full"], 2, "No space"),
        (["demo", "nothing"], 2, "sort-reduce"),
        (["record"], 125, "needs a command"),
        (["run", "--", "no-such-command"], 127, "PATH"),
        (["run", "--", "/dev/null"], 126, "executable"),
        (["record", "-o", "/no/folder/x", "touch", "ran"], 125, "with -o"),
        (["record", "-o", "%q{NOT_SET}", "touch", "ran"], 125, "not set"),
        (["run", "--report", "/no/folder/x", "touch", "ran"], 125, "cannot write"),
    ],
)
def test_bad_input_is_one_line_with_the_remedy_and_leaves_nothing(
    tmp_path, arguments, status, words
):
    done = gpugap(*arguments, status=status, cwd=tmp_path)
    assert words in done.stderr and len(done.stderr.splitlines()) == 1
    assert done.stdout == "" and os.listdir(tmp_path) == []


def test_a_program_without_gpu_work_keeps_its_output_and_status(tmp_path):
    for _ in range(2):
        done = gpugap("run", "sh", "-c", "cat; exit 9", input="hello", status=9, cwd=tmp_path)
        assert done.stdout == "hello" and len(done.stderr.splitlines()) == 1
        assert (
            "never used CUDA" if "ok: driver" in gpugap("doctor").stdout else "no NVIDIA driver"
        ) in done.stderr
    assert sorted(os.listdir(tmp_path)) == ["sh-2.gpugap", "sh.gpugap"]
    assert "no-gpu-work" in codes(report(tmp_path / "sh.gpugap"))


@needs_plain_build
def test_without_cupti_the_program_runs_and_the_remedy_is_given(tmp_path):
    script = (
        "import ctypes, os; collector = ctypes.CDLL(os.environ['CUDA_INJECTION64_PATH']); "
        "collector.InitializeInjection(); print('ran')"
    )
    done = gpugap("record", "python3", "-c", script, env={"GPUGAP_CUPTI": "/missing"}, cwd=tmp_path)
    assert done.stdout == "ran\n" and "nvidia-cuda-cupti" in done.stderr


def test_the_settings_of_a_recording_that_has_ended_are_in_nobodys_way(tmp_path):
    env = {"CUDA_INJECTION64_PATH": "/x/libgpugap-cupti.so", "GPUGAP_SPOOL": tmp_path / "spools"}
    assert "in the way" not in gpugap("doctor", env=env).stdout
    (tmp_path / "spools").mkdir()
    assert "in the way" in gpugap("doctor", env=env).stdout


def test_a_trace_is_never_overwritten_unasked(tmp_path):
    trace = shutil.copy(TRACE, tmp_path / "t")
    gpugap("record", "-o", trace, "true", status=125)
    gpugap("report", trace, "-o", trace, status=2)
    gpugap("report", TRACE, "-o", trace, status=2)
    gpugap("export", TRACE, "-o", trace, status=2)
    assert trace.read_bytes() == TRACE.read_bytes()
    gpugap("record", "--force", "-o", trace, "true")
    assert report(trace)["devices"] == []


def test_a_report_never_replaces_a_bare_event_array(tmp_path):
    text = json.dumps(loop().events)
    (tmp_path / "t.json").write_text(text)
    gpugap("report", TRACE, "-o", tmp_path / "t.json", status=2)
    assert (tmp_path / "t.json").read_text() == text


@pytest.mark.parametrize(
    "command",
    [["report"], ["diff", TRACE], ["check", TRACE, "--baseline"], ["check", "--init", "--force"]],
    ids=["report", "diff", "check", "init"],
)
def test_a_saved_report_in_an_input_folder_is_an_input(tmp_path, command):
    saved = [tmp_path / f"{rank}.json" for rank in range(2)]
    for path in saved:
        gpugap("report", TRACE, "-o", path)
    assert "also an input" in gpugap(*command, tmp_path, "-o", saved[1], status=2).stderr
    assert sorted(tmp_path.iterdir()) == saved and saved[0].read_text() == saved[1].read_text()


def test_a_report_beside_its_traces_is_replaced(tmp_path):
    shutil.copy(TRACE, tmp_path)
    for _ in range(2):
        gpugap("report", tmp_path, "-o", tmp_path / "report.json")
    assert len(report(tmp_path / "report.json")["devices"]) == 1


def test_a_suffix_chooses_the_format_in_any_letter_case(tmp_path):
    for verb, member in (("report", "devices"), ("export", "traceEvents")):
        gpugap(verb, TRACE, "-o", tmp_path / f"{verb}.JSON")
        assert member in json.loads((tmp_path / f"{verb}.JSON").read_text())


def test_an_installed_tree_can_be_moved(tmp_path):
    run("meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", tmp_path / "stage")
    (program,) = (tmp_path / "stage").glob("**/bin/gpugap")
    moved = program.parent.parent.rename(tmp_path / "moved hère")
    assert "1. Reuse allocations" in run(moved / "bin/gpugap", "demo", "--recorded").stdout
    assert f"collector: {tmp_path}" in " ".join(run(moved / "bin/gpugap", "doctor").stdout.split())
    assert r"\-\-baseline" in (moved / "share/man/man1/gpugap-check.1").read_text()


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("cro", "crosscheck"),
        ("check --bas", "--baseline"),
        ("gaps --format c", "csv"),
        ("demo gap", "gap-zoo"),
    ],
)
def test_bash_completes(typed, offered):
    script = (
        f"COMP_WORDS=({GPUGAP} {typed}); COMP_CWORD={len(typed.split())}; _gpugap; echo $COMPREPLY"
    )
    assert run("bash", "-c", f". {ROOT}/packaging/gpugap.bash; {script}").stdout.strip() == offered

"""Naming native frames, wherever the debug information is kept."""

import socket

import pytest

from double import build
from harness import ROOT, gpugap, line_of, query, run

SOURCE = ROOT / "tests/collector/puppet.c"


def allocation_stack(trace, program, **settings):
    gpugap("record", "-o", trace, program, "init", "solve:1", **settings)
    frames = "SELECT function, line, package FROM call_stacks WHERE api = 'cudaMalloc'"
    return query(trace, f"{frames} ORDER BY depth")


def assert_whole(stack):
    own = [(function, line) for function, line, package in stack if not package]
    assert own[:2] == [
        ("take_scratch", line_of(SOURCE, "the inlined allocation")),
        ("solve", line_of(SOURCE, "take_scratch();")),
    ]
    assert own[-1][0] == "main" and stack[-1][2] == "system"


@pytest.mark.parametrize("flags", ["-g", "-g -no-pie", "-g -gsplit-dwarf", "-g -gz", "-gdwarf-4"])
def test_a_stack_reaches_from_an_inlined_call_to_main(trace, tmp_path, flags):
    assert_whole(
        allocation_stack(trace, build("puppet.c", tmp_path / "app", "-O1", *flags.split()))
    )


@pytest.mark.parametrize("folder", [".", ".debug"])
def test_a_separate_debug_file_is_found(trace, tmp_path, folder):
    program = build("puppet.c", tmp_path / "app", "-O1", "-g")
    (tmp_path / folder).mkdir(exist_ok=True)
    run("objcopy", "--only-keep-debug", program, tmp_path / folder / "app.dbg")
    run("objcopy", "--strip-all", f"--add-gnu-debuglink={tmp_path / folder / 'app.dbg'}", program)
    assert_whole(allocation_stack(trace, program))


def test_a_stripped_program_gives_offsets_and_no_debug_server_is_asked(trace, tmp_path):
    program = build("puppet.c", tmp_path / "app", "-s", "-Wl,--build-id")
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        url = f"http://127.0.0.1:{server.getsockname()[1]}"
        env = {"DEBUGINFOD_URLS": url, "DEBUGINFOD_TIMEOUT": 1, "DEBUGINFOD_CACHE_PATH": tmp_path}
        stack = allocation_stack(trace, program, env=env)
        pytest.raises(BlockingIOError, server.accept)
    assert {function[:3] for function, _, package in stack if not package} == {"+0x"}

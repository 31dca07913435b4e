"""Processes that end without running their exit handlers, on the CUPTI test double."""

import signal

import pytest

from double import FAKE, PUPPET, PYTHONS, build, kernels, needs_plain_build, record
from harness import gpugap, report, run

WORKER = """import ctypes, multiprocessing, sys
def work():
    fake = ctypes.CDLL(sys.argv[1])
    fake.fake_init()
    for _ in range(100):
        fake.fake_call(b"cudaLaunchKernel", b"kernel")
        fake.fake_call(b"cudaStreamSynchronize", None)
if __name__ == "__main__":
    worker = multiprocessing.get_context(sys.argv[2]).Process(target=work)
    worker.start()
    worker.join()
    sys.exit(worker.exitcode)
"""


def is_whole(trace, count):
    return kernels(trace) == count and report(trace)["trace"]["complete"]


@needs_plain_build
@pytest.mark.parametrize("method", ["fork", "forkserver", "spawn"])
@pytest.mark.parametrize("python", PYTHONS)
def test_a_multiprocessing_worker_is_recorded_whole(trace, tmp_path, python, method):
    script = tmp_path / "pool.py"
    script.write_text(WORKER)
    gpugap("record", "-o", trace, python, script, FAKE, method)
    assert is_whole(trace, 100)
    gpugap("check", trace, "--rule", "idle <= 100%")


@pytest.mark.parametrize(
    ("ending", "status"),
    [("_exit:3", 3), ("_Exit:4", 4), ("quick_exit:5", 5), ("exit-in-handler", signal.SIGUSR1)],
)
def test_the_records_and_the_status_survive(trace, ending, status):
    record(trace, f"init launch:5 {ending} launch:1", status=status)
    assert is_whole(trace, 5)


@pytest.mark.parametrize(
    "linking",
    ["-Wl,-z,lazy", "-Wl,-z,relro,-z,now", "-fno-plt", "-fno-pie -no-pie -Wl,-z,norelro"],
)
def test_however_the_program_was_linked(trace, tmp_path, linking):
    program = build("puppet.c", tmp_path / "puppet", *linking.split())
    gpugap("record", "-o", trace, program, "init", "launch:5", "_exit:3", status=3)
    assert is_whole(trace, 5)


@pytest.mark.parametrize("child", ["fork:1 _exit:0", "exit-in-vfork"])
def test_a_childs_exit_does_not_end_its_parents_recording(trace, child):
    record(trace, f"init launch:2 {child} launch:3")
    assert is_whole(trace, 5)


@needs_plain_build
def test_a_library_may_define_one_exit_by_the_other(trace, tmp_path):
    wrapper = tmp_path / "wrapper.so"
    code = "void _Exit(int); void _exit(int status) { _Exit(status + 1); }"
    run("cc", "-shared", "-fPIC", "-xc", "-", "-o", wrapper, input=code)
    command = ["env", f"LD_PRELOAD={wrapper}", PUPPET, "init", "launch:5", "_exit:3"]
    gpugap("record", "-o", trace, *command, status=4)
    assert is_whole(trace, 5)

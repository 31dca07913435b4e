"""gpugap.trace() on the CUPTI double."""

import json
import shutil
import signal
import tempfile

import pytest

from double import FAKE, PYTHONS, kernels
from harness import codes, gpugap, query, report
from worker_corpus import FOLDER as WORKERS

TRAIN = """def train(steps, pause=0.001):
    for _ in range(steps):
        cupy.launch()
        cupy.item()
        time.sleep(pause)
"""


@pytest.mark.parametrize("python_path", PYTHONS)
@pytest.mark.parametrize("before", ["", "train(7)"], ids=["before CUDA starts", "after"])
def test_each_of_many_blocks_has_its_own_work_and_lines(script, tmp_path, before, python_path):
    text = f"""{TRAIN}{before}
for steps in range(20, 25):
    with gpugap.trace(f"{{steps}}.gpugap") as run:
        train(steps)
    train(3)
"""
    assert script(text, python=python_path).stderr == ""
    for steps in range(20, 25):
        trace = tmp_path / f"{steps}.gpugap"
        syncs = "SELECT line, count(*) FROM calls WHERE api = 'cudaStreamSynchronize' GROUP BY 1"
        assert (kernels(trace), query(trace, syncs)) == (steps, [(5, steps)])
        result = report(trace)
        assert result["trace"]["complete"] and not codes(result) & {"limited", "missing-calls"}
        (device,) = result["devices"]
        assert (device["name"], device["iterations"]["loop"]["line"]) == ("Fake GPU", 3)


def test_the_result_gives_the_report_the_json_and_the_verdict(script):
    text = f"""{TRAIN}with gpugap.trace() as run:
    train(30, 0.03)
verdicts = [run.check(f"count sync <= {{most}}") for most in (30, 29)]
print(json.dumps([str(run), run.report(), run.json(), [[bool(v), v.outcome, repr(v)] for v in verdicts]]))
"""  # noqa: E501
    printed, words, result, (passed, failed) = json.loads(script(text).stdout)
    assert printed == words and words.startswith("train.py on Fake GPU: a step takes")
    assert "train.py:6  time.sleep(pause)" in words
    assert result["trace"]["window_choice"]["kind"] == "block"
    assert passed[:2] == [True, "passed"] and failed[:2] == [False, "failed"]
    assert "measured 30" in failed[2] and "train.py:5" in failed[2]


def test_keywords_are_the_commands_options(script, tmp_path):
    script(f"""{TRAIN}with gpugap.trace("good.gpugap") as good:
    train(30)
good.report(output="good.json")
with gpugap.trace() as bad:
    for _ in range(30):
        cupy.allocate()
        train(1)
assert good.check("allow time", baseline="good.json") and not bad.check(baseline=[good, "good.json"])
assert "cudaMalloc" in bad.diff(good) and "good.json" in bad.diff("good.json").split("after: ")[0]
assert bad.json(from_="1ms", steady=False)["trace"]["window_choice"]["from_ns"] == 10**6
""")  # noqa: E501
    assert report(tmp_path / "good.json")["devices"][0]["operations"] == 30


def test_calls_before_the_first_work_and_after_the_last_count(script):
    done = script("""cupy.launch()
with gpugap.trace() as run:
    cupy.item()
    cupy.launch()
    time.sleep(0.01)
    cupy.item()
print(run.check("count sync <= 0"))
""")
    assert "measured 2" in done.stdout


@pytest.mark.parametrize(("version", "seen"), [("130001", 1), ("26", 2)])
def test_work_that_outlasts_a_block_is_in_it(script, tmp_path, version, seen):
    """An old CUPTI stays on, and so also shows what was still queued when a block began."""
    text = """cupy.start()
with gpugap.trace("first.gpugap"):
    cupy.launch(300_000), cupy.launch(1000)
cupy.launch(60_000_000)
with gpugap.trace("second.gpugap") as run:
    cupy.launch(1000)
assert run.check("count sync <= 0")
"""
    script(text, env={"FAKE_VERSION": version})
    assert [kernels(tmp_path / f"{name}.gpugap") for name in ("first", "second")] == [2, seen]
    assert report(tmp_path / "first.gpugap")["devices"][0]["busy_ns"] == 301_000_000


def test_importing_loads_nothing_and_a_block_does_not_start_cuda(python, script):
    loaded = "import gpugap; print(open('/proc/self/maps').read())"
    assert "libcu" not in python("-c", loaded).stdout
    done = script("""with gpugap.trace():
    pass
print(cupy.has_started())
cupy.double.fake_print_state()
""")
    assert sorted(done.stdout.splitlines()) == ["False", "state: untouched"]
    assert "launched none" in done.stderr


def test_only_the_hooks_stay(script, tmp_path):
    done = script(f"""{TRAIN}import signal
def state():
    handlers = [line for line in open("/proc/self/status") if line.startswith("SigCgt")]
    return dict(os.environ), os.listdir("/proc/self/fd"), handlers[0][-8:]
train(1)
before = state()
with gpugap.trace() as run:
    train(3)
assert state() == before and run.path.exists()
try:
    os.wait()
except ChildProcessError:
    cupy.double.fake_print_state()
""")
    assert done.stdout == "state: hooks\n"
    assert [path.name for path in tmp_path.rglob("*")] in (["tmp", "train.py"], ["train.py", "tmp"])


@pytest.mark.parametrize("python_path", PYTHONS)
def test_a_thread_inside_getenv_keeps_the_array_that_it_reads(script, python_path):
    """Each round adds variables of the program's own, after which libc owns the array again."""
    text = """import ctypes, itertools, subprocess
environ = ctypes.POINTER(ctypes.c_void_p).in_dll(ctypes.CDLL(None), "environ")
def entries(array):
    return list(itertools.takewhile(bool, array))
def seen_by_a_child():
    words = subprocess.check_output(["env", "-0"], text=True).split("\\0")[:-1]
    return sorted(tuple(word.split("=", 1)) for word in words if word.startswith(("GPUGAP", "OWN")))
def expected():
    return sorted(item for item in os.environ.items() if item[0].startswith(("GPUGAP", "OWN")))
for more in 1, 2, 1000:
    os.environ.update({f"OWN_{more}_{i}": "1" for i in range(more)})
    held = ctypes.cast(ctypes.addressof(environ.contents), type(environ))
    before = entries(held)
    with gpugap.trace():
        cupy.launch()
        assert entries(held) == before and seen_by_a_child() == expected()
    assert entries(environ) == before
print("whole")
"""
    assert script(text, python=python_path).stdout == "whole\n"


GOES_ON = """with gpugap.trace() as run:
    {}
    print("ran")
print(run.check("count sync <= 0").outcome, run.json()["devices"], run.problem)
assert run.report()
"""


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"FAKE_TAKEN": "1"}, "another profiler"),
        ({"CUDA_INJECTION64_PATH": "/opt/nsys/libToolsInjection64.so"}, "libToolsInjection64.so"),
        ({"CUDA_VISIBLE_DEVICES": ""}, "'gpugap doctor'"),
    ],
)
@pytest.mark.parametrize("before", ["", "cupy.start()\n"])
def test_where_nothing_can_be_recorded_it_says_why_and_runs_the_code(
    script, settings, words, before
):
    done = script(before + GOES_ON.format("cupy.launch()"), env=settings)
    assert done.stdout.startswith("ran\nundecided [] no GPU work was recorded")
    assert words in done.stderr and len(done.stderr.splitlines()) == 1


def test_with_no_driver_it_says_so(python):
    if "ok: driver" in gpugap("doctor").stdout:
        pytest.skip("this machine has a driver")
    code = "import gpugap\n" + GOES_ON.format("pass")
    done = python("-W", "error", "-c", code, env={"LD_LIBRARY_PATH": ""})
    assert done.stdout.startswith("ran\nundecided") and "no NVIDIA driver" in done.stderr


def test_a_profiler_that_has_gone_is_in_the_way_no_more(script, tmp_path):
    text = """cupy.start()
with gpugap.trace("first.gpugap"):
    cupy.launch()
del os.environ["FAKE_TAKEN"]
with gpugap.trace("second.gpugap"):
    cupy.launch()
"""
    script(text, env={"FAKE_TAKEN": "1"})
    assert "other-profiler" in codes(report(tmp_path / "first.gpugap"))
    assert kernels(tmp_path / "second.gpugap") == 1


def test_a_block_inside_another_leaves_the_outer_one_whole(script, tmp_path):
    done = script("""with gpugap.trace("outer.gpugap"):
    cupy.launch()
    with gpugap.trace():
        cupy.launch()
    cupy.launch()
""")
    assert "gpugap itself" in done.stderr and kernels(tmp_path / "outer.gpugap") == 3


def test_a_block_that_begins_as_another_ends_runs_its_code_and_leaves_nothing(script, tmp_path):
    """The first block's trace is written, and its thread has yet to take the settings back."""
    done = script("""import gpugap._block, threading
def second():
    with gpugap.trace():
        print("ran")
last_words = gpugap._block.Block._last_words
def overtaken(block):
    gpugap._block.Block._last_words = last_words
    words = last_words(block)
    thread = threading.Thread(target=second)
    thread.start(), thread.join()
    return words
gpugap._block.Block._last_words = overtaken
before = dict(os.environ)
for name in "first.gpugap", "third.gpugap":
    with gpugap.trace(name):
        cupy.launch()
    assert os.environ == before
""")
    assert done.stdout == "ran\n" and "one block at a time" in done.stderr
    assert [kernels(tmp_path / f"{name}.gpugap") for name in ("first", "third")] == [1, 1]


def test_an_exception_passes_through_and_the_gate_cannot_decide(script, tmp_path):
    done = script('with gpugap.trace("a.gpugap"):\n    cupy.launch(), 1 / 0', status=1)
    assert done.stderr.endswith("ZeroDivisionError: division by zero\n")
    assert kernels(tmp_path / "a.gpugap") == 1
    gpugap("check", tmp_path / "a.gpugap", "--rule", "count sync <= 0", status=3)


def test_ctrl_c_reaches_the_block_alone(script, tmp_path):
    text = """import signal
signal.signal(signal.SIGINT, signal.default_int_handler)
with gpugap.trace("a.gpugap"):
    cupy.launch()
    os.killpg(0, signal.SIGINT), time.sleep(60)
"""
    script(text, status=-signal.SIGINT, start_new_session=True)
    assert kernels(tmp_path / "a.gpugap") == 1


def test_the_code_goes_on_if_it_kills_its_children(script):
    kill = "os.kill(int(open(f'/proc/self/task/{os.getpid()}/children').read()), 9)"
    done = script(f"""with gpugap.trace():
    cupy.launch(), {kill}
with gpugap.trace() as run:
    cupy.launch()
print(run.json()["devices"][0]["operations"])
""")
    assert done.stdout == "1\n" and "was killed" in done.stderr


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_process_that_starts_in_the_block_is_recorded(script, tmp_path, method):
    script(f"""import multiprocessing
{TRAIN}if __name__ == "__main__":
    with gpugap.trace("a.gpugap"):
        worker = multiprocessing.get_context("{method}").Process(target=train, args=[12])
        worker.start(), worker.join()
        train(5)
""")
    assert kernels(tmp_path / "a.gpugap") == 17


def test_a_forked_child_that_leaves_the_block_ends_nothing(script):
    done = script("""with gpugap.trace() as run:
    cupy.launch()
    if os.fork() == 0:
        sys.exit()
    os.wait()
    cupy.launch()
print(run.json()["devices"][0]["operations"])
""")
    assert (done.stdout, done.stderr) == ("2\n", "")


@pytest.mark.own_clock
def test_the_first_block_waits_for_a_copy_that_another_thread_began_before_it(script):
    text = """import ctypes, threading
cupy.launch()
threading.Thread(target=cupy.copy, args=[100]).start()
ctypes.CDLL(None).usleep(10_000)  # the tests' clock does not cover time.sleep
with gpugap.trace():
    cupy.launch()
"""
    assert script(text, env={"FAKE_SWITCH_MS": 20}).stdout == "switched alone\n" * 2


def test_a_block_on_another_thread_is_sampled(script):
    done = script(f"""{TRAIN}from concurrent.futures import ThreadPoolExecutor
def traced():
    with gpugap.trace() as run:
        train(30, 0.03)
    return run
traced()
print(ThreadPoolExecutor().submit(traced).result())
""")
    assert "train.py:6  time.sleep(pause)" in done.stdout


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ('with gpugap.trace("train.py"): print("ran")', "train.py exists"),
        ('with gpugap.trace("no/such.gpugap"): print("ran")', "cannot write"),
        ("with gpugap.trace() as run: run.report()", "after the 'with' block"),
        ('with gpugap.trace() as run: cupy.launch()\nrun.check("cuont sync <= 0")', "'count'"),
        ("with gpugap.trace() as run: cupy.launch()\nrun.report(al=True)", "--all"),
        ("with gpugap.trace() as run: cupy.launch()\nwith run: pass", "one block"),
    ],
)
def test_a_mistake_is_an_error_with_the_remedy(script, code, words):
    done = script(code, status=1)
    assert done.stdout == "" and words in done.stderr.split("gpugap.Error: ")[1]


def test_a_path_is_taken_as_it_is(script, tmp_path):
    name = "-100% of ü.gpugap"
    script(f"for _ in 1, 2:\n    with gpugap.trace({name!r}, force=True): cupy.launch()")
    assert kernels(shutil.move(tmp_path / name, tmp_path / "plain")) == 1


@pytest.mark.parametrize("case", ["fork", "thread"])
def test_a_wait_is_followed_into_a_worker(script, tmp_path, case):
    text = f"""sys.path.insert(0, "{WORKERS}")
import producers
cupy.start()
model = producers.make_model()
with gpugap.trace("a.gpugap"):
    for item in producers.from_producer("{case}", False):
        model(None)
"""
    script(text, env={"PLANTED_DOUBLE": FAKE})
    if codes(report(tmp_path / "a.gpugap")) & {"no-worker-samples", "no-schedstat-file"}:
        pytest.skip("this machine lets no process read its parent")
    functions = "SELECT s.function FROM worker_samples JOIN sample_stacks s USING (stack)"
    assert ("make_item",) in query(tmp_path / "a.gpugap", functions)


def test_a_program_that_ignores_its_children_gets_the_true_verdict(script):
    text = """import signal
signal.signal(signal.SIGCHLD, signal.SIG_IGN)
with gpugap.trace() as run:
    cupy.launch(), cupy.item()
print(run.check("count sync <= 0").outcome)
run.check("cuont sync <= 0")
"""
    done = script(text, status=1)
    assert done.stdout == "failed\n" and "gpugap.Error" in done.stderr


def test_a_fork_servers_children_are_in_every_block(script, tmp_path):
    text = f"""import multiprocessing
{TRAIN}for name in "ab" if __name__ == "__main__" else "":
    with gpugap.trace(name):
        worker = multiprocessing.get_context("forkserver").Process(target=train, args=[12])
        worker.start(), worker.join()
"""
    script(text, env={"TMPDIR": tempfile.gettempdir()})  # its socket needs a short path
    assert (kernels(tmp_path / "a"), kernels(tmp_path / "b")) == (12, 12)


def test_a_worker_from_an_earlier_block_records_its_own_and_leaves_nothing(script, tmp_path):
    done = script("""import multiprocessing
def work():
    cupy.start()
    with gpugap.trace() as run:
        cupy.launch()
    return run.json()["devices"][0]["operations"]
with gpugap.trace(quiet=True):
    pool = multiprocessing.get_context("fork").Pool(1)
print(pool.apply(work))
pool.close(), pool.join()
""")
    assert done.stdout == "1\n" and not list((tmp_path / "tmp").iterdir())


def test_the_code_goes_on_with_no_stderr(script):
    done = script("sys.stderr.close()\nwith gpugap.trace(): pass\nprint('went on')")
    assert done.stdout == "went on\n"

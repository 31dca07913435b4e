"""The installed Python package, on a GPU. The programs start slowly, so all are run at once."""

import importlib.util
import json
import re
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import PROGRAMS, ROOT, failures, line_of, lines_named, query, report, run

pytestmark = pytest.mark.skipif(not importlib.util.find_spec("gpugap"), reason="install the wheel")

BLOCKS, SUITE = PROGRAMS / "blocks.py", PROGRAMS / "decoder_suite.py"
KINDS = ["torch", "jax", "torch-cold", "jax-cold"]
CELLS = [
    "%load_ext gpugap\nimport torch\nfrom torch import nn\n"
    "model = nn.Sequential(nn.Linear(1024, 4096), nn.ReLU(), nn.Linear(4096, 1024)).cuda()\n"
    "optimizer = torch.optim.SGD(model.parameters(), lr=0.01)",
    "def train(steps):\n"
    "    for _ in range(steps):\n"
    "        batch = torch.randn(512, 1024).cuda()\n"
    "        optimizer.zero_grad()\n"
    "        model(batch).square().mean().backward()\n"
    "        optimizer.step()\n\n"
    "train(3)",
    "%%gpugap\ntrain(100)",
]
PROFILED = """import gpugap, torch
def work():
    for _ in range(20):
        value = (torch.ones(8, device="cuda") * 2).sum().item()
    return value
def block():
    with gpugap.trace() as run:
        assert work() == 16
    print(run.problem or run.json()["devices"][0]["operations"])
work()
for _ in 1, 2:
    with torch.profiler.profile():
        block()
    block()
"""
TORCH_SUITE = ["-m", "pytest", "-c", "/dev/null", "-p", "no:cacheprovider", "-rf", SUITE]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("python")


@pytest.fixture(scope="module")
def runs(folder):
    (folder / "cells.json").write_text(json.dumps(CELLS))
    commands = {
        "notebook": [ROOT / "tests/notebooks.py", "cells.json", "a.ipynb"],
        "profiled": ["-c", PROFILED],
        "suite": [*TORCH_SUITE, "--gpugap-save", "good", "--gpugap-keep", "kept"],
        "workers": [*TORCH_SUITE, "-n", "3"],
    }
    for kind in KINDS:
        (folder / kind).mkdir()
        commands |= {kind: [BLOCKS, kind, kind], kind.split("-")[0] + " plain": [BLOCKS, kind]}
    options = {"status": None, "cwd": folder, "env": {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"}}
    # XLA would otherwise time its kernels, and might choose others in another process.
    options["env"]["XLA_FLAGS"] = "--xla_gpu_autotune_level=0"
    with ThreadPoolExecutor(len(commands)) as pool:
        return {
            name: pool.submit(run, sys.executable, *command, **options)
            for name, command in commands.items()
        }


@pytest.mark.parametrize("kind", KINDS)
def test_twenty_blocks_change_no_result_and_each_has_its_graphs_and_line(runs, folder, kind):
    framework = kind.split("-")[0]
    traced, plain = runs[kind].result(), runs[f"{framework} plain"].result()
    assert (traced.returncode, plain.returncode) == (0, 0), (traced.stderr, plain.stderr)
    assert traced.stdout == plain.stdout and len(traced.stdout.splitlines()) == 20
    assert "gpugap:" not in traced.stderr
    counts = set()
    for trace in (folder / kind / f"{number}.gpugap" for number in range(20)):
        result = report(trace)
        (device,) = result["devices"]
        assert result["trace"]["complete"] and device["iterations"]["loop"]["function"] == "train"
        launches = "SELECT count(*) FROM calls WHERE api GLOB 'cu*GraphLaunch'"
        counts.add((device["operations"], *query(trace, launches)[0]))
        (check,) = failures(trace, "--rule", "count cu*Memcpy* <= 0")
        assert line_of(BLOCKS, f"read back: {framework}") in lines_named(check)
    ((operations, graphs),) = counts
    assert operations > 5 * graphs >= 5 * 30


@pytest.mark.parametrize("kind", ["torch-cold", "jax-cold"])
def test_a_block_in_which_cuda_starts_is_whole(runs, folder, kind):
    assert runs[kind].result().returncode == 0
    first, later = (report(folder / kind / f"{name}.gpugap") for name in ("start", 0))
    assert first["trace"]["complete"]
    assert first["devices"][0]["operations"] > later["devices"][0]["operations"]


def test_the_magic_names_and_quotes_the_cells_line(runs, folder):
    assert runs["notebook"].result().returncode == 0, runs["notebook"].result().stderr
    (shown,) = json.loads((folder / "a.ipynb").read_text())["cells"][2]["outputs"]
    words = "".join(shown["data"]["text/plain"])
    assert words.startswith("In[3] on NVIDIA") and "100 steps, each one pass of In[2]:2" in words
    assert "In[2]:3  batch = torch.randn(512, 1024).cuda()" in words
    assert "<iframe" in "".join(shown["data"]["text/html"])


@pytest.mark.parametrize("name", ["suite", "workers"])
def test_the_one_test_with_a_hidden_item_fails_at_that_line(runs, name):
    output = runs[name].result().stdout
    assert re.findall(r"^FAILED \S*::(\S+)", output, re.M) == ["test_decode_until_end"], output
    assert "1 failed, 4 passed" in output
    assert f"decoder_suite.py:{line_of(SUITE, '.all().item()')}:\n>   return (tokens" in output


def test_beside_torch_profiler_a_block_is_recorded_or_says_why_not(runs):
    done = runs["profiled"].result()
    assert done.returncode == 0, done.stderr
    lines = done.stdout.splitlines()
    assert len(lines) == 4 and "another profiler" in lines[0]
    assert all(line == "80" or "another profiler" in line for line in lines), lines

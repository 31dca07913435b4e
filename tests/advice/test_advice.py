"""Advice fits the program: its libraries, what it already does, and what would be unsafe."""

import contextlib
import re
import sqlite3

import pytest

from harness import FIXTURES, ROOT, finding, fixes, report, unpack
from timelines import Timeline, repeat

TABLES = "".join(path.read_text() for path in (ROOT / "analyzers/advice").glob("*advice*"))
ATEN = "void at::native::vectorized_elementwise_kernel<4>(int)"
UPLOAD, DOWNLOAD = "HtoD (Pageable -> Device)", "DtoH (Device -> Pageable)"


def enter(timeline, start, length, frames):
    """Python frames and operators, outermost first."""
    for depth, frame in enumerate(frames):
        category = "python_function" if "): " in frame else "cpu_op"
        timeline.span(category, frame, start + depth / 10, length - depth / 5)


def waits(frames, copy=None, kernel=ATEN):
    def step(timeline, now):
        timeline.launch(now + 1, now + 10, 300, kernel)
        enter(timeline, now + 8, 315, frames)
        if copy:
            timeline.copy("cudaMemcpyAsync", now + 10, 5, now + 312, 2, copy, 64)
        timeline.call("cudaStreamSynchronize", now + 17, 302)

    return repeat(step, 400)


def exchanges():
    timeline = waits([], kernel="halo")
    timeline.span("user_annotation", "MPI_Sendrecv", 330, 40)
    return timeline


TRAINER = "transformers/trainer.py(9): _inner_training_loop"
GENERATE = "transformers/generation/utils.py(1): generate"
ACCELERATE = "accelerate/utils/operations.py(9): send_to_device"
SYNCS = {
    "mask": (waits(["aten::index"], DOWNLOAD), "boolean mask", "non_blocking"),
    "index": (waits(["aten::index"], UPLOAD), "Put it on the GPU once", "mask"),
    "to the GPU": (waits(["aten::to"], UPLOAD), "unchanged until the copy is done", "event"),
    "to the host": (waits(["aten::to"], DOWNLOAD), "synchronize on it before reading", "upload"),
    "topk is not to": (waits(["aten::topk"]), "every N steps", "non_blocking"),
    "trainer": (waits([TRAINER, "aten::is_nonzero"]), "logging_nan_inf_filter=False", ".item()"),
    "trainer's batch": (
        waits([TRAINER, ACCELERATE, "aten::to"], UPLOAD),
        "accelerator_config",
        "Accelerator ",
    ),
    "accelerate": (waits([ACCELERATE, "aten::to"], UPLOAD), "DataLoaderConfiguration", "Training"),
    "metrics": (
        waits(["torchmetrics/metric.py(9): update", "aten::item"]),
        "compute() once an epoch",
        ".item()",
    ),
    "other library": (
        waits(["timm/utils.py(9): accuracy", "aten::item"]),
        "inside timm",
        ".item()",
    ),
    "lightning": (
        waits(["lightning/pytorch/core/module.py(9): log", "aten::item"]),
        "self.log fewer values",
        ".item()",
    ),
    "stop check": (
        waits([GENERATE, "transformers/generation/utils.py(9): __call__", "aten::is_nonzero"]),
        "all sequences have ended",
        "inside transformers",
    ),
    "vllm": (
        waits(["vllm/v1/worker.py(9): step", "aten::item"]),
        "asynchronous scheduling",
        ".item()",
    ),
    "mpi": (exchanges(), "keep any wait", "Drop the"),
    "plain": (waits([], kernel="halo"), "a library such as MPI", "NCCL"),
    "openmp": (waits([], kernel="__omp_offloading_10_main_l9"), "nowait", "cudaStream"),
    "kokkos": (waits([], kernel="void Kokkos::Impl::cuda_parallel<F>(F)"), "fence", "cudaStream"),
    "cupy": (waits([], DOWNLOAD, "cupy_add__float32"), ".get()", "cudaMemcpy"),
    "numba": (waits([], DOWNLOAD, "cudapy::__main__::step"), "copy_to_host", "cudaMemcpy"),
    "cub is not thrust": (waits([], kernel="void cub::DeviceScanKernel<int>()"), "Drop", "Thrust"),
    "openacc": (waits([], kernel="jacobi_42_gpu"), "async(1)", "cudaStream"),
}


@pytest.mark.parametrize("case", SYNCS)
def test_a_sync_gets_the_remedy_for_its_line(trace, case):
    timeline, fits, misfits = SYNCS[case]
    found = finding(report(timeline.save(trace)), "remove-sync")
    assert fits in found["advice"] and misfits not in found["advice"] and found["advice_source"]


@pytest.mark.parametrize(
    ("calls", "kernel", "fits", "misfits"),
    [
        (("cuMemCreate", "cuMemUnmap"), ATEN, "already expand", "expandable_segments:True"),
        (("cudaMalloc", "cudaFree"), ATEN, "being emptied", "already"),
        (("cudaMallocAsync", "cudaFreeAsync"), ATEN, "backend:cudaMallocAsync", "threshold"),
        (("cudaMallocAsync", "cudaFreeAsync"), "own", "does not show", "threshold of 0"),
        (("cudaHostAlloc", "cudaFreeHost"), "own", "its last transfer is done", "tensor"),
    ],
)
def test_allocation_advice_knows_the_allocator_in_use(trace, calls, kernel, fits, misfits):
    def step(timeline, now):
        timeline.call(calls[0], now, 100)
        timeline.launch(now + 101, now + 110, 50, kernel)
        timeline.call(calls[1], now + 170, 100)

    advice = finding(report(repeat(step, 280).save(trace)), "reuse-allocation")["advice"]
    assert fits in advice and misfits not in advice


def launches(kernel=ATEN, frames=(), syncs=()):
    """Runs of ten tiny kernels, with a sync at the given line after each of the first."""

    def step(timeline, now):
        enter(timeline, now, 890, frames)
        for run in range(3):
            for at in range(now + 300 * run + 5, now + 300 * run + 205, 20):
                timeline.launch(at, at + 8, 2, kernel)
            if run < len(syncs):
                enter(timeline, at + 15, 20, [f"model.py({syncs[run]}): step", "aten::item"])
                timeline.call("cudaStreamSynchronize", at + 20, 5)

    return repeat(step, 900)


@pytest.mark.parametrize(
    ("timeline", "fits", "misfits"),
    [
        (launches(), "torch.compile(", "already"),
        (launches("triton_poi_fused_add_0"), "Add mode=", "torch.cuda.graph"),
        (launches(frames=["transformers/generation/utils.py(9): generate"]), '"static"', "torch."),
        (launches(frames=[TRAINER]), "torch_compile_mode", "torch.cuda.graph"),
        (launches(frames=["vllm/worker.py(9): execute_model"]), "enforce_eager", "torch."),
    ],
)
def test_a_graph_is_asked_of_the_library_that_runs_the_step(trace, timeline, fits, misfits):
    advice = finding(report(timeline.save(trace)), "use-graph")["advice"]
    assert fits in advice and misfits not in advice


@pytest.mark.parametrize(("syncs", "lines"), [((7, 7, 9), [7, 9]), ((7,), [])])
def test_a_graph_comes_with_the_syncs_that_forbid_it(trace, syncs, lines):
    found = finding(report(launches(syncs=syncs).save(trace)), "use-graph")
    assert [blocker["line"] for blocker in found["blockers"]] == lines
    assert ("3 syncs, such as that at model.py:7" in found["evidence"]) == bool(lines)


def test_a_real_graph_network_is_told_its_layers_switch(tmp_path):
    path = tmp_path / "gcn.gpugap"
    unpack(FIXTURES / "corpus/gcn.gpugap.xz", path)
    first, found = report(path)["findings"][:2]
    assert "6 times a step" in first["evidence"] and "cached=True" in first["advice"]
    assert (found["fix"], found["after"]) == ("batch-operations", "remove-sync")
    assert "decides the sizes" in found["evidence"] and found["sites"][0]["function"] == "gcn_norm"
    with contextlib.closing(sqlite3.connect(path)) as store, store:
        store.execute("DELETE FROM sample")
    found = finding(report(path), "batch-operations")
    assert found["sites"] == [], "CUB's few launches explain next to nothing"


def test_a_real_programs_metrics_are_host_work_and_not_for_a_graph(tmp_path):
    path = tmp_path / "metrics.gpugap"
    unpack(FIXTURES / "corpus/lightning_metrics.gpugap.xz", path)
    result = report(path, "--steady")
    first, graph = result["findings"][0], finding(result, "use-graph")
    assert first["fix"] == "overlap-host-work" and "% in torchmetrics" in first["evidence"]
    assert "update() in the step" in first["advice"]
    assert not {site["own"]["line"] for site in graph["sites"][:2]} & {29, 30}


def test_a_sync_before_long_host_work_is_charged_no_more_than_it_waited(trace):
    def step(timeline, now):
        for row in range(20):
            timeline.launch(now + 60 * row, now + 60 * row + 6, 30, ATEN)
            enter(timeline, now + 60 * row + 6, 40, ["rows.py(3): mask", "aten::item"])
            timeline.call("cudaStreamSynchronize", now + 60 * row + 7, 33)
        timeline.launch(now + 1200, now + 1206, 30, ATEN)
        enter(timeline, now + 1206, 40, ["rows.py(9): read", "aten::item"])
        timeline.call("cudaStreamSynchronize", now + 1207, 33)

    found = finding(report(repeat(step, 6000).save(trace)), "remove-sync")
    assert [site["line"] for site in found["sites"]] == [3, 9]
    assert found["sites"][1]["idle_ns"] <= found["sites"][1]["total_ns"]
    assert found["saving_high_ns"] < 0.5 * 20 * 6e6


@pytest.mark.parametrize("has_loader", [False, True])
def test_only_a_program_with_a_loader_hears_of_one(trace, has_loader):
    def step(timeline, now):
        if has_loader:
            label = "enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__"
            timeline.span("user_annotation", label, now + 1, 4000)
        timeline.copy("cudaMemcpyAsync", now + 4010, 900, now + 4020, 880, UPLOAD, 10**7)
        timeline.launch(now + 4920, now + 4930, 50, ATEN)

    result = report(repeat(step, 5000).save(trace))
    for fix in ("overlap-host-work", "pin-memory"):
        assert ("DataLoader" in finding(result, fix)["advice"]) == has_loader


@pytest.mark.parametrize("api", ["cudaFree", "cudaStreamCreate", "cudaSetDevice", "cudaHostAlloc"])
def test_a_stall_at_first_use_is_start_up(trace, api):
    timeline = Timeline()
    timeline.launch(0, 10, 50, "first")
    timeline.call(api, 100, 300_000)
    for number, now in enumerate(range(301_000, 305_000, 500)):
        timeline.call(api, now, 50)
        timeline.launch(now + 60, now + 70, 400, f"layer{number}")
    result = report(timeline.save(trace))
    assert fixes(result) == ["warm-up"]
    (found,) = result["findings"]
    assert api in found["evidence"] and not found["recurring"]
    assert found["evidence"].startswith("Allocating" if api == "cudaHostAlloc" else "Loading")
    assert found["saving_ns"] == pytest.approx(300e6, rel=0.01)


def test_stalls_that_go_on_are_no_start_up(trace):
    timeline = Timeline()
    for number, now in enumerate(range(0, 600_000, 60_000)):
        timeline.call("cudaMalloc", now, 25_000)
        timeline.launch(now + 25_010, now + 25_020, 400, f"layer{number}")
        timeline.call("cudaFree", now + 26_000, 25_000)
    assert fixes(report(timeline.save(trace)))[0] == "reuse-allocation"


@pytest.mark.parametrize(
    ("risk", "guard"),
    [
        ("AsyncCheckpointIO ", "2.5.4"),
        ("reduce-overhead", "ACCUMULATING|accumulat"),
        ("torch_compile(_mode)?=", "TF32"),
    ],
)
def test_advice_that_can_do_harm_never_comes_without_its_condition(risk, guard):
    source = re.sub(r'"\s*\\?\n\s*"', "", TABLES)
    rows = [row for row in re.split(r"\n    \{", source) if re.search(risk, row)]
    assert rows and all(re.search(guard, row) for row in rows)


def test_each_fix_has_advice_that_always_fits():
    folder = ROOT / "analyzers/fixes"
    pattern = r'\.(?:id|form) = "(.*)"'
    ids = {i for path in folder.glob("*.c") for i in re.findall(pattern, path.read_text())}
    last_rows = re.findall(r'\{"([a-z-]+)", [^{]*\{ALWAYS\}', TABLES)
    assert sorted(last_rows) == sorted(ids)

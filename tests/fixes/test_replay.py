"""What a fix saves, and when that is only a bound, on timelines that can be worked out by hand."""

import pytest

from harness import FIXTURES, RECORDINGS, codes, finding, fixes, gpugap, report
from timelines import Timeline, loop, repeat

PINNED_UPLOAD = "HtoD (Pinned -> Device)"


def test_a_stream_still_waits_for_its_event_once_the_sync_is_gone(tmp_path):
    """Two kernels of 300 us, side by side but for their events, then 100 us on the host."""
    timeline = Timeline()
    for now in range(0, 20 * 720, 720):
        timeline.span("user_annotation", "step", now, 719)
        timeline.order(now, 14, 13)
        timeline.launch(now + 4, now + 11, 300, "first", stream=13, grid=[8, 1, 1])
        timeline.order(now + 10, 13, 14)
        timeline.launch(now + 14, now + 312, 300, "second", stream=14, grid=[8, 1, 1])
        timeline.stream_sync(now + 20, 595, 14)
    found = finding(report(timeline.save(tmp_path / "t")), "remove-sync")
    assert found["basis"] == "replay"
    assert found["saving_ns"] == pytest.approx(19 * 118_000, rel=0.01)


def test_work_on_another_gpu_makes_a_saving_a_bound(tmp_path):
    timeline = loop()
    assert finding(report(timeline.save(tmp_path / "t")), "remove-sync")["basis"] == "replay"
    timeline.launch(9400, 9410, 50, stream=17, device=1)
    assert finding(report(timeline.save(tmp_path / "t")), "remove-sync")["basis"] == "bound"


def test_a_collective_makes_a_saving_a_bound(tmp_path):
    trace = loop(name="ncclDevKernel_AllReduce_Sum_f32_RING_LL").save(tmp_path / "t")
    assert finding(report(trace), "remove-sync")["basis"] == "bound"


def test_slow_first_iterations_are_start_up(tmp_path):
    timeline, now = Timeline(), 0
    for length in [30_000, 8000, *[1000] * 18]:
        timeline.span("user_annotation", "step", now, length - 1)
        timeline.launch(now + length - 400, now + length - 390, 300)
        now += length
    iterations = report(timeline.save(tmp_path / "t"))["devices"][0]["iterations"]
    assert (iterations["count"], iterations["worst_ns"]) == (18, 1_000_000)


def test_pinning_takes_the_staging_away_too():
    """Untraced, pinning took this program from 15.7 ms to 5.0."""
    result = report(FIXTURES / "savings/pageable-uploads.gpugap", "--range", "measure")
    top = result["findings"][0]
    assert top["fix"] == "pin-memory"
    assert top["saving_ns"] / result["devices"][0]["window_ns"] == pytest.approx(0.68, abs=0.05)


def test_a_saving_in_the_iterations_leaves_out_the_loop_that_follows_them():
    result = report(FIXTURES / "savings/wavefront.gpugap")
    idle = result["devices"][0]["iterations"]["idle_ns"]
    assert 0.8 * idle < finding(result, "use-graph")["saving_ns"] <= idle


def test_two_threads_that_fill_the_gpu_in_turn_gain_nothing_without_their_syncs(tmp_path):
    timeline = Timeline()
    timeline.launch(-2000, -1990, 10, grid=[4000, 1, 1], stream=13)
    timeline.call("cudaStreamSynchronize", -1993, 18)
    for turn in range(40):
        now, thread = 1001 * turn, 1 + turn % 2
        timeline.launch(now - 900, now, 1000, thread=thread, grid=[4000, 1, 1], stream=12 + thread)
        timeline.call("cudaStreamSynchronize", now - 890, 1895, thread)
    assert "remove-sync" not in fixes(report(timeline.save(tmp_path / "t")))


@pytest.mark.parametrize(("blocks", "found"), [(60, True), (4000, False)])
def test_streams_that_a_sync_keeps_apart_gain_only_where_the_gpu_has_room(tmp_path, blocks, found):
    def step(timeline, now):
        for at, stream in ((now, 13), (now + 1012, 14)):
            timeline.launch(at, at + 7, 1000, f"k{stream}", grid=[blocks, 1, 1], stream=stream)
            timeline.stream_sync(at + 6, 1005, stream)

    result = report(repeat(step, 2024).save(tmp_path / "t"))
    assert fixes(result) == ["remove-sync"] * found and result["devices"][0]["healthy"] != found
    for top in result["findings"]:
        assert top["saving_ns"] / result["devices"][0]["window_ns"] == pytest.approx(0.5, abs=0.02)
        assert top["basis"] == "bound" and "can then overlap" in top["evidence"]


def test_dropping_a_call_leaves_the_loading_inside_it(tmp_path):
    def step(timeline, now):
        timeline.call("cudaFuncGetAttributes", now, 600)
        timeline.span("overhead", "Lazy Function Loading", now + 50, 500)
        timeline.launch(now + 601, now + 608, 100)
        timeline.call("cudaDeviceSynchronize", now + 607, 105)

    result = report(repeat(step, 715).save(tmp_path / "t"))
    assert finding(result, "cache-query")["saving_ns"] == 19 * 100_000
    assert finding(result, "warm-up")["saving_ns"] == 19 * 500_000


def test_so_does_dropping_a_call_that_waits(tmp_path):
    def step(timeline, now):
        timeline.launch(now, now + 7, 100)
        timeline.call("cudaDeviceSynchronize", now + 6, 105)
        timeline.call("cudaMalloc", now + 112, 50)
        timeline.call("cudaFree", now + 163, 600)
        timeline.span("overhead", "Lazy Function Loading", now + 200, 500)

    result = report(repeat(step, 765).save(tmp_path / "t"))
    assert finding(result, "reuse-allocation")["saving_ns"] == 19 * 150_000


def test_loading_before_the_window_is_not_saved(tmp_path):
    timeline = Timeline()
    timeline.call("cudaLaunchKernel", -5000, 5000)
    timeline.work("kernel", "first", 2, 10)
    timeline.span("overhead", "Lazy Function Loading", -4990, 4980)
    timeline.call("cudaLaunchKernel", 20, 305)
    timeline.work("kernel", "second", 327, 10)
    timeline.span("overhead", "Lazy Function Loading", 22, 300)
    for now in range(1000, 9000, 1000):
        timeline.launch(now, now + 7, 10, f"k{now}")
    assert finding(report(timeline.save(tmp_path / "t")), "warm-up")["saving_ns"] == 300_000


@pytest.mark.parametrize(("loading", "is_said"), [(100, True), (295, False)])
def test_a_saving_beyond_the_loading_is_accounted_for(trace, loading, is_said):
    timeline = Timeline()
    for now in range(0, 100, 20):
        timeline.launch(now, now + 7, 10, f"k{now}")
    timeline.call("cudaLaunchKernel", 100, 305)
    timeline.work("kernel", "last", 407, 10)
    timeline.span("overhead", "Lazy Function Loading", 102, loading)
    found = finding(report(timeline.save(trace)), "warm-up")
    assert found["saving_ns"] > 290_000 and ("slow besides" in found["evidence"]) == is_said


def test_a_saving_that_leaves_out_a_deeper_fixs_says_so(tmp_path):
    def step(timeline, now):
        timeline.launch(now, now + 7, 500)
        timeline.call("cudaDeviceSynchronize", now + 6, 505)
        timeline.call("cudaGetDeviceProperties", now + 560, 300)

    result = report(repeat(step, 870).save(tmp_path / "t"))
    query, sync = result["findings"]
    assert (query["fix"], query["after"], query["saving_ns"]) == ("cache-query", None, 19 * 300_000)
    assert (sync["fix"], sync["after"]) == ("remove-sync", "cache-query")
    assert query["saving_ns"] + sync["saving_ns"] == result["devices"][0]["saving_ns"]
    assert "Cache a slow query" in sync["evidence"]


def test_work_that_was_queued_before_the_trace_began_is_waited_for(tmp_path):
    timeline = loop()
    for event in timeline.events:
        event["ts"] += 5000 * (event["ts"] > 1005 or event["cat"] == "kernel")
    timeline.span("kernel", "earlier", 0, 5009, 7, device=0, stream=7, correlation=999)
    assert finding(report(timeline.save(tmp_path / "t")), "remove-sync")["basis"] == "replay"


def test_kernels_that_overlap_in_one_stream_are_not_more_than_the_time():
    lines = gpugap("demo", "struct-sort", "--recorded").stdout.splitlines()
    _, time, _, in_kernels, *_ = next(line for line in lines if "direct-array" in line).split()
    assert float(in_kernels) <= float(time)
    text = gpugap("report", RECORDINGS / "struct-sort/direct-array.gpugap", "--range", "measure")
    assert "Some of these overlap" in text.stdout


def test_the_tables_keep_to_the_window(tmp_path):
    result = report(loop().save(tmp_path / "t"), "--from", "100us", "--to", "1.2ms")
    (device,), (work,) = result["devices"], result["work"]
    assert work["total_ns"] == device["busy_ns"] == 400_000
    assert max(call["busy_ns"] for call in result["calls"]) == 390_000


def parted_by_memsets(blocks, name="k"):
    """Two streams' kernels of 1 ms, launched at once, with a memset in stream 0 after each."""
    timeline = Timeline()
    for turn in range(40):
        at, start = 14 * turn, 10 + 1005 * turn
        side = turn % 2
        timeline.launch(at, start, 1000, f"{name}{side}", grid=[blocks, 1, 1], stream=13 + side)
        timeline.call("cudaMemset", at + 7, 5)
        timeline.work("gpu_memset", "Memset (Device)", start + 1001.5, 2, bytes=64)
    return timeline


def test_half_empty_streams_that_the_legacy_stream_parts_are_not_healthy(tmp_path):
    trace = parted_by_memsets(66).save(tmp_path / "t")
    result = report(trace)
    (top,) = result["findings"]
    assert (top["fix"], top["basis"], top["apis"]) == ("use-own-streams", "bound", ["cudaMemset"])
    assert top["saving_ns"] / result["devices"][0]["window_ns"] == pytest.approx(0.5, abs=0.01)
    assert "can then overlap" in top["evidence"] and "Healthy" not in gpugap("report", trace).stdout


def test_full_streams_that_it_parts_are(tmp_path):
    result = report(parted_by_memsets(132).save(tmp_path / "t"))
    assert fixes(result) == [] and result["devices"][0]["healthy"]


def test_a_collectives_few_blocks_are_no_room(tmp_path):
    assert fixes(report(parted_by_memsets(8, "ncclDevKernel_AllReduce").save(tmp_path / "t"))) == []


def test_an_upload_that_the_next_kernel_needs_stays_in_its_way(tmp_path):
    timeline = Timeline()
    for turn in range(40):
        at, start = 14 * turn, 10 + 1105 * turn
        timeline.launch(at, start, 1000, f"k{turn % 2}", grid=[66, 1, 1], stream=13 + turn % 2)
        timeline.copy("cudaMemcpyAsync", at + 7, 5, start + 1002, 100, PINNED_UPLOAD, 5 << 20)
    assert "use-own-streams" not in fixes(report(timeline.save(tmp_path / "t")))


def test_one_wait_that_the_trace_does_not_name_does_not_excuse_the_legacy_stream(tmp_path):
    timeline = parted_by_memsets(66)
    timeline.call("cudaStreamWaitEvent", -5, 1)
    assert fixes(report(timeline.save(tmp_path / "t"))) == ["use-own-streams"]


def test_host_work_is_hidden_only_where_the_gpu_idled_in_it(tmp_path):
    """Of 1,500 us on the host, the GPU is busy for the first 1,000."""
    result = report(repeat(lambda t, now: t.launch(now, now + 7, 1000), 1500).save(tmp_path / "t"))
    saving = finding(result, "overlap-host-work")["saving_ns"]
    assert saving == pytest.approx(19 * 500_000, rel=0.02)


@pytest.mark.parametrize(("depth", "period"), [(1022, 11), (200, 50)])
def test_a_full_queue_holds_the_host_back_once_its_sync_is_gone(tmp_path, depth, period):
    """A step is 3,000 kernels, a sync, and 20 ms on the host. The queue holds about half that."""
    done = 12 + 3000 * period

    def step(timeline, now):
        for index in range(3000):
            freed = now + 7 + period * (index - depth + 1)
            at = max(now + 6 * index, freed + 5 - period)
            timeline.call("cudaLaunchKernel", at, max(5, freed + 4 - at))
            timeline.work("kernel", "short", now + 8 + period * index, period - 1)
        timeline.call("cudaDeviceSynchronize", freed + 6, now + done - freed - 6)

    result = report(repeat(step, done + 20_000, steps=6).save(tmp_path / "t"))
    saving = finding(result, "remove-sync")["saving_ns"]
    assert saving == pytest.approx(5 * 1000 * depth * period, rel=0.03)


@pytest.mark.parametrize("period", [16, 50])
def test_a_launch_that_met_a_full_queue_is_quick_once_the_queue_drains_sooner(tmp_path, period):
    """Kernels and uploads take turns, and the host is held back by the queue."""
    timeline = Timeline()
    for index in range(12_000):
        start, freed = 8 + period * index, 7 + period * (index - 1021)
        at = max(6 * index, freed + 5 - period)
        lasts = max(5, freed + 4 - at)
        if index % 2:
            timeline.copy("cudaMemcpyAsync", at, lasts, start, period - 1, PINNED_UPLOAD, 1 << 19)
        else:
            timeline.call("cudaLaunchKernel", at, lasts)
            timeline.work("kernel", "short", start, period - 1)
    saving = finding(report(timeline.save(tmp_path / "t")), "overlap-copies")["saving_ns"]
    assert saving == pytest.approx(6_000_000 * (period - 1), rel=0.03)


def test_a_stream_that_once_ran_beside_the_legacy_stream_is_not_held_by_it(tmp_path):
    timeline = parted_by_memsets(66)
    timeline.launch(-3000, -2990, 2000, "set-up", grid=[8, 1, 1])
    for stream in (13, 14):
        timeline.launch(-2900 + 10 * stream, -2700, 100, "early", grid=[8, 1, 1], stream=stream)
    result = report(timeline.save(tmp_path / "t"), "--from", "3ms")
    assert "use-own-streams" not in fixes(result)


def test_a_loop_of_polls_is_a_wait(tmp_path):
    def step(timeline, now):
        timeline.launch(now, now + 7, 500)
        for at in range(now + 6, now + 510, 3):
            timeline.call("cudaStreamQuery", at, 2)

    top = report(repeat(step, 600).save(tmp_path / "t"))["findings"][0]
    assert (top["fix"], top["apis"]) == ("remove-sync", ["cudaStreamQuery"])
    assert top["saving_ns"] == pytest.approx(19 * 99_000, rel=0.03)


def test_work_that_is_late_for_no_known_reason_makes_a_saving_a_bound(tmp_path):
    def step(timeline, now):
        timeline.launch(now, now + 7, 300)
        timeline.launch(now + 6, now + 500, 300, "late")
        timeline.call("cudaDeviceSynchronize", now + 12, 792)

    result = report(repeat(step, 900).save(tmp_path / "t"))
    assert finding(result, "remove-sync")["basis"] == "bound" and "queued-time" in codes(result)


def test_so_does_work_that_has_no_launch(tmp_path):
    timeline = loop()
    timeline.span("kernel", "stray", 4900, 10, 7, device=0, stream=7, correlation=999)
    assert finding(report(timeline.save(tmp_path / "t")), "remove-sync")["basis"] == "bound"


@pytest.mark.parametrize(("has_pinned", "basis"), [(True, "replay"), (False, "bound")])
def test_pinning_is_a_bound_until_the_trace_shows_the_pinned_rate(tmp_path, has_pinned, basis):
    def step(timeline, now):
        upload = "HtoD (Pageable -> Device)"
        timeline.copy("cudaMemcpy", now, 1010, now + 20, 1000, upload, 10 << 20)
        timeline.launch(now + 1011, now + 1022, 100)
        timeline.call("cudaDeviceSynchronize", now + 1017, 108)

    timeline = repeat(step, 1130)
    if has_pinned:
        timeline.copy("cudaMemcpy", -230, 225, -220, 210, PINNED_UPLOAD, 10 << 20)
    assert finding(report(timeline.save(tmp_path / "t")), "pin-memory")["basis"] == basis


@pytest.mark.parametrize("second", [PINNED_UPLOAD, "DtoH (Device -> Pinned)"])
def test_only_copies_that_go_one_way_can_be_batched(tmp_path, second):
    def step(timeline, now):
        for at, kind in zip(range(now, now + 80, 10), [PINNED_UPLOAD, second] * 4, strict=True):
            timeline.copy("cudaMemcpy", at, 9, at + 5, 2, kind, 64)
        timeline.launch(now + 80, now + 87, 10)

    found = fixes(report(repeat(step, 100).save(tmp_path / "t")))
    assert ("batch-copies" in found) == (second == PINNED_UPLOAD)


@pytest.mark.parametrize("builds", [1, 20])
def test_a_graph_is_to_be_reused_only_if_it_is_built_again(tmp_path, builds):
    """Each step adds a node. One program makes a graph of them each time, the other once."""

    def step(timeline, now):
        timeline.call("cudaGraphAddKernelNode", now, 200)
        if now >= (20 - builds) * 400:
            timeline.call("cudaGraphInstantiate", now + 201, 20)
        timeline.launch(now + 230, now + 237, 150)
        timeline.call("cudaDeviceSynchronize", now + 236, 155)

    assert ("reuse-graph" in fixes(report(repeat(step, 400).save(tmp_path / "t")))) == (builds > 1)


@pytest.mark.parametrize(("between", "basis"), [(1, "replay"), (20, "bound")])
def test_a_graph_is_sure_to_drop_launches_but_not_the_host_code_between_them(
    tmp_path, between, basis
):
    def step(timeline, now):
        for n in range(30):
            at = now + n * (5 + between)
            timeline.launch(at, at + 6, 2, f"k{n}")

    trace = repeat(step, 30 * (5 + between)).save(tmp_path / "t")
    assert finding(report(trace), "use-graph")["basis"] == basis

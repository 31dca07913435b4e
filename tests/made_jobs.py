"""Made-up jobs with known answers, as PyTorch's profiler would write them. Times are in us."""

import json

from timelines import Timeline

ALL_REDUCE = "ncclDevKernel_AllReduce_Sum_bf16_RING_LL(ncclDevKernelArgsStorage<4096ul>)"
KERNEL, TRANSFER, AROUND = 4000, 200, 30


def save_rank(folder, timeline, rank, size):
    head = {"distributedInfo": {"rank": rank, "world_size": size}}
    (folder / f"rank{rank}.json").write_text(json.dumps(json.loads(timeline.text()) | head))


def job(folder, stall=lambda rank, step: 0, size=4, steps=12, **options):
    """Each step: a stall in data.py, a kernel, an all-reduce and a sync.

    The options are `ranks`, those to save; `clock(rank)`; `exchange`, the all-reduce's name;
    `lost`, a rank and a step with no such kernel; and `mallocs(rank)`, the calls in a step.
    """
    folder.mkdir(exist_ok=True)
    longest = [max(stall(rank, step) for rank in range(size)) for step in range(steps)]
    for rank in options.get("ranks", range(size)):
        timeline, now = Timeline(), options.get("clock", lambda _: 0)(rank)
        for step in range(steps):
            start, end = now + stall(rank, step), now + longest[step] + 10 + KERNEL + TRANSFER
            timeline.span("user_annotation", f"ProfilerStep#{step}", now, end + AROUND - now - 1)
            if start > now:
                timeline.span("python_function", "data.py(7): decode", now, start - now - 1)
            timeline.launch(start, start + 10, KERNEL, "gemm", grid=[999, 1, 1])
            timeline.call("cudaLaunchKernel", start + 6, 5)
            if options.get("lost") != (rank, step):
                name, arrival = options.get("exchange", ALL_REDUCE), start + 10 + KERNEL
                timeline.work("kernel", name, arrival, end - arrival, grid=[16, 1, 1])
            for number in range(options.get("mallocs", lambda _: 0)(rank)):
                timeline.call("cudaMalloc", start + 12 + 2 * number, 1)
            timeline.call("cudaDeviceSynchronize", start + 50, end - start - 45)
            now = end + AROUND
        save_rank(folder, timeline, rank, size)
    return folder


def late(culprit, time=6000):
    return lambda rank, step: time * (rank == culprit)

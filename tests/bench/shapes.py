"""Runs in which something other than the calls grows too. Each function takes how many of it."""

import random

from made_up import LEGACY_STREAM, MAIN, Run, Span, Thread

PERIOD = 400  # us from one request to the next
STEPS_A_DEVICE = 200


def worker(number: int) -> Thread:
    return Thread(1, 2 + number)


def request(
    run: Run,
    thread: Thread,
    now: int,
    slow: bool = False,
    name: str = "kernel",
    line: int = 10,
    device: int = 0,
    stream: int = LEGACY_STREAM,
) -> None:
    """An allocation, a kernel, some host work, another kernel and a sync."""
    run.call(thread, "cudaMalloc", now + 2, 80 if slow else 3, line)
    run.launch(thread, now + 90, name, device, stream)
    run.launch(thread, now + 230, "second", device, stream)
    run.call(thread, "cudaStreamSynchronize", now + 240, 60 if slow else 25, line + 1, stream)


def plain_loop(count: int) -> Run:
    run = Run()
    for now in range(0, count * PERIOD, PERIOD):
        request(run, MAIN, now)
    return run


def request_threads(count: int, slow: bool = False) -> Run:
    run = Run()
    for n in range(count):
        request(run, worker(n), n * PERIOD, slow)
    return run


def slow_threads(count: int) -> Run:
    """Each also loads code, on a thread that the profiler does not name."""
    run = request_threads(count, slow=True)
    for now in range(0, count * PERIOD, PERIOD):
        run.loads.append(Span(MAIN, "Lazy Function Loading", now + 10, now + 20))
    return run


def marked_threads(count: int) -> Run:
    run = request_threads(count, slow=True)
    run.ranges = [Span(worker(n), "request", n * PERIOD, n * PERIOD + 350) for n in range(count)]
    return run


def sampled_threads(count: int) -> Run:
    run = request_threads(count, slow=True)
    for n, now in enumerate(range(0, count * PERIOD, PERIOD)):
        run.functions.append(Span(worker(n), "decode", now + 100, now + 220))
        run.functions.append(Span(MAIN, "accept", now, now + 300))
    return run


def thread_pool(count: int) -> Run:
    """A thread for every 20 requests, each with its stream, and chosen by chance."""
    run, chance = Run(), random.Random(1)
    for now in range(0, count * PERIOD, PERIOD):
        n = chance.randrange(count // 20)
        request(run, worker(n), now, slow=True, stream=20 + n)
        run.ranges.append(Span(worker(n), "request", now, now + 350))
    return run


def waiters(count: int, api: str = "cudaStreamSynchronize") -> Run:
    """Each thread waits through about half of the run, while the main one launches."""
    run, chance = Run(), random.Random(1)
    for n, now in enumerate(range(0, count * PERIOD, PERIOD)):
        request(run, MAIN, now)
        run.ranges.append(Span(MAIN, "request", now, now + 350))
        run.loads.append(Span(MAIN, "Lazy Function Loading", now + 120, now + 130))
        start, wait = now // 2, count * PERIOD // 2 - chance.randrange(count * PERIOD // 8)
        run.call(worker(n), "cudaEventRecord", start, 2, stream=LEGACY_STREAM, event=n + 1)
        if api:
            run.call(worker(n), api, start + 5, wait, 30, event=n + 1)
        else:
            run.functions.append(Span(worker(n), "acquire", start + 5, start + wait))
            run.call(worker(n), "cudaFree", start + wait + 5, 60, 30)
    return run


def event_waiters(count: int) -> Run:
    return waiters(count, "cudaEventSynchronize")


def lock_waiters(count: int) -> Run:
    return waiters(count, "")


def open_ranges(count: int, name: str = "request") -> Run:
    """Under each lies a range that does end."""
    run = plain_loop(count)
    for n, now in enumerate(range(0, count * PERIOD, PERIOD)):
        run.ranges.append(Span(MAIN, name.format(letters(n)), now, None))
        run.ranges.append(Span(MAIN, "decode", now + 100, now + 200))
    return run


def distinct_open_ranges(count: int) -> Run:
    return open_ranges(count, "request {}")


def overlapping_ranges(count: int) -> Run:
    """Each lasts a quarter of the run, and the last quarter has none."""
    run = plain_loop(count)
    for start in range(0, count * PERIOD // 2, PERIOD // 2):
        run.ranges.append(Span(MAIN, "request", start, start + count * PERIOD // 4))
    return run


def nest(count: int, name: str) -> list[Span]:
    return [
        Span(MAIN, name.format(letters(n)), n * PERIOD // 2, (2 * count - n) * PERIOD // 2)
        for n in range(count)
    ]


def nested_ranges(count: int) -> Run:
    run = plain_loop(count)
    run.ranges = nest(count, "descend")
    return run


def nested_functions(count: int, name: str = "descend") -> Run:
    run = plain_loop(count)
    run.calls = [call._replace(line=0) for call in run.calls]
    run.functions = nest(count, name)
    return run


def nested_names(count: int) -> Run:
    return nested_functions(count, "descend_{}")


def request_streams(count: int) -> Run:
    run = Run()
    for n in range(count):
        request(run, MAIN, n * PERIOD, stream=20 + n)
    return run


def request_events(count: int) -> Run:
    run = Run()
    for n, now in enumerate(range(0, count * PERIOD, PERIOD)):
        run.launch(MAIN, now, stream=20 + n)
        run.call(MAIN, "cudaEventRecord", now + 10, 2, stream=20 + n, event=n + 1)
        run.call(MAIN, "cudaStreamWaitEvent", now + 15, 2, stream=LEGACY_STREAM, event=n + 1)
        run.launch(MAIN, now + 25)
        run.call(MAIN, "cudaEventSynchronize", now + 40, 20, 10, event=n + 1)
    return run


def letters(number: int) -> str:
    """Names that differ only in their digits would count as one."""
    return str(number).translate(str.maketrans("0123456789", "abcdefghij"))


def distinct_names(count: int) -> Run:
    run = Run()
    for n, now in enumerate(range(0, count * PERIOD, PERIOD)):
        request(run, MAIN, now, name=f"kernel_{letters(n)}", line=10 + 2 * n)
        run.ranges.append(Span(MAIN, f"range {letters(n)}", now, now + 350))
        run.functions.append(Span(MAIN, f"function_{letters(n)}", now + 100, now + 220))
    return run


def feed(feeders: list[Thread], steps: int = STEPS_A_DEVICE, shared: bool = False) -> Run:
    """Each feeds the device with its number, or all the first. One thread takes them in turn."""
    run, turn = Run(), PERIOD * (len(set(feeders)) == 1 or shared)
    for step in range(steps):
        for n, thread in enumerate(feeders):
            now = step * max(PERIOD, turn * len(feeders)) + n * max(1, turn)
            request(run, thread, now, slow=True, device=0 if shared else n)
            run.ranges.append(Span(thread, "request", now, now + 350))
    return run


def device_processes(count: int) -> Run:
    return feed([Thread(n, n) for n in range(1, count + 1)])


def brief_processes(count: int) -> Run:
    """With names of their own, and so little work that what each device costs stands out."""
    run = feed([Thread(n, n) for n in range(1, count + 1)], steps=10)
    run.kernels = [k._replace(name=f"{k.name}_{letters(k.device)}") for k in run.kernels]
    run.ranges = [span._replace(name=letters(span.thread.pid)) for span in run.ranges]
    return run


def sharing_processes(count: int) -> Run:
    return feed([Thread(n, n) for n in range(1, count + 1)], steps=20, shared=True)


def device_threads(count: int) -> Run:
    return feed([worker(n) for n in range(count)])


def device_requests(count: int) -> Run:
    """A thread and a stream for each request, on the devices in turn."""
    run = Run()
    for n in range(count * STEPS_A_DEVICE):
        request(run, worker(n), n * PERIOD, slow=True, device=n % count, stream=20 + n)
    return run


def one_feeder(count: int) -> Run:
    return feed([MAIN] * count, steps=5 * STEPS_A_DEVICE)


def feeder_of_eight(count: int) -> Run:
    return feed([MAIN] * 8, steps=count)

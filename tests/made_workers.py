"""Made-up loops that wait for others, with known answers. Times are in us."""

from sampled import libc, own, save, standard
from timelines import Timeline

STEP, STEPS, SERVICE = 20_000, 30, 4000
WROTE, SERVES, FETCHES, TIMED_OUT = 1, 2, 4, 8
WAIT = [own("main", 9), standard("queues.py", "get"), libc("read")]
EVENT_LOOP = [
    own("main", 9),
    standard("asyncio/base_events.py", "_run_once"),
    standard("selectors.py", "select"),
    libc("epoll_wait"),
]


def starved(path, *workers, starts=range(0, STEP * STEPS, STEP), wait=WAIT, **options):
    """The GPU works for 4 ms from each start, and the thread waits until the next.

    `wait` is a stack, or gives one for a length. With `wakes`, the thread wakes that long before
    each start, for the time `pause`. With `threads`, each start has a thread of its own.
    """
    timeline, samples, starts = Timeline(), [], list(starts)
    wakes, state = options.get("wakes"), options.get("state", "peer-read")
    for number, (now, after) in enumerate(zip(starts, [*starts[1:], None], strict=True)):
        if options.get("threads"):
            for part in range(4):
                timeline.launch(
                    now + 1 + 10 * part, now + 10 + 975 * part, 975, thread=100 + number
                )
            samples.append((now + 500, now + 3500, 1000, 100 + number, "running", [own("serve")]))
            continue
        timeline.span("user_annotation", "step", now, (after or now + SERVICE) - now - 1)
        timeline.launch(now + 1, now + 10, SERVICE - 100)
        timeline.call("cudaStreamSynchronize", now + 10, SERVICE - 90)
        samples += [(now + t, now + t, 1000, 1, "running", [own("main", 10)]) for t in BUSY]
        waits = [(now + SERVICE, after)] if after else []
        if wakes and after:
            waits = [
                (now + SERVICE, after - wakes - options.get("pause", 0)),
                (after - wakes, after),
            ]
        for start, end in waits:
            stack = wait(end - start) if callable(wait) else wait
            samples.append((start + 500, end - 500, 1000, 1, state, stack))
    if options.get("threads"):
        timeline.call("cudaGetDevice", 0, 1)
        samples.append((0, starts[-1] + SERVICE, 1000, 1, state, wait))
    seen = [sample for worker in workers for sample in worker]
    return save(timeline, samples, path, seen, options.get("cpus", 8))


BUSY = range(500, SERVICE, 1000)


def worker(pid, doing, tid=None, parent=1, times=range(250, STEP * STEPS, 1000)):
    """`doing(time into the step)` gives an activity, a stack and signs."""
    return [(t, t, 1000, tid or pid, *doing(t % STEP), pid, parent) for t in times]


def producer(pid, slow, percent=75, activity="running", writes=True, **options):
    """Always at work, for so much of the time in the frame `slow`."""

    def doing(time):
        frame = slow if time < STEP * percent // 100 else own("produce", 30 + time // 2000)
        return activity, [own("produce", 2), frame], WROTE * (writes and time < 1000)

    return worker(pid, doing, **options)


def listener(starts, pid=1, tid=5, signs=SERVES, early=300, stack=None):
    """Waits on a socket, and wakes so long before each start."""
    stack = stack or [own("accept", 50), libc("poll")]
    edges = [start - early for start in starts]
    return [
        (before + 1000, after - 500, 1000, tid, "peer-read", stack, signs, pid, 1)
        for before, after in zip(edges, edges[1:], strict=False)
    ]

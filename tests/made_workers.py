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


def starved(path, *workers, starts=range(0, STEP * STEPS, STEP), wait=WAIT, wakes=None, cpus=8):
    """The GPU works for 4 ms from each start, and the thread waits until the next.

    It wakes in between, `wakes` before each start. `wait` is a stack, or gives one for a length.
    """
    timeline, samples, starts = Timeline(), [], list(starts)
    for now, after in zip(starts, [*starts[1:], None], strict=True):
        timeline.span("user_annotation", "step", now, (after or now + SERVICE) - now - 1)
        timeline.launch(now + 1, now + 10, SERVICE - 100)
        timeline.call("cudaStreamSynchronize", now + 10, SERVICE - 90)
        samples += [(now + t, now + t, 1000, 1, "running", [own("main", 10)]) for t in BUSY]
        edges = [now + SERVICE, *([after - wakes] if wakes and after else []), after]
        for start, end in zip(edges, edges[1:] if after else [], strict=False):
            stack = wait(end - start) if callable(wait) else wait
            samples.append((start + 500, end - 500, 1000, 1, "peer-read", stack))
    return save(timeline, samples, path, [sample for worker in workers for sample in worker], cpus)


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


def listener(starts, pid=1, tid=5, signs=SERVES, early=300):
    """Waits on a socket, and wakes so long before each start."""
    stack = [own("accept", 50), libc("poll")]
    edges = [start - early for start in starts]
    return [
        (before + 1000, after - 500, 1000, tid, "peer-read", stack, signs, pid, 1)
        for before, after in zip(edges, edges[1:], strict=False)
    ]

"""A loop that waits for others, with no framework: producers.py CASE slow|mended|both."""

import multiprocessing
import queue
import socket
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor

from stage import Stopwatch, grind, make_model, variants

STEPS = 60


def make_item(mended=False):
    item = grind(10_000)
    if not mended:
        item += sum([n * n % 7 for n in range(300_000)])  # planted: make
    return item


def produce(items, mended):
    for _ in range(STEPS):
        items.put(make_item(mended))


def fetch(items, _mended):
    for _ in range(STEPS):
        time.sleep(0.02)  # planted: fetch
        items.put(0)


def spin_unrelated():
    while True:
        grind(100_000)


def doze_unrelated():
    while True:
        time.sleep(0.7)


def from_producer(case, mended):
    context = multiprocessing.get_context(case if case in ("spawn", "forkserver") else "fork")
    in_thread = case in ("thread", "sleeper")
    items = queue.Queue(4) if in_thread else context.Queue(4)
    start = threading.Thread if in_thread else context.Process
    start(target=fetch if case == "sleeper" else produce, args=(items, mended)).start()
    threading.Thread(target=doze_unrelated, daemon=True).start()
    if case == "decoy":
        context.Process(target=spin_unrelated, daemon=True).start()
    return (items.get() for _ in range(STEPS))  # planted: wait


def from_pool(_case, mended):
    with ProcessPoolExecutor(1) as pool:
        for _ in range(STEPS):
            yield pool.submit(make_item, mended).result()  # planted: pool
            grind(100_000)


def from_socket(case, _mended):
    """It connects to a sender outside the run, or listens for one that only pushes."""
    if case == "connect":
        link = socket.create_connection(("127.0.0.1", int(sys.argv[3])))
    else:
        listener = socket.create_server(("127.0.0.1", 0))
        print("port", listener.getsockname()[1], flush=True)
        link, _ = listener.accept()
    for _ in range(STEPS):
        yield link.recv(1)  # planted: receive


def main():
    case = sys.argv[1]
    source = {"pool": from_pool, "connect": from_socket, "listen": from_socket}
    source = source.get(case, from_producer)
    early = source("fork", False) if case == "early" else None
    model = make_model()
    for mended in variants():
        stopwatch = Stopwatch(mended)
        for _ in early or source(case, mended):
            model(None)
            stopwatch.step()
        stopwatch.stop()


if __name__ == "__main__":
    main()

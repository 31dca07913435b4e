"""A slow and a fixed loop for each thing that the host can be doing, and for what may mislead.

python states.py CASE [fixed]
"""

import gc
import mmap
import os
import queue
import subprocess
import sys
import tempfile
import threading
import time
import zlib

from device import open_device

STEPS = 40
gpu = open_device()
NOISE = os.urandom(1 << 18)


def in_background(job, threads=1):
    def repeat():
        while True:
            job()

    for _ in range(threads):
        threading.Thread(target=repeat, daemon=True).start()


def tokenize():
    return [str(number).zfill(8) for number in range(30_000)]  # planted: tokenize


def score():
    return sum(number * number for number in range(150_000))  # planted: score


def compress():
    """Busy, and without the GIL."""
    zlib.compress(NOISE)


def running(fixed):
    for _ in range(STEPS):
        if not fixed:
            tokenize()
        gpu.launch(500)


def bystander(fixed):
    in_background(compress)
    running(fixed)


def hot_and_cool(fixed):
    for _ in range(STEPS // 2):
        gpu.launch(30_000)
        score()
        if fixed:
            tokenize()
        gpu.sync()
        if not fixed:
            tokenize()


def page_faults(fixed):
    with mmap.mmap(-1, 16 << 20, flags=mmap.MAP_PRIVATE) as buffer:
        buffer.madvise(mmap.MADV_NOHUGEPAGE)
        for _ in range(STEPS):
            if not fixed:
                buffer.madvise(mmap.MADV_DONTNEED)
            buffer[::4096] = bytes(4096)  # planted: page_faults
            gpu.launch(500)


def collecting(fixed):
    heap = [[number] for number in range(300_000)]
    if fixed:
        gc.freeze()
    for _ in range(STEPS):
        gc.collect()  # planted: collecting
        gpu.launch(500)
    return heap


def gil(fixed):
    in_background(compress if fixed else score)
    for _ in range(STEPS):
        gpu.launch(500)
        gpu.sync()  # planted: gil


def producer(fixed):
    batches = queue.Queue(4)
    in_background(lambda: batches.put(gpu.produce(0.006)), 6 if fixed else 1)
    for _ in range(STEPS):
        batches.get()  # planted: producer
        gpu.launch(2000)
        gpu.sync()


def pipe(fixed):
    sender = f"while sleep {0 if fixed else 0.005}; do echo; done"
    with subprocess.Popen(["sh", "-c", sender], stdout=subprocess.PIPE) as source:
        for _ in range(STEPS):
            source.stdout.readline()  # planted: pipe
            gpu.launch(1000)


def save(state):
    with tempfile.TemporaryFile(dir=".", buffering=0) as file:
        os.fsync(file.write(state) and file.fileno())  # planted: save


def checkpoints(fixed):
    state = bytes(16 << 20)
    for step in range(STEPS):
        gpu.launch(3000)
        gpu.sync()
        if step % 8 == 0 and fixed:
            threading.Thread(target=save, args=[state]).start()
        elif step % 8 == 0:
            save(state)


def sleeping(fixed):
    for _ in range(STEPS):
        time.sleep(0 if fixed else 0.005)  # planted: sleeping
        gpu.launch(1000)


def one_core(fixed):
    if not fixed:
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    in_background(compress, 1 if fixed else 3)
    for _ in range(2 * STEPS):
        gpu.launch(1000)
        gpu.sync()  # planted: one_core


globals()[sys.argv[1]]("fixed" in sys.argv)
gpu.sync()

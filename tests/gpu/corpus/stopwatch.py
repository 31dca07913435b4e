"""Counts a program's steps and times them, less the first ten. stopwatch.h is its twin.

With CORPUS_TURNS set, the program waits at that socket for its turn on the GPU, after as many steps
as CORPUS_WAIT_AFTER says, and again when its loop is over: see tests/bench/turns.py.
With CORPUS_BLOCK set, it tells tests/bench/switch.c of each block of that many steps.
"""

import ctypes
import os
import socket
import sys
import time

WARM_UP = 10


class Stopwatch:
    def __init__(self, wait_for_gpu):
        self.wait_for_gpu, self.steps, self.turns = wait_for_gpu, 0, None
        self.wait_after = int(os.environ.get("CORPUS_WAIT_AFTER", -1))
        self.block = int(os.environ.get("CORPUS_BLOCK", 0))
        if self.wait_after == 0:
            self.wait_for_turn()

    def wait_for_turn(self):
        self.turns = socket.socket(socket.AF_UNIX)
        self.turns.connect(os.environ["CORPUS_TURNS"])
        self.turns.recv(1)

    def step(self):
        self.steps += 1
        if self.steps == self.wait_after:
            self.wait_for_gpu()
            self.wait_for_turn()
        if self.steps == WARM_UP:
            self.wait_for_gpu()
            self.start = time.perf_counter()
        if self.block and self.steps >= WARM_UP and (self.steps - WARM_UP) % self.block == 0:
            self.wait_for_gpu()
            ctypes.CDLL(None).switch_block((self.steps - WARM_UP) // self.block)

    def stop(self):
        self.wait_for_gpu()
        step_ms = 1000 * (time.perf_counter() - self.start) / (self.steps - WARM_UP)
        print(f"steps {self.steps} step_ms {step_ms:.5f}", file=sys.stderr, flush=True)
        if self.turns:
            self.turns.send(b".")
            self.turns.recv(1)

    def repeat_in_turns(self, body):
        """In place of step() and stop(): runs `body` at each turn, until the socket closes."""
        body()
        self.wait_for_gpu()
        self.wait_for_turn()
        while True:
            body()
            self.wait_for_gpu()
            self.turns.send(b".")
            if not self.turns.recv(1):
                return

"""Writes a seed for the spool's fuzzer: a real spool's start, and each record of the sampler."""

import struct
import sys
from pathlib import Path

CALL, SAMPLING, MAPPING, STACK_COPY, SAMPLE, STRING, PYTHON_STACK = 5, 21, 22, 23, 24, 1, 14
WORKER = 28


def record(kind, layout, *values):
    body = struct.pack(f"<{layout}", *values)
    return struct.pack("<II", 8 + len(body), kind) + body


real, at, calls = Path(sys.argv[1]).read_bytes(), 16, []
while at < 13_000:
    size, kind = struct.unpack_from("<II", real, at)
    calls += [struct.unpack_from("<QQI", real, at + 8)] if kind == CALL else []
    at += size
seed = real[:at] + record(SAMPLING, "II", 1000, 8) + record(STRING, "Q8s", 1, b"a.py")
seed += record(PYTHON_STACK, "QQQII", 2, 1, 1, 7, 0) + record(MAPPING, "4Q", 1, 0, 0x1000, 0x2000)
seed += record(STACK_COPY, "3QII2Q", 0x1010, 0x80, 0x90, 0, 8, 18 << 48 | 0xA0, 19 << 48 | 0x1020)
for state, (_, end, thread) in enumerate(calls[-22:]):
    times = [end + 1, end + 1 + state % 2 * 50_000]
    stacks = [state % 3 and 2, 2, 1]
    seed += record(SAMPLE, "5QII3B5x", *times, *stacks, thread, 9999, state % 11, state % 4, 0)
if sys.argv[2:] == ["workers"]:
    worker = record(WORKER, "QQ4I", 1, 1, 70, 7, 200, 0)
    seed = real[:12] + bytes(4) + worker + seed[at:] + record(WORKER, "QQ4I", 2, 1, 7, 1, 0, 1)
    seed += record(SAMPLE, "5QII4B4x", end, end + 9, 2, 0, 1, 7, 9999, 8, 3, 0, 15)
sys.stdout.buffer.write(seed)

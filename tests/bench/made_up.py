"""A made-up run, and a writer for each format that gpugap reads. Times are in us."""

import contextlib
import json
import sqlite3
import struct
import tempfile
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from harness import gpugap

LEGACY_STREAM = 7
NO_ID = 2**32 - 1
MOST_ORDINALS = 1024  # in one process
CAPTURE = 4000  # us in one of a process's files


class Thread(NamedTuple):
    pid: int
    tid: int


MAIN = Thread(1, 1)


class Call(NamedTuple):
    thread: Thread
    api: str
    start: int
    end: int
    line: int
    stream: int | None
    event: int | None


class Kernel(NamedTuple):
    call: int
    name: str
    start: int
    end: int
    device: int
    stream: int


class Span(NamedTuple):
    thread: Thread
    name: str
    start: int
    end: int | None


@dataclass
class Run:
    """A call's correlation id is its place in `calls`, from 1. A range with no end is left open."""

    calls: list[Call] = field(default_factory=list)
    kernels: list[Kernel] = field(default_factory=list)
    ranges: list[Span] = field(default_factory=list)
    functions: list[Span] = field(default_factory=list)
    loads: list[Span] = field(default_factory=list)

    def call(
        self,
        thread: Thread,
        api: str,
        start: int,
        length: int,
        line: int = 0,
        stream: int | None = None,
        event: int | None = None,
    ) -> None:
        self.calls.append(Call(thread, api, start, start + length, line, stream, event))

    def launch(
        self,
        thread: Thread,
        start: int,
        name: str = "kernel",
        device: int = 0,
        stream: int = LEGACY_STREAM,
        lasts: int = 20,
    ) -> None:
        self.call(thread, "cudaLaunchKernel", start, 5)
        work = start + 10
        self.kernels.append(Kernel(len(self.calls), name, work, work + lasts, device, stream))

    def pid_of(self, kernel: Kernel) -> int:
        return self.calls[kernel.call - 1].thread.pid

    def end(self) -> int:
        return max(call.end for call in self.calls) + 100


def ns(time: int) -> int:
    return 1_000_001 + 1000 * time


def json_event(pid: object, tid: int, name: str, start: int, end: int, rest: str) -> str:
    return (
        f'{{"ph":"X","pid":{pid},"tid":{tid},"name":"{name}",'
        f'"ts":{1000 + start}.001,"dur":{end - start},{rest}}}'
    )


def write_pytorch(run: Run, path: Path, rank: int | None = None) -> None:
    """Several processes are written as a merged file has them."""
    pids = {call.thread.pid for call in run.calls}
    owner = {pid: f'"[TP{pid}] {pid}"' if len(pids) > 1 else pid for pid in pids}
    events, last = [], run.end()

    def add(thread: Thread, kind: str, name: str, start: int, end: int, args: str = "") -> None:
        rest = f'"cat":"{kind}","args":{{{args}}}'
        events.append(json_event(owner[thread.pid], thread.tid, name, start, end, rest))

    for number, (thread, api, start, end, line, _, _) in enumerate(run.calls, 1):
        add(thread, "cuda_runtime", api, start, end, f'"correlation":{number}')
        if line:
            add(thread, "python_function", f"app.py({line}): serve", start, end)
    for k in run.kernels:
        args = f'"correlation":{k.call},"device":{k.device},"stream":{k.stream}'
        add(Thread(run.pid_of(k), k.stream), "kernel", k.name, k.start, k.end, args)
    for kind, spans, form in (
        ("user_annotation", run.ranges, "{}"),
        ("python_function", run.functions, "app.py(1): {}"),
        ("overhead", run.loads, "{}"),
    ):
        for span in spans:
            add(span.thread, kind, form.format(span.name), span.start, span.end or last)
    job = "" if rank is None else f'"distributedInfo":{{"rank":{rank}}},'
    path.write_text('{"schemaVersion":1,' + job + '"traceEvents":[' + ",\n".join(events) + "]}")


def write_xla(run: Run, path: Path) -> None:
    host, last = 2000, run.end()
    names = {(host, 0): "/host:CPU"}
    for k in run.kernels:
        names[k.device, 0] = f"/device:GPU:{k.device}"
        names[k.device, k.stream] = f"Stream #{k.stream}"
    events = [
        json.dumps(
            {"ph": "M", "pid": pid, "tid": tid, "name": "thread_name" if tid else "process_name"}
            | {"args": {"name": name}}
        )
        for (pid, tid), name in names.items()
    ]
    for number, call in enumerate(run.calls, 1):
        rest = f'"args":{{"correlation_id":"{number}"}}'
        events.append(json_event(host, call.thread.tid, call.api, call.start, call.end, rest))
    for k in run.kernels:
        rest = f'"args":{{"correlation_id":"{k.call}","kernel_details":"grid:1,1,1"}}'
        events.append(json_event(k.device, k.stream, k.name, k.start, k.end, rest))
    for spans, form in ((run.ranges, "{}"), (run.functions, "$app.py:1 {}")):
        for thread, name, start, end in spans:
            rest = '"args":{}'
            events.append(json_event(host, thread.tid, form.format(name), start, end or last, rest))
    path.write_text('{"displayTimeUnit":"ns","traceEvents":[' + ",\n".join(events) + "]}")


def write_nsys(run: Run, path: Path) -> None:
    """Functions are written as waits for a lock, which nsys records in libc."""
    strings: dict[str, int] = {}

    def string(text: str) -> int:
        return strings.setdefault(text, len(strings))

    def span(row: Call | Span) -> tuple[int, int | None, int]:
        return ns(row.start), row.end and ns(row.end), row.thread.pid << 24 | row.thread.tid

    calls, activity = list(enumerate(run.calls, 1)), "CUPTI_ACTIVITY_KIND_"
    tables: dict[str, list[tuple[object, ...]]] = {
        f"{activity}RUNTIME(start, end, globalTid, correlationId, nameId)": [
            (*span(call), number, string(call.api)) for number, call in calls
        ],
        f"{activity}KERNEL(start, end, deviceId, streamId, correlationId, globalPid, shortName)": [
            (ns(k.start), ns(k.end), k.device, k.stream, k.call, pid << 24, string(k.name))
            for k in run.kernels
            for pid in [run.pid_of(k)]
        ],
        f"{activity}SYNCHRONIZATION(start, globalPid, correlationId, streamId, eventId)": [
            (ns(call.start), call.thread.pid << 24, number, call.stream, call.event)
            for number, call in calls
            if call.stream or call.event
        ],
        "NVTX_EVENTS(start, end, globalTid, eventType, text)": [
            (*span(row), 59, row.name) for row in run.ranges
        ],
        "OSRT_API(start, end, globalTid, nameId)": [
            (*span(row), string("pthread_mutex_lock")) for row in run.functions
        ],
        "StringIds(value, id)": list(strings.items()),
    }
    with contextlib.closing(sqlite3.connect(path)) as export, export:
        for table, rows in tables.items():
            export.execute(f"CREATE TABLE {table}")
            export.executemany(f"INSERT INTO {table} VALUES (?{', ?' * table.count(',')})", rows)


class Spool:
    """One process's records, numbered and laid out as in collectors/spool_format.h."""

    STRING, PROCESS, DEVICE, API, CALL, OPERATION, LINK = range(1, 8)
    RANGE_EDGE, PYTHON_STACK, SITE, END, SAMPLE = 10, 14, 15, 19, 24
    PUSH, START, STOP = 0, 2, 3
    RUNNING, LOCKED = 0, 4

    def __init__(self) -> None:
        self.records: list[bytes] = []
        self.ids: dict[object, int] = {}
        self.add(self.PROCESS, "QQQQIIiI", 0, 0, self.string("app"), 0, 0, 0, -1, 0)

    def add(self, kind: int, layout: str, *values: object) -> None:
        body = struct.pack(f"={layout}", *values)
        self.records.append(struct.pack("=II", 8 + len(body), kind) + body)

    def is_new(self, key: object) -> bool:
        known = len(self.ids)
        return self.ids.setdefault(key, known + 1) > known

    def string(self, text: str) -> int:
        if self.is_new(text):
            self.add(self.STRING, f"Q{len(text) // 8 * 8 + 8}s", self.ids[text], text.encode())
        return self.ids[text]

    def stack(self, function: str, line: int) -> int:
        if self.is_new((function, line)):
            frame = self.string("app.py"), self.string(function), line, 0
            self.add(self.PYTHON_STACK, "QQQII", self.ids[function, line], *frame)
        return self.ids[function, line]

    def call(self, call: Call, number: int) -> None:
        if self.is_new((self.API, call.api)):
            self.add(self.API, "QII", self.string(call.api), self.string(call.api), 0)
        if call.line:
            self.add(self.SITE, "QQII", 0, self.stack("serve", call.line), number, 0)
        times = ns(call.start), ns(call.end)
        self.add(self.CALL, "QQIIII", *times, call.thread.tid, number, self.string(call.api), 0)
        if call.stream or call.event:
            named = call.stream or NO_ID, call.event or NO_ID
            self.add(self.LINK, "QIIII", times[0], number, *named, 0)

    def kernel(self, k: Kernel) -> None:
        ordinal = k.device % MOST_ORDINALS
        if self.is_new((self.DEVICE, k.device)):
            uuid = (k.device + 1).to_bytes(16, "big")
            self.add(self.DEVICE, "Q16sIIII", self.string("GPU"), uuid, ordinal, 132, 9, 0)
        work = ns(k.start), ns(k.end), self.string(k.name), 1
        self.add(self.OPERATION, "QQQQIIII8x", *work, ordinal, k.stream, k.call, NO_ID)


def write_spools(run: Run, path: Path) -> None:
    """Ranges are started and stopped by id, unless they are left open."""
    spools: dict[int, Spool] = defaultdict(Spool)
    for number, call in enumerate(run.calls, 1):
        spools[call.thread.pid].call(call, number)
    for kernel in run.kernels:
        spools[run.pid_of(kernel)].kernel(kernel)
    edges = []
    for number, (thread, name, start, end) in enumerate(run.ranges, 1):
        edges.append(
            (start, number if end else 0, Spool.START if end else Spool.PUSH, thread, name)
        )
        if end:
            edges.append((end, number, Spool.STOP, thread, name))
    for time, number, edge, (pid, tid), name in sorted(edges):
        spool = spools[pid]
        spool.add(Spool.RANGE_EDGE, "QQQQII", ns(time), spool.string(name), 0, number, tid, edge)
    for (pid, tid), name, start, end in run.functions:
        spool, state = spools[pid], Spool.LOCKED if name == "acquire" else Spool.RUNNING
        stretch = ns(start), ns(end or start), spool.stack(name, 1)
        spool.add(Spool.SAMPLE, "QQQ16xIIB7x", *stretch, tid, 0, state)
    path.mkdir()
    (path / "exit-0-0").touch()
    for pid, spool in spools.items():
        spool.add(Spool.END, "16x")
        head = b"GPUGAPSP" + struct.pack("=II", 1, pid)
        (path / f"{pid}.spool").write_bytes(head + b"".join(spool.records))


def write_store(run: Run, path: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        write_spools(run, Path(folder) / "spools")
        gpugap("export", Path(folder) / "spools", "--format", "sqlite", "-o", path)


def split(run: Run, part_of: Callable[[Call | Span], int]) -> dict[int, Run]:
    """It leaves the functions and loads out."""
    parts: dict[int, Run] = defaultdict(Run)
    numbers = [0]
    for call in run.calls:
        parts[part_of(call)].calls.append(call)
        numbers.append(len(parts[part_of(call)].calls))
    for k in run.kernels:
        parts[part_of(run.calls[k.call - 1])].kernels.append(k._replace(call=numbers[k.call]))
    for span in run.ranges:
        parts[part_of(span)].ranges.append(span)
    return parts


def by_process(row: Call | Span) -> int:
    return row.thread.pid


def write_files(run: Run, path: Path, ranked: bool = False) -> None:
    """A folder with a PyTorch trace for each process."""
    path.mkdir()
    for rank, (pid, part) in enumerate(split(run, by_process).items()):
        write_pytorch(part, path / f"{pid}.pt.trace.json", rank if ranked else None)


def write_ranks(run: Run, path: Path) -> None:
    write_files(run, path, ranked=True)


def write_captures(run: Run, path: Path) -> None:
    """A folder with a PyTorch trace for each stretch of one process."""
    path.mkdir()
    for number, part in split(run, lambda row: row.start // CAPTURE).items():
        write_pytorch(part, path / f"{number}.pt.trace.json")


def write_stores(run: Run, path: Path) -> None:
    """A folder with a store for each process."""
    path.mkdir()
    for pid, part in split(run, by_process).items():
        write_store(part, path / f"{pid}.gpugap")


WRITERS: dict[str, Callable[[Run, Path], None]] = {
    "store": write_store,
    "pytorch": write_pytorch,
    "nsys": write_nsys,
    "spool": write_spools,
    "xla": write_xla,
    "files": write_files,
    "ranks": write_ranks,
    "captures": write_captures,
    "stores": write_stores,
}

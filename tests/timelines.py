"""Small made-up traces with known answers, written as PyTorch's profiler would. Times are in us."""

import json


class Timeline:
    def __init__(self):
        self.events = []
        self.correlation = 0

    def span(self, category, name, start, length, thread=1, **args):
        self.events.append(
            {"ph": "X", "cat": category, "name": name, "pid": 1, "tid": thread}
            | {"ts": 1000.001 + start, "dur": length, "args": args}
        )

    def call(self, name, start, length, thread=1):
        self.correlation += 1
        self.span("cuda_runtime", name, start, length, thread, correlation=self.correlation)

    def work(self, category, name, start, length, stream=7, device=0, **args):
        """GPU work for the last call."""
        args |= {"device": device, "stream": stream, "correlation": self.correlation}
        self.span(category, name, start, length, stream, **args)

    def launch(self, at, start, length, name="kernel", thread=1, **args):
        self.call("cudaLaunchKernel", at, 5, thread)
        self.work("kernel", name, start, length, **args)

    def copy(self, api, at, lasts, start, length, kind, size, stream=7):
        """`kind` is as in "HtoD (Pageable -> Device)"."""
        self.call(api, at, lasts)
        self.work("gpu_memcpy", f"Memcpy {kind}", start, length, stream, bytes=size)

    def stream_sync(self, start, length, stream):
        self.call("cudaStreamSynchronize", start, length)
        self.work("cuda_sync", "Stream Sync", start, length, stream)

    def order(self, at, first, then):
        """Makes stream `then` wait for the work so far in stream `first`."""
        self.call("cudaEventRecord", at, 1)
        event = {"wait_on_stream": first, "wait_on_cuda_event_record_corr_id": self.correlation}
        self.call("cudaStreamWaitEvent", at + 2, 1)
        self.work("cuda_sync", "Stream Wait Event", at + 2, 1, then, **event)

    def text(self, **options):
        head = {"schemaVersion": 1, "deviceProperties": [{"id": 0, "numSms": 132}]}
        return json.dumps(head | {"traceEvents": self.events}, **options)

    def save(self, path):
        path.write_text(self.text())
        return path


def repeat(step, period, steps=20):
    """Calls `step(timeline, now)` inside a range, so many times."""
    timeline = Timeline()
    for now in range(0, steps * period, period):
        timeline.span("user_annotation", "step", now, period - 1)
        step(timeline, now)
    return timeline


def loop(steps=10, syncs=(20,), name="kernel", file="train.py", label="step", mallocs=()):
    """Each step: a kernel of 300 us, then a sync or an allocation at each of the lines given."""
    timeline = Timeline()
    for step in range(steps):
        now = 1000 * step
        timeline.span("user_annotation", label, now, 900)
        timeline.launch(now + 1, now + 10, 300, name)
        calls = [("cudaStreamSynchronize", n) for n in syncs] + [("cudaMalloc", n) for n in mallocs]
        for index, (api, line) in enumerate(calls):
            start, length = (now + 20, 295) if index == 0 else (now + 300 + 30 * index, 20)
            timeline.span("python_function", f"{file}({line}): step", start - 1, length + 2)
            timeline.call(api, start, length)
    return timeline


HOSTILE = '=1+1 </script><script>alert("x")</script> a|b `c` \x1b[31m \u202e ##[error]\n::error::x'


def hostile_loop():
    return loop(name=HOSTILE, file=HOSTILE.replace("/", "").replace(";", ""), label=HOSTILE)

"""Pulls one kind of thing out from under the sampler, on the double, for so many seconds.

python churn.py DOUBLE KIND SECONDS
"""

import _ctypes
import ctypes
import errno
import gc
import os
import signal
import subprocess
import sys
import threading
import time
import traceback

fake = ctypes.CDLL(sys.argv[1])
libc = ctypes.CDLL(None, use_errno=True)


def descend(depth):
    yield from descend(depth - 1) if depth else [fake.fake_launch(1), fake.fake_sync()]


def work():
    list(descend(150))
    time.sleep(0.0003)


def threads():
    crowd = [threading.Thread(target=work) for _ in range(40)]
    for step in (threading.Thread.start, threading.Thread.join):
        for thread in crowd:
            step(thread)


def forks():
    child = os.fork()
    if child == 0:
        os._exit(sum(range(1000)) != 499500)
    assert os.waitpid(child, 0)[1] == 0
    subprocess.run(["true"], check=True)


def libraries():
    for name in ("libanl.so.1", "libresolv.so.2", "libBrokenLocale.so.1"):
        _ctypes.dlclose(_ctypes.dlopen(name))


def code():
    name = f"f{time.monotonic_ns()}"
    source = f"def {name}(n):\n" + "    n += 1\n" * (len(name) * 50) + "    return n\n"
    scope = {}
    exec(compile(source, f"{name}.py", "exec"), scope)
    assert sum(scope[name](0) for _ in range(50)) == 2500 * len(name)
    scope.clear()
    gc.collect(1)


def shutdown():
    """Each interpreter ends while its threads still run and launch."""
    subprocess.run([sys.executable, __file__, sys.argv[1], "abandon", "0"], check=True)


def abandon():
    def forever():
        while True:
            work()

    for _ in range(4):
        threading.Thread(target=forever, daemon=True).start()
    time.sleep(0.02)


def waits():
    """Through libc, since Python itself would try again after EINTR."""
    reading, writing = os.pipe()
    threading.Timer(0.002, os.write, [writing, b"x"]).start()
    results = [
        libc.read(reading, ctypes.create_string_buffer(1), 1) - 1,
        libc.poll(None, 0, 2),
        libc.usleep(2000),
    ]
    assert results == [0, 0, 0], errno.errorcode[ctypes.get_errno()]
    os.close(reading)
    os.close(writing)


def wait_in_worker():
    for _ in range(5):
        waits()
    threading.Thread(target=sum, args=[range(100_000)]).start()


def become_shell():
    os.execvp("sh", ["sh", "-c", "i=0; while [ $i -lt 9000 ]; do i=$((i+1)); done; exit 7"])


def become_python():
    os.execv(sys.executable, [sys.executable, "-Ic", "import json, decimal; raise SystemExit(9)"])


def make_code_until_killed():
    threading.Timer(0.02, os.kill, [os.getpid(), signal.SIGKILL]).start()
    while True:
        code()
        libraries()


def leave_orphan():
    if os.fork() == 0:
        time.sleep(0.02)


def workers():
    """The launching thread waits meanwhile, so they are all sampled."""
    endings = {wait_in_worker: 0, become_shell: 7, become_python: 9, leave_orphan: 0}
    endings[make_code_until_killed] = -signal.SIGKILL
    children = {}
    for job, ending in endings.items():
        child = os.fork()
        if child == 0:
            try:
                job()
                os._exit(0)
            finally:
                traceback.print_exc()
                os._exit(1)
        children[child] = ending
    for child, ending in children.items():
        assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == ending


fake.fake_init()
end = time.monotonic() + float(sys.argv[3])
rounds = 0
while not rounds or time.monotonic() < end:
    fake.fake_launch(1)
    globals()[sys.argv[2]]()
    rounds += 1
print("rounds", rounds)

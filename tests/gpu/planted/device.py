"""GPU work of a chosen length: on a GPU through its driver, or on the double in PLANTED_DOUBLE.

Launches keep the GIL and syncs release it, as PyTorch's do.
"""

import ctypes
import functools
import os
import time
from pathlib import Path

SPIN = b""".version 7.0
.target sm_52
.address_size 64
.entry spin(.param .u64 length) {
  .reg .u64 %end, %now;
  .reg .pred %early;
  ld.param.u64 %end, [length];
  mov.u64 %now, %globaltimer;
  add.u64 %end, %end, %now;
again:
  mov.u64 %now, %globaltimer;
  setp.lt.u64 %early, %now, %end;
  @%early bra again;
  ret;
}"""


class Double:
    def __init__(self, path):
        self.launch, self.sync = ctypes.PyDLL(path).fake_launch, ctypes.CDLL(path).fake_sync
        ctypes.CDLL(path).fake_init()
        self.seen_asleep = 0

    def produce(self, seconds):
        """On a busy machine the main thread might never block, so the first waits until it has."""
        while self.seen_asleep < 100:
            self.seen_asleep += Path("/proc/self/stat").read_text().rpartition(") ")[2][0] == "S"
            time.sleep(0.002)
        time.sleep(seconds)


class Gpu:
    produce = staticmethod(time.sleep)

    def __init__(self):
        self.holding, self.cuda = ctypes.PyDLL("libcuda.so.1"), ctypes.CDLL("libcuda.so.1")
        context, module, self.spin = (ctypes.c_void_p() for _ in range(3))
        assert self.cuda.cuInit(0) == 0
        assert self.cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
        assert self.cuda.cuCtxSetCurrent(context) == 0
        assert self.cuda.cuModuleLoadData(ctypes.byref(module), SPIN) == 0
        assert self.cuda.cuModuleGetFunction(ctypes.byref(self.spin), module, b"spin") == 0
        self.sync = functools.partial(self.cuda.cuStreamSynchronize, None)

    def launch(self, microseconds):
        arguments = ctypes.byref(ctypes.pointer(ctypes.c_uint64(1000 * microseconds)))
        assert self.holding.cuLaunchKernel(self.spin, *[1] * 6, 0, None, arguments, None) == 0


def open_device():
    return Double(os.environ["PLANTED_DOUBLE"]) if "PLANTED_DOUBLE" in os.environ else Gpu()

"""A DataLoader that does not keep up: loader.py CASE slow|mended|both."""

import itertools
import mmap
import os
import sys
import tempfile
from pathlib import Path

import torch
from stage import Stopwatch, grind, make_model, variants
from torch.utils.data import DataLoader, Dataset

RECORD, RECORDS = 1 << 18, 256


class Augmented(Dataset):
    def __init__(self, mended, length=64 * 100):
        self.mended, self.length = mended, length

    def __len__(self):
        return self.length

    def __getitem__(self, index):
        sample = torch.full((1024,), float(index))
        sample += grind(2500)
        if not self.mended:
            sample += sum([n * n % 7 for n in range(10000)])  # planted: augment
        return sample


class OnDisk(Dataset):
    """Reads past the page cache, as from a set that is too large for it."""

    def __init__(self, mended, path):
        self.file = os.open(path, os.O_RDONLY | os.O_DIRECT)
        self.kept = memoryview(Path(path).read_bytes()) if mended else None
        self.buffer = mmap.mmap(-1, RECORD, flags=mmap.MAP_PRIVATE)

    def __len__(self):
        return 64 * 100

    def __getitem__(self, index):
        at = index % RECORDS * RECORD
        if not self.kept:
            os.preadv(self.file, [self.buffer], at)  # planted: read
        record = self.kept[at:] if self.kept else self.buffer
        return torch.frombuffer(bytearray(record[:1024]), dtype=torch.uint8).float()


def batches(case, mended, path):
    if case == "files":
        return DataLoader(OnDisk(mended, path), 64, num_workers=2)
    if case == "restart":
        loader = DataLoader(Augmented(True, 64 * 12), 64, num_workers=6, persistent_workers=mended)
        return itertools.chain.from_iterable(loader for _ in range(12))
    context, pinned = case, torch.cuda.is_available()
    return DataLoader(
        Augmented(mended), 64, num_workers=2, multiprocessing_context=context, pin_memory=pinned
    )


def main():
    with tempfile.NamedTemporaryFile(dir=".") as data:
        if sys.argv[1] == "files":
            data.write(os.urandom(RECORD) * RECORDS)
            data.flush()
            os.fsync(data.fileno())
        model = make_model()
        for mended in variants():
            stopwatch = Stopwatch(mended)
            for batch in batches(sys.argv[1], mended, data.name):  # planted: next batch
                model(batch)
                stopwatch.step()
            stopwatch.stop()


if __name__ == "__main__":
    main()

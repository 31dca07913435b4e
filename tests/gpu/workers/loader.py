"""A DataLoader that does not keep up: loader.py CASE slow|mended|both."""

import itertools
import os
import sys
import tempfile
from pathlib import Path

import torch
from stage import grind, make_model, time_steps, variants
from torch.utils.data import DataLoader, Dataset

BLOCK = 4096


class Augmented(Dataset):
    def __init__(self, mended, length=64 * 70):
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
    """Reads as from a set that is too large for the page cache."""

    def __init__(self, mended, path):
        self.file = os.open(path, os.O_RDONLY)
        self.kept = Path(path).read_bytes() if mended else None
        os.posix_fadvise(self.file, 0, 0, os.POSIX_FADV_DONTNEED)
        os.posix_fadvise(self.file, 0, 0, os.POSIX_FADV_RANDOM)

    def __len__(self):
        return 64 * 70

    def __getitem__(self, index):
        offsets = [(index * 4 + part) * BLOCK for part in range(4)]
        if self.kept:
            parts = [self.kept[at : at + 1024] for at in offsets]
        else:
            parts = [os.pread(self.file, 1024, at) for at in offsets]  # planted: read
        return torch.frombuffer(bytearray(b"".join(parts)), dtype=torch.int32).float()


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
    model = make_model()
    with tempfile.NamedTemporaryFile(dir=".") as data:
        if sys.argv[1] == "files":
            data.write(os.urandom(BLOCK) * 4 * 64 * 70)
            data.flush()
            os.fsync(data.fileno())
        for mended in variants():
            steps = time_steps(batches(sys.argv[1], mended, data.name), mended)
            for batch in itertools.islice(steps, None):  # planted: next batch
                model(batch)


if __name__ == "__main__":
    main()

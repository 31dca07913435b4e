"""Builds cuda.cu and runs its trials."""

import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent

if __name__ == "__main__":
    sys.path.append(str(HERE.parent.parent))
    from harness import compile_for_gpu

    with tempfile.TemporaryDirectory() as folder:
        flags = ["-arch=native", "-lcublas"]
        program = compile_for_gpu(HERE / "cuda.cu", Path(folder, "trials"), *flags)
        sys.exit(subprocess.call([program, *sys.argv[1:]]))

"""Puts the program's libraries and their licences into a wheel: bundle.py WHEEL TOOLS FOLDER

auditwheel would do that by starting the program from a Python script. The traced program would
then inherit Python's ignored signals and its changes to the locale.
"""

from __future__ import annotations

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

LIBRARIES = "libexec/gpugap/lib"
# From bin/ once installed, and from the scripts of an unpacked wheel, where auditwheel looks.
SEARCH_PATH = f"$ORIGIN/../{LIBRARIES}:$ORIGIN/../data/{LIBRARIES}"
# The package with libiberty and libstdc++, which are linked in.
COMPILER = "gcc_impl_linux-64"


def run(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def needed_from(folder: Path, binary: Path) -> set[Path]:
    """glibc's libraries are not in that folder."""
    direct = {folder / name for name in run("patchelf", "--print-needed", binary).split()}
    direct = {library for library in direct if library.exists()}
    return direct.union(*(needed_from(folder, library) for library in direct))


def copy_licences(tools: Path, libraries: set[Path], folder: Path) -> None:
    files = {str(library.relative_to(tools)) for library in libraries}
    for record in (tools / "conda-meta").glob("*.json"):
        package = json.loads(record.read_text())
        if package["name"] == COMPILER or files.intersection(package["files"]):
            notice = folder / f"{package['name']}-{package['version']}"
            notice.mkdir(parents=True)
            (notice / "NOTICE").write_text(f"From conda-forge, under: {package['license']}\n")
            for text in Path(package["extracted_package_dir"]).glob("info/licenses/**/*"):
                if text.is_file():
                    shutil.copy(text, notice)


def bundle(tree: Path, tools: Path) -> None:
    (data,) = tree.glob("*.data")
    program = data / "scripts/gpugap"
    libraries = needed_from(tools / "lib", program)
    # The compiler points everything at its own folder.
    private = data / "data/libexec/gpugap"
    for binary in [*private.glob("*.so"), *private.glob("workloads/*")]:
        run("patchelf", "--remove-rpath", binary)
    # An RPATH, unlike a RUNPATH, comes before whatever LD_LIBRARY_PATH names.
    run("patchelf", "--force-rpath", "--set-rpath", SEARCH_PATH, program)
    (data / "data" / LIBRARIES).mkdir()
    for library in libraries:
        shutil.copy(library, data / "data" / LIBRARIES)
    copy_licences(tools, libraries, data / "data/share/doc/gpugap/licences")


def main() -> None:
    wheel, tools, output = (Path(argument) for argument in sys.argv[1:])
    output.mkdir()
    with tempfile.TemporaryDirectory() as scratch:
        run(sys.executable, "-m", "wheel", "unpack", wheel, "-d", scratch)
        (tree,) = Path(scratch).iterdir()
        bundle(tree, tools)
        run(sys.executable, "-m", "wheel", "pack", tree, "-d", output)


if __name__ == "__main__":
    main()

"""Long recordings, whose spools are written in pieces, on the CUPTI test double."""

import subprocess
from pathlib import Path

import pytest

from double import PUPPET, kernels
from harness import GPUGAP, gpugap, query
from own_clock import wait_until

pytestmark = pytest.mark.own_clock
BURSTS, LAUNCHES = 110, 10_000  # about 100 MB of spool


@pytest.fixture
def recording(trace):
    """It has made its launches inside a range, and its first pieces have been converted."""
    script = ["init", "push:epoch", *[f"launch:{LAUNCHES}", "sleep:100"] * BURSTS, "ready"]
    command = [GPUGAP, "record", "-o", trace, "--", PUPPET, *script, "serve:slowly"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as job:
        assert job.stdout.readline() == b"ready\n"
        spools = Path(f"{trace}.spool")
        wait_until(lambda: all("+" in piece.name for piece in spools.glob("*.spool")))
        yield job


def assert_whole(trace):
    names = query(trace, "SELECT count(*) FROM kernels WHERE name = 'kernel'")
    assert names == [(BURSTS * LAUNCHES,)]
    assert query(trace, "SELECT name FROM ranges") == [("epoch",)]


def test_pieces_are_deleted_while_the_program_runs_and_nothing_is_lost(recording, trace):
    recording.communicate(b"pop\n")
    assert recording.returncode == 0 and not Path(f"{trace}.spool").exists()
    assert_whole(trace)


def test_nor_is_anything_lost_if_gpugap_is_killed_after_that(recording, trace, tmp_path):
    recording.kill()
    recording.communicate(b"pop\n")
    gpugap("export", f"{trace}.spool", "-o", tmp_path / "saved.gpugap")
    assert kernels(tmp_path / "saved.gpugap") >= BURSTS * LAUNCHES
    assert_whole(tmp_path / "saved.gpugap")

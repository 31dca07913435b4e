"""Loaders, producers and servers."""

import json

import pytest

import worker_corpus


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("workers")
    worker_corpus.measure(folder)
    return folder


@pytest.mark.parametrize("name", worker_corpus.CASES)
def test_the_first_screen_has_the_line_to_edit(folder, name):
    measured = json.loads((folder / "measured.json").read_text())
    share, time = worker_corpus.judge(folder / f"{name}.gpugap", name, measured)
    print(f"{name}: the saving is off by {share:+.1%} as a share, and {time:+.1%} as a time")

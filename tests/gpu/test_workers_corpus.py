"""Loaders, producers and servers."""

import json

import pytest

import workers


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("workers")
    workers.measure(folder)
    return folder


@pytest.mark.parametrize("name", workers.CASES)
def test_the_first_screen_has_the_line_to_edit(folder, name):
    measured = json.loads((folder / "measured.json").read_text())
    error = workers.judge(folder / f"{name}.gpugap", name, measured)
    print(f"{name}: the saving is off by {error:+.1%} of the step")

"""Loaders, producers and servers, as recorded on an H200."""

import json

import pytest

import worker_corpus
from harness import FIXTURES, finding, fixes, prose, report, unpack

KEPT = FIXTURES / "workers"


@pytest.mark.parametrize("name", worker_corpus.CASES)
def test_the_first_screen_has_the_line_and_its_saving(trace, name):
    measured = json.loads((KEPT / "measured.json").read_text())
    share, _ = worker_corpus.judge(unpack(KEPT / f"{name}.gpugap.xz", trace), name, measured)
    assert abs(share) < 0.1


def test_a_server_recorded_with_no_word_of_sockets_is_guessed(trace):
    result = report(unpack(FIXTURES / "host/server.gpugap.xz", trace))
    (device,) = result["devices"]
    assert fixes(result)[0] == "use-graph" and "feed-faster" not in fixes(result)
    assert device["requests"]["is_guess"] and device["host_states"]["request"] > 1.2e9
    assert device["requests"]["hold_ns"] == pytest.approx(5e6, rel=0.1)
    assert device["iterations"]["median_ns"] == pytest.approx(5.1e6, rel=0.1)
    gil = finding(result, "free-gil")
    assert gil["saving_ns"] < 2 * device["host_states"]["gil"]
    assert "as a batching window does" in prose(trace)


def test_a_tokenizers_threads_are_no_producer(trace):
    found = fixes(report(unpack(FIXTURES / "host/encode.gpugap.xz", trace)))
    assert found[0] == "overlap-host-work" and "feed-faster" not in found


def test_a_handover_that_waits_for_the_workers_gil_is_a_wait_for_the_workers(trace):
    first = report(unpack(FIXTURES / "python/python-loader.gpugap.xz", trace))["findings"][0]
    assert first["fix"] == "feed-faster"
    assert first["sites"][0]["behind"][0]["own"]["function"] == "__getitem__"

"""Host time in real recordings from an H100, and in other tools' traces. Model-labelled."""

import json
import lzma
from pathlib import Path

import pytest

from harness import CASES, FIXTURES, codes, finding, fixes, fixes_of_gaps, gpugap, report
from planted import sync_saving
from sampled import recording


def line_of(site):
    return f"{Path(site['own']['file']).name}:{site['own']['line']} {site['own']['function']}"


@pytest.mark.parametrize(
    ("name", "fix", "state", "line"),
    [
        ("overlap-host-work.running", "overlap-host-work", "running", "host.cu:28 compute"),
        ("overlap-host-work.page-faults", "overlap-host-work", "running", "host.cu:46 fill_buffer"),
        ("feed-faster", "feed-faster", "lock", "host.cu:85 Batches::take"),
        ("feed-faster.pipe", "feed-faster", "io", "host.cu:158 receive_batch"),
        ("write-behind", "write-behind", "io", "host.cu:183 write_checkpoint"),
        ("add-cpu", "add-cpu", "cpu", "host.cu:218 one_core"),
        ("states-gil", "free-gil", "gil", "states.py:38 score"),
        ("states-producer", "feed-faster", "lock", "states.py:100 producer"),
        ("checkpoints", "write-behind", "running", "checkpoints.py:26 <module>"),
        (
            "vision_no_workers",
            "overlap-host-work",
            "running",
            "vision_no_workers.py:28 __getitem__",
        ),
    ],
)
def test_the_first_finding_has_the_state_and_the_line(tmp_path, name, fix, state, line):
    window = ["--range", "measure"] if line.startswith("host.cu") else []
    result = report(recording(name, tmp_path), *window)
    first = result["findings"][0]
    assert (first["fix"], first["sites"][0]["state"], line_of(first["sites"][0])) == (
        fix,
        state,
        line,
    )
    (device,) = result["devices"]
    assert state == "cpu" or device["host_states"]["unseen"] < device["causes"]["host"] / 10
    assert state != "lock" or sync_saving(result) < 0.05


@pytest.mark.parametrize("name", ["remove-sync.hot-and-cool", "overlap-host-work.running"])
def test_code_under_a_busy_gpu_or_on_another_thread_is_innocent(tmp_path, name):
    result = report(recording(name, tmp_path), "--range", "measure")
    functions = {frame["function"] for row in result["host"] for frame in row["stack"]}
    assert "decode_batch" in functions and "rank_results" not in functions


def test_jax_reading_its_loss_is_a_sync_and_waiting_for_its_own_threads_is_no_input(tmp_path):
    result = report(recording("jax_flax", tmp_path), "--steady")
    assert line_of(finding(result, "remove-sync")["sites"][0]) == "jax_flax.py:40 <module>"
    assert sorted(fixes(result)) == ["overlap-host-work", "remove-sync"]
    (device,) = result["devices"]
    assert device["causes"]["sync"] > device["idle_ns"] / 5
    assert sum(device["causes"].values()) == device["idle_ns"]
    assert sum(device["host_states"].values()) == device["causes"]["host"]


def test_launches_and_single_gaps_get_their_lines_from_samples(tmp_path):
    trace = recording("vision_no_workers", tmp_path)
    result = report(trace, "--steady")
    assert [site["own"]["line"] for site in finding(result, "use-graph")["sites"][:2]] == [49, 47]
    assert "no workers" in finding(result, "overlap-host-work")["advice"]
    assert {site["own"]["line"] for site in result["gaps"][0]["host"][:2]} == {27, 28}
    assert "__getitem__ > PIL ImageFile.py:412 load" in gpugap("gaps", trace, "--steady").stdout
    assert report("-", input=json.dumps(result)) == result


@pytest.mark.parametrize(
    ("trace", "flag"),
    [
        ("nsys/torch-slow-loader.sqlite", "--python-sampling=true"),
        ("pytorch/torch-slow-loader.json.gz", "with_stack=True"),
    ],
)
def test_a_trace_without_evidence_names_no_line_and_says_which_flags_give_it(trace, flag):
    result = report(FIXTURES / trace)
    (site,) = finding(result, "overlap-host-work")["sites"][:1]
    assert (site["file"], site["function"]) == ("", "") and site["range"]
    assert any(flag in warning["message"] for warning in result["warnings"])


@pytest.fixture
def case(tmp_path):
    def report_on(name):
        if not (CASES / name).exists():
            pytest.skip("the cases are absent; they lie beside GPUGAP_PUBLIC_TRACES")
        data = (CASES / name).read_bytes()
        (tmp_path / "case").write_bytes(lzma.decompress(data) if name.endswith(".xz") else data)
        return report(tmp_path / "case")

    return report_on


@pytest.mark.parametrize(
    ("name", "state", "function", "ms"),
    [
        ("made/slow-python-function.json", "unseen", "tokenize", 40),
        ("made/osrt-read.sqlite", "io", "fread", 44),
        ("recorded/nsys-checkpoint.sqlite.xz", "io", "fsync", 163),
        ("public/jax-alpa.sqlite.xz", "lock", "futex", 787),
        ("public/llmc.sqlite.xz", "io", "fread", 53.5),
    ],
)
def test_other_tools_evidence_is_read(case, name, state, function, ms):
    top = case(name)["host"][0]
    assert (top["state"], top["stack"][0]["function"]) == (state, function)
    assert top["idle_ns"] == pytest.approx(ms * 1e6, rel=0.01)


def test_nsys_names_the_gils_holder_the_writer_and_the_sites_of_calls(case):
    gil = case("recorded/nsys-gil.sqlite.xz")
    assert fixes(gil)[0] == "free-gil"
    assert line_of(gil["findings"][0]["sites"][0]) == "reported.py:16 tokenize_forever"
    assert [row["name"] for row in gil["ranges"]] == ["measure"]
    writer = case("recorded/nsys-checkpoint.sqlite.xz")
    assert fixes_of_gaps(writer) == ["write-behind"]
    assert "write_checkpoint" in writer["findings"][0]["evidence"]
    assert ("cudaStreamSynchronize", "main") in {(s["api"], s["function"]) for s in writer["sites"]}
    assert "omitted-calls" in codes(writer) - codes(case("public/llmc.sqlite.xz"))


@pytest.mark.parametrize("name", ["overlap-host-work.running", "feed-faster.pipe", "write-behind"])
def test_hiding_host_time_saves_no_more_than_the_gpu_idles(tmp_path, name):
    result = report(recording(name, tmp_path), "--range", "measure")
    steps, found = result["devices"][0]["iterations"], result["findings"][0]
    assert found["saving_high_ns"] == pytest.approx(steps["idle_ns"], rel=0.01)

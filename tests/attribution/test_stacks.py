"""Whole stacks: the user's own line, the package, and rules that name an outer frame."""

import json

import pytest

from harness import FIXTURES, ROOT, gpugap, line_of, query, report, unpack
from timelines import Timeline

METRIC = "/venv/lib/python3.12/site-packages/torchmetrics/metric.py"


def training(*callers, library=METRIC):
    """Each step syncs inside a library, once from each (function, line) of train.py."""
    timeline = Timeline()
    for now in range(0, 20_000, 1000):
        timeline.span("user_annotation", "step", now, 990)
        timeline.span("python_function", "train.py(50): main", now + 1, 980)
        for index, (function, line) in enumerate(callers):
            at = now + 300 * index
            timeline.launch(at + 2, at + 10, 100)
            timeline.span("python_function", f"train.py({line}): {function}", at + 10, 120)
            timeline.span("python_function", "torch/nn/modules/module.py(1): call", at + 11, 118)
            timeline.span("python_function", f"{library}(315): forward", at + 12, 116)
            timeline.span("cpu_op", "aten::item", at + 13, 114)
            timeline.call("cudaStreamSynchronize", at + 14, 101)
    return timeline


def test_the_users_line_comes_before_the_librarys_in_every_report(tmp_path):
    trace = training(("fit", 20)).save(tmp_path / "t")
    result = report(trace)
    own = {"file": "train.py", "line": 20, "function": "fit"}
    sync = next(f for f in result["findings"] if f["fix"] == "remove-sync")
    for site in (sync["sites"][0], result["sites"][0]):
        assert (site["file"], site["line"], site["function"]) == (METRIC, 315, "forward")
        assert (site["package"], site["own"]) == ("torchmetrics", own)
    for form in ("text", "markdown"):
        text = gpugap("report", trace, "--format", form).stdout.replace("\\", "")
        assert "train.py:20 > torchmetrics metric.py:315 via aten::item" in text.replace(
            "&gt;", ">"
        )
    assert result["gaps"][0]["own"] == {"file": "train.py", "line": 50, "function": "main"}
    assert ',"train.py",50' in gpugap("gaps", trace, "--format", "csv").stdout
    rule = ["--rule", "count sync <= 0", "--format", "github"]
    assert "::error file=train.py,line=20," in gpugap("check", trace, *rule, status=1).stdout


@pytest.mark.parametrize(
    ("file", "package"),
    [
        ("/usr/lib/python3/dist-packages/yaml.py", "yaml"),
        ("/usr/lib/python3.12/logging/__init__.py", None),
        ("transformers/trainer.py", "transformers"),
        ("logging/__init__.py", "python"),
        ("<string>", "generated"),
        ("/tmp/torch_geometric.nn.conv.gcn_conv_GCNConv_propagate_weow1a3r.py", "generated"),
        (f"ov/c{'ov463' * 10}a.py", "generated"),
        ("/home/me/my-packages/model.py", ""),
        ("models/transformers.py", ""),
        ("datasets/coco.py", ""),
        ("/home/me/project/bin/train", ""),
        ("/home/me/.local/bin/torchrun", "generated"),
        ("transformers_utils/model.py", ""),
    ],
)
def test_whose_code_a_frame_is(tmp_path, file, package):
    """None: it is internal, and so no site at all."""
    (site,) = report(training(("fit", 20), library=file).save(tmp_path / "t"))["sites"]
    assert site["file"] == ("train.py" if package is None else file)
    assert site["package"] == (package or "")
    assert site["own"]["file"] == (file if package == "" else "train.py")


@pytest.mark.parametrize(
    ("frames", "own"),
    [
        (["train.py(20): <module>", f"{METRIC}(64): clone", "<string>(1): <module>"], "train.py"),
        (["<string>(1): <module>", f"{METRIC}(64): clone"], "<string>"),
    ],
    ids=["a library's exec()", "python -c"],
)
def test_a_string_is_the_users_code_only_as_the_outermost_frame(tmp_path, frames, own):
    timeline = Timeline()
    timeline.launch(2, 10, 100)
    for depth, frame in enumerate(frames):
        timeline.span("python_function", frame, 10 + depth, 120 - 2 * depth)
    timeline.call("cudaStreamSynchronize", 14, 101)
    timeline.launch(200, 210, 100)
    (site,) = report(timeline.save(tmp_path / "t"))["sites"]
    assert site["own"]["file"] == own


def test_stacks_go_through_the_store_and_a_saved_report(tmp_path):
    trace = training(("fit", 20), ("log", 30)).save(tmp_path / "t")
    gpugap("export", trace, "--format", "sqlite", "-o", tmp_path / "store")
    assert query(
        tmp_path / "store",
        "SELECT function, line, package FROM call_stacks WHERE correlation = 2 ORDER BY depth",
    ) == [
        ("aten::item", 0, "torch"),
        ("forward", 315, "torchmetrics"),
        ("call", 1, "torch"),
        ("fit", 20, ""),
        ("main", 50, ""),
    ]
    assert report(tmp_path / "store") == report(trace)
    other = training(("evaluate", 40)).save(tmp_path / "other")
    gpugap("report", other, "-o", tmp_path / "saved.json")
    merged = report(trace, tmp_path / "saved.json")
    for site in merged["sites"]:
        (stack,) = site["stacks"]
        assert merged["frames"][stack["frames"][3]]["function"] == site["own"]["function"]
    assert len(merged["sites"]) == 3


@pytest.mark.parametrize(
    ("place", "left"), [("log", 1), ("train.py:20", 1), ("main", 0), ("module.py", 0), ("test", 2)]
)
def test_allow_matches_any_frame(tmp_path, place, left):
    gpugap(
        "report", training(("fit", 20), ("log", 30)).save(tmp_path / "t"), "-o", tmp_path / "r.json"
    )
    rules = ["--rule", f"allow sync at {place}", "--rule", "count sync <= 0 per iteration"]
    for source in ("t", "r.json"):
        done = gpugap("check", tmp_path / source, *rules, "--format", "json", status=int(left > 0))
        (check,) = json.loads(done.stdout)["checks"]
        assert (check["measured"], len(check["sites"])) == (left, left)


def test_a_new_caller_of_a_librarys_sync_is_blamed_at_its_own_line(tmp_path):
    old = training(("fit", 20)).save(tmp_path / "old")
    new = training(("log", 22), ("fit", 25)).save(tmp_path / "new")
    done = gpugap("check", new, "--baseline", old, "--format", "json", status=1)
    (site,) = json.loads(done.stdout)["checks"][0]["sites"]
    assert (site["own"]["line"], site["new"]) == (22, True)


def test_a_renamed_caller_is_not_taken_for_the_new_one(tmp_path):
    old = training(("fit", 20)).save(tmp_path / "old")
    new = training(("train", 21), ("log", 60)).save(tmp_path / "new")
    done = gpugap("check", new, "--baseline", old, "--format", "json", status=1)
    assert [site["own"]["line"] for site in json.loads(done.stdout)["checks"][0]["sites"]] == [60]


def test_a_stack_that_allow_matches_twice_is_taken_out_once(tmp_path):
    trace = training(("fit", 20), ("fit", 20), ("log", 30)).save(tmp_path / "t")
    rules = ["allow sync at log", "allow sync at train.py:30", "count sync <= 2 per iteration"]
    done = gpugap("check", trace, *(f"--rule={rule}" for rule in rules), "--format", "json")
    assert json.loads(done.stdout)["checks"][0]["measured"] == 2


def test_the_gate_sees_more_sites_than_a_report_lists(tmp_path):
    timeline = Timeline()
    for index in range(600):
        now = 50 * index
        timeline.launch(now + 1, now + 8, 10)
        timeline.span("python_function", f"train.py({1 + index // 30}): fit", now + 9, 30)
        timeline.span("python_function", f"{METRIC}({1 + index % 30}): forward", now + 10, 25)
        timeline.call("cudaStreamSynchronize", now + 11, 10)
    rules = ["--rule", "allow sync at fit", "--rule", "count sync <= 0"]
    assert "covers 600 calls" in gpugap("check", timeline.save(tmp_path / "t"), *rules).stdout


def test_a_baseline_without_stacks_still_serves_and_says_what_it_lacks(tmp_path):
    trace = training(("fit", 20), ("log", 30)).save(tmp_path / "t")
    saved = report(trace) | {"frames": []}
    site = {k: v for k, v in saved["sites"][0].items() if k not in ("own", "package", "stacks")}
    saved["sites"] = [site | {"count": 2 * site["count"], "per_iteration": 2}]
    (tmp_path / "old.json").write_text(json.dumps(saved))
    assert "stacks" not in gpugap("check", trace, "--baseline", tmp_path / "old.json").stdout
    allowing = ["--baseline", tmp_path / "old.json", "--rule", "allow sync at log"]
    assert "has no stacks" in gpugap("check", trace, *allowing).stdout
    added = training(("fit", 20), ("log", 30), ("log", 31)).save(tmp_path / "added")
    gpugap("check", added, *allowing, status=1)
    changed = json.loads(gpugap("diff", tmp_path / "old.json", trace, "--format", "json").stdout)
    assert len(changed["sites"]) == 1


def test_a_stack_that_points_at_no_frame_is_refused(tmp_path):
    saved = report(training(("fit", 20)).save(tmp_path / "t"))
    saved["sites"][0]["stacks"][0]["frames"][0] = len(saved["frames"])
    assert '"frames"' in gpugap("report", "-", input=json.dumps(saved), status=2).stderr


def work_of(program, tmp_path):
    trace = unpack(FIXTURES / f"corpus/{program}.gpugap.xz", tmp_path / "t")
    return report(trace)["work"], next((ROOT / "tests/gpu/corpus").glob(f"{program}.*"))


def test_each_kernel_of_a_pytorch_program_has_its_line_operator_and_module(tmp_path):
    work, source = work_of("checkpoints", tmp_path)
    places = {(w["place"]["line"], w["place"]["via"], w.get("layer")) for w in work}
    assert (line_of(source, "model(batch)"), "aten::linear", "Linear") in places
    backward = {line for line, via, _ in places if via.endswith("Backward0")}
    assert backward == {line_of(source, "loss.backward()")}


def test_kernels_and_memsets_of_a_cuda_program_have_their_launch_lines(tmp_path):
    work, source = work_of("inner_rounds", tmp_path)
    places = {w["name"]: (w["place"]["line"], w["place"]["via"]) for w in work}
    assert places["relax"] == (line_of(source, "relax<<<"), "")
    assert places["memset"] == (line_of(source, "cudaMemsetAsync"), "")

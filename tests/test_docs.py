"""The manual's samples are today's output, and its links lead somewhere."""

import json
import re
import shutil
import sys

import pytest

from harness import FIXTURES, GPUGAP, ROOT, gpugap, run, unpack

MANUAL = sorted((ROOT / "docs").glob("*.md"))
BESIDE_CODE = ["workloads", "tests", "tests/bench", "tests/gpu/corpus"]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *MANUAL]
CELL = """def train(steps):
    for _ in range(steps):
        batch = torch.randn(512, 1024).cuda()
        optimizer.zero_grad()
        model(batch).square().mean().backward()
        optimizer.step()

train(3)
"""


def assert_shows(page, output, block=0):
    """One of the page's fenced blocks, with `...` for what it leaves out."""
    for part in (ROOT / page).read_text().split("```\n")[1 + 2 * block].split("...\n"):
        assert part in output


@pytest.mark.parametrize(
    ("page", "block", "kept"),
    [
        ("README", 0, "corpus/cg_solver"),
        ("docs/tutorial", 0, "corpus/trainer"),
        ("docs/tutorial", 1, "workers/loader-fork"),
        ("docs/tutorial", 2, "workers/threads-light"),
        ("docs/jobs", 0, "jobs/nccl-slow-host"),
        ("docs/jobs", 1, "jobs/mpi-collection"),
    ],
)
def test_a_page_shows_a_kept_traces_report(trace, page, block, kept):
    unpack(FIXTURES / f"{kept}.gpugap.xz", trace)
    assert_shows(f"{page}.md", gpugap("report", trace, cwd=ROOT).stdout, block)


def test_the_guides_to_python_show_kept_blocks(trace, tmp_path):
    (tmp_path / "In[2]").write_text(CELL)
    unpack(FIXTURES / "python/cell.gpugap.xz", trace)
    assert_shows("docs/python.md", gpugap("report", trace, cwd=tmp_path).stdout)
    unpack(FIXTURES / "python/hidden-item.gpugap.xz", trace)
    verdict = gpugap("check", trace, "--rule", "count sync <= 0", status=1)
    assert_shows("docs/pytest.md", verdict.stdout)


def test_the_guide_to_ci_shows_a_real_failure_and_a_real_diff():
    new, good = (FIXTURES / f"gate/{name}.gpugap" for name in ("solver-sync", "solver"))
    assert_shows("docs/ci.md", gpugap("check", new, "--baseline", good, status=1).stdout)
    assert_shows("docs/ci.md", (ROOT / "reports/examples/sort-reduce.diff.txt").read_text(), 1)


def test_the_rules_in_the_guide_to_ci_are_rules():
    table = (ROOT / "docs/ci.md").read_text().split("| Rule | Means |")[1].split("\n\n")[0]
    rules = re.findall(r"^\| `(.*?)` \|", table, re.MULTILINE)
    assert len(rules) == table.count("\n") - 1
    good = FIXTURES / "gate/solver.gpugap"
    options = [f"--rule={rule}" for rule in rules]
    assert gpugap("check", good, "--baseline", good, *options, status=None).stdout


def test_the_guide_to_other_tools_shows_kept_traces():
    profile = FIXTURES / "pytorch/torch-slow-loader.json.gz"
    assert_shows("docs/other-tools.md", gpugap("report", profile).stdout)


def test_the_generated_tables_are_up_to_date(tmp_path):
    copy = shutil.copytree(ROOT / "docs", tmp_path / "docs")
    run(sys.executable, ROOT / "packaging/reference.py", GPUGAP, copy)
    for page in MANUAL:
        assert (copy / page.name).read_text() == page.read_text(), "run 'make examples'"


def test_every_fix_cause_and_state_is_explained():
    kinds = json.loads((ROOT / "docs/report.schema.json").read_text())["$defs"]
    names = [*kinds["finding"]["properties"]["fix"]["enum"], *kinds["causes"]["properties"]]
    page = (ROOT / "docs/attribution.md").read_text()
    assert [name for name in [*names, *kinds["state"]["enum"]] if f"`{name}`" not in page] == []


def test_the_changelog_begins_with_this_version():
    version = gpugap("--version").stdout.split()[-1]
    assert (ROOT / "CHANGELOG.md").read_text().split("\n## ")[1].startswith(f"{version}\n")


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_readme_links_every_page():
    assert [p for p in PAGES[1:] if f"({p.relative_to(ROOT)})" not in PAGES[0].read_text()] == []


@pytest.mark.parametrize(
    "page",
    [*PAGES, *(ROOT / folder / "README.md" for folder in BESIDE_CODE)],
    ids=lambda page: str(page.relative_to(ROOT)),
)
def test_links_lead_to_files_and_headings(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)

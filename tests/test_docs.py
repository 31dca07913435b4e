"""The manual's samples are today's output, and its links lead somewhere."""

import re

import pytest

from harness import FIXTURES, ROOT, gpugap, unpack

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def assert_shows(page, output, block=0):
    """One of the page's fenced blocks, with `...` for what it leaves out."""
    for part in (ROOT / page).read_text().split("```\n")[1 + 2 * block].split("...\n"):
        assert part in output


@pytest.mark.parametrize(
    ("page", "program"),
    [
        ("../README", "cg_solver"),
        ("tutorial", "trainer"),
        ("host-time", "vision_no_workers"),
        ("untraced-time", "short_readback"),
    ],
)
def test_a_page_shows_a_kept_traces_report(tmp_path, page, program):
    trace = unpack(FIXTURES / f"corpus/{program}.gpugap.xz", tmp_path / "t")
    assert_shows(f"docs/{page}.md", gpugap("report", trace, cwd=ROOT).stdout)


@pytest.mark.parametrize(("block", "job"), [(0, "nccl-slow-host"), (1, "mpi-collection")])
def test_the_guide_to_jobs_shows_kept_ones(trace, block, job):
    unpack(FIXTURES / f"jobs/{job}.gpugap.xz", trace)
    assert_shows("docs/jobs.md", gpugap("report", trace).stdout, block)


@pytest.mark.parametrize(("block", "name"), [(0, "loader-fork"), (1, "threads-light")])
def test_the_guide_to_workers_shows_kept_ones(trace, block, name):
    unpack(FIXTURES / f"workers/{name}.gpugap.xz", trace)
    assert_shows("docs/workers.md", gpugap("report", trace).stdout, block)


def test_the_gates_page_shows_a_real_failure():
    new, good = (FIXTURES / f"gate/{name}.gpugap" for name in ("solver-sync", "solver"))
    assert_shows("docs/ci.md", gpugap("check", new, "--baseline", good, status=1).stdout)


def test_the_changelog_begins_with_this_version():
    version = gpugap("--version").stdout.split()[-1]
    assert (ROOT / "CHANGELOG.md").read_text().split("\n## ")[1].startswith(f"{version}\n")


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    assert page == PAGES[0] or f"({page.relative_to(ROOT)})" in PAGES[0].read_text()
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)

"""The options and the marker. pytest loads this in every run, so the work is in _pytest_gate."""

from __future__ import annotations

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("gpugap", "why the GPU sat idle")
    group.addoption(
        "--gpugap", action="store_true", help="record every test, and list those that idle most"
    )
    for name, does in {
        "save": "save each passing test's report there, as its baseline",
        "baseline": "fail a test that makes more costly calls than in its baseline there",
        "keep": "keep each test's trace there",
    }.items():
        group.addoption(f"--gpugap-{name}", metavar="FOLDER", help=f"as --gpugap, and {does}")


def _register(config: pytest.Config, records_all: bool) -> None:
    from ._pytest_gate import Gate

    if not config.pluginmanager.has_plugin("gpugap-gate"):
        config.pluginmanager.register(Gate(config, records_all), "gpugap-gate")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", "gpugap(*rules): fail the test if it breaks a rule, such as 'count sync <= 0'"
    )
    names = ("gpugap", "gpugap_save", "gpugap_baseline", "gpugap_keep")
    if any(map(config.getoption, names)):
        from ._pytest_summary import Summary

        _register(config, records_all=True)
        config.pluginmanager.register(Summary(), "gpugap-summary")


def pytest_collection_finish(session: pytest.Session) -> None:
    if any(item.get_closest_marker("gpugap") for item in session.items):
        _register(session.config, records_all=False)

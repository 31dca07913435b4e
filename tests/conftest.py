import pytest

from harness import PUBLIC_TRACES


@pytest.fixture
def public():
    if not PUBLIC_TRACES.is_dir():
        pytest.skip("the public traces are absent; set GPUGAP_PUBLIC_TRACES")
    return PUBLIC_TRACES


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter:
        passed, failed, errors = (
            len(reporter.stats.get(k, [])) for k in ("passed", "failed", "error")
        )
        reporter.write_line(f"{passed} passed, {failed + errors} failed")

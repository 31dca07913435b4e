"""The sampler at its highest rate, while things vanish under it. GPUGAP_CHURN_SECONDS runs longer."""

import os

import pytest

from double import FAKE, PYTHONS, needs_plain_build
from harness import ROOT, figure, gpugap, query

SECONDS = float(os.environ.get("GPUGAP_CHURN_SECONDS", "0.5"))


@needs_plain_build
@pytest.mark.parametrize("python", PYTHONS)
@pytest.mark.parametrize("kind", ["threads", "forks", "libraries", "code", "shutdown", "waits"])
def test_the_program_is_unharmed(trace, python, kind):
    command = [python, ROOT / "tests/collector/churn.py", FAKE, kind, SECONDS]
    done = gpugap("record", "--sample-rate=10000", "-o", trace, *command, timeout=3 * SECONDS + 60)
    assert figure(done, "rounds") >= 1
    assert query(trace, "SELECT complete FROM recording") == [(1,)]
    named = f"SELECT count(*) FROM samples JOIN sample_stacks s USING (stack) WHERE s.function = '{kind}'"
    assert query(trace, named)[0][0] > 0

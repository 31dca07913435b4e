"""NVTX's payload calls, through NVIDIA's own headers, on the CUPTI test double."""

import pytest

from double import TOOLKIT, build
from harness import gpugap, query


def test_each_range_closes_where_it_should_and_has_its_name(trace, tmp_path):
    if not (TOOLKIT / "include/nvtx3/nvToolsExtPayload.h").exists():
        pytest.skip("no CUDA toolkit with NVTX's payload calls")
    program = build("payloads.c", tmp_path / "payloads", f"-I{TOOLKIT}/include")
    gpugap("record", "-o", trace, program)
    launches_inside = query(
        trace,
        "SELECT name, count(*) FROM ranges AS r JOIN calls AS c"
        " ON c.start_ns BETWEEN r.start_ns AND r.end_ns WHERE domain = 'library'"
        " GROUP BY r.start_ns ORDER BY r.start_ns",
    )
    assert launches_inside == [
        ("popped with a payload", 1),
        ("renamed", 1),
        ("started", 1),
        ("outer", 9),
        ("payload", 1),
        ("to the end", 1),
        ("cut", 1),
        ("pointer", 1),
        ("widé", 1),
        ("too small", 1),
        ("handle", 1),
        ("no message", 1),
        ("a wrong schema", 1),
    ]

"""Blocks as recorded on an H200."""

from harness import FIXTURES, PROGRAMS, failures, line_of, lines_named, report, unpack

KEPT, BLOCKS = FIXTURES / "python", PROGRAMS / "blocks.py"


def test_a_block_is_judged_from_its_start_to_its_end(trace):
    result = report(unpack(KEPT / "torch.gpugap.xz", trace))
    (device,) = result["devices"]
    assert result["trace"]["window_choice"]["kind"] == "block"
    assert (device["start_ns"], device["iterations"]["count"], device["stall_ns"]) == (0, 30, None)


def test_a_rule_names_the_line_for_which_jax_makes_a_call(trace):
    (check,) = failures(unpack(KEPT / "jax.gpugap.xz", trace), "--rule", "count cuMemcpyDtoH* <= 0")
    assert lines_named(check) == [line_of(BLOCKS, "read back: jax")]


def test_a_call_with_no_line_does_not_hide_one_that_has_a_line(trace):
    (check,) = failures(unpack(KEPT / "torch.gpugap.xz", trace), "--rule", "count copy <= 0")
    assert line_of(BLOCKS, "read back: torch") in lines_named(check)

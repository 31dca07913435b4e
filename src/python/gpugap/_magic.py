"""The %%gpugap cell magic."""

from __future__ import annotations

import argparse
import ast
from typing import Any

from IPython.core.error import UsageError
from IPython.core.magic_arguments import argument, magic_arguments, parse_argstring
from IPython.display import display

from ._program import Error
from ._run import trace
from ._sources import cell_number, magic_cells


def _compile(shell: Any, line: str, cell: str) -> list[Any]:
    """The cell's statements, and then its last expression if that is to be shown."""
    # IPython drops the blank lines at a cell's start, and the others are to keep their numbers.
    blank_lines = cell[: len(cell) - len(cell.lstrip())].count("\n")
    code = f"# %%gpugap {line}\n" + "\n" * blank_lines + shell.transform_cell(cell)
    name = shell.compile.cache(code, cell_number(shell), raw_code=code)
    tree = shell.transform_ast(shell.compile.ast_parse(code, filename=name))
    magic_cells[name] = cell_number(shell)
    has_value = tree.body and isinstance(tree.body[-1], ast.Expr) and code.rstrip()[-1] != ";"
    last = tree.body.pop() if has_value else None
    parts = [shell.compile(tree, name, "exec")]
    return [*parts, shell.compile(ast.Expression(last.value), name, "eval")] if last else parts


def _record(shell: Any, options: argparse.Namespace, parts: list[Any]) -> Any:
    __tracebackhide__ = True
    run = trace(options.output and options.output.strip("'\""), force=options.force)
    with run:
        if options.name:
            shell.user_ns[options.name] = run
        for part in parts:
            value = eval(part, shell.user_global_ns, shell.user_ns)
    # Without GPU work there is no more to say than the problem, which is on stderr.
    if not run.problem or run.json()["devices"]:
        display(run)
    return value


def register(shell: Any) -> None:
    @magic_arguments(name="%gpugap")
    @argument("name", nargs="?", help="a variable for the run, as gpugap.trace() gives it")
    @argument("-o", "--output", metavar="FILE", help="keep the trace in this file")
    @argument("--force", action="store_true", help="replace FILE if it exists")
    def gpugap(line: str, cell: str) -> Any:
        """Runs the cell, and shows why the GPU sat idle meanwhile."""
        __tracebackhide__ = True
        options = parse_argstring(gpugap, line)
        if options.name and not options.name.isidentifier():
            raise UsageError(f"{options.name} is no variable's name; for a file, give -o FILE")
        try:
            return _record(shell, options, _compile(shell, line, cell))
        except Error as error:
            raise UsageError(str(error)) from None

    shell.register_magic_function(gpugap, "cell")

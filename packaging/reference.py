"""Rewrites the manual's generated tables: reference.py GPUGAP DOCS

Each stands between "<!-- generated: NAME -->" and "<!-- end -->", and comes from the program's
help, the report's schema or a new trace.
"""

from __future__ import annotations

import json
import re
import sqlite3
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path

GROUPS = {
    "analysing": {"run", "capture", "report", "gaps", "diff", "check", "crosscheck", "export"},
    "recording": {"run", "record", "watch"},
}
# The page explains these once, for all commands.
COMMON = ("-o,", "--format", "--force")


def table(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(row)} |\n" for row in [heading, *rows]]
    return "".join([lines[0], "|---" * len(heading) + "|\n", *lines[1:]])


def code(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def help_rows(heading: str, *command: str) -> list[tuple[str, str]]:
    text = subprocess.check_output([*command, "--help"], text=True)
    section = text.split(f"\n{heading}:\n")[1].split("\n\n")[0]
    return re.findall(r"^  (\S.*?)\s{2,}(\S.*)$", section, re.MULTILINE)


def commands(gpugap: str) -> str:
    rows = []
    for verb, summary in help_rows("Commands", gpugap):
        flags = [flag for flag, _ in help_rows("Options", gpugap, verb)]
        formats = [flag.split()[1].replace("|", ", ") for flag in flags if "--format" in flag]
        rows.append((code([verb]), summary, "".join(formats)))
    return table(("Command", "Use it to", "Formats"), rows)


def options(gpugap: str) -> str:
    users: dict[tuple[str, str], list[str]] = {}
    for verb, _ in help_rows("Commands", gpugap):
        for flag, meaning in help_rows("Options", gpugap, verb):
            if not flag.startswith(COMMON):
                users.setdefault((flag, meaning), []).append(verb)
    rows = []
    for (flag, meaning), verbs in users.items():
        groups = [name for name, members in GROUPS.items() if members <= set(verbs)]
        others = [verb for verb in verbs if not any(verb in GROUPS[name] for name in groups)]
        rows.append((code([flag]), ", ".join(groups + others), meaning))
    return table(("Option", "For", "Means"), sorted(rows, key=lambda row: row[1]))


def members(properties: dict[str, dict[str, str]]) -> str:
    rows = [(code([name]), field.get("description", "")) for name, field in properties.items()]
    return table(("Member", "Holds"), [row for row in rows if row[1]])


def views(gpugap: str) -> str:
    with tempfile.TemporaryDirectory() as folder:
        trace = f"{folder}/empty.gpugap"
        subprocess.run([gpugap, "record", "-o", trace, "true"], check=True, capture_output=True)
        with closing(sqlite3.connect(trace)) as store:
            names = store.execute("SELECT name FROM sqlite_master WHERE type = 'view'").fetchall()
            columns = "SELECT name FROM pragma_table_info(?)"
            rows = [(code(n), ", ".join(c for (c,) in store.execute(columns, n))) for n in names]
    return table(("View", "Columns"), rows)


def main() -> None:
    gpugap, docs = sys.argv[1], Path(sys.argv[2])
    schema = json.loads((docs / "report.schema.json").read_text())
    tables = {
        "commands": commands(gpugap),
        "options": options(gpugap),
        "report": members(schema["properties"]),
        "finding": members(schema["$defs"]["finding"]["properties"]),
        "views": views(gpugap),
    }
    place = re.compile(r"(<!-- generated: (\w+) -->\n).*?(?=<!-- end -->)", re.DOTALL)
    for page in docs.glob("*.md"):
        page.write_text(place.sub(lambda at: f"{at[1]}\n{tables[at[2]]}\n", page.read_text()))


if __name__ == "__main__":
    main()

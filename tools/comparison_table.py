"""Rewrite the computed tables of docs/theory.md: python tools/comparison_table.py BINARY

Each table follows the line `<!-- table: NAME -->`. With --check, fail if one is out of date.
"""

import argparse
import json
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

PAGE = Path(__file__).resolve().parent.parent / "docs/theory.md"
ROWS = [(1.1, 0.1), (1.3, 0.1), (1.5, 0.1), (1.3, 0.01), (1.3, 0.2), (1.3, 0.5)]
SETTING = "plan --norm 1 --gap 0.01 --start-ratio 1e30 --format json"

Table = Iterator[list[str]]


def plan(binary: str, p: float, error: float, flags: str) -> dict[str, Any]:
    arguments = f"{SETTING} --p {p} --error {error} {flags}".split()
    return json.loads(subprocess.check_output([binary, *arguments]))


def short(value: float) -> str:
    """Three digits, as the paper prints them."""
    mantissa, exponent = f"{value:.2e}".split("e")
    return f"{value:.0f}" if 1 <= value < 1000 else f"{mantissa}e{int(exponent)}"


def comparison(binary: str) -> Table:
    yield ["p", "ε", "Theorem 2", "(10)", "S2", "Theorem 2 / S2", "S6(ii)", "S6(iii)", "S6(i)"]
    for p, error in ROWS:
        sharp = plan(binary, p, error, "--criterion mean-error")
        steps = {each["bound"]: each["total_steps"] for each in [sharp, *sharp["alternatives"]]}
        cells = [steps["theorem2"], steps["eq10"], steps["S2"], steps["theorem2"] / steps["S2"]]
        cells += [limit["total_draws"] for limit in sharp["lower_limits"]]
        yield [str(p), str(error), *map(short, cells)]


def paper(binary: str) -> Table:
    yield ["p", "ε", "δ\\*", "N(δ\\*)", "δ̂", "N(δ̂)"]
    for p, error in ROWS:
        flags = "--criterion mean-error --bound theorem2 --delta"
        plans = [plan(binary, p, error, f"{flags} {delta}") for delta in ("optimal", "heuristic")]
        cells = [each[key] for each in plans for key in ("delta", "total_steps")]
        yield [str(p), str(error), *map(short, cells)]


def median(binary: str) -> Table:
    yield ["level", "steps at G = 1", "best G", "steps at the best G"]
    for level in ("0.95", "0.99", "0.999", "0.999999"):
        single = plan(binary, 1.5, 0.1, f"--level {level} --groups 1")
        best = plan(binary, 1.5, 0.1, f"--level {level}")
        yield [level, *map(short, [single["total_steps"], best["groups"], best["total_steps"]])]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("binary")
    parser.add_argument("--check", action="store_true")
    arguments = parser.parse_args()
    tables = {table.__name__: table for table in (comparison, paper, median)}

    def rewrite(match: re.Match[str]) -> str:
        header, *rows = tables[match[2]](arguments.binary)
        lines = [header, ["---"] * len(header), *rows]
        return match[1] + "".join(f"| {' | '.join(line)} |\n" for line in lines)

    old = PAGE.read_text(encoding="utf-8")
    new = re.sub(r"(<!-- table: (\w+) -->\n\n)(?:\|.*\n)+", rewrite, old)
    if not arguments.check:
        PAGE.write_text(new, encoding="utf-8")
    elif new != old:
        sys.exit(f"{PAGE} is out of date; run this without --check")


if __name__ == "__main__":
    main()

"""Prints the comparison table of docs/theory.md: python tools/comparison_table.py BINARY."""

import json
import subprocess
import sys

ROWS = [(1.1, 0.1), (1.3, 0.1), (1.5, 0.1), (1.3, 0.01), (1.3, 0.2), (1.3, 0.5)]
SETTING = "plan --norm 1 --gap 0.01 --start-ratio 1e30 --criterion mean-error --format json"

print("| p | ε | Theorem 2 | (10) | S2 | Theorem 2 / S2 | S6(ii) | S6(iii) | S6(i) |")
print("|---" * 9 + "|")
for p, error in ROWS:
    command = [sys.argv[1], *SETTING.split(), "--p", str(p), "--error", str(error)]
    plan = json.loads(subprocess.check_output(command))
    steps = {other["bound"]: other["total_steps"] for other in [plan, *plan["alternatives"]]}
    cells = [p, error, steps["theorem2"], steps["eq10"], steps["S2"]]
    cells.append(steps["theorem2"] / steps["S2"])
    cells += [limit["total_draws"] for limit in plan["lower_limits"]]
    print("| " + " | ".join(f"{cell:.3g}" for cell in cells) + " |")

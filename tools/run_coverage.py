"""Measure how often the intervals of `tailbound run` cover the true values of the examples.

    python tools/run_coverage.py quartic michelson --seeds 300 -- --steps 2e6

Flags after `--` go to `tailbound run`. Build the command first, with `cargo build --release`.
"""

import argparse
import json
import math
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent

TRUTHS = {
    "singular_declared": [2.3929188320],
    "singular": [2.3929188320],
    "coulomb": [4.2147349306],
    "second_moment": [3.0],
    "force": [0.1522353342, 1.6333333333],
    "weights": [1.5648499686],
    "quartic": [2.7842508721],
    "quartic_prior": [2.7842508721],
    "michelson": [56600.0, 890.0],
}
"""From closed forms, or quadrature after a substitution that removes the pole."""


def run(binary: Path, model: str, seed: int, flags: list[str]) -> dict[str, Any]:
    path = ROOT / "examples" / f"{model}.toml"
    command = [binary, "run", path, "--seed", str(seed), "--format", "json", *flags]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def limits(result: dict[str, Any]) -> tuple[float, float]:
    lower, upper = result["lower"], result["upper"]
    return -math.inf if lower is None else lower, math.inf if upper is None else upper


def main() -> None:
    split = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", choices=list(TRUTHS))
    parser.add_argument("--seeds", type=int, default=300)
    parser.add_argument("--first-seed", type=int, default=1000)
    parser.add_argument("--binary", type=Path, default=ROOT / "target/release/tailbound")
    arguments = parser.parse_args(sys.argv[1:split])
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.seeds)

    print("| model | expectation | evidence | covered | bounded | median half-width | steps |")
    print("|---|---|---|---:|---:|---:|---:|")
    for model in arguments.models:
        runs = [run(arguments.binary, model, seed, sys.argv[split + 1 :]) for seed in seeds]
        steps = statistics.median(one["total_steps"] for one in runs)
        for position, truth in enumerate(TRUTHS[model]):
            results = [one["results"][position] for one in runs]
            intervals = [limits(result) for result in results]
            widths = [(upper - lower) / 2 for lower, upper in intervals]
            covered = statistics.mean(lower <= truth <= upper for lower, upper in intervals)
            bounded = statistics.mean(math.isfinite(width) for width in widths)
            evidence = "/".join(sorted({result["evidence"] for result in results}))
            print(
                f"| {model} | {results[0]['name']} | {evidence} | {covered:.1%} | {bounded:.1%} "
                f"| {statistics.median(widths):.3g} | {steps:.2g} |",
                flush=True,
            )


if __name__ == "__main__":
    main()

"""Time `tailbound run` beside the same samplers in tuned Numba, and print the ratios.

    python benchmarks/engine.py
    python benchmarks/engine.py --scale 0.1 --only coulomb --only 'logistic*' --peer jax

tailbound is timed once, as a whole process. A peer is timed without its start-up and compilation,
as the best of three shorter runs. The estimates of each model's first expectation are a coarse
check that both sides do the same job; short runs on the long data set do not converge.

Needs a Unix system, numpy and numba, and jax or blackjax for those peers.
"""

import argparse
import csv
import json
import math
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

BENCHMARKS = Path(__file__).resolve().parent
PEER_SECONDS = 6.0
JAX_MODELS = ("coulomb", "quartic")

Row = dict[str, float | list[float]]
"""One observation by column name, the outcome first. A list is a row of a matrix."""


def covariates(generator: random.Random) -> tuple[list[float], float]:
    """Return four covariates and their true linear predictor."""
    x = [round(generator.gauss(0, 1), 4) for _ in range(4)]
    return x, 0.8 * x[0] - 0.5 * x[1] + 0.3 * x[2]


def logistic_row(generator: random.Random) -> Row:
    x, eta = covariates(generator)
    return {"y": int(generator.random() < 1 / (1 + math.exp(-eta))), "X": x}


def linear_row(generator: random.Random) -> Row:
    x, eta = covariates(generator)
    return {"y": round(generator.gauss(eta, 1), 4), "X": x}


def count_row(generator: random.Random) -> Row:
    """Count the arrivals of a Poisson process whose rate is gamma distributed."""
    x = round(generator.gauss(0, 1), 4)
    remaining, count = generator.gammavariate(3, math.exp(1.5 + 0.5 * x) / 3), 0
    while (remaining := remaining - generator.expovariate(1)) > 0:
        count += 1
    return {"y": count, "x1": x}


def group_row(generator: random.Random) -> Row:
    group = generator.randint(1, 16)
    return {"y": round(generator.gauss(group / 5 - 1, 1), 4), "group": group}


@dataclass(frozen=True)
class Case:
    name: str
    model: str
    steps: float
    threads: int = 1
    row: Callable[[random.Random], Row] | None = None
    rows: int = 256
    in_csv: bool = False


CASES = [
    Case("coulomb", "coulomb", 3e9),
    Case("coulomb-2-threads", "coulomb", 3e9, threads=2),
    Case("quartic", "quartic", 1e9),
    Case("quartic-2-threads", "quartic", 1e9, threads=2),
    Case("logistic-10", "logistic", 3e8, row=logistic_row, rows=10),
    Case("logistic-256", "logistic", 2e7, row=logistic_row),
    Case("logistic-100000", "logistic_columns", 1e5, row=logistic_row, rows=100_000, in_csv=True),
    Case("linear-256", "linear", 1e8, row=linear_row),
    Case("negative-binomial", "negative_binomial", 1e7, row=count_row),
    Case("hierarchical", "hierarchical", 1e8, row=group_row),
    Case("pcn-50", "pcn_50", 1e8),
    Case("pcn-1000", "pcn_1000", 1e7),
    Case("walk-1d", "walk_1d", 2e9),
    Case("constraint", "simplex", 1e9),
    Case("fifty-expectations", "fifty", 2e8),
]


def write_csv(path: Path, rows: Iterator[Row]) -> None:
    """Write outcomes and the columns of X, without holding the rows in memory."""
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["y", "x1", "x2", "x3", "x4"])
        writer.writerows([row["y"], *row["X"]] for row in rows)


def write_model(case: Case, folder: Path) -> Path:
    """Copy the case's model into `folder`, with seeded data."""
    path = folder / f"{case.model}.toml"
    text = (BENCHMARKS / "models" / path.name).read_text()
    if case.row:
        generator = random.Random(1)
        rows = (case.row(generator) for _ in range(case.rows))
        text += "\n[data]\n"
        if case.in_csv:
            write_csv(folder / "rows.csv", rows)
            text += 'file = "rows.csv"\n'
        else:
            table = list(rows)
            text += "".join(f"{name} = {[row[name] for row in table]}\n" for name in table[0])
    path.write_text(text)
    return path


def build() -> str:
    """Build the release binary and return its path."""
    command = "cargo build --release -p tailbound-cli --message-format json-render-diagnostics"
    messages = subprocess.check_output(command.split(), cwd=BENCHMARKS.parent, text=True)
    executables = (json.loads(line).get("executable") for line in messages.splitlines())
    return next(filter(None, executables))


@dataclass(frozen=True)
class Timing:
    rate: float
    estimate: float
    megabytes: float = math.nan


def time_tailbound(binary: str, model: Path, steps: int, threads: int) -> Timing:
    """The peak memory is an upper bound: a child inherits this script's as its starting point."""
    options = f"--steps {steps} --threads {threads} --seed 1 --format json"
    command = [binary, "run", str(model), *options.split()]
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=output, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            sys.exit(f"{' '.join(command)} failed:\n{errors.read()}")
        result = json.load(output)
    megabytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    return Timing(result["total_steps"] / seconds, result["results"][0]["mean"], megabytes)


def time_peer(peer: str, model: Path, threads: int, seconds: float) -> Timing:
    options = f"--threads {threads} --seconds {seconds}"
    command = [sys.executable, "-m", "engine_peers", peer, str(model), *options.split()]
    return Timing(**json.loads(subprocess.check_output(command, cwd=BENCHMARKS)))


def parse_arguments() -> tuple[argparse.Namespace, list[Case]]:
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog="cases: " + "\n       ".join(case.name for case in CASES),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies every run's length")
    parser.add_argument("--only", action="append", metavar="CASE", help="a name or a pattern")
    parser.add_argument(
        "--peer",
        action="append",
        default=["numba"],
        choices=["jax", "blackjax"],
        help="a further peer, on coulomb and quartic",
    )
    parser.add_argument("--binary", help="time this tailbound instead of building one")
    args = parser.parse_args()
    if not 0 < args.scale < math.inf:
        parser.error(f"--scale must be a positive number, not {args.scale}")
    patterns = args.only or ["*"]
    for pattern in patterns:
        if not any(fnmatch(case.name, pattern) for case in CASES):
            parser.error(f"no case matches {pattern!r}; --help lists them")
    return args, [case for case in CASES if any(fnmatch(case.name, p) for p in patterns)]


def main() -> None:
    args, cases = parse_arguments()
    binary = args.binary or build()
    line = "{:19}{:>8}{:>10}{:>9}{:>10}  {:9}{:>10}{:>10}{:>8}".format
    print(line(*"case steps Msteps/s peak_MB estimate peer Msteps/s estimate ratio".split()))
    rates = {}
    for case in cases:
        steps = math.ceil(case.steps * args.scale)
        with tempfile.TemporaryDirectory() as folder:
            model = write_model(case, Path(folder))
            ours = time_tailbound(binary, model, steps, case.threads)
            rates[case.name] = ours.rate
            left = (case.name, f"{steps:.0e}", f"{ours.rate / 1e6:.4g}", f"{ours.megabytes:.0f}")
            for peer in args.peer if case.model in JAX_MODELS else ["numba"]:
                theirs = time_peer(peer, model, case.threads, PEER_SECONDS * args.scale)
                right = (peer, f"{theirs.rate / 1e6:.4g}", f"{theirs.estimate:.4f}")
                ratio = f"{ours.rate / theirs.rate:.2f}"
                print(line(*left, f"{ours.estimate:.4f}", *right, ratio), flush=True)
    for name, rate in rates.items():
        if (doubled := rates.get(f"{name}-2-threads")) is not None:
            print(f"{name}: two threads are {doubled / rate:.2f} times as fast as one")


if __name__ == "__main__":
    main()

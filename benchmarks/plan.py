"""Time `tailbound plan` and `tailbound chain` beside their peers: python benchmarks/plan.py

Plans are timed in the library (the median of 101) beside `tools/reference.py`, which works to 80
digits. `chain` is timed as a whole process that reads an npy file and prints JSON. Its peer is
NumPy and SciPy, already imported, finding only the stationary law and the gap by the quickest of
a dense singular value decomposition, a dense symmetric eigensolver and ARPACK. Both get two cores.

Needs numpy, scipy and mpmath, and `cargo build --release --bins --example plan_speed`.
"""

import argparse
import json
import os
import runpy
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "2"

import numpy as np
from scipy import linalg
from scipy.sparse.linalg import ArpackNoConvergence, svds

ROOT = Path(__file__).resolve().parent.parent


def best_time(work: Callable[[], Any]) -> tuple[float, Any]:
    """Return the least seconds of up to five runs, and the result."""
    seconds: list[float] = []
    while len(seconds) < 5 and sum(seconds) < 1:
        start = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - start)
    return min(seconds), result


def time_plans(release: Path) -> None:
    reference = runpy.run_path(str(ROOT / "tools/reference.py"))
    setting = {"p": "1.5", "eps": "0.1", "gap": "0.01", "D": "1e30"}
    peers = {
        "sharp, mean error": reference["plan_mean_error"],
        "sharp, 95%": partial(reference["plan_confidence"], beta="0.05"),
        "Theorem 2": reference["paper_plan"],
        "(10)": reference["paper_plan_eq10"],
    }
    print("| plan | ms | mpmath, ms | ratio |\n|---|--:|--:|--:|")
    for line in subprocess.check_output([release / "examples/plan_speed"], text=True).splitlines():
        name, own, steps = line.split("\t")
        beside = " | "
        if name in peers:
            seconds, plan = best_time(partial(peers[name], **setting))
            assert abs(float(steps) - plan.total) <= 2, name
            beside = f"{1e3 * seconds:.0f} | {seconds / float(own):.0f}"
        print(f"| {name} | {1e3 * float(own):.3f} | {beside} |", flush=True)


def kernels(states: int) -> Iterator[tuple[str, np.ndarray]]:
    weights = np.random.default_rng(1).random((states, states))
    identity = np.eye(states)
    path = np.eye(states, k=1) + np.eye(states, k=-1)
    for name, kernel in {
        "dense": weights,
        "dense, reversible": weights + weights.T,
        "walk on a path": path + np.diag(4 - path.sum(axis=1)),
        "lazy rotation": identity + np.roll(identity, 1, axis=1),
    }.items():
        yield name, kernel / kernel.sum(axis=1, keepdims=True)


def scipy_gap(file: Path, method: str) -> float:
    kernel = np.load(file)
    system, unit = kernel.T - np.eye(len(kernel)), np.zeros(len(kernel))
    system[-1] = unit[-1] = 1
    law = linalg.solve(system, unit)
    operator = np.sqrt(law)[:, None] * (kernel - law) / np.sqrt(law)
    if method == "svdvals":
        return 1 - linalg.svdvals(operator)[0]
    if method == "svds":
        return 1 - svds(operator, k=1, maxiter=20, return_singular_vectors=False, rng=1)[0]
    if np.allclose(operator, operator.T, rtol=0, atol=1e-10):
        return 1 - np.abs(linalg.eigvalsh(operator)).max()
    return 1 - np.sqrt(linalg.eigvalsh(operator.T @ operator)[-1])


def time_chains(release: Path, states: int, methods: list[str], file: Path) -> None:
    print(f"\n| {states} states | seconds | SciPy | by | ratio |\n|---|--:|--:|---|--:|")
    command = [release / "tailbound", "chain", file, "--format", "json", "--threads", "2"]
    for name, kernel in kernels(states):
        np.save(file, kernel)
        own, output = best_time(partial(subprocess.check_output, command))
        times = []
        for method in methods:
            try:
                seconds, gap = best_time(partial(scipy_gap, file, method))
            except ArpackNoConvergence:
                continue
            assert abs(json.loads(output)["gap"] / gap - 1) < 1e-5, (name, method)
            times.append((seconds, method))
        seconds, method = min(times, default=(np.nan, ""))
        print(
            f"| {name} | {own:.3f} | {seconds:.3f} | {method} | {seconds / own:.1f} |", flush=True
        )


def main() -> None:
    methods = ["svdvals", "eigvalsh", "svds"]
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--release", type=Path, default=ROOT / "target/release")
    parser.add_argument("--states", type=int, nargs="*", default=[1000])
    parser.add_argument("--methods", nargs="*", choices=methods, default=methods)
    arguments = parser.parse_args()
    time_plans(arguments.release)
    with tempfile.TemporaryDirectory() as folder:
        for states in arguments.states:
            time_chains(arguments.release, states, arguments.methods, Path(folder) / "kernel.npy")
    start, _ = best_time(
        partial(subprocess.check_call, [sys.executable, "-c", "import scipy.linalg"])
    )
    print(f"\nAs a process of its own, SciPy would take {start:.2f} seconds more to start.")


if __name__ == "__main__":
    main()

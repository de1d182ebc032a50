"""Time `tailbound check` beside stansummary and ArviZ: python benchmarks/check.py FOLDER

Writes three sets of four Stan CSV chains to FOLDER (360 MB, kept for later runs). Columns are
stationary AR(1) series, and every second one has a Pareto margin of index 1.5. Times are of the
whole process, with the files in the page cache: the best of `--repeats` for tailbound on two
threads, and of one run for a peer that takes seconds.

Needs a Unix system, numpy, scipy and arviz, and CmdStan's stansummary (conda-forge has `cmdstan`).
"""

import argparse
import os
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TEMPLATE = ROOT / "crates/tailbound-io/tests/fixtures/cmdstan_default/output_1.csv"
SIZES = {"small": (1000, 10), "wide": (1000, 5000), "long": (250_000, 10)}
SAMPLER = "lp__,accept_stat__,stepsize__,treedepth__,n_leapfrog__,divergent__,energy__"
FOOTER = (
    "# \n#  Elapsed Time: 1 seconds (Warm-up)\n#                1 seconds (Sampling)\n"
    "#                2 seconds (Total)\n# \n"
)
ARVIZ = "import sys, arviz; print(arviz.summary(arviz.from_cmdstan(sys.argv[1:])).to_string())"


def write_chain(path: Path, chain: int, draws: int, variables: int) -> None:
    import numpy as np
    from scipy.signal import lfilter
    from scipy.special import ndtr

    rng = np.random.default_rng(chain)
    noise = rng.standard_normal((draws, variables))
    noise[1:] *= 0.75**0.5
    x = lfilter([1], [1, -0.5], noise, axis=0)
    x[:, 1::2] = ndtr(x[:, 1::2]) ** (-1 / 1.5)
    lp, one = -rng.gamma(5, size=draws), np.ones(draws)
    energy = rng.gamma(5, size=draws) - lp
    sampler = [lp, rng.uniform(0.7, 1, draws), 0.5 * one, 3 * one, 7 * one, 0 * one, energy]
    config = TEMPLATE.read_text().split("lp__")[0]
    with path.open("w") as out:
        out.write(config.replace("num_samples = 200", f"num_samples = {draws}"))
        out.write(",".join([SAMPLER, *(f"x.{i + 1}" for i in range(variables))]) + "\n")
        out.write("# Adaptation terminated\n# Step size = 0.5\n")
        out.write(f"# Diagonal elements of inverse mass matrix:\n# {', '.join('1' * variables)}\n")
        np.savetxt(out, np.column_stack([*sampler, x]), fmt="%.8g", delimiter=",")
        out.write(FOOTER)


def measure(command: list[str | Path], repeats: int) -> tuple[float, float]:
    """Return the least seconds and the peak megabytes."""
    seconds: list[float] = []
    while len(seconds) < repeats and sum(seconds) < 5:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        seconds.append(time.perf_counter() - start)
        if status != 0:
            sys.exit(f"{command[0]} failed with status {os.waitstatus_to_exitcode(status)}")
    return min(seconds), usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tailbound", default=ROOT / "target/release/tailbound")
    parser.add_argument("--stansummary", default="stansummary")
    parser.add_argument("--sets", nargs="+", choices=SIZES, default=SIZES)
    parser.add_argument("--peers", nargs="*", choices=["stansummary", "arviz"])
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    peers = {"stansummary": [arguments.stansummary], "arviz": [sys.executable, "-c", ARVIZ]}
    arguments.folder.mkdir(parents=True, exist_ok=True)
    print("| set | program | seconds | peak MB | times tailbound's |\n|---|---|--:|--:|--:|")
    for name in arguments.sets:
        files = [arguments.folder / f"{name}_{chain}.csv" for chain in range(1, 5)]
        for chain, path in enumerate(files, 1):
            if not path.exists():
                # A child's peak memory starts at its parent's, so the parent stays small.
                with ProcessPoolExecutor(1) as writer:
                    writer.submit(write_chain, path, chain, *SIZES[name]).result()
        # Every variable is listed, as the peers list them.
        command = [arguments.tailbound, "check", "--threads", "2", "--all", *files]
        own, memory = measure(command, arguments.repeats)
        print(f"| {name} | tailbound | {own:.3f} | {memory:.0f} | 1 |", flush=True)
        for peer in peers if arguments.peers is None else arguments.peers:
            seconds, memory = measure([*peers[peer], *files], arguments.repeats)
            print(f"| {name} | {peer} | {seconds:.3f} | {memory:.0f} | {seconds / own:.1f} |")


if __name__ == "__main__":
    main()

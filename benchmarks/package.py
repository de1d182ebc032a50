"""Time the Python package: python benchmarks/package.py [import] [check] [dask]

import  what `import tailbound` adds once NumPy is loaded: the median of 21 fresh processes
check   `tailbound.check` beside `arviz.summary` on InferenceData in memory. Variables are AR(1)
        series, and every second one has a Pareto margin of index 1.5
dask    one run on one single-thread worker and then on two, planning included

Needs tailbound, scipy, arviz and dask[distributed]. For `dask`, two processors must be idle.
"""

import argparse
import statistics
import subprocess
import sys
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import tailbound

MODEL = Path(__file__).resolve().parent.parent / "examples/singular.toml"
IMPORT = """
import numpy, time
start = time.perf_counter()
import tailbound
print(time.perf_counter() - start)
"""


def timed(work: Callable[[], object]) -> tuple[float, float]:
    """Return the seconds on the clock, and those of this process's threads."""
    start, processor = time.perf_counter(), time.process_time()
    work()
    return time.perf_counter() - start, time.process_time() - processor


def time_import() -> None:
    seconds = [float(subprocess.check_output([sys.executable, "-c", IMPORT])) for _ in range(21)]
    print(f"import tailbound adds {1000 * statistics.median(seconds):.1f} ms")


def time_check(variables: int) -> None:
    import arviz
    from scipy.signal import lfilter
    from scipy.special import ndtr

    for draws, count in [(1000, 10), (100_000, 10), (1000, variables)]:
        noise = np.random.default_rng(1).standard_normal((4, draws, count))
        noise[:, 1:] *= 0.75**0.5
        x = lfilter([1], [1, -0.5], noise, axis=1)
        x[..., 1::2] = ndtr(x[..., 1::2]) ** (-1 / 1.5)
        data = arviz.from_dict(posterior={"x": x})
        arviz.summary(data.isel(draw=slice(100), x_dim_0=slice(2)))
        ours = min(timed(lambda data=data: tailbound.check(data).to_pandas()) for _ in range(3))
        theirs = timed(partial(arviz.summary, data))
        print(
            f"4 x {draws} x {count}: tailbound {ours[0]:.3f} s, arviz {theirs[0]:.3f} s, "
            f"{theirs[0] / ours[0]:.1f}x ({theirs[1] / ours[1]:.1f}x in processor time)"
        )


def time_dask(seconds: float) -> None:
    from distributed import Client

    trial = timed(partial(tailbound.run, MODEL, steps=5e8, threads=1))[0]
    steps = round(5e8 * seconds / trial)
    times, results = [], []
    for workers in (1, 2):
        settings = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
        with Client(n_workers=workers, threads_per_worker=1, **settings) as client:
            start = time.perf_counter()
            results.append(tailbound.run(MODEL, steps=steps, executor=client.get_executor()))
            times.append(time.perf_counter() - start)
    assert results[0].to_dict() == results[1].to_dict()
    one, two = times
    print(f"{steps:.2e} steps: one worker {one:.1f} s, two {two:.1f} s, {one / two:.2f}x")


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("parts", nargs="*", default=["import", "check", "dask"])
    parser.add_argument("--variables", type=int, default=5000, help="of the widest check")
    parser.add_argument("--seconds", type=float, default=60, help="of the run on one worker")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    parts = {
        "import": time_import,
        "check": partial(time_check, arguments.variables),
        "dask": partial(time_dask, arguments.seconds),
    }
    for name in arguments.parts:
        parts[name]()


if __name__ == "__main__":
    main()

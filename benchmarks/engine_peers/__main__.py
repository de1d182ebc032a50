"""Time one peer on one model file, and print its rate and first expectation as JSON.

Compilation and loading the data are left out of the timing.
"""

import argparse
import json
import math
import os
import time
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=["numba", "jax", "blackjax"])
    parser.add_argument("model", type=Path)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--seconds", type=float, default=3.0)
    args = parser.parse_args()

    # Both libraries size their pools when they are imported, XLA from the affinity mask.
    os.environ["NUMBA_NUM_THREADS"] = str(args.threads)
    if args.peer == "numba":
        from .numba_chains import runner

        run = runner(args.model, args.threads)
    else:
        if hasattr(os, "sched_setaffinity"):
            os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-args.threads :])
        from .jax_chains import runner as jax_runner

        run = jax_runner(args.model, args.threads, library=args.peer == "blackjax")

    def timed(length: int) -> tuple[float, int, float]:
        start = time.perf_counter()
        steps, estimate = run(length)
        return time.perf_counter() - start, steps, estimate

    # Take the best of three long runs, so that a disturbance cannot flatter tailbound.
    length, goal = 1, max(args.seconds / 3, 0.25)
    while True:
        seconds, steps, estimate = min(timed(length) for _ in range(3))
        if seconds > 0.7 * goal:
            break
        length = math.ceil(length * min(goal / seconds, 100))
    print(json.dumps({"rate": steps / seconds, "estimate": estimate}))


main()

"""Metropolis in Numba: one scalar loop per thread, compiled for one model.

The dimension and the step are compile-time constants, nothing is allocated in the loop, and the
integrands are evaluated only on a move.
"""

import math
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core import cgutils
from numba.extending import intrinsic

from .numba_random import Floats, compiled, inlined, xoshiro_start, xoshiro_uniform, ziggurat_normal
from .numba_targets import IMPOSSIBLE, TARGETS


@intrinsic(prefer_literal=True)
def stack_pointer(typing_context: Any, length: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        element = context.get_data_type(numba.float64)
        return cgutils.alloca_once(builder, element, size=length.literal_value)

    return numba.types.CPointer(numba.float64)(length), generate


@inlined
def stack_array(length: int) -> Floats:
    """Return zeros on the stack: no reference is counted, and short arrays live in registers."""
    array = numba.carray(stack_pointer(length), length)
    array[:] = 0.0
    return array


def load_data(model: dict[str, Any], folder: Path) -> Floats:
    """Return one row per column of the data, in the file's order."""
    data = model.get("data", {"none": []})
    if "file" in data:
        table = np.loadtxt(folder / data["file"], delimiter=",", skiprows=1)
    else:
        table = np.column_stack(list(data.values()))
    return np.ascontiguousarray(table.T, dtype=np.float64)


def runner(path: Path, threads: int) -> Callable[[int], tuple[int, float]]:
    """Return a function from a chain length to the total steps and the first expectation."""
    model, target = tomllib.loads(path.read_text()), TARGETS[path.stem]
    coordinate, joint, integrands = target.coordinate, target.joint, target.integrands
    parameters = list(model["parameters"].values())
    dim, outputs = sum(entry.get("dim", 1) for entry in parameters), len(model["expect"])
    lower, upper = parameters[0].get("lower", 0.0), parameters[0].get("upper", 1.0)
    kind, step = model["sampler"]["kind"], model["sampler"].get("step", 0.0)
    independent = kind == "independence"
    memory = math.sqrt(1.0 - step * step) if kind == "pcn" else 1.0
    constrained = "constraints" in model["model"]

    @compiled
    def chain(seed: int, length: int, data: Floats) -> Floats:
        state = xoshiro_start(seed)
        x, y = stack_array(dim), stack_array(dim)
        values, totals = stack_array(outputs), stack_array(outputs)
        log_density = IMPOSSIBLE
        for _ in range(length):
            proposed = 0.0
            for j in range(dim):
                if independent:
                    u, state = xoshiro_uniform(state)
                    y[j] = lower + (upper - lower) * u
                else:
                    z, state = ziggurat_normal(state)
                    y[j] = memory * x[j] + step * z
                proposed += coordinate(y[j])
            u, state = xoshiro_uniform(state)
            proposed += joint(y, data)
            possible = not constrained or proposed > IMPOSSIBLE
            if possible and math.log(1.0 - u) < proposed - log_density:
                log_density = proposed
                integrands(y, values)
                if not independent:
                    for j in range(dim):
                        x[j] = y[j]
            for k in range(outputs):
                totals[k] += values[k]
        return totals.copy() / length

    @numba.njit(parallel=True)
    def chains(length: int, data: Floats) -> Floats:
        means = np.empty(threads)
        for index in numba.prange(threads):
            means[index] = chain(np.int64(index), length, data)[0]
        return means

    data = load_data(model, path.parent)
    return lambda length: (threads * length, float(chains(length, data).mean()))

"""Inlined xoshiro256++ and a ziggurat, several times as fast as Numba's own random numbers."""

import math

import numba
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

inlined = numba.njit(fastmath=True, error_model="numpy", inline="always")
compiled = numba.njit(fastmath=True, error_model="numpy")

Xoshiro = tuple[np.uint64, np.uint64, np.uint64, np.uint64]


@inlined
def splitmix(counter: int) -> np.uint64:
    z = np.uint64(counter) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


@inlined
def rotate(word: np.uint64, by: int) -> np.uint64:
    return (word << np.uint64(by)) | (word >> np.uint64(64 - by))


@inlined
def xoshiro_start(seed: int) -> Xoshiro:
    n = 4 * seed
    return splitmix(n + 1), splitmix(n + 2), splitmix(n + 3), splitmix(n + 4)


@compiled
def xoshiro_bits(state: Xoshiro) -> tuple[np.uint64, Xoshiro]:
    """Step xoshiro256++ (Blackman and Vigna, 2021); a tuple stays in registers."""
    a, b, c, d = state
    word = rotate(a + d, 23) + a
    c, d = c ^ a, d ^ b
    return word, (a ^ d, b ^ c, c ^ (b << np.uint64(17)), rotate(d, 45))


@compiled
def xoshiro_uniform(state: Xoshiro) -> tuple[float, Xoshiro]:
    word, state = xoshiro_bits(state)
    return float(np.int64(word >> np.uint64(11))) * 2.0**-53, state


def ziggurat_edges() -> Floats:
    """Return the widths of 256 equal-area layers (Marsaglia and Tsang, 2000)."""
    tail = 3.6541528853610088
    height = math.exp(-tail * tail / 2)
    area = tail * height + math.sqrt(math.pi / 2) * math.erfc(tail / math.sqrt(2))
    edges = [area / height, tail]
    while len(edges) < 256:
        height += area / edges[-1]
        edges.append(math.sqrt(-2 * math.log(height)))
    return np.array([*edges, 0.0])


EDGES = ziggurat_edges()
HEIGHTS = np.exp(-(EDGES**2) / 2)


@inlined
def ziggurat_normal(state: Xoshiro) -> tuple[float, Xoshiro]:
    while True:
        word, state = xoshiro_bits(state)
        layer = word & np.uint64(255)
        above = layer + np.uint64(1)
        z = float(np.int64(word) >> 11) * 2.0**-52 * EDGES[layer]
        if abs(z) < EDGES[above]:
            break
        if layer == 0:
            z, state = ziggurat_tail(z, state)
            break
        u, state = xoshiro_uniform(state)
        height = HEIGHTS[layer] + u * (HEIGHTS[above] - HEIGHTS[layer])
        if height < math.exp(-z * z / 2):
            break
    return z, state


@compiled
def ziggurat_tail(sign: float, state: Xoshiro) -> tuple[float, Xoshiro]:
    while True:
        u, state = xoshiro_uniform(state)
        v, state = xoshiro_uniform(state)
        excess = -math.log(1.0 - u) / EDGES[1]
        if -2.0 * math.log(1.0 - v) > excess * excess:
            return math.copysign(EDGES[1] + excess, sign), state

"""Metropolis in JAX and in BlackJAX, on coulomb and quartic, in float64.

Plain JAX scans over an array of chains, which is faster than mapping a scan over them. BlackJAX
has kernels for one chain, so those are mapped.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp

CHAINS = 1024
"""Per thread."""

STEPS = 200
"""Per compiled call, since the length of a scan is fixed when it is compiled."""


@dataclass(frozen=True)
class Target:
    """Coordinates run along axis 0, and chains along any further axis."""

    dim: int
    log_density: Callable[[jax.Array], jax.Array]
    integrand: Callable[[jax.Array], jax.Array]
    noise: Callable[[jax.Array, tuple[int, ...]], jax.Array]
    is_walk: bool


def unrolled_sum(x: jax.Array) -> jax.Array:
    """Sum over the coordinates without a reduction, so that XLA can fuse it."""
    return sum((x[j] for j in range(1, len(x))), start=x[0])


TARGETS = {
    "coulomb": Target(
        dim=3,
        log_density=lambda x: -2 * unrolled_sum(x**2) + jnp.sin(3 * x[0] * x[1]),
        integrand=lambda x: 1 / unrolled_sum(x**2),
        noise=lambda key, shape: jax.random.uniform(key, shape, minval=-1, maxval=1),
        is_walk=False,
    ),
    "quartic": Target(
        dim=10,
        log_density=lambda x: unrolled_sum(-(x**2) / 2 - 0.1 * x**4),
        integrand=lambda x: jnp.exp(-2 / 3 * jnp.log(jnp.abs(x[0]))),
        noise=lambda key, shape: 0.6 * jax.random.normal(key, shape),
        is_walk=True,
    ),
}

Advanced = tuple[jax.Array, jax.Array]
"""The new position, and the sum of the integrand on the way."""


def advance_array(target: Target, key: jax.Array, start: jax.Array) -> Advanced:
    def step(carry: tuple[jax.Array, ...], keys: jax.Array) -> tuple[tuple[jax.Array, ...], None]:
        x, log_density, total = carry
        y = target.noise(keys[0], x.shape)
        y = x + y if target.is_walk else y
        proposed = target.log_density(y)
        move = jax.random.uniform(keys[1], (CHAINS,)) < jnp.exp(proposed - log_density)
        x = jnp.where(move, y, x)
        return (x, jnp.where(move, proposed, log_density), total + target.integrand(x)), None

    carry = (start, target.log_density(start), jnp.zeros(CHAINS))
    (x, _, total), _ = jax.lax.scan(step, carry, jax.random.split(key, (STEPS, 2)))
    return x, total


def advance_blackjax(target: Target, key: jax.Array, start: jax.Array) -> Advanced:
    import blackjax  # The import starts JAX, so it has to follow the configuration.

    def noise(key: jax.Array, *_: jax.Array) -> jax.Array:
        return target.noise(key, (target.dim,))

    kernel = blackjax.additive_step_random_walk if target.is_walk else blackjax.irmh
    sampler = kernel(target.log_density, noise)

    def step(carry: tuple[Any, jax.Array], key: jax.Array) -> tuple[Any, None]:
        state, _ = sampler.step(key, carry[0])
        return (state, carry[1] + target.integrand(state.position)), None

    def chain(key: jax.Array, x: jax.Array) -> Advanced:
        carry = (sampler.init(x), jnp.zeros(()))
        (state, total), _ = jax.lax.scan(step, carry, jax.random.split(key, STEPS))
        return state.position, total

    return jax.vmap(chain, in_axes=(0, 1), out_axes=(1, 0))(jax.random.split(key, CHAINS), start)


def runner(path: Path, threads: int, library: bool) -> Callable[[int], tuple[int, float]]:
    """Return a function from a number of calls to the total steps and the expectation."""
    jax.config.update("jax_platforms", "cpu")
    jax.config.update("jax_num_cpu_devices", threads)
    jax.config.update("jax_enable_x64", True)
    target, advance = TARGETS[path.stem], advance_blackjax if library else advance_array

    def shard(key: jax.Array, x: jax.Array, total: jax.Array) -> tuple[jax.Array, ...]:
        key, used = jax.random.split(key)
        x, totals = advance(target, used, x)
        return key, x, total + totals.sum()

    sharded = jax.jit(jax.vmap(shard)) if threads == 1 else jax.pmap(shard)
    start = target.noise(jax.random.key(0), (threads, target.dim, CHAINS))

    def run(calls: int) -> tuple[int, float]:
        carry = (jax.random.split(jax.random.key(1), threads), start, jnp.zeros(threads))
        for _ in range(calls):
            carry = sharded(*carry)
        steps = calls * threads * CHAINS * STEPS
        return steps, float(carry[2].sum()) / steps

    return run

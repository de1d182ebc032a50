"""Transition matrices, and functions on their states."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import Any

from ._arrays import Doubles, doubles, is_a
from ._errors import InputError

# As for a file. Rust checks it again; here it keeps a large sparse matrix from being made dense.
_MOST_STATES = 5000


@dataclass
class Dense:
    shape: tuple[int, int]
    values: Doubles
    labels: list[str] | None


def describe(table: Any, what: str) -> str | Dense:
    if isinstance(table, str | os.PathLike):
        return os.fsdecode(table)
    if (size := max(getattr(table, "shape", ()), default=0)) > _MOST_STATES:
        raise InputError(f"{what} has {size} states, past the limit of {_MOST_STATES}")
    labels = None
    if is_a(table, "pandas", "DataFrame", "Series") and not is_a(
        table.index, "pandas", "RangeIndex"
    ):
        labels = [str(label) for label in table.index]
        if table.ndim == 2 and set(table.columns) == set(table.index):
            table = table[list(table.index)]
    values = doubles(table.toarray() if hasattr(table, "toarray") else table, what)
    if values.ndim not in (1, 2) or not values.size:
        raise InputError(f"{what} has shape {values.shape}; it needs one or two axes of numbers")
    return Dense((len(values), values.size // len(values)), values.ravel(), labels)

"""A model given in Python, as the text of a model file with arrays and callables beside it."""

from __future__ import annotations

import inspect
import json
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._arrays import Doubles, column_values, columns_of, doubles
from ._errors import InputError
from ._flags import plain


class Callables:
    """Evaluates the user's functions for a block of chains at once."""

    def __init__(self, functions: Mapping[str, Callable[..., Any]]) -> None:
        self.names = sorted(functions)
        self._functions = [functions[name] for name in self.names]
        self._layout: dict[str, int | slice] = {}
        self._keywords: list[list[str] | None] = []

    def bind(self, layout: list[tuple[str, int, int | None]]) -> None:
        """Learns each parameter's name, first coordinate and, for a vector, length."""
        self._layout = {
            name: start if length is None else slice(start, start + length)
            for name, start, length in layout
        }
        self._keywords = list(map(self._keywords_of, self.names, self._functions))

    def _keywords_of(self, name: str, function: Callable[..., Any]) -> list[str] | None:
        """The parameters that a function takes by name; None if it takes the only one."""
        try:
            arguments = list(inspect.signature(function).parameters.values())
        except (TypeError, ValueError):
            arguments = []
        named = [a for a in arguments if a.kind in (a.POSITIONAL_OR_KEYWORD, a.KEYWORD_ONLY)]
        unknown = [a.name for a in named if a.name not in self._layout and a.default is a.empty]
        known = [a.name for a in named if a.name in self._layout]
        if len(self._layout) == 1 and not known and len(unknown) <= 1:
            if [a.kind for a in arguments] != [inspect.Parameter.VAR_KEYWORD]:
                return None
        if not unknown and any(a.kind is a.VAR_KEYWORD for a in arguments):
            return list(self._layout)
        if known and not unknown:
            return known
        raise InputError(
            f"the callable `{name}` takes ({', '.join(a.name for a in arguments)}), but its "
            f"arguments must be named after parameters: {', '.join(self._layout)}. Bind data with "
            "a closure or functools.partial"
        )

    def __call__(self, points: bytes, count: int) -> Doubles:
        rows = np.frombuffer(points).reshape(count, -1)
        # The warm-up tries far-flung points, where overflow is expected. Rust judges every NaN.
        with np.errstate(all="ignore"):
            if np.isfinite(rows).all():
                return self._evaluate(rows)
            values, finite = np.full((count, len(self.names)), np.nan), np.isfinite(rows).all(1)
            if finite.any():
                values[finite] = self._evaluate(rows[finite])
            return values

    def _evaluate(self, rows: Doubles) -> Doubles:
        count = len(rows)
        parameters = {name: rows[:, place] for name, place in self._layout.items()}
        values = np.empty((count, len(self.names)))
        for at, (function, keywords) in enumerate(
            zip(self._functions, self._keywords, strict=True)
        ):
            if keywords is None:
                found = function(*parameters.values())
            else:
                found = function(**{name: parameters[name] for name in keywords})
            found = np.asarray(found)
            # Broadcasting a single number would hide a sum over the chains.
            if found.shape != (count,) or found.dtype.kind not in "biuf":
                raise InputError(
                    f"the callable `{self.names[at]}` returned {found.dtype} of shape "
                    f"{found.shape} for {count} chains; it must return one real number for each. "
                    "The first axis of every argument counts chains, so sum with axis=-1"
                )
            values[:, at] = found
        return values


@dataclass
class Description:
    path: str | None
    text: str
    data: list[tuple[str, Doubles | str]]
    callables: Callables | None
    # Names in `data` that are meant for a model which may have data of its own.
    replacements: list[str]


def _quoted(text: object) -> str:
    return json.dumps(str(text), ensure_ascii=False)


def _key(name: object) -> str:
    return str(name) if re.fullmatch(r"\w+", str(name), re.ASCII) else _quoted(name)


def _entries(table: Mapping[str, Any]) -> list[str]:
    return [f"{_key(key)} = {_toml(own)}" for key, own in table.items() if own is not None]


def _toml(value: object) -> str:
    value = plain(value)
    match value:
        case bool():
            return str(value).lower()
        case int() | float():
            return repr(value)
        case str() | os.PathLike():
            return _quoted(os.fspath(value))
        case Mapping():
            return "{ " + ", ".join(_entries(value)) + " }"
        case list() | tuple():
            return "[" + ", ".join(map(_toml, value)) + "]"
    raise InputError(f"a model holds numbers, text, lists and dicts, not {value!r}")


def _split_data(data: Any) -> tuple[dict[str, Any], list[tuple[str, Doubles | str]]]:
    """The entries that refer to files or columns, and those that are arrays."""
    references: dict[str, Any] = {}
    arrays: list[tuple[str, Doubles | str]] = []
    if (columns := columns_of(data)) is not None:
        for name, column in columns:
            values = column_values(column)
            arrays.append((name, f"`{name}` holds text" if isinstance(values, list) else values))
        return references, arrays
    if not isinstance(data, Mapping):
        raise InputError(f"data must be a dict or a data frame, not {type(data).__name__}")
    for name, value in data.items():
        if name == "file" or isinstance(value, Mapping):
            references[name] = value
            continue
        array = doubles(value, f"the data `{name}`")
        if array.ndim > 2:
            raise InputError(f"the data `{name}` has shape {array.shape}; two axes are the most")
        arrays.append((str(name), array))
    return references, arrays


def _take_callables(sections: dict[str, Any], functions: dict[str, Callable[..., Any]]) -> None:
    """Moves each callable that stands for a formula to `functions`, and leaves its name."""
    for section in ("model", "expect"):
        if isinstance(formulas := sections.get(section), Mapping):
            sections[section] = dict(formulas)
            for position, (key, formula) in enumerate(formulas.items()):
                if callable(formula):
                    is_word = str(key).isascii() and str(key).isidentifier()
                    name = f"{section}_{key if is_word else position + 1}"
                    functions[name], sections[section][key] = formula, name


def describe(
    source: Any, sections: Mapping[str, Any], functions: Mapping[str, Any] | None
) -> Description:
    """Joins a path or a dict with the keywords that name sections of the model."""
    given = {name: own for name, own in sections.items() if own is not None}
    if source is None and isinstance(given.get("model"), str | os.PathLike):
        source = given.pop("model")
    functions = dict(functions or {})
    for name, function in functions.items():
        if not callable(function):
            raise InputError(f"functions[{name!r}] must be callable, not {function!r}")

    path, text = None, ""
    has_data = source is not None and (not isinstance(source, Mapping) or "data" in source)
    supplied = given.get("data")
    replacements = list(map(str, supplied)) if has_data and isinstance(supplied, Mapping) else []
    if isinstance(source, str | os.PathLike):
        references, data = _split_data(given.pop("data", {}))
        if extra := [*given, *references]:
            raise InputError(
                f"a model file takes only arrays as data= and functions=, not `{extra[0]}`; edit "
                "the file, or pass its contents as a dict (tomllib.load)"
            )
        path = os.fsdecode(source)
    elif source is None or isinstance(source, Mapping):
        document = dict(source or {})
        own_references, own_data = _split_data(document.pop("data", {}))
        references, data = _split_data(given.pop("data", {}))
        data = list({**dict(own_data), **dict(data)}.items())
        formulas = {key: given.pop(key) for key in ("log_density", "constraints") if key in given}
        document.update(given, data=own_references | references)
        if formulas:
            document["model"] = {**document.get("model", {}), **formulas}
        _take_callables(document, functions)
        for name, section in document.items():
            if not isinstance(section, Mapping):
                raise InputError(f"`{name}` must be a dict, as a section of a model file is")
            text += "\n".join([f"[{_key(name)}]", *_entries(section), ""])
    else:
        raise TypeError(f"a model is a path or a dict, not {type(source).__name__}")
    return Description(path, text, data, Callables(functions) if functions else None, replacements)

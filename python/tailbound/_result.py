"""What every function returns."""

from __future__ import annotations

import html
import json
from typing import TYPE_CHECKING, Any

from ._errors import InputError

if TYPE_CHECKING:
    import pandas

    from ._native import View

_FORMS = ("table", "json", "sheet", "fragment", "page", "plots")


class Result:
    """A result, which prints as the command's table and shows its plots in a notebook.

    The fields of the command's JSON are attributes, and a variable or an expectation is found by
    its name. A result can be pickled.

    >>> import tailbound
    >>> result = tailbound.check({"mu": [[1.0, 2.0, 6.0], [3.0, 2.0, 4.0]]})
    >>> result.chains, result["mu"]["mean"]
    (2, 3.0)

    Attributes:
        warnings: What the command would write to standard error.
        failed: Whether the command would exit with status 1, because an expectation does not
            exist or a declared constant is contradicted.
    """

    __module__ = "tailbound"

    def __init__(self, view: View) -> None:
        self._view = view
        self._forms: dict[str, Any] = {}
        self.warnings: list[str] = view.warnings
        self.failed: bool = view.failed

    def _form(self, name: str) -> Any:
        if name not in self._forms:
            self._forms[name] = getattr(self._view, name)()
        return self._forms[name]

    def _fields(self) -> dict[str, Any]:
        if "fields" not in self._forms:
            self._forms["fields"] = self.to_dict()
        fields: dict[str, Any] = self._forms["fields"]
        return fields

    def to_json(self) -> str:
        """What the command writes under ``--format json``."""
        return str(self._form("json"))

    def to_dict(self) -> dict[str, Any]:
        """The command's JSON. An unbounded limit or an undefined statistic is None."""
        return dict(json.loads(self.to_json()))

    def to_pandas(self) -> pandas.DataFrame:
        """The rows of ``--format csv``, indexed by name where they have one."""
        import pandas

        columns, rows = self._form("sheet")
        frame = pandas.DataFrame(rows, columns=columns)
        return frame.set_index("name") if "name" in columns else frame

    def to_html(self) -> str:
        """The self-contained page that ``report=`` writes."""
        page: str | None = self._form("page")
        if page is None:
            raise InputError("only the results of check, run, merge and plan have a page")
        return page

    def plots(self) -> dict[str, str]:
        """The SVG text of each plot that ``figures=`` writes, by name."""
        return dict(self._form("plots") or ())

    def __getitem__(self, name: str) -> dict[str, Any]:
        fields = self._fields()
        for row in fields.get("variables", fields.get("results", ())):
            if row["name"] == name:
                return dict(row)
        raise KeyError(name)

    # Rows are found by name, so Python must not try 0, 1, 2...
    __iter__ = None

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self._fields():
            raise AttributeError(f"this result has no field {name!r}")
        return self._fields()[name]

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *self._fields()})

    def __repr__(self) -> str:
        return str(self._form("table")).removesuffix("\n")

    def _repr_html_(self) -> str:
        return self._form("fragment") or f"<pre>{html.escape(repr(self))}</pre>"

    def __getstate__(self) -> dict[str, Any]:
        forms = {name: self._form(name) for name in _FORMS}
        return {"_forms": forms, "warnings": self.warnings, "failed": self.failed}

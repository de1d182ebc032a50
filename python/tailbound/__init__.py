"""MCMC expectations with error bars that hold when the variance is infinite.

`run` computes a model's expectations, `check` summarises draws that you have, `plan` finds the
sample size for an error, and `chain` the constants of a transition matrix. Their keywords are the
flags of the ``tailbound`` command. `tailbound.bounds` has the single bounds, over arrays.

>>> import tailbound
>>> result = tailbound.run(
...     parameters={"x": {"lower": 0, "upper": 1}},
...     log_density="0",
...     expect={"f": "x^(-2/3)"},
...     error=0.1,
... )
>>> f = result["f"]
>>> f["evidence"], f["lower"] < 3 < f["upper"]
('proved', True)
"""

from . import bounds
from ._commands import chain, check, merge, plan, run
from ._errors import Error, InputError, NoAnswerError, ResultWarning
from ._native import VERSION as __version__
from ._result import Result

__all__ = [
    "Error",
    "InputError",
    "NoAnswerError",
    "Result",
    "ResultWarning",
    "__version__",
    "bounds",
    "chain",
    "check",
    "merge",
    "plan",
    "run",
]

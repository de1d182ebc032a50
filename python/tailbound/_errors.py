"""Exceptions, which carry the command's messages."""


class Error(Exception):
    """The base of tailbound's exceptions."""

    __module__ = "tailbound"


class InputError(Error, ValueError):
    """Bad usage or input, for which the command exits with status 2."""

    __module__ = "tailbound"


class NoAnswerError(Error):
    """What was asked for does not exist, or ``strict=True`` met a warning. Status 1."""

    __module__ = "tailbound"


class ResultWarning(UserWarning):
    """A warning that the command would write to standard error."""

    __module__ = "tailbound"

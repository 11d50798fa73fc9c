"""Errors that commands print as one short message, without a traceback."""


class InputError(ValueError):
    """A setting, file or board that cannot be used. The message names it."""


class Diverged(ArithmeticError):
    """Training produced a number that is not finite."""

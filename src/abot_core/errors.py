"""The error that is shown to users without a traceback."""


class AbotError(Exception):
    """Bad input or a missing prerequisite. The message names the cause and, if known, the fix."""

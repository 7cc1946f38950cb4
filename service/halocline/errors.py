"""The one exception that users are meant to read."""


class InputError(ValueError):
    """Bad input. The message names the cause and says what to do next; commands print it with no traceback."""

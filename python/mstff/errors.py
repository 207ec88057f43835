"""The one error that the product raises on purpose."""


class InputError(ValueError):
    """A user can mend this. The message is one line, which names the cause and the mend."""

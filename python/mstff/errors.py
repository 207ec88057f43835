"""The one error that the product raises on purpose."""


class InputError(ValueError):
    """A user can mend this. The message is one line, which names the cause and the mend."""


class Stopped(BaseException):
    """A signal ended a command, which has finished its outputs."""

    def __init__(self, signal: int) -> None:
        self.signal = signal

"""The one error that the product raises on purpose, and what fixes a missing package."""

from collections.abc import Collection

TRAIN_EXTRA = "run `pip install '.[train]'` in the gr-mstff folder"
ASK_EXTRA = TRAIN_EXTRA.replace("train", "ask")
GNU_RADIO = "`apt install gnuradio` (3.10) and use its Python, as `./run` does"
EXTRAS = {
    **dict.fromkeys(["sklearn", "threadpoolctl"], "teach"),
    **dict.fromkeys(["matplotlib", "onnx", "torch"], "train"),
    **dict.fromkeys(["huggingface_hub", "peft", "PIL", "tomli", "transformers"], "ask"),
}
"""The extra of pyproject.toml that brings each optional package."""
FIXES = {
    "PyQt5": "run `pip install PyQt5`, or `apt install python3-pyqt5`",
    **dict.fromkeys(["gnuradio", "pmt"], GNU_RADIO),
    **{package: TRAIN_EXTRA.replace("train", extra) for package, extra in EXTRAS.items()},
}


def fix_for(error: ModuleNotFoundError, fix: str | None = None) -> str:
    package = (error.name or "").partition(".")[0]
    return f"this needs {package}: {fix or FIXES.get(package, 'reinstall gr-mstff')}"


class InputError(ValueError):
    """A user can fix this. The message is one line, which names the cause and the fix."""

    def __init__(self, message: str) -> None:
        super().__init__(escaped(message))  # it quotes paths, and what files hold


def escaped(text: str) -> str:
    """`text` with each character that could steer a terminal spelt out, as in `\\x1b`."""
    return "".join(one if one.isprintable() else ascii(one)[1:-1] for one in text)


def check_version(path: object, kind: str, version: object, newest: int) -> None:
    """Refuse the file at `path`, a `kind` such as "model", unless we can read its `version`."""
    if not isinstance(version, int | float):
        raise InputError(f"{path} is a damaged {kind}, of version {version!r:.40}: copy it again")
    if version > newest:
        raise InputError(f"{path} is a {kind} of version {version}: upgrade gr-mstff")


def check_choice(kind: str, name: object, choices: Collection[str]) -> None:
    """Refuse a `name` that is none of `choices`. `kind` says what they are, such as "preset"."""
    if name not in list(choices):
        raise InputError(f"there is no {kind} {name!r}: choose from {', '.join(choices)}")


class Stopped(BaseException):
    """A signal ended a command, which has finished its outputs."""

    def __init__(self, signal: int) -> None:
        self.signal = signal

"""The files inside a tar, a compressed tar or a zip, read in place and within limits.

Nothing is unpacked to disk, and sizes are checked as the archive declares them, before any work.
"""

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, lru_cache
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from mstff.errors import InputError
from mstff.formats.raw import Opener

MAX_RATIO = 500  # of unpacked size to packed: noisy samples give under 5, and mere zeros 1,000 up
ANY_RATIO_BYTES = 128 << 20  # contents this small may pack as well as they like
MAX_HEADER_BYTES = 8 << 10  # of one member of a tar, with its name and attributes
MAX_INDEX_BYTES = 256 << 10  # of all of those: over a hundred members
UNPACKERS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b\x08": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7z": lzma.open,
}
DAMAGED = (
    *(tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, OSError, EOFError),
    *(ValueError, LookupError, RuntimeError, OverflowError, MemoryError),
)


class Member(NamedTuple):
    """A file in an archive: `size` bytes from `offset` on, in what `opener` gives."""

    name: str
    offset: int
    size: int
    opener: Opener | None  # None if those are bytes of the archive itself


def members(path: Path) -> list[Member]:
    """The plain files in an archive, less the `._` ones that macOS adds."""
    with _reading(path):
        if path.suffix.lower() == ".zip":
            with zipfile.ZipFile(path) as zipped:
                check_zip(path, zipped)
                infos = zipped.infolist()
            found = [Member(one.filename, 0, one.file_size, _unzipped(path, one)) for one in infos]
        else:
            unpack = _unpacker(path)
            opener = _shared(path, lambda: unpack(path, "rb")) if unpack else None
            found = [Member(*one, opener) for one in _tar_index(path, path.stat().st_mtime_ns)]
    return [one for one in found if not PurePosixPath(one.name).name.startswith("._")]


def read(path: Path, member: Member) -> bytes:
    """All of a member of the archive at `path`."""
    with member.opener() if member.opener else open(path, "rb") as file:
        file.seek(member.offset)
        return file.read(member.size)


def check_zip(path: Path, zipped: Any, max_ratio: float = MAX_RATIO) -> None:
    """Refuse a zip that would take far more memory or time than its size suggests."""
    infos = zipped.infolist()
    # Python unpacks the other methods in one step, however much that gives.
    if any(one.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for one in infos):
        raise InputError(f"{path} is a zip whose method is not Deflate: unpack it first")
    _check_size(path, sum(one.file_size for one in infos), max_ratio)


def _check_size(path: Path, size: int, max_ratio: float = MAX_RATIO) -> None:
    if size > max(ANY_RATIO_BYTES, max_ratio * path.stat().st_size):
        raise InputError(
            f"{path} would unpack to {size:,} bytes, over {max_ratio} times its size: "
            "if that is right, unpack it first"
        )


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (InputError, PermissionError):
        raise
    except DAMAGED as error:
        raise InputError(f"{path} is not a whole archive: copy it again") from error


def _shared(path: Path, start: Callable[[], Any]) -> Opener:
    """One stream for all readers in turn, since a new one would unpack all before its place."""
    stream = cache(start)

    @contextmanager
    def opener() -> Iterator[io.BufferedIOBase]:
        with _reading(path):
            yield stream()

    return opener


def _unzipped(path: Path, info: zipfile.ZipInfo) -> Opener:
    def start() -> Any:
        with zipfile.ZipFile(path) as zipped:
            return zipped.open(info)  # which keeps the file open

    return _shared(path, start)


def _unpacker(path: Path) -> Callable[..., Any] | None:
    with open(path, "rb") as file:
        return UNPACKERS.get(file.read(3))


@lru_cache(8)
def _tar_index(path: Path, mtime_ns: int) -> list[tuple[str, int, int]]:
    """Kept, since listing a compressed tar unpacks all of it."""
    found = []
    with (_unpacker(path) or open)(path, "rb") as stream:
        metered: Any = _Metered(path, stream)
        with tarfile.open(fileobj=metered, mode="r:") as tar:
            for one in tar:
                if one.issparse():
                    raise InputError(f"{path} holds a sparse file: unpack it first")
                if one.isfile() and one.size >= 0:
                    found.append((one.name, one.offset_data, one.size))
    return found


class _Metered:
    """A stream for `tarfile`, which would read a header, and skip a member, of any size."""

    def __init__(self, path: Path, stream: io.BufferedIOBase) -> None:
        self._path, self._stream, self._taken = path, stream, 0
        self.tell = stream.tell

    def read(self, size: int) -> bytes:
        self._taken += size
        if not 0 <= size <= MAX_HEADER_BYTES or self._taken > MAX_INDEX_BYTES:
            raise InputError(
                f"{self._path} has too many files, or too long a name: unpack it first"
            )
        return self._stream.read(size)

    def seek(self, offset: int) -> int:
        if not isinstance(self._stream, io.BufferedReader):
            _check_size(self._path, offset)
        return self._stream.seek(offset)

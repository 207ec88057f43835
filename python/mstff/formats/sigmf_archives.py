"""Find the one recording in a SigMF archive: a tar, a compressed tar or a zip."""

import io
import lzma
import shutil
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path, PurePosixPath
from typing import IO, Any, NamedTuple

from mstff.errors import InputError

DAMAGED = (tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError)


class Contents(NamedTuple):
    metadata: bytes
    data: Path  # the archive itself, or else an unpacked copy
    offset: int
    size: int
    copy: IO[bytes] | None = None  # deleted when the program ends


def contents(path: Path, most_metadata: int) -> Contents:
    """Of its metadata, no more than `most_metadata` bytes are read."""
    try:
        return _contents(path, most_metadata, path.stat().st_mtime_ns)
    except DAMAGED as error:
        raise InputError(f"{path} is not a whole SigMF archive: copy it again") from error


@cache
def _contents(path: Path, most_metadata: int, version: int) -> Contents:
    def read(opener: Callable[[str], Any], meta: str) -> bytes:
        return bytes(opener(meta).read(most_metadata))

    if path.suffix.lower() == ".zip":
        with zipfile.ZipFile(path) as zipped:
            meta, data = _pair(path, zipped.namelist())
            return _unpacked(read(zipped.open, meta), zipped.open(data))
    with tarfile.open(path) as tar:
        meta, data = _pair(path, (member.name for member in tar if member.isfile()))
        metadata, member = read(tar.extractfile, meta), tar.getmember(data)
        if isinstance(tar.fileobj, io.BufferedReader) and not member.issparse():
            return Contents(metadata, path, member.offset_data, member.size)
        return _unpacked(metadata, tar.extractfile(member))


def _pair(path: Path, names: Iterable[str]) -> tuple[str, str]:
    """macOS adds a `._` file beside each."""
    own = {name.lower(): name for name in names if not PurePosixPath(name).name.startswith("._")}
    pairs = [
        (name, own[data])
        for key, name in own.items()
        if key.endswith(".sigmf-meta") and (data := key.removesuffix("meta") + "data") in own
    ]
    if len(pairs) != 1:
        raise InputError(f"{path} holds {len(pairs)} recordings: unpack it, and name one")
    return pairs[0]


def _unpacked(metadata: bytes, samples: Any) -> Contents:
    copy = tempfile.NamedTemporaryFile(prefix="mstff-")  # noqa: SIM115
    shutil.copyfileobj(samples, copy, 1 << 20)
    copy.flush()
    return Contents(metadata, Path(copy.name), 0, copy.tell(), copy)

"""Turns a file, however it is packed or encoded, into blocks of whole UTF-8 lines."""

import codecs
import io
import os
import sys
import zlib
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from itertools import chain
from typing import IO, Any, TypeAlias

from passcode.files.kinds import HEAD_BYTES, foreign_kind


@dataclass(frozen=True)
class Remote:
    """A file that can be opened again, by any process."""

    name: str
    open: Callable[[], IO[bytes]]


# A path, "-" for standard input, or a file opened in binary mode.
Source: TypeAlias = str | os.PathLike[str] | IO[bytes] | Remote

BLOCK_BYTES = 2**20
LONGEST_LINE = 2**28

_MARK_BYTES = 6
_PACKINGS = {b"\x1f\x8b": "gzip", b"BZh": "bz2", b"\xfd7zXZ\x00": "lzma"}
# UTF-32 comes first, because its little-endian mark begins with UTF-16's.
_ENCODINGS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


@dataclass(frozen=True)
class Place:
    """A file, or its part from byte `start` on, as errors name it."""

    name: str
    start: int = 0
    file: Remote | None = None  # if `name` is not its path

    @classmethod
    def of(cls, source: Source) -> "Place":
        if isinstance(source, str | os.PathLike):
            return cls("standard input" if source == "-" else os.fsdecode(source))
        return cls(str(getattr(source, "name", "the stream")))

    def describe(self, line: int) -> str:
        """Lines count from 1 at `start`. Those before it are only counted now, when needed."""
        if self.start:
            with opened(self.file or self.name) as file:
                before = _lines(_read_up_to(file, self.start), Place(self.name))
                line += sum(len(block.splitlines()) for block in before)
        return f"{self.name}, line {line}"

    def error(self, line: int, cause: str) -> ValueError:
        return ValueError(f"{self.describe(line)}: {cause}")

    @contextmanager
    def naming_rows(self) -> Iterator[None]:
        """Restates an error that has a `row` of X, counted from 0, for whoever gave this file."""
        try:
            yield
        except ValueError as error:
            if (row := getattr(error, "row", None)) is None:
                raise
            here = f"{self.name}, row {row + 1} (not counting comments and blank lines)"
            message = str(error).replace(" of X", "", 1).replace(f"row {row}", here, 1)
            raise ValueError(message) from None


def blocks(source: Source) -> Generator[bytes, None, None]:
    """Each block ends with a line end. Packing is told by content, so pipes can be packed too."""
    place = Place.of(source)
    with opened(source) as file:
        stream = _Peeked(file.read)
        pieces: Iterator[bytes] = iter(partial(stream.read, BLOCK_BYTES), b"")
        if _match(stream.head, _PACKINGS | _ENCODINGS):
            pieces = _converted(stream, place)
        first: list[bytes] = []
        while sum(map(len, first)) < HEAD_BYTES and (piece := next(pieces, None)) is not None:
            first.append(piece)
        if kind := foreign_kind(b"".join(first)):
            raise ValueError(f"{place.name} is {kind}")
        yield from _lines(chain(first, pieces), place)


def is_plain(path: str | os.PathLike[str] | Remote) -> bool:
    """Whether this is a regular file that can be read in byte ranges."""
    if not (isinstance(path, Remote) or os.path.isfile(path)):
        return False
    with opened(path) as file:
        head = file.read(HEAD_BYTES)
    return not (_match(head, _PACKINGS | _ENCODINGS) or foreign_kind(head))


def line_start(file: IO[bytes], offset: int) -> int:
    """Where the first line that begins at or after `offset` does."""
    if offset <= 0:
        return 0
    file.seek(offset - 1)
    while (piece := file.readline(BLOCK_BYTES)) and not piece.endswith(b"\n"):
        pass
    return file.tell()


def blocks_between(file: IO[bytes], place: Place, stop: int) -> Iterator[bytes]:
    file.seek(place.start)
    return _lines(_read_up_to(file, stop), place)


def opened(source: Source) -> AbstractContextManager[IO[bytes]]:
    if isinstance(source, Remote):
        return source.open()
    if source == "-":
        return nullcontext(sys.stdin.buffer)
    if isinstance(source, str | os.PathLike):
        return open(source, "rb")
    if not hasattr(source, "read") or not isinstance(source.read(0), bytes):
        raise TypeError(f"path must be a path or a file opened in binary mode, not {source!r}")
    return nullcontext(source)


class _Peeked:
    """A stream whose first bytes were looked at, and are served again: pipes cannot seek."""

    def __init__(self, read: Callable[[int], bytes]) -> None:
        self._read = read
        self.head = b""
        while len(self.head) < _MARK_BYTES and (more := read(_MARK_BYTES - len(self.head))):
            self.head += more

    def read(self, size: int) -> bytes:
        served, self.head = self.head[:size], self.head[size:]
        return served or self._read(size)


def _match(head: bytes, marks: dict[bytes, str]) -> str | None:
    return next((name for mark, name in marks.items() if head.startswith(mark)), None)


def _converted(stream: _Peeked, place: Place) -> Iterator[bytes]:
    """The stream, unpacked and as UTF-8."""
    line = 1
    damage: tuple[type[Exception], ...] = ()
    try:
        if packing := _match(stream.head, _PACKINGS):
            # Imported only now, because some builds of Python lack one of them.
            module: Any = import_module(packing)
            damage = (OSError, zlib.error, getattr(module, "LZMAError", OSError))
            if packing == "gzip":
                stream = _Peeked(module.open(stream).read1)
            else:
                decompressor = getattr(module, f"{packing.upper()}Decompressor")
                stream = _Peeked(_Streams(stream, decompressor).read)
        encoding = _match(stream.head, _ENCODINGS)
        pieces: Iterable[bytes] = iter(partial(stream.read, BLOCK_BYTES), b"")
        if encoding:
            pieces = map(str.encode, codecs.iterdecode(pieces, encoding))
        for piece in pieces:
            line += piece.count(b"\n")
            yield piece
    except EOFError:
        raise place.error(line, "the archive is cut off (truncated) here") from None
    except UnicodeDecodeError as error:
        line += error.object[: error.start].decode(error.encoding, "replace").count("\n")
        raise place.error(line, f"the text is not valid {error.encoding}: {error.reason}") from None
    except damage as error:
        raise place.error(line, f"the archive is damaged: {error}") from None


class _Streams:
    """The contents of bz2 or xz streams that follow one another, with or without zeros between.

    `bz2.open` and `lzma.open` take padding, or a damaged later stream, for the end of the file.
    """

    def __init__(self, packed: _Peeked, new_decompressor: Callable[[], Any]) -> None:
        self._more = partial(packed.read, io.DEFAULT_BUFFER_SIZE)
        self._new, self._stream = new_decompressor, new_decompressor()

    def read(self, size: int) -> bytes:
        while True:
            data = b""
            if self._stream.eof:
                rest = chain([self._stream.unused_data], iter(self._more, b""))
                if not (data := next(filter(None, (part.lstrip(b"\0") for part in rest)), b"")):
                    return b""
                self._stream = self._new()
            elif self._stream.needs_input and not (data := self._more()):
                raise EOFError
            if piece := self._stream.decompress(data, size):
                return piece


def _read_up_to(file: IO[bytes], stop: int) -> Iterator[bytes]:
    while piece := file.read(max(0, min(BLOCK_BYTES, stop - file.tell()))):
        yield piece


def _lines(pieces: Iterable[bytes], place: Place) -> Iterator[bytes]:
    held: list[bytes | memoryview] = []
    size = 0
    for piece in pieces:
        size += len(piece)
        # A CR at the very end may be half of a CRLF.
        cut = size >= BLOCK_BYTES and (piece.rfind(b"\n") + 1 or piece.rfind(b"\r", 0, -1) + 1)
        if cut:
            yield b"".join([*held, memoryview(piece)[:cut]])
            held, size = [piece[cut:]], len(piece) - cut
        elif size <= LONGEST_LINE + BLOCK_BYTES:
            held.append(piece)
        else:
            raise ValueError(f"{place.name} has a line longer than {LONGEST_LINE >> 20} MiB")
    if last := b"".join(held):
        yield last if last.endswith(b"\n") else last + b"\n"

"""Files as streams of bytes and of numbered lines, whether or not they are gzipped."""

import gzip
import io
import os
import zlib
from collections.abc import Callable, Generator, Iterator
from pathlib import Path
from typing import IO, AnyStr, NamedTuple, cast

from ..domain.errors import InputError
from .tally import Tally

# A twarc2 page of 500 posts with every expansion takes about 3 MB.
MAX_LINE = 32 << 20
# Workbooks and graph files are read whole. Excel's 1,048,576 rows of NodeXL columns take about this much.
MAX_WHOLE_FILE = 2 << 30
BUFFER = 1 << 20
GZIP_ERRORS = (EOFError, zlib.error, gzip.BadGzipFile)
BROKEN_GZIP = "the gzip file is cut off or corrupt, and nothing after this point can be read"
# What the decoder puts in place of bytes that are not UTF-8.
UNREADABLE = "\ufffd"
NOT_UTF8 = "not UTF-8 text; save the file as UTF-8 (in Excel, as “CSV UTF-8”)"


class Share(NamedTuple):
    """One of several equal parts of a file, by its bytes. A line belongs to the part in which it starts."""

    number: int = 0
    of: int = 1


WHOLE = Share()


def open_bytes(path: Path) -> IO[bytes]:
    """Open a file, through gzip if its content is gzipped."""
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is a folder or a pipe. Name a file instead.")
    try:
        with path.open("rb") as stream:
            gzipped = stream.read(2) == b"\x1f\x8b"
        return cast(IO[bytes], gzip.open(path)) if gzipped else path.open("rb", buffering=BUFFER)
    except OSError as error:
        raise InputError(f"Cannot open {path}: {error.strerror}. Check the name and permissions.") from None


def text_lines(path: Path, tally: Tally, lossy: bool = False) -> Generator[tuple[int, str], None, None]:
    """Yield the numbered lines of a text file. What is not UTF-8 is an InputError or, if `lossy`, `UNREADABLE`."""
    number, errors = 0, "replace" if lossy else "strict"
    with io.TextIOWrapper(open_bytes(path), encoding="utf-8-sig", errors=errors, newline="") as stream:
        try:
            for number, line in numbered_lines(stream, tally):
                yield number, line
        except UnicodeDecodeError as error:
            # The decoder works a block ahead of the lines.
            number += len(error.object[: error.start + 1].splitlines())
            if error.reason != "unexpected end of data":
                raise InputError(f"Line {number} of {path} is {NOT_UTF8}.") from None
            tally.add("damaged", f"cut off within a character, or {NOT_UTF8}", [number])


def first_bytes(path: Path, size: int = 4096) -> bytes:
    with open_bytes(path) as stream:
        try:
            return cast(io.BufferedIOBase, stream).read1(size)
        except GZIP_ERRORS:
            raise InputError(
                f"{path} is a gzip file that is corrupt from its start. Copy it again."
            ) from None


def read_whole(path: Path) -> bytes:
    """Return the content of a file whose format cannot be streamed."""
    content = io.BytesIO()
    with open_bytes(path) as stream:
        try:
            while chunk := stream.read(BUFFER):
                content.write(chunk)
                if content.tell() > MAX_WHOLE_FILE:
                    raise too_large(path)
        except GZIP_ERRORS:
            raise InputError(f"{path} is a gzip file that is cut off or corrupt. Copy it again.") from None
    return content.getvalue()


def too_large(path: Path) -> InputError:
    return InputError(
        f"{path} unpacks to over {MAX_WHOLE_FILE >> 30} GB. Save it as CSV, which has no limit."
    )


def lines_of_share(stream: IO[bytes], tally: Tally, share: Share) -> Iterator[tuple[int, bytes]]:
    """Yield the lines of one share, with the numbers that they have in the whole file."""
    if share == WHOLE:
        yield from numbered_lines(stream, tally)
        return
    size = os.fstat(stream.fileno()).st_size
    start, end = (size * number // share.of for number in (share.number, share.number + 1))
    before, line = 0, b"\n"
    while (stream.tell() < start or not line.endswith(b"\n")) and (line := stream.readline(MAX_LINE)):
        before += line.endswith(b"\n")
    yield from numbered_lines(stream, tally, before, lambda: stream.tell() < end)


def numbered_lines(
    stream: IO[AnyStr], tally: Tally, number: int = 0, has_more: Callable[[], bool] | None = None
) -> Iterator[tuple[int, AnyStr]]:
    """Yield each line with its number. An overlong line and a broken gzip tail count as damaged."""
    tally.stream = stream
    try:
        while (has_more is None or has_more()) and (line := stream.readline(MAX_LINE)):
            number += 1
            if len(line) < MAX_LINE:
                yield number, line
                continue
            while len(line) == MAX_LINE and line[-1:] not in ("\n", b"\n"):
                line = stream.readline(MAX_LINE)
            tally.add("damaged", f"a line of over {MAX_LINE >> 20} MB", [number])
    except GZIP_ERRORS:
        tally.add("damaged", BROKEN_GZIP, [number + 1])

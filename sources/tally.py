"""The account of what became of every record in a file."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import IO, Any, Literal

from ..domain.errors import InputError

LINES_KEPT = 10
# Some reasons quote the file (a kind of event, say), so their number needs a bound too.
REASONS_KEPT = 100
OTHER_REASONS = "other reasons"

Kind = Literal["damaged", "ignored", "note"]


class DamagedRecord(InputError):
    """One record cannot be read. The message is the reason, and is the same for all records like it."""


class IgnoredRecord(InputError):
    """One record is sound, but is not a post or an arc. The message is the reason."""


@dataclass
class Reason:
    """How often something happened, and the first lines at which it did."""

    kind: Kind
    text: str
    count: int = 0
    lines: list[int] = field(default_factory=list)

    def __str__(self) -> str:
        more = ", …" if len(self.lines) == LINES_KEPT < self.count else ""
        noun = "line" if len(self.lines) == 1 else "lines"
        where = f" ({noun} {', '.join(map(str, self.lines))}{more})" if self.lines else ""
        return f"{self.count:,} {'noted' if self.kind == 'note' else self.kind}: {self.text}{where}"


class Tally:
    """Counts of records, such that ``read == usable + damaged + ignored``.

    A *note* is outside that sum: it tells of a flaw in a record that was used all the same.
    """

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.usable = 0
        self.line = 0  # where the reader is, so that a parser can report without knowing
        self.stream: IO[Any] | None = None  # what the reader is reading, if it streams the file
        self._reasons: dict[tuple[Kind, str], Reason] = {}

    @property
    def reasons(self) -> list[Reason]:
        """Every reason: damaged, then ignored, then notes, the commonest first."""
        return sorted(
            self._reasons.values(), key=lambda reason: (reason.kind, -reason.count, reason.lines[:1])
        )

    @property
    def damaged(self) -> int:
        return self._total("damaged")

    @property
    def ignored(self) -> int:
        return self._total("ignored")

    @property
    def read(self) -> int:
        return self.usable + self.damaged + self.ignored

    @property
    def bytes_read(self) -> int | None:
        """How far into the file, as it is on disk, the reader has come, if that can be told."""
        stream = self.stream
        return None if stream is None or stream.closed else os.lseek(stream.fileno(), 0, os.SEEK_CUR)

    def damage(self, reason: str) -> None:
        self.add("damaged", reason, [self.line])

    def ignore(self, reason: str) -> None:
        self.add("ignored", reason, [self.line])

    def note(self, reason: str) -> None:
        self.add("note", reason, [self.line])

    def reject(self, error: DamagedRecord | IgnoredRecord) -> None:
        self.add("damaged" if isinstance(error, DamagedRecord) else "ignored", str(error), [self.line])

    def add(self, kind: Kind, text: str, lines: Sequence[int], count: int = 1) -> None:
        """Count `count` records, the first of which are at `lines`."""
        if (kind, text) not in self._reasons and len(self._reasons) >= REASONS_KEPT:
            text = OTHER_REASONS
        reason = self._reasons.setdefault((kind, text), Reason(kind, text))
        reason.count += count
        for line in lines[:LINES_KEPT]:
            if len(reason.lines) < LINES_KEPT and line not in reason.lines:
                reason.lines.append(line)

    def absorb(self, other: "Tally") -> None:
        """Add another tally's counts to these."""
        self.usable += other.usable
        for reason in other.reasons:
            self.add(reason.kind, reason.text, reason.lines, reason.count)

    def summary(self) -> str:
        """Return the main reasons in one sentence, for an error message."""
        return "; ".join(map(str, self.reasons[:5])) or "no records"

    def _total(self, kind: Kind) -> int:
        return sum(reason.count for reason in self._reasons.values() if reason.kind == kind)

"""Label sheets: which group each account is known to belong to."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..domain.errors import InputError
from ..domain.records import handle_key
from .cells import Header, clean_id, clean_text, plain
from .tables import WHITESPACE, Table, cells_of, first_row, open_tables
from .tally import DamagedRecord, IgnoredRecord, Tally

ID_COLUMNS = ("account", "account id", "user id", "author id", "twitter id", "did", "node", "node id")
HANDLE_COLUMNS = ("handle", "screen name", "username", "user", "twitter handle", "author", "accounts")
# A column named "id" may only number the rows, and "name" may be a person's, so the others come first.
LAST_RESORT_COLUMNS = ("id", "name")
ACCOUNT_COLUMNS = ID_COLUMNS + HANDLE_COLUMNS + LAST_RESORT_COLUMNS
LABEL_COLUMNS = (
    *("label", "labels", "class", "category", "group", "party"),
    *("camp", "stance", "side", "community", "faction", "affiliation"),
)


class _Layout(NamedTuple):
    table: Table
    after: int  # the line of the header or the last title
    accounts: list[int]  # the columns that may name the account, best first
    label: int
    width: int


def read_labels(path: str | Path, tally: Tally | None = None) -> dict[str, str]:
    """Return the label of each account, which is an id or a handle as it was typed.

    Labels that differ only in case, spacing or a full stop get their commonest spelling. Empty labels are kept.
    A damaged row, such as an id that a spreadsheet ruined, is counted in `tally`; if there is no tally
    to report it to, it is an InputError.
    """
    counts = tally or Tally()
    found: dict[str, tuple[str, str, int]] = {}
    spellings: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for account, label in _labelled_rows(_find_layout(Path(path)), counts):
        spellings[_label_key(label)][label] += 1
        key = account if account.isdigit() else handle_key(account)
        spelling, earlier, line = found.get(key, (account, "", 0))
        if label and earlier and _label_key(label) != _label_key(earlier):
            raise InputError(
                f"In {path}, {account} is labelled {earlier!r} on line {line} and {label!r} on line "
                f"{counts.line}. Keep one of the two."
            )
        if line:
            counts.ignore("the account is already listed")
        else:
            counts.usable += 1
        if not earlier:
            found[key] = spelling, label, counts.line
    if not found or (counts.damaged and tally is None):
        raise InputError(f"Cannot use the labels in {path}: {counts.summary()}. Mend the file and try again.")
    usual = {key: max(sorted(written), key=written.__getitem__) for key, written in spellings.items()}
    return {account: usual[_label_key(label)] for account, label, _ in found.values()}


def is_label_header(header: Header) -> bool:
    return header.find(ACCOUNT_COLUMNS) is not None and header.find(LABEL_COLUMNS) is not None


def _label_key(label: str) -> str:
    return plain(label).casefold().replace(" ", "").removesuffix(".")


def _labelled_rows(layout: _Layout, tally: Tally) -> Iterator[tuple[str, str]]:
    for line, cells in layout.table.rows_with_ids(tally, layout.after, layout.accounts):
        tally.line = line
        try:
            yield _account_and_label(cells + [""] * (layout.width - len(cells)), layout)
        except (DamagedRecord, IgnoredRecord) as error:
            tally.reject(error)


def _account_and_label(cells: list[str], layout: _Layout) -> tuple[str, str]:
    if cells[0].startswith("#"):
        raise IgnoredRecord("a comment")
    if layout.table.delimiter == WHITESPACE and layout.label == layout.width - 1:
        cells = [*cells[: layout.label], " ".join(cells[layout.label :])]
    if any(map(str.strip, cells[layout.width :])):
        raise DamagedRecord("more cells than the other rows; put quotes round a label with a comma in it")
    label = clean_text(cells[layout.label])
    if label.casefold() in LABEL_COLUMNS and is_label_header(Header(0, cells)):
        raise IgnoredRecord("the header again")
    problem: DamagedRecord | IgnoredRecord = IgnoredRecord("no account")
    for column in layout.accounts:
        try:
            account = clean_id(cells[column])
        except DamagedRecord as error:
            problem = error
            continue
        if account and (label or " " not in account):
            return account, label
    raise problem


def _find_layout(path: Path) -> _Layout:
    tables = []
    for table in open_tables(path):
        tables.append(table)
        for header in table.headers:
            if layout := _named_layout(table, header):
                return layout
    if tables and (layout := _two_column_layout(tables[0])):
        return layout
    raise InputError(
        f"Cannot find the accounts and labels in {path}. {first_row(tables)} "
        "Name two columns 'account' and 'label'."
    )


def _named_layout(table: Table, header: Header) -> _Layout | None:
    accounts = [
        column for names in (ID_COLUMNS, HANDLE_COLUMNS) if (column := header.find(names)) is not None
    ]
    if "id" in header and not accounts[1:] and _holds_long_ids(table, header):
        accounts.insert(0, header.find(["id"]) or 0)
    if not accounts and (column := header.find(LAST_RESORT_COLUMNS)) is not None:
        accounts = [column]
    label = header.find(LABEL_COLUMNS)
    # Split at its spaces, a title such as "Account label sheet" would pass for a header.
    if not accounts or label is None or (table.delimiter == WHITESPACE and len(header.names) > 2):
        return None
    return _Layout(table, header.line, accounts, label, len(header.names))


def _holds_long_ids(table: Table, header: Header) -> bool:
    """Tell a column of account ids from a column of row numbers."""
    ids = cells_of(table.below(header), header.find(["id"]) or 0)
    return header.find(ID_COLUMNS) is None and any(len(cell) > 6 for cell in ids)


def _two_column_layout(table: Table) -> _Layout | None:
    """Read a sheet with no header, or one in other words, as an account and then its label."""
    rows = [row for row in table.sample if sum(map(bool, row[1])) > 1 and not row[1][0].startswith("#")]
    used = sorted({column for _, cells in rows for column, cell in enumerate(cells) if cell.strip()})
    if len(used) != 2 and not (used and table.delimiter == WHITESPACE):
        return None
    account, label = used[:2]
    (line, first), rest = rows[0], [cells for _, cells in rows[1:]]
    header = Header(line, first)
    # A title can begin with "Labels" too. Beneath it, the labels still repeat more than the accounts.
    variety = [len({cells[column] for cells in rest}) for column in (account, label)]
    could_swap = variety[0] <= variety[1] and (table.delimiter != WHITESPACE or len(first) == 2)
    if could_swap and (
        header.find(LABEL_COLUMNS) == account or header.find(ID_COLUMNS + HANDLE_COLUMNS) == label
    ):
        account, label = label, account
    is_header = _label_key(first[label]) not in {_label_key(cells[label]) for cells in rest} and (
        header.find(ACCOUNT_COLUMNS + LABEL_COLUMNS) is not None
        or " " in first[account].strip()
        or (first[account].isalpha() and len(rest) > 3 and all(c[account].strip().isdigit() for c in rest))
    )
    if "source" in header and "target" in header:
        return None
    return _Layout(table, line if is_header else line - 1, [account], label, used[1] + 1)

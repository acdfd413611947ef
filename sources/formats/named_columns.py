"""Any other table of posts, through the columns that the user names."""

import re
from collections.abc import Iterable, Mapping
from hashlib import blake2b

from ..cells import Header
from ..tables import Table, cells_of
from ..tally import Tally
from .post_rows import Cells
from .post_table import TableFormat

POST_ROLES = (
    *("id", "author", "author_handle", "created_at", "text", "lang"),
    *("retweeted_account", "retweeted_handle", "retweeted_post"),
    *("quoted_account", "quoted_handle", "quoted_post"),
    *("replied_account", "replied_handle", "replied_post"),
    *("mentions", "hashtags", "urls"),
)
# A table with these columns needs no naming: its columns are taken to be named for their roles.
SELF_DESCRIBING = ("id", "author", "text", "retweeted_account")
# Shorter ids only number the rows, and would clash with those of the next file.
_SHORTEST_ID = 8
# Only flockmap's own export has these columns. It puts an apostrophe before text that looks like a formula.
_OWN_COLUMNS = ("platform", "edits")
_DISARMED = re.compile(r"^'(?=\s*[=+@-]|[\t\r])")


def content_id(parts: Iterable[str]) -> str:
    """Return an id for a post that has none, which is the same each time that it is imported."""
    return (
        "row-"
        + blake2b("\0".join(" ".join(part.split()) for part in parts).encode(), digest_size=12).hexdigest()
    )


def named_format(table: Table, header: Header, columns: Mapping[str, str]) -> TableFormat:
    """Describe a table by `columns`. A role that is not among them falls to a column of its own name."""
    taken = {header.find([name]) for name in columns.values()}
    names = {role: role for role in POST_ROLES if role in header and header.find([role]) not in taken}

    def sample(name: str) -> list[str]:
        return cells_of(table.below(header), header.find([name]) or 0)

    if "id" in names and all(len(cell) < _SHORTEST_ID for cell in sample("id")) and columns:
        del names["id"]
    names |= columns
    authors = sample(names.get("author") or names["author_handle"])
    is_own = "id" in names and all(name in header for name in _OWN_COLUMNS)
    platform = next(iter(sample("platform") if is_own else ()), platform_of(authors, "x"))
    adjust = _restore_text if is_own and table.delimiter else _give_id
    return TableFormat("table of posts", platform, (), names, adjust, known=False)


def platform_of(accounts: Iterable[str], otherwise: str) -> str:
    """Tell the platform of a file that does not name it, from some of its accounts."""
    on_bluesky = any(account.startswith("did:") or account.endswith(".bsky.social") for account in accounts)
    return "bluesky" if on_bluesky else otherwise


def _restore_text(cells: Cells, tally: Tally) -> None:
    cells["text"] = _DISARMED.sub("", cells.get("text", ""))


def _give_id(cells: Cells, tally: Tally) -> None:
    if "id" not in cells:
        # With no time, only their place in the file tells two equal rows apart.
        place = "" if cells.get("created_at") else str(tally.line)
        cells["id"] = content_id([*(cells.get(role, "") for role in POST_ROLES), place])

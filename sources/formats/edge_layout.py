"""Where the arcs are in a table, by the names of its columns."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace

from ...domain.records import Relation
from ..cells import NO_VALUE, Header
from ..tables import COMMENT_MARKS, WHITESPACE, Table, cells_of
from .weights import is_number

ARC_ROLES = ("source", "target", "weight")
# The actor's column, then the target's.
END_COLUMNS: tuple[tuple[str, str, Relation | None], ...] = (
    ("source", "target", None),
    ("from", "to", None),
    ("src", "dst", None),
    ("src", "dest", None),
    ("src", "trg", None),
    ("source", "destination", None),
    ("sender", "receiver", None),
    ("sender", "recipient", None),
    ("actor", "target", None),
    ("ego", "alter", None),
    ("user from", "user to", None),
    ("vertex 1", "vertex 2", None),
    ("node 1", "node 2", None),
    ("user 1", "user 2", None),
    ("id 1", "id 2", None),
    ("v1", "v2", None),
    ("follower", "followed", "follows"),
    ("follower", "followee", "follows"),
    ("follower", "following", "follows"),
    ("follower", "friend", "follows"),
    ("retweeter", "retweeted", "retweets"),
    ("retweeter", "author", "retweets"),
)
ID_SUFFIXES = ("id", "user id", "node id", "did", "", "node", "user", "account")
HANDLE_SUFFIXES = ("handle", "screen name", "username", "name")
WEIGHT_COLUMNS = (
    "weight",
    "weights",
    "edge weight",
    "count",
    "n",
    "w",
    "value",
    "frequency",
    "freq",
    "strength",
)
# minet repeats its input beside each account found: (that account's column, whether it is the actor).
MINET_LISTS: tuple[tuple[str, bool, Relation], ...] = (
    ("friend_id", False, "follows"),
    ("follower_id", True, "follows"),
    ("reposting_user_did", True, "retweets"),
)
MINET_INPUT_IDS = ("user_id", "user_did", "twitter_id", "account_id", "id", "did")
MINET_INPUT_HANDLES = ("screen_name", "user_screen_name", "handle", "username", "user", "account")
EDGE_TYPES = {"directed", "undirected"}
# A third column with numbers this large holds Unix times, as in SNAP's temporal networks.
_TIME_DIGITS = 9
_HASHTAG = re.compile(r"#\w+")
_DIGITS = re.compile(r"\d+")


@dataclass(frozen=True)
class EdgeLayout:
    table: Table
    after: int  # the line of the header or the last title
    width: int
    source: int
    target: int
    weight: int | None = None
    type: int | None = None  # Gephi's Directed or Undirected
    source_handle: int | None = None
    target_handle: int | None = None
    header: Header | None = None
    relation: Relation | None = None
    name: str = "edge list"
    remark: str | None = None  # a choice that the user may want to overrule


def is_comment(cells: list[str], table: Table) -> bool:
    """Tell a comment from a row that begins with a hashtag."""
    if not cells[0].startswith(COMMENT_MARKS) or cells[0] in NO_VALUE:
        return False
    return table.delimiter == WHITESPACE or not (_HASHTAG.fullmatch(cells[0]) and any(cells[1:]))


def chosen_layout(table: Table, header: Header, columns: Mapping[str, str]) -> EdgeLayout | None:
    """Use the columns that the user named, which are all in `header`."""
    found = {role: header.find([name]) or 0 for role, name in columns.items()}
    if "source" in found:
        layout = layout_under(table, header, found["source"], found["target"])
    else:
        layout = named_layout(table, header)
    return replace(layout, weight=found["weight"], remark=None) if layout and "weight" in found else layout


def named_layout(table: Table, header: Header) -> EdgeLayout | None:
    if table.delimiter == WHITESPACE:
        header = Header(header.line, [name for name in header.names if name not in COMMENT_MARKS])
    elif "text" in header and "target" not in header:
        return None  # posts, in which a column such as to_user covers only the replies
    # Split at its spaces, a title such as "Retweets from May to June" would pass for a header.
    if table.delimiter == WHITESPACE or header.names[0].startswith(COMMENT_MARKS):
        widths = Counter(len(cells) for cells in table.below(header))
        if widths[len(header.names)] * 2 <= widths.total():
            return None
    for actor, aim, relation in END_COLUMNS:
        ids = [header.find(f"{end} {suffix}" for suffix in ID_SUFFIXES) for end in (actor, aim)]
        handles = [header.find(f"{end} {suffix}" for suffix in HANDLE_SUFFIXES) for end in (actor, aim)]
        source, target = (handle if id is None else id for id, handle in zip(ids, handles, strict=True))
        if source is not None and target is not None and not _is_an_arc(table, header, source):
            return replace(
                layout_under(table, header, source, target),
                source_handle=None if handles[0] == source else handles[0],
                target_handle=None if handles[1] == target else handles[1],
                relation=relation,
            )
    return None


def minet_layout(table: Table, header: Header) -> EdgeLayout | None:
    for name, is_actor, relation in MINET_LISTS:
        if name not in header.names or named_layout(table, header):
            continue
        found = header.names.index(name)
        given = header.find(MINET_INPUT_IDS + MINET_INPUT_HANDLES)
        if given is None and (found != 1 or relation != "follows"):
            continue
        given, handle = given or 0, header.find(MINET_INPUT_HANDLES)
        handle = None if handle == given else handle
        layout = EdgeLayout(table, header.line, len(header.names), given, found, source_handle=handle)
        if is_actor:
            layout = replace(layout, source=found, target=given, source_handle=None, target_handle=handle)
        return replace(layout, header=header, relation=relation, name=f"minet list of {relation}")
    return None


def _is_an_arc(table: Table, header: Header, source: int) -> bool:
    """Tell the header ``user1,user2`` from an arc among accounts that have such names."""
    name = header.names[source].strip()
    others = {cell.strip() for _, cells in table.sample if cells != header.names for cell in cells}
    return name[-1].isdigit() and _DIGITS.sub("0", name) in {_DIGITS.sub("0", other) for other in others}


def layout_under(table: Table, header: Header, source: int, target: int) -> EdgeLayout:
    rows = table.below(header)
    weight = header.find([*WEIGHT_COLUMNS, *(name for name in header.names if "weight" in name.lower())])
    layout = EdgeLayout(table, header.line, len(header.names), source, target, header=header)
    type = header.find(["type"])
    if type is not None and EDGE_TYPES & {cell.lower() for cell in cells_of(rows, type)}:
        layout = replace(layout, type=type)
    if weight is not None and weight not in (source, target):
        return replace(layout, weight=weight)
    last = layout.width - 1
    is_third = {source, target} == {last - 2, last - 1} and not any(header.names[: last - 2])
    if is_third and could_be_weights(cells_of(rows, last)):
        name = header.names[last].strip()[:40]
        return replace(
            layout, remark=f"the column {name!r} is not used; --column 'weight={name}' would use it"
        )
    return layout


def could_be_weights(cells: list[str]) -> bool:
    numbers = [cell for cell in cells if is_number(cell) or cell.lower().lstrip("-") in ("nan", "inf")]
    are_times = all(cell.isdigit() and len(cell) >= _TIME_DIGITS for cell in numbers)
    return len(numbers) * 2 >= len(cells) and not are_times

"""Carry names and colours over from a topic's earlier runs to the matching communities of a new one."""

from collections.abc import Iterator

import polars as pl

from ...analysis import DEFAULT_METHOD, Detection
from ...analysis.matching import match_communities
from ...reports.palette import PALETTE, REMAINDER, TINTS
from ...storage.communities import read_members, read_names
from ...storage.runs import SERIES_FIELDS
from ...storage.schema import Database, Document
from ..naming import name_fields, names_accounts
from ..results import member_frame

# Of the largest communities. A sparse graph can have a hundred times as many pairs and threads.
FOLLOWED = 1000
_MEMBERS = {"account": pl.String, "community": pl.Int64}


def inherited_fields(db: Database, run: Document, found: Detection) -> dict[int, Document]:
    """Return, by index, what the communities of a run that is about to be stored take from earlier runs.

    Colours and suggestions come from one run. A user's name comes from that run too, or straight from the
    run in which it was given, and so outlasts a run in which its community was lost in a merger.
    """
    earlier = _earlier_runs(db, run)
    if not earlier:
        return {}
    members = _hashed(member_frame(found))
    previous = max(earlier, key=lambda other: _likeness(run, other))
    matches = {
        other["_id"]: list(_matches(db, other["_id"], members))
        for other in earlier
        if other is previous or "renamed_at" in other
    }
    colours = _colours(matches[previous["_id"]], run["communities"])
    choices = _latest_choices([match for each in matches.values() for match in each])
    continued = {match["later"]: match for match in matches[previous["_id"]] if match["is_same"]}

    inherited = {}
    for index in {*colours, *choices, *continued}:
        match, choice = continued.get(index, {}), choices.get(index, {})
        # A name that holds a handle is suggested afresh or not at all, since its account may have been erased.
        suggested = None if names_accounts(match.get("suggested_name")) else match.get("suggested_name")
        fields = name_fields(index, suggested, choice.get("user_name"))
        fields["colour"] = colours.get(index, REMAINDER)
        if choice:
            fields |= {"user_name": choice["user_name"], "named_at": choice["named_at"]}
        if match:
            fields["continues"] = {
                "run_id": previous["_id"],
                "index": match["index"],
                "shared": match["shared"],
            }
        inherited[index] = fields
    return inherited


def _earlier_runs(db: Database, run: Document) -> list[Document]:
    """Return the runs at the same level, newest first. A camp's largest sub-group is not the camp."""
    level = {"$exists": "within" in run["graph"]}
    query: Document = {"topic": run["topic"], "_id": {"$ne": run["_id"]}, "graph.within": level}
    if "former_ids" in run:  # a copy, made by an erasure, which takes after its original alone
        query["_id"] = run["former_ids"][-1]
    return list(db.runs.find(query, ["graph", "method", "renamed_at"]).sort("created_at", -1))


def _likeness(run: Document, other: Document) -> tuple[bool, ...]:
    """Prefer the same method on the same graph, then the default method, which is the least erratic."""
    same_method = run["method"] == other["method"]
    same_graph = all(run["graph"].get(field) == other["graph"].get(field) for field in SERIES_FIELDS)
    parents = [each["graph"].get("within", {}).get("community") for each in (run, other)]
    same_parent = parents[0] == parents[1]
    return same_parent, same_method and same_graph, other["method"] == DEFAULT_METHOD, same_method


def _matches(db: Database, earlier_id: str, members: pl.DataFrame) -> Iterator[Document]:
    """Yield each pair of matching communities, with the name fields of the earlier one."""
    pairs = match_communities(
        _hashed(pl.DataFrame(read_members(db, earlier_id, FOLLOWED), _MEMBERS)), members
    )
    by_earlier = {pair["earlier"]: pair for pair in pairs.iter_rows(named=True)}
    for names in read_names(db, earlier_id, list(by_earlier)):
        yield names | by_earlier[names["index"]]


def _hashed(members: pl.DataFrame) -> pl.DataFrame:
    """Numbers are matched faster than text, and a chance collision could miscount only one account."""
    return members.select(pl.col("account").hash(), "community")


def _colours(matches: list[Document], n_communities: int) -> dict[int, str]:
    """Colour the largest communities, and tint the next. A newcomer takes the first that none has inherited."""
    colours = {}
    for first, choice in ((0, PALETTE), (len(PALETTE), TINTS)):
        coloured = range(first, min(n_communities, first + len(choice)))
        kept = {
            each["later"]: each["colour"]
            for each in matches
            if each["later"] in coloured and each["colour"] in choice
        }
        spare = iter([colour for colour in choice if colour not in kept.values()])
        colours |= {index: kept.get(index) or next(spare) for index in coloured}
    return colours


def _latest_choices(matches: list[Document]) -> dict[int, Document]:
    """Give each community the latest choice of name that applies to it, and each choice to one community."""
    applicable = [match for match in matches if match["is_same"] and match.get("named_at")]
    choices: dict[int, Document] = {}
    given = set()
    for match in sorted(applicable, key=lambda each: (each["named_at"], each["shared"]), reverse=True):
        choice = (match["named_at"], match["user_name"])
        if match["later"] not in choices and choice not in given:
            choices[match["later"]] = match
            given.add(choice)
    return choices

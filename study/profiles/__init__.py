"""Who the communities are: what they say, whom they gather around, and where their links go."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ...analysis.centrality import Attention, attention
from ...domain.errors import InputError
from ..discussion import Discussion, as_series
from ..naming import name_fields, suggest_names
from ..relations import LINK_FIELDS, with_ids
from ..results import Result

PROFILED = 20  # communities, unless more are asked for
MAX_PROFILED = 1000
CENTRAL_LISTED = 10
FLOWS_LISTED = 20
TALK_FIELDS = ("text", "lang", "hashtags", "urls")

Profile = dict[str, Any]


def community_profiles(result: Result, limit: int = PROFILED) -> list[Profile]:
    """Describe the `limit` largest communities, as docs/communities.md sets out.

    A stored run's profiles are worked out once, and then kept in the database.
    """
    if not 1 <= limit <= MAX_PROFILED:
        raise InputError(f"Between 1 and {MAX_PROFILED:,} communities can be described, not {limit:,}.")
    count = min(limit, result.found.n_communities)
    if not count:
        return []
    if "run_id" in result.summary:
        # Imported here, so that profiling a file never loads the database's libraries.
        from ..stored.profiles import stored_profiles

        return stored_profiles(result, count)
    heads = result.communities().head(count).select("index", "size", "confidence", "colour").to_dicts()
    profiles = [head | profile for head, profile in zip(heads, describe(result, count), strict=True)]
    named = [
        profile | name_fields(profile["index"], name) | {"sentiment": None}
        for profile, name in zip(profiles, suggest_names(profiles, [None] * count), strict=True)
    ]
    result.note_names(named)
    return named


def read_ahead(file: Discussion) -> None:
    """Have a file keep what profiles need too, before it is analysed, so that it is read only once."""
    file.post_fields((*LINK_FIELDS, "created_at", *TALK_FIELDS))


def describe(result: Result, count: int) -> list[Profile]:
    """Work out the profiles of the `count` largest communities, without their names."""
    graph, found = result.on.graph, result.found
    groups = member_nodes(result, count)
    talk = _talk(result, groups)
    links = [attention(graph, found, index, members) for index, members in enumerate(groups)]
    central = [_central(graph.ids, each) for each in links]
    handles = result.discussion.handles_of([account["account"] for each in central for account in each])
    for account in (account for each in central for account in each):
        key = account["account"]
        account["handle"] = handles.get(key) or (key[1:] if key.startswith("@") else None)
    return [
        talk[index] | {"central": central[index], "flow": _flow(index, links[index])}
        for index in range(count)
    ]


def _talk(result: Result, groups: list[NDArray[np.int32]]) -> list[Profile]:
    if result.discussion.has_posts and len(posts := members_posts(result, TALK_FIELDS)):
        # Imported here, so that neither an edge list nor a stored profile waits for SciPy's statistics.
        from .talk import describe_talk

        return describe_talk(result, posts, groups)
    return [
        {"posts": None, "hashtags": [], "words": [], "domains": [], "languages": [], "roles": None}
        for _ in groups
    ]


def member_nodes(result: Result, count: int) -> list[NDArray[np.int32]]:
    """Return the nodes in each of the `count` largest communities."""
    return np.split(result.found.memberships.nodes, np.cumsum(result.found.sizes[:count]))[:-1]


def members_posts(result: Result, fields: Sequence[str]) -> pl.DataFrame:
    """Return what the graph's accounts posted in the run's period, with each author's `node`."""
    discussion, facts = result.discussion, result.on.facts
    since, until = (
        datetime.fromisoformat(facts[end]) if end in facts else None for end in ("since", "until")
    )
    posts = discussion.linking_posts(since, until, fields).drop("mentions")
    posts = with_ids(posts, ("author",), discussion.ids_of)
    nodes = as_series(result.on.graph.ids).to_frame("author").with_row_index("node")
    return posts.join(nodes, on="author")


def _central(ids: NDArray[Any], links: Attention) -> list[dict[str, Any]]:
    ranked = zip(links.central[:CENTRAL_LISTED], links.linked_by, strict=False)
    return [{"account": str(ids[node]), "linked_by": int(linked_by)} for node, linked_by in ranked]


def _flow(index: int, links: Attention) -> dict[str, Any]:
    total = float(links.flow.sum() + links.to_unassigned)
    heaviest = [int(other) for other in np.argsort(-links.flow, kind="stable")[: FLOWS_LISTED + 1]]
    others = [other for other in heaviest if other != index and links.flow[other] > 0][:FLOWS_LISTED]
    return {
        "weight": total,
        "inside": float(links.flow[index] / total) if total else None,
        "unassigned": links.to_unassigned / total if total else None,
        "to": [
            {
                "community": other,
                "weight": float(links.flow[other]),
                "share": float(links.flow[other] / total),
            }
            for other in others
        ],
    }

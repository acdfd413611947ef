"""The profiles of a stored run, which are kept in its documents in ``communities``."""

from typing import cast

from ...domain.errors import InputError
from ...storage.access import if_writable
from ...storage.communities import update_communities
from ...storage.runs import read_communities
from ...storage.schema import Document
from ..naming import name_fields, suggest_names
from ..profiles import PROFILED, Profile, describe
from ..results import Result
from .discussion import StoredDiscussion


def stored_profiles(result: Result, count: int) -> list[Profile]:
    """Return the first `count` profiles, working out and storing any that are missing."""
    db, run_id = cast(StoredDiscussion, result.discussion).db, result.summary["run_id"]
    # The usual number costs no more than one, since the time goes into reading the posts.
    wanted = min(max(count, PROFILED), result.found.n_communities)
    stored = read_communities(db, run_id, wanted, whole=True)
    if len(stored) < wanted:
        raise InputError(f"The run {run_id} has been deleted. See `flockmap show {result.discussion.name}`.")
    if any("profile" not in each for each in stored):
        changes = profile_fields(result, stored)
        stored = [each | changes.get(each["index"], {}) for each in stored]
        with if_writable():
            update_communities(db, run_id, changes)
    result.note_names(stored)
    return list(map(_public, stored[:count]))


def profile_fields(result: Result, largest: list[Document]) -> dict[int, Document]:
    """Return the `profile` and the name fields of each of the largest communities that has no profile yet."""
    fresh = describe(result, len(largest))
    profiles = [each.get("profile", profile) for each, profile in zip(largest, fresh, strict=True)]
    sized = [profile | {"size": each["size"]} for each, profile in zip(largest, profiles, strict=True)]
    names = suggest_names(sized, [each.get("suggested_name") for each in largest])
    return {
        each["index"]: {"profile": profile, **name_fields(each["index"], name, each.get("user_name"))}
        for each, profile, name in zip(largest, profiles, names, strict=True)
        if "profile" not in each
    }


def _public(community: Document) -> Profile:
    return {
        **{field: community[field] for field in ("index", "size", "confidence", "colour")},
        **name_fields(community["index"], community.get("suggested_name"), community.get("user_name")),
        **community["profile"],
        "sentiment": community.get("sentiment"),
    }

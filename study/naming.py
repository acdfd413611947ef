"""The names of communities: the one that is suggested, and the one that the user gives."""

import unicodedata
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ..domain.errors import InputError

if TYPE_CHECKING:
    from ..storage.schema import Database

MAX_NAME_LENGTH = 80
MIN_SITE_SHARE = 1 / 3
MIN_SHARE = 0.02  # of the members who posted
MIN_AUDIENCE = 20  # accounts
MIN_AUTHORS_IN_AUDIENCE = 10  # fewer are only the replies that echo the leader's posts
_AUDIENCE = "Audience of @"
_SEPARATOR = ", "


def suggest_names(profiles: Sequence[Mapping[str, Any]], carried: Sequence[str | None]) -> list[str | None]:
    """Name each community after its most distinctive terms, or after whom it follows, or not at all.

    No term stands in two names. A suggestion that was `carried` over from an earlier run stays for as long as
    its terms still qualify. Each profile has the community's `size` too.
    """
    choices = list(map(_naming_terms, profiles))
    names = [
        name if name and _terms_of(name) <= {term.lower() for kind in choice for term in kind} else None
        for name, choice in zip(carried, choices, strict=True)
    ]
    taken = {term for name in names if name for term in _terms_of(name)}
    for position, choice in enumerate(choices):
        if names[position] is None:
            free = ({term: kind[term] for term in kind if term.lower() not in taken} for kind in choice)
            terms = _best_terms(*free)
            names[position] = _SEPARATOR.join(terms) or None
            taken.update(map(str.lower, terms))
    return names


def names_accounts(suggested: str | None) -> bool:
    return bool(suggested and suggested.startswith(_AUDIENCE))


def anonymous_name(profile: Mapping[str, Any]) -> str:
    """Return what stands for the name of an audience where no account may be named."""
    several = "Two accounts' audience" if profile["name"].count("@") > 1 else "One account's audience"
    return next(iter(_sites(profile)), several)


def _naming_terms(profile: Mapping[str, Any]) -> list[dict[str, float]]:
    """Return the hashtags, the words and the phrases that a name may hold, as written there, with scores."""
    leaders = _leaders(profile)
    tags, words = (
        {
            prefix + term["term"]: term["score"]
            for term in profile[kind]
            if term["shareable"]
            and term["share"] >= MIN_SHARE
            and _has_many_authors(term, kind)
            and (not leaders or term["authors"] >= MIN_AUTHORS_IN_AUDIENCE)
        }
        for kind, prefix in (("hashtags", "#"), ("words", ""))
    )
    # With no score, so that it gives way to whatever the members say for themselves.
    return [tags, words, {_AUDIENCE + " and @".join(leaders): 0} if leaders else _sites(profile)]


def _leaders(profile: Mapping[str, Any]) -> list[str]:
    """Return the handles of the one or two accounts that a community merely gathers around, if it does."""
    central, size = profile["central"], profile["size"]
    leaders = [each for each in central if each["linked_by"] >= size / 5]
    reach = [each["linked_by"] for each in central] + [0]
    is_audience = (
        size >= MIN_AUDIENCE
        and 1 <= len(leaders) <= 2
        and sum(reach[: len(leaders)]) >= 2 / 3 * size
        and reach[0] >= 4 * reach[len(leaders)]
    )
    handles = [each["handle"] for each in leaders]
    return handles if is_audience and all(handles) else []


def _sites(profile: Mapping[str, Any]) -> dict[str, float]:
    return {
        f"Linking to {term['term']}": term["score"]
        for term in profile["domains"]
        if term["shareable"] and term["share"] >= MIN_SITE_SHARE
    }


def _has_many_authors(term: Mapping[str, Any], kind: str) -> bool:
    # A few replies echo the words of any much-shared post, so a word needs more authors the further it spread.
    needed = 3 if kind == "hashtags" else min(max(term["accounts"] / 10, 5), 20)
    return term["broad"] and term["authors"] >= needed


def _best_terms(tags: dict[str, float], words: dict[str, float], phrases: dict[str, float]) -> list[str]:
    best_tag, best_word, best_phrase = (max(kind.values(), default=-1) for kind in (tags, words, phrases))
    # People choose a hashtag as a banner, so it makes the best name unless it is much the weaker.
    if tags and 2 * best_tag >= max(best_word, best_phrase):
        return list(tags)[:2]
    return list(phrases)[:1] if best_phrase > best_word else list(words)[:3]


def _terms_of(name: str) -> set[str]:
    return set(name.lower().split(_SEPARATOR))


def name_fields(index: int, suggested: str | None, given: str | None = None) -> dict[str, Any]:
    source = "user" if given else "suggested" if suggested else "number"
    return {
        "name": given or suggested or f"Community {index}",
        "name_source": source,
        "suggested_name": suggested,
    }


def rename_community(db: "Database", run_id: str, index: int, name: str | None) -> dict[str, Any]:
    """Name a community of a stored run, and return its name fields. No name means the suggested one."""
    # Imported here, so that profiling a file never loads the database's libraries.
    from ..storage.communities import NAME_FIELDS, read_names, set_user_name
    from ..storage.runs import find_run

    given = _checked_name(name or "")
    run = find_run(db, run_id)
    if run is None:
        raise InputError(f"There is no run {run_id}. `flockmap show TOPIC` lists the latest.")
    if not 0 <= index < run["communities"]:
        raise InputError(
            f"There is no community {index}: this run has {run['communities']:,}, numbered from 0. "
            f"`flockmap communities {run['topic']}` lists them."
        )
    run_id = run["_id"]
    set_user_name(db, run_id, index, given or None)
    (stored,) = read_names(db, run_id, [index])
    return {"run_id": run_id, "index": index, **{field: stored.get(field) for field in NAME_FIELDS}}


def _checked_name(name: str) -> str:
    name = " ".join(name.split())
    if len(name) > MAX_NAME_LENGTH:
        raise InputError(f"The name has {len(name):,} characters. Shorten it to {MAX_NAME_LENGTH} or fewer.")
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in name):
        raise InputError("The name holds a control character, or bytes that are not text. Type it again.")
    return name

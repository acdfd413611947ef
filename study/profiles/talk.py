"""What the members of communities post: their distinctive terms, their languages and their roles."""

from collections.abc import Sequence
from typing import Any

import polars as pl
from numpy.typing import NDArray

from ...analysis.distinctive import Distinctive, Postings, distinctive_terms
from ...domain.records import handle_key
from ..relations import with_ids
from ..results import Result
from .own_words import split_off_quotations
from .terms import LINK, domains_in, hashtags_in, language, words_in

TERMS_LISTED = 10
LANGUAGES_LISTED = 5
MIN_SHAREABLE = 5  # accounts; a rarer term could point to a person
ENOUGH_BROAD_WORDS = 3
ROLES = ("authors", "reactors", "both", "silent")
_EXTRACTORS = {"hashtags": hashtags_in, "words": words_in, "domains": domains_in}

Groups = Sequence[NDArray[Any]]


def describe_talk(result: Result, posts: pl.DataFrame, groups: Groups) -> list[dict[str, Any]]:
    """Describe each group of nodes. `posts` has the `node` of each author, and only authors in the graph."""
    n_nodes = result.on.graph.n_nodes
    posts = posts.with_columns(language=language(pl.col("lang")))
    parts = with_ids(split_off_quotations(posts), ("retweeted_account",), result.discussion.ids_of)
    habits = _habits(posts, n_nodes)
    talk = [_make_up(habits[members]) for members in groups]
    all_posting = int((habits["posts"] > 0).sum())

    items, postings = _distinct_texts(parts)
    for kind, extract in _EXTRACTORS.items():
        texts, terms, spellings = _numbered(extract(items))
        found = distinctive_terms(postings, texts, terms, groups, n_nodes)
        for each, distinctive, members in zip(talk, found, groups, strict=True):
            posting = len(members) - each["roles"]["silent"]
            each[kind] = _listed(distinctive, spellings, posting, all_posting - posting)

    _mark_shareable(result, [term for each in talk for kind in _EXTRACTORS for term in each[kind]])
    for each in talk:
        _restrain_echoes(each)
    return talk


def _habits(posts: pl.DataFrame, n_nodes: int) -> pl.DataFrame:
    """Return a row for each node, with its number of `posts`, of `reactions`, and its usual `language`."""
    reacts = pl.any_horizontal(pl.col("^(retweeted|replied|quoted)_(post|account)$").is_not_null())
    counts = (
        posts.with_columns(reacts=reacts).group_by("node").agg(posts=pl.len(), reactions=pl.sum("reacts"))
    )
    usual = (
        posts.drop_nulls("language")
        .group_by("node", "language")
        .len()
        .sort(["len", "language"], descending=[True, False])
        .unique("node", keep="first")
    )
    nodes = pl.select(node=pl.int_range(n_nodes, dtype=pl.UInt32))
    for part in (counts, usual):
        nodes = nodes.join(part, on="node", how="left", maintain_order="left")
    return nodes.select("language", pl.col("posts", "reactions").fill_null(0))


def _make_up(habits: pl.DataFrame) -> dict[str, Any]:
    reacts, writes = pl.col("reactions") > 0, pl.col("posts") > pl.col("reactions")
    roles = zip(ROLES, (writes & ~reacts, reacts & ~writes, writes & reacts, ~writes & ~reacts), strict=True)
    languages = (
        habits.drop_nulls("language")
        .group_by("language")
        .len("accounts")
        .with_columns(share=pl.col("accounts") / pl.sum("accounts"))
        .sort(["accounts", "language"], descending=[True, False])
    )
    return {
        "posts": habits["posts"].sum(),
        "languages": languages.head(LANGUAGES_LISTED).to_dicts(),
        "roles": habits.select(has.sum().alias(role) for role, has in roles).row(0, named=True),
    }


def _distinct_texts(posts: pl.DataFrame) -> tuple[pl.DataFrame, Postings]:
    """Number the texts. Copies that link to the same sites are one, since X shortens each link anew."""
    tags, links = (pl.col(field).list.join(" ") for field in ("hashtags", "urls"))
    # Posts that have no text are told apart by their ids.
    textless = pl.when(pl.col("text").fill_null("") == "").then(pl.coalesce("retweeted_post", "id"))
    posts = posts.with_columns(textless=textless).with_columns(exact=_fingerprint(tags, links))
    # Most posts are retweets, so each exact text is searched for links only once.
    items = (
        posts.filter(pl.col("exact").is_first_distinct())
        .with_columns(pl.col("text").fill_null("").str.replace_all(LINK, " ").str.strip_chars())
        .with_columns(item=_numbers(_fingerprint(tags, links.str.replace_all(r"(://[^/ ]*)\S*", "$1"))))
    )
    # An original whose author is unknown stands for its author.
    author = pl.coalesce("retweeted_account", "retweeted_post", "author").hash()
    pairs = (
        posts.select("node", "exact", author=_numbers(author))
        .join(items.select("exact", "item"), on="exact")
        .group_by("node", "item")
        .agg(pl.min("author"))
    )
    postings = Postings(*(pairs[column].to_numpy() for column in ("node", "item", "author")))
    return items.select("item", "text", "language", "hashtags", "urls").unique("item"), postings


def _fingerprint(tags: pl.Expr, links: pl.Expr) -> pl.Expr:
    return pl.struct("text", "textless", "language", tags, links).hash()


def _numbers(values: pl.Expr) -> pl.Expr:
    return values.rank("dense") - 1


def _numbered(found: pl.DataFrame) -> tuple[NDArray[Any], NDArray[Any], pl.Series]:
    """Number the terms in alphabetical order, and return each one's commonest spelling."""
    spelling = "spelling" if "spelling" in found.columns else "term"
    counts = found.group_by("term", shown=spelling).len()
    vocabulary = (
        counts.sort(["term", "len", "shown"], descending=[False, True, False])
        .unique("term", keep="first", maintain_order=True)
        .with_row_index("number")
    )
    pairs = (
        found.lazy().join(vocabulary.lazy(), on="term").select("item", "number").collect(engine="streaming")
    )
    return pairs["item"].to_numpy(), pairs["number"].to_numpy(), vocabulary["shown"]


def _listed(found: Distinctive, spellings: pl.Series, posting: int, others: int) -> list[dict[str, Any]]:
    terms = pl.DataFrame(found._asdict()).with_columns(term=spellings.gather(found.terms))
    return (
        terms.head(TERMS_LISTED)
        .select(
            "term",
            "accounts",
            "authors",
            "broad",
            share=pl.col("accounts") / max(posting, 1),
            share_elsewhere=pl.col("accounts_elsewhere") / max(others, 1),
            score=pl.col("score").round(2),
        )
        .to_dicts()
    )


def _restrain_echoes(talk: dict[str, Any]) -> None:
    """Words that owe their place to one author spell out that author's posts, and could be searched for.

    They are kept only where little else describes the community, as in the audience of one news account.
    """
    broad = [word for word in talk["words"] if word["broad"]]
    if len(broad) >= ENOUGH_BROAD_WORDS or any(tag["broad"] for tag in talk["hashtags"]):
        talk["words"] = broad
    for word in talk["words"]:
        # One reply that echoes a much-shared post is enough to make its words broad.
        word["shareable"] &= word["authors"] >= MIN_SHAREABLE


def _mark_shareable(result: Result, terms: list[dict[str, Any]]) -> None:
    spelt = [_handles_in(term) for term in terms]
    keys = set().union(*spelt)
    handles = {key for key, ids in result.discussion.ids_of_handles(list(keys)).items() if ids}
    handles |= keys.intersection(result.on.graph.ids.tolist())  # accounts known only by their handles
    for term, own in zip(terms, spelt, strict=True):
        term["shareable"] = term["accounts"] >= MIN_SHAREABLE and not own & handles


def _handles_in(term: dict[str, Any]) -> set[str]:
    """Return the handles that a term could give away. A site that few link to may be somebody's own."""
    parts = term["term"].split(".")[:-1] if term["authors"] < MIN_SHAREABLE else []
    return set(map(handle_key, [term["term"], *parts]))

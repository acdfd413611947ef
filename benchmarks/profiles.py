"""What community profiles cost, on generated posts: ``python -m benchmarks.profiles [--stored] [POSTS…]``.

The peer is the usual notebook recipe, scikit-learn's CountVectorizer and chi2, which finds words only.
``--stored`` also times profiles from MongoDB, in a temporary database, at the smallest size.
"""

import sys
import tempfile
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.timing import print_table, timed
from flockmap.domain.records import Parsed, Post, Relation
from flockmap.study.analysing import analyse
from flockmap.study.discussion import Described, Discussion
from flockmap.study.post_frames import POST_FIELDS, frame_of_posts
from flockmap.study.profiles import community_profiles
from flockmap.study.requests import make_request
from flockmap.study.results import Result

CAMPS = 4
VOCABULARY = 200_000
WORDS_A_POST = 16


def generated_posts(count: int, seed: int = 0) -> pl.DataFrame:
    """Return posts, 70% of them retweets, in which each camp has words, a hashtag and a site of its own."""
    chance = np.random.default_rng(seed)
    n_accounts, n_originals = count // 4, count * 3 // 10

    def skewed(limit: int, size: int, power: float) -> np.ndarray:
        return (limit * chance.random(size) ** power).astype(np.int64)

    writer = skewed(n_accounts, n_originals, 3)
    ranks = (VOCABULARY ** chance.random((WORDS_A_POST, n_originals))).astype(np.int64)  # Zipf's law
    camp = pl.Series(writer % CAMPS)
    words = [pl.format("w{}", pl.Series(row)) for row in ranks]
    slogan = pl.format("camp{}word{}", camp, pl.Series(chance.integers(10, size=n_originals)))
    number = pl.int_range(n_originals)
    originals = pl.select(
        id=number.cast(pl.String),
        author=pl.Series(writer).cast(pl.String),
        text=pl.concat_str(*words, slogan, pl.format("#Camp{} https://t.co/{}", camp, number), separator=" "),
        hashtags=pl.concat_list(pl.format("Camp{}", camp)),
        urls=pl.concat_list(pl.format("https://www.site{}.example/{}", camp, number)),
    )
    shared = skewed(n_originals, count - n_originals, 4)
    loyal = chance.random(len(shared)) < 0.93
    side = np.where(loyal, writer[shared] % CAMPS, chance.integers(CAMPS, size=len(shared)))
    retweets = originals[shared].with_columns(
        retweeted_post="id",
        retweeted_account="author",
        id=pl.int_range(n_originals, count).cast(pl.String),
        author=pl.Series(skewed(n_accounts // CAMPS, len(shared), 2) * CAMPS + side).cast(pl.String),
    )
    posts = pl.concat([frame_of_posts(POST_FIELDS, []), originals, retweets], how="diagonal")
    return posts.with_columns(platform=pl.lit("x"), lang=pl.lit("en"), edits=0).rechunk()


class Generated(Discussion):
    name, has_posts = "generated", True

    def __init__(self, posts: pl.DataFrame) -> None:
        self.posts = posts

    def post_fields(self, fields: Sequence[str]) -> pl.DataFrame:
        return self.posts.select(fields)

    def records(self) -> Iterator[Parsed]:
        for batch in self.posts.iter_slices(20_000):
            rows = ({name: value for name, value in row.items() if value} for row in batch.to_dicts())
            yield Parsed([Post(**row) for row in rows], [])

    def ids_of_handles(self, keys: Sequence[str]) -> Mapping[str, set[str]]:
        return {}

    def handles_of(self, ids: Collection[str]) -> dict[str, str]:
        return {}

    def relation_graph(
        self, relation: Relation | None, since: datetime | None, until: datetime | None
    ) -> Described:
        return self._graph_of_posts(self.linking_posts(since, until), "interactions")


def with_scikit_learn(result: Result, posts: pl.DataFrame) -> list[np.ndarray]:
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.feature_selection import chi2

    placed = posts.join(result.members(), left_on="author", right_on="account")
    vectoriser = CountVectorizer(binary=True, stop_words="english")
    counts, words = vectoriser.fit_transform(placed["text"]), vectoriser.get_feature_names_out()
    scores = (chi2(counts, (placed["community"] == index).to_numpy())[0] for index in range(CAMPS))
    return [words[np.argsort(-each)[:10]] for each in scores]


def in_memory(count: int) -> list[str]:
    posts = generated_posts(count)
    result = analyse(Generated(posts), make_request("leiden", resolution=0.5))
    ours = timed(lambda: community_profiles(result), 1, warm_up=count <= 100_000)
    peer = timed(lambda: with_scikit_learn(result, posts), 1, warm_up=count <= 100_000)
    words = [word["term"] for profile in ours.results[0][:CAMPS] for word in profile["words"]]
    planted = [sum(word.startswith("camp") for word in each) for each in (words, np.ravel(peer.results[0]))]
    times = [f"{ours.seconds:.2f}", f"{peer.seconds:.2f}", f"{peer.seconds / ours.seconds:.1f}"]
    return [f"{count:,}", *times, *(f"{each} of {10 * CAMPS}" for each in planted)]


def from_database(count: int) -> list[str]:
    from flockmap.domain.settings import load_settings
    from flockmap.storage.posts import store_posts
    from flockmap.storage.store import Store
    from flockmap.storage.topics import ensure_topic
    from flockmap.study.topic import StoredTopic

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        settings = load_settings(home=Path(home), mongo_uri=None, redis_url=None)
        with Store(settings) as store:
            ensure_topic(store.db, "generated", "x", datetime.now(UTC))
            for batch in Generated(generated_posts(count)).records():
                store_posts(store.db, "generated", batch.posts)
            topic = StoredTopic(store, "generated")
            # A comparison's runs are never profiled unasked.
            result = topic.run(make_request("leiden", resolution=0.5), trigger="comparison")
            first, again = (timed(lambda: community_profiles(result), 1, warm_up=False) for _ in range(2))
        time.sleep(12)  # the servers outlive their last user by ten seconds
    return [f"{count:,}", f"{first.seconds:.2f}", f"{again.seconds:.3f}"]


def main() -> None:
    counts = [int(each) for each in sys.argv[1:] if each.isdigit()] or [100_000, 1_000_000]
    header = ["posts", "flockmap (s)", "scikit-learn (s)", "ratio", "planted words found", "by scikit-learn"]
    print_table(header, map(in_memory, counts))
    if "--stored" in sys.argv:
        print()
        print_table(["stored posts", "first request (s)", "later (s)"], [from_database(min(counts))])


if __name__ == "__main__":
    main()

"""Apply one batch of a platform's events to the database.

A repost or a like has no text, so it belongs to a topic only through its post. The database is asked about
those posts, a batch at a time, so that memory does not grow with the number collected.
"""

from collections.abc import Collection, Mapping
from datetime import datetime

from msgspec import structs

from ..domain.activity import Position
from ..domain.records import Parsed, Post
from ..sources.firehose import REWIND_US, Batch
from ..storage import activity
from ..storage.erasure import erase_account
from ..storage.exclusions import Exclusions
from ..storage.follow_events import apply_follow_events
from ..storage.likes import store_likes
from ..storage.schema import Database, Document
from ..storage.topics import note_change
from .intake import Intake


def apply_batch(
    db: Database, platform: str, batch: Batch, intakes: Collection[Intake], now: datetime
) -> set[Intake]:
    """Return the intakes that had room for all of it. What is undone is undone in every stored topic."""
    excluded = Exclusions(db, platform)
    has_removed = activity.delete_posts(db, platform, batch.deleted_posts) > 0
    activity.delete_likes(db, platform, batch.unlikes)
    if batch.resent_accounts:
        # A topic that is ahead of the batch has had the records afresh already.
        due = [
            each.topic.name for each in intakes if batch.last and _floor(each, batch) <= batch.last.time_us
        ]
        activity.withdraw_records(db, platform, batch.resent_accounts, due)
    edited = [seen.post for seen in batch.posts.values() if seen.post.edits]
    activity.revise_posts(db, platform, excluded.posts(edited))
    if has_removed or batch.resent_accounts:
        _recount(intakes)

    reposted = (seen.post.retweeted_post for seen in batch.posts.values() if seen.post.retweeted_post)
    stored = activity.find_originals(
        db, platform, [*reposted, *(like.subject for like in batch.likes.values())]
    )
    complete = {intake for intake in intakes if _collect(db, batch, intake, stored, excluded)}

    with_lists = [intake.topic.name for intake in intakes if intake.topic.crawl.max_list]
    follows = [act for act in batch.follows.values() if not excluded.has(act.subject)]
    apply_follow_events(db, platform, with_lists, follows, batch.unfollows, now)
    activity.update_accounts(db, platform, batch.handles, batch.inactive)
    # Last, so that nothing else in the batch brings them back.
    for account in activity.accounts_with_data(db, platform, batch.deleted_accounts):
        erase_account(db, platform, account)
        for intake in intakes:
            intake.forget(account)
        _recount(intakes)
    return complete


def _recount(intakes: Collection[Intake]) -> None:
    for intake in intakes:
        if intake.topic.crawl.max_posts is not None:
            intake.recount()
            intake.admitted = intake.stored


def _floor(intake: Intake, batch: Batch) -> int:
    """Return the time before which the events are being replayed only for another topic's sake."""
    return 0 if batch.began_live or intake.position is None else intake.position.time_us - REWIND_US


def _collect(
    db: Database, batch: Batch, intake: Intake, stored: Mapping[str, Document], excluded: Exclusions
) -> bool:
    name, platform, floor = intake.topic.name, intake.topic.platform, _floor(intake, batch)
    originals = {
        post_id: _as_post(platform, post) for post_id, post in stored.items() if name in post["topics"]
    }
    sightings = [seen for seen in batch.posts.values() if seen.time_us >= floor]
    matching = excluded.posts([seen.post for seen in sightings if name in seen.topics])
    originals |= {post.id: post for post in matching}
    posts = [
        _with_content(post, originals[post.retweeted_post]) if post.retweeted_post else post
        for post, _, topics in sightings
        if name in topics or post.retweeted_post in originals
    ]
    left_out = {post.id for post in _store_up_to_limit(intake, posts)}
    likes = [
        {
            "id": like.id,
            "author": like.actor,
            "liked_post": like.subject,
            "liked_account": originals[like.subject].author,
            "created_at": Position(like.time_us).time,
        }
        for like in batch.likes.values()
        if like.subject in originals and like.subject not in left_out and like.time_us >= floor
        if not excluded.has(like.actor)
    ]
    if likes:
        store_likes(db, platform, name, likes)
        note_change(db, [name])
    return not left_out


def _store_up_to_limit(intake: Intake, posts: list[Post]) -> list[Post]:
    """Return the posts for which there was no room. A repeat takes none, which only storing it can tell."""
    limit = intake.topic.crawl.max_posts
    while posts and (room := len(posts) if limit is None else limit - intake.stored) > 0:
        intake.store([Parsed(posts[:room], [])])
        intake.admitted, posts = intake.stored, posts[room:]
    return posts


def _as_post(platform: str, stored: Document) -> Post:
    content = {field: stored[field] for field in ("id", "author", "text", "lang") if field in stored}
    return Post(
        platform=platform,
        hashtags=tuple(stored.get("hashtags", ())),
        urls=tuple(stored.get("urls", ())),
        **content,
    )


def _with_content(repost: Post, original: Post) -> Post:
    return structs.replace(
        repost, text=original.text, lang=original.lang, hashtags=original.hashtags, urls=original.urls
    )

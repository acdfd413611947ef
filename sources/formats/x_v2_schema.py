"""The fields of X's API v2 that flockmap uses. The decoder skips all others without building them.

X is renaming "tweet" to "post" in its field names, so both spellings are here.
"""

from datetime import datetime
from typing import Any, ClassVar, Generic, TypeVar, cast

from msgspec import Raw, Struct


class Metrics(Struct, gc=False):
    followers_count: int | None = None
    following_count: int | None = None
    tweet_count: int | None = None
    post_count: int | None = None


class UserName(Struct, gc=False):
    id: str = ""  # twarc2 flattens a user that it could not find to {}
    username: str | None = None


class User(UserName, gc=False):
    name: str | None = None
    description: str | None = None
    location: str | None = None
    created_at: datetime | None = None
    protected: bool | None = None
    verified: bool | None = None
    public_metrics: Metrics | None = None


class Mention(Struct, gc=False):
    username: str | None = None
    id: str | None = None
    start: int | None = None


class Hashtag(Struct, gc=False):
    tag: str


class Url(Struct, gc=False):
    url: str | None = None
    expanded_url: str | None = None


class Entities(Struct, gc=False):
    mentions: list[Mention] | None = None
    hashtags: list[Hashtag] | None = None
    urls: list[Url] | None = None


class OnlyMentions(Struct, gc=False):
    mentions: list[Mention] | None = None
    hashtags: ClassVar = None
    urls: ClassVar = None


# Each is decoded as its bound, except in `PageOfLinks`.
U = TypeVar("U", bound=User)
E = TypeVar("E", bound=Entities)


class Note(Struct, Generic[E], gc=False):
    """The whole of a post that is longer than 280 characters."""

    text: str = ""
    entities: E | None = None


class Tweet(Struct, Generic[E], gc=False):
    """A post, or a reference to one: flattening merges the post into the reference."""

    id: str = ""
    type: str | None = None
    author_id: str | None = None
    created_at: datetime | None = None
    text: str | None = None
    lang: str | None = None
    in_reply_to_user_id: str | None = None
    entities: E | None = None
    referenced_tweets: "list[Tweet[E]] | None" = None
    referenced_posts: "list[Tweet[E]] | None" = None
    note_tweet: Note[E] | None = None
    note_post: Note[E] | None = None
    edit_history_tweet_ids: list[str] | None = None
    edit_history_post_ids: list[str] | None = None
    author: User | None = None
    author_user: User | None = None  # 4CAT's name for author
    in_reply_to_user: User | None = None
    username: str | None = None  # only users have it, and a page of users looks like a page of posts


class Includes(Struct, Generic[U, E], gc=False):
    users: list[U] = []
    tweets: list[Tweet[E]] = []
    posts: list[Tweet[E]] = []


class MatchingRule(Struct, gc=False):
    id: str | int = ""
    tag: str | None = None


class Page(Struct, Generic[U, E], gc=False):
    data: list[Tweet[E]] | Tweet[E] | None = None
    includes: Includes[U, E] | None = None


# All that a graph needs. Skipping profiles, hashtags and links saves a third of the time.
PageOfLinks: type[Page] = cast(Any, Page)[UserName, OnlyMentions]


class StreamLine(Page[User, Entities], gc=False):
    matching_rules: list[MatchingRule] | None = None
    errors: list[dict[str, Any]] | None = None


class RawPage(Struct):
    """A page with its parts left undecoded, so that one bad part does not cost the rest."""

    data: list[Raw]
    includes: dict[str, list[Raw]] = {}


class Meta(Struct, gc=False):
    next_token: str | None = None


class UsersBody(Struct, gc=False):
    data: list[User] | User | None = None
    errors: list[dict[str, Any]] | None = None
    meta: Meta | None = None

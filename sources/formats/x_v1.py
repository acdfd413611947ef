"""Twitter's API v1.1, as twarc v1 saved it. X's web client still sends posts in much the same shape."""

from collections.abc import Mapping
from typing import Any

from msgspec import Struct
from msgspec.json import Decoder

from ...domain.records import Account, Parsed, Post, handle_key
from ..cells import RUINED_ID, is_ruined
from ..dates import twitter_time
from ..tally import DamagedRecord, IgnoredRecord, Tally
from .decoding import NO_AUTHOR, NO_POST_ID, JsonFormat, decode
from .x_text import RETWEET_MENTION_START, RETWEET_PREFIX, UNKNOWN_IDS, unescape, without_retweet_prefix


class User(Struct, gc=False):
    id_str: str | None = None
    id: int | float | str | None = None
    screen_name: str | None = None
    name: str | None = None
    description: str | None = None
    location: str | None = None
    created_at: str | None = None
    followers_count: int | None = None
    friends_count: int | None = None
    statuses_count: int | None = None
    protected: bool | None = None
    verified: bool | None = None


class Mention(Struct, gc=False):
    id_str: str | None = None
    id: int | float | str | None = None
    screen_name: str | None = None
    indices: list[int | str] = []


class Hashtag(Struct, gc=False):
    text: str


class Url(Struct, gc=False):
    url: str | None = None
    expanded_url: str | None = None


class Entities(Struct, gc=False):
    user_mentions: list[Mention] | None = None
    hashtags: list[Hashtag] | None = None
    urls: list[Url] | None = None


class Extended(Struct, gc=False):
    full_text: str | None = None
    entities: Entities | None = None


class EditHistory(Struct, gc=False):
    edit_tweet_ids: list[str] = []


class Tweet(Struct, gc=False):
    id_str: str | None = None
    id: int | float | str | None = None
    created_at: str | None = None
    text: str | None = None
    full_text: str | None = None
    lang: str | None = None
    user: User | None = None
    user_id_str: str | None = None
    entities: Entities | None = None
    extended_tweet: Extended | None = None
    edit_history: EditHistory | None = None
    retweeted_status: "Tweet | None" = None
    retweeted_status_id_str: str | None = None
    quoted_status: "Tweet | None" = None
    quoted_status_id_str: str | None = None
    in_reply_to_status_id_str: str | None = None
    in_reply_to_status_id: int | float | str | None = None
    in_reply_to_user_id_str: str | None = None
    in_reply_to_user_id: int | float | str | None = None
    in_reply_to_screen_name: str | None = None


_TWEET = Decoder(Tweet)
_NO_ENTITIES = Entities()


def to_records(tweet: Tweet) -> Parsed:
    """Map one post, or raise DamagedRecord."""
    accounts: list[Account] = []
    post_id, edits = _first_version(tweet)
    if post_id is None:
        raise _why_missing(tweet, NO_POST_ID)
    author = _author(tweet, accounts)
    if author is None:
        raise _why_missing(tweet.user or User(id_str=tweet.user_id_str), NO_AUTHOR)
    post = Post(
        platform="x",
        id=post_id,
        author=author,
        created_at=twitter_time(tweet.created_at),
        lang=tweet.lang,
        edits=edits,
    )
    if tweet.retweeted_status is not None or tweet.retweeted_status_id_str:
        original = tweet.retweeted_status or Tweet(id_str=tweet.retweeted_status_id_str)
        post.retweeted_post = _first_version(original)[0]
        post.retweeted_account = _author(original, accounts) or _account_in_prefix(tweet, accounts)
        _copy_content(original, post)
        if not post.text:
            _copy_content(tweet, post)
            post.text = without_retweet_prefix(post.text)
        return Parsed([post], accounts)

    post.quoted_post = _id(tweet.quoted_status_id_str)
    if tweet.quoted_status is not None:
        post.quoted_post = _first_version(tweet.quoted_status)[0] or post.quoted_post
        post.quoted_account = _author(tweet.quoted_status, accounts)
    post.replied_post = _id(tweet.in_reply_to_status_id_str, tweet.in_reply_to_status_id)
    replied_id = _id(tweet.in_reply_to_user_id_str, tweet.in_reply_to_user_id)
    post.replied_account = _key(replied_id, tweet.in_reply_to_screen_name, accounts)
    mentions = [_mentioned(mention, accounts) for mention in _copy_content(tweet, post)]
    post.mentions = tuple(dict.fromkeys(filter(None, mentions)))
    return Parsed([post], accounts)


def _copy_content(tweet: Tweet, post: Post) -> list[Mention]:
    """Give `post` the whole text, hashtags and links of `tweet`, and return the mentions in it."""
    text, entities = tweet.full_text or tweet.text, tweet.entities or _NO_ENTITIES
    mentions = entities.user_mentions or []
    if extended := tweet.extended_tweet:
        text, entities = extended.full_text or text, extended.entities or entities
        mentions = mentions + (entities.user_mentions or [])
    post.text = unescape(text or "")
    post.hashtags = tuple([hashtag.text for hashtag in entities.hashtags or ()])
    post.urls = tuple(
        dict.fromkeys([link for url in entities.urls or () if (link := url.expanded_url or url.url)])
    )
    return mentions


def _id(text: str | None, number: int | float | str | None = None) -> str | None:
    """Prefer the id as text, since the number may have been rounded. Return None if it is unknown or ruined."""
    if text is None:
        if not isinstance(number, int | str):
            return None
        text = str(number)
    return text if text.isdigit() or not (text in UNKNOWN_IDS or is_ruined(text)) else None


def _why_missing(owner: Tweet | User, otherwise: str) -> DamagedRecord:
    has_ruined_id = is_ruined(str(owner.id_str or owner.id))
    return DamagedRecord(RUINED_ID if has_ruined_id else otherwise)


def _first_version(tweet: Tweet) -> tuple[str | None, int]:
    post_id = _id(tweet.id_str, tweet.id)
    if tweet.edit_history and post_id in (history := tweet.edit_history.edit_tweet_ids):
        return history[0], history.index(post_id)
    return post_id, 0


def _key(account_id: str | None, handle: str | None, accounts: list[Account]) -> str | None:
    if account_id is None:
        return handle_key(handle) if handle else None
    if handle and all(account.id != account_id for account in accounts):
        accounts.append(Account(platform="x", id=account_id, handle=handle))
    return account_id


def _mentioned(mention: Mention, accounts: list[Account]) -> str | None:
    return _key(_id(mention.id_str, mention.id), mention.screen_name, accounts)


def _account_in_prefix(retweet: Tweet, accounts: list[Account]) -> str | None:
    if retweet.entities and (retweet.full_text or retweet.text or "").startswith(RETWEET_PREFIX):
        for mention in retweet.entities.user_mentions or ():
            if mention.indices[:1] == [RETWEET_MENTION_START]:
                return _mentioned(mention, accounts)
    return None


def _author(tweet: Tweet, accounts: list[Account]) -> str | None:
    user = tweet.user
    if user is None:
        return _id(tweet.user_id_str)
    key = _id(user.id_str or tweet.user_id_str, user.id) or _key(None, user.screen_name, accounts)
    if key is not None:
        accounts.append(
            Account(
                platform="x",
                id=key,
                handle=user.screen_name,
                name=user.name,
                description=user.description,
                location=user.location,
                created_at=twitter_time(user.created_at),
                followers_count=user.followers_count,
                following_count=user.friends_count,
                posts_count=user.statuses_count,
                protected=user.protected,
                verified=user.verified,
            )
        )
    return key


def _parse(line: bytes, tally: Tally) -> Parsed:
    tweet = decode(_TWEET, line)
    if tweet.user is None and tweet.text is None and tweet.full_text is None:
        raise IgnoredRecord("not a post (a notice of a limit or a deletion, perhaps)")
    return to_records(tweet)


def _matches(record: Mapping[str, Any]) -> bool:
    return isinstance(record.get("user"), dict) and ("id_str" in record or "id" in record)


TWARC_V1 = JsonFormat("twarc v1 JSONL (Twitter API v1.1)", _matches, _parse)

"""X's API v2: the live stream, user look-ups, and the files of twarc2 and 4CAT."""

from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple, TypeVar

from msgspec import Raw
from msgspec.json import Decoder

from ...domain.records import Account, Parsed, Post, handle_key
from ..dates import in_utc
from ..tally import DamagedRecord, IgnoredRecord, Tally
from .decoding import NO_AUTHOR, NO_POST_ID, JsonFormat, WrongShape, decode
from .x_text import RETWEET_MENTION_START, RETWEET_PREFIX, UNKNOWN_IDS, unescape, without_retweet_prefix
from .x_v2_schema import (
    Entities,
    Includes,
    Mention,
    Metrics,
    Page,
    PageOfLinks,
    RawPage,
    StreamLine,
    Tweet,
    User,
    UserName,
    UsersBody,
)

T = TypeVar("T")

_STREAM_LINE = Decoder(StreamLine)
_USERS_BODY = Decoder(UsersBody)
_PAGE = Decoder(Page)
_PAGE_OF_LINKS = Decoder(PageOfLinks)
_RAW_PAGE = Decoder(RawPage)
_TWEET = Decoder(Tweet)
_USER = Decoder(User)
_NO_ENTITIES = Entities()
_NO_INCLUDES = Includes()
_NO_METRICS = Metrics()


class Rule(NamedTuple):
    """A stream rule that a post matched."""

    id: str
    tag: str


class Message(NamedTuple):
    """One line of the filtered stream."""

    parsed: Parsed
    matching_rules: list[Rule]
    errors: list[dict[str, Any]]
    billed_posts: int
    billed_users: int


class UsersPage(NamedTuple):
    """The answer to a user look-up, or one page of a follow list."""

    accounts: list[Account]
    errors: list[dict[str, Any]]
    next_token: str | None


def parse_message(line: bytes) -> Message:
    """Parse one line of the filtered stream. Raise DamagedRecord if it cannot be read."""
    message = decode(_STREAM_LINE, line)
    tweets, includes = _listed(message.data), message.includes or _NO_INCLUDES
    mapper = _Mapper(includes)
    return Message(
        parsed=Parsed([mapper.post(tweet) for tweet in tweets], mapper.accounts()),
        matching_rules=[Rule(str(rule.id), rule.tag or "") for rule in message.matching_rules or ()],
        errors=message.errors or [],
        billed_posts=len(tweets) + len(includes.tweets) + len(includes.posts),
        billed_users=len(includes.users),
    )


def parse_users(body: bytes) -> UsersPage:
    """Parse a user look-up or a page of a follow list. Raise DamagedRecord if it cannot be read."""
    page = decode(_USERS_BODY, body)
    accounts = [_account(user) for user in _listed(page.data) if user.id not in UNKNOWN_IDS]
    return UsersPage(accounts, page.errors or [], page.meta.next_token if page.meta else None)


def _parse_page(line: bytes, tally: Tally, decoder: "Decoder[Page]" = _PAGE) -> Parsed:
    try:
        page = decode(decoder, line)
    except WrongShape as error:
        page = _salvage(line, error, tally)
    if page.data is None or (page.data == [] and page.includes is None):
        raise IgnoredRecord("a message from X with no post in it")
    mapper = _Mapper(page.includes or _NO_INCLUDES)
    posts = []
    for tweet in _listed(page.data):
        try:
            posts.append(mapper.post(tweet))
        except (DamagedRecord, IgnoredRecord) as error:
            tally.reject(error)
    return Parsed(posts, mapper.accounts())


def _salvage(line: bytes, error: WrongShape, tally: Tally) -> Page:
    """Decode a page part by part, and leave out the parts that are damaged."""
    try:
        raw = decode(_RAW_PAGE, line)
    except WrongShape:
        raise error from None

    def sound(decoder: "Decoder[T]", parts: list[Raw]) -> list[T]:
        decoded = []
        for part in parts:
            try:
                decoded.append(decode(decoder, part))
            except DamagedRecord as damage:
                if parts is raw.data:
                    tally.reject(damage)
                else:
                    tally.note("an included post or profile is damaged")
        return decoded

    context = raw.includes.get("tweets", []) + raw.includes.get("posts", [])
    includes = Includes(sound(_USER, raw.includes.get("users", [])), sound(_TWEET, context))
    return Page(sound(_TWEET, raw.data), includes)


def _parse_flattened(line: bytes, tally: Tally) -> Parsed:
    tweet = decode(_TWEET, line)
    references = tweet.referenced_tweets or tweet.referenced_posts or []
    users = [tweet.in_reply_to_user]
    for post in (tweet, *references):
        if user := post.author or post.author_user:
            post.author_id = post.author_id or user.id
            users.append(user)
    mapper = _Mapper(Includes([user for user in users if user]))
    return Parsed([mapper.post(tweet)], mapper.accounts())


class _Mapper:
    """Turns the posts of one message into records, with the help of what the message includes."""

    def __init__(self, includes: Includes) -> None:
        self._context = {tweet.id: tweet for tweet in includes.tweets + includes.posts}
        self._accounts = {user.id: _account(user) for user in includes.users if user.id not in UNKNOWN_IDS}

    def accounts(self) -> list[Account]:
        return list(self._accounts.values())

    def post(self, tweet: Tweet) -> Post:
        author = tweet.author_id
        if author is None or author in UNKNOWN_IDS or not tweet.id:
            raise _why_unusable(tweet)
        post = Post(
            platform="x", id=tweet.id, author=author, created_at=in_utc(tweet.created_at), lang=tweet.lang
        )
        history = tweet.edit_history_tweet_ids or tweet.edit_history_post_ids
        if history and history[0] != tweet.id:
            post.id = history[0]
            post.edits = history.index(tweet.id) if tweet.id in history else len(history)

        for reference in tweet.referenced_tweets or tweet.referenced_posts or ():
            target = self._context.get(reference.id, reference)
            history = target.edit_history_tweet_ids or target.edit_history_post_ids
            target_id, target_author = history[0] if history else _known(target.id), _known(target.author_id)
            if reference.type in ("retweeted", "reposted"):
                post.retweeted_post = target_id
                post.retweeted_account = target_author or self._account_in_prefix(tweet)
                post.quoted_post = post.quoted_account = post.replied_post = post.replied_account = None
                _copy_content(target if target.text else tweet, post)
                if not target.text:
                    post.text = without_retweet_prefix(post.text)
                return post
            if reference.type == "quoted":
                post.quoted_post, post.quoted_account = target_id, target_author
            elif reference.type == "replied_to":
                post.replied_post, post.replied_account = target_id, target_author

        post.replied_account = _known(tweet.in_reply_to_user_id) or post.replied_account
        mentions = _copy_content(tweet, post)
        if mentions:
            post.mentions = tuple(dict.fromkeys(filter(None, map(self._mentioned, mentions))))
        return post

    def _mentioned(self, mention: Mention) -> str | None:
        key = _known(mention.id)
        if key is None:
            return handle_key(mention.username) if mention.username else None
        if key not in self._accounts and mention.username:
            self._accounts[key] = Account(platform="x", id=key, handle=mention.username)
        return key

    def _account_in_prefix(self, retweet: Tweet) -> str | None:
        """Return the account in "RT @name". X leaves that mention out once the account has been renamed."""
        if retweet.entities and (retweet.text or "").startswith(RETWEET_PREFIX):
            for mention in retweet.entities.mentions or ():
                if mention.start == RETWEET_MENTION_START:
                    return self._mentioned(mention)
        return None


def _copy_content(tweet: Tweet, post: Post) -> list[Mention] | None:
    """Give `post` the whole text, hashtags and links of `tweet`, and return the mentions in it."""
    text, entities = tweet.text or "", tweet.entities or _NO_ENTITIES
    mentions = entities.mentions
    note = tweet.note_tweet or tweet.note_post
    if note and note.text:
        text, entities = note.text, note.entities or entities
        # The long text leaves out the prefix of a reply, which the short one has.
        mentions = (mentions or []) + (entities.mentions or [])
    post.text = unescape(text)
    if entities.hashtags:
        post.hashtags = tuple([hashtag.tag for hashtag in entities.hashtags])
    if entities.urls:
        post.urls = tuple(
            dict.fromkeys([link for url in entities.urls if (link := url.expanded_url or url.url)])
        )
    return mentions


def _why_unusable(tweet: Tweet) -> DamagedRecord | IgnoredRecord:
    if tweet.username is not None and tweet.text is None:
        return IgnoredRecord("a profile, not a post")
    if not tweet.id and tweet.text is None and tweet.author_id is None:
        return IgnoredRecord("not a post (a count of posts, perhaps)")
    return DamagedRecord(NO_AUTHOR if tweet.id else NO_POST_ID)


def _account(user: UserName) -> Account:
    if type(user) is not User:
        return Account(platform="x", id=user.id, handle=user.username)
    metrics = user.public_metrics or _NO_METRICS
    return Account(
        platform="x",
        id=user.id,
        handle=user.username,
        name=user.name,
        description=user.description,
        location=user.location,
        created_at=in_utc(user.created_at),
        protected=user.protected,
        verified=user.verified,
        followers_count=metrics.followers_count,
        following_count=metrics.following_count,
        posts_count=metrics.post_count if metrics.tweet_count is None else metrics.tweet_count,
    )


def _known(key: str | None) -> str | None:
    return None if key in UNKNOWN_IDS else key


def _listed(data: list[T] | T | None) -> list[T]:
    return [] if data is None else data if isinstance(data, list) else [data]


def _is_page(record: Mapping[str, Any]) -> bool:
    if "data" in record:
        return isinstance(record["data"], list | dict)
    return "id" not in record and not record.keys().isdisjoint(("errors", "meta", "__twarc"))


def _is_flattened(record: Mapping[str, Any]) -> bool:
    return "id" in record and ("author_id" in record or "__twarc" in record)


PAGES = JsonFormat(
    "twarc2 pages or stream (X API v2)",
    _is_page,
    _parse_page,
    parse_links=partial(_parse_page, decoder=_PAGE_OF_LINKS),
)
FLATTENED = JsonFormat("twarc2 flattened or 4CAT (X API v2)", _is_flattened, _parse_flattened)

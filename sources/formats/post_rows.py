"""From one row of a table to a post. Every tabular format goes through here, as cells named by their role."""

import re
from collections.abc import Callable
from datetime import datetime
from typing import Any

from msgspec.json import Decoder

from ...domain.records import Account, Parsed, Post, handle_key
from ..cells import MISSING_MARKS, clean_id, is_account_id
from ..dates import twitter_time
from ..streams import UNREADABLE
from ..tally import DamagedRecord, Tally
from . import bluesky
from .decoding import NO_AUTHOR, NO_POST_ID, decode
from .x_text import unescape

# By role. A role is absent if the table has no column for it, and "" if the cell is empty.
Cells = dict[str, str]

_RETWEET_PREFIX = re.compile(r"\s*RT @(\w+)(?:: ?|\s|$)", re.ASCII)
_MENTION = {
    "x": re.compile(r"(?<![\w@/])@(\w{1,15})(?![\w@])", re.ASCII),
    "bluesky": re.compile(r"(?<![\w@/])@([a-z0-9-]+(?:\.[a-z0-9-]+)+)", re.ASCII | re.IGNORECASE),
}
# The range adds the vowel signs and accents that \w leaves out.
_HASHTAG = re.compile(r"(?<![\w&/])#(?!\d+\b)([\w\u0300-\u036f\u0900-\u0963\u0966-\u0e4e]+)")
_LINK = re.compile(r"https?://(?:(?![,;]https?://)[^\s|\"…])*[^\s|\"…,;.'\]]")
_LIST_ITEM = re.compile(r"[^\s|;,\[\]\"']+")
_POST_LINK = re.compile(r"https?://(?:[\w.]+/.*status(?:es)?/(\d+)|bsky\.app/profile/([^/]+)/post/(\w+))")
_COUNT = re.compile(r"(\d{1,12})(?:\.0)?")
_FLAGS = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}
_JSON_LIST = Decoder(list[str | int | dict[str, Any]])


def flag(cell: str | None) -> bool | None:
    return _FLAGS.get(cell.strip().lower()) if cell else None


def list_items(cell: str, key: str = "") -> list[str]:
    """Split a list, whether it is joined by any usual mark or is JSON. `key` picks from JSON objects."""
    if cell.startswith("[{"):
        items = decode(_JSON_LIST, cell.encode())
        return [str(value) for item in items if (value := item.get(key) if isinstance(item, dict) else item)]
    if "\\u" in cell and cell.startswith('["'):
        return list(map(str, decode(_JSON_LIST, cell.encode())))
    return _LIST_ITEM.findall(cell)


def post_id(cell: str) -> str:
    """Return the id of the post that a cell names or links to, or ""."""
    if not cell.isdigit() and (link := _POST_LINK.match(cell.strip())):
        return link[1] or f"at://{link[2]}/{bluesky.POSTS}/{link[3]}"
    return clean_id(cell)


def first_language(cell: str) -> str:
    tags = [tag for tag in list_items(cell) if tag not in MISSING_MARKS]
    return (bluesky.language(tags[0]) or "") if tags else ""


def mentioned_in(text: str, platform: str) -> list[str]:
    return _MENTION.get(platform, _MENTION["x"]).findall(text)


class RowMapper:
    """Maps the rows of one table."""

    def __init__(
        self,
        platform: str,
        known_format: bool,
        tally: Tally,
        time_of: Callable[[Cells, str], datetime | None],
    ) -> None:
        self._platform = platform
        # Otherwise a column of accounts may hold ids or handles.
        self._known_format = known_format
        self._tally = tally
        self._time_of = time_of
        self._accounts: dict[str, Account] = {}

    def to_records(self, cells: Cells) -> Parsed:
        """Map one row, or raise DamagedRecord."""
        self._accounts = {}
        own_id = post_id(cells["id"])
        if not own_id:
            raise DamagedRecord(NO_POST_ID)
        text = cells.get("text", "")
        if UNREADABLE in text:
            self._tally.note("some characters of the text are lost; was the file saved as UTF-8?")
        post = Post(
            platform=self._platform,
            id=own_id,
            author=self._author(cells),
            created_at=self._time_of(cells, own_id),
            text=unescape(text) if self._platform == "x" else text,
            lang=cells.get("lang", "").strip() or None,
        )
        if own_id in (versions := list_items(cells.get("versions", ""))):
            post.id, post.edits = versions[0], versions.index(own_id)
        if not self._read_retweet(cells, post):
            post.quoted_post, post.quoted_account = self._target(cells, "quoted")
            post.replied_post, post.replied_account = self._target(cells, "replied")
            post.mentions = self._mentions(cells)
        tags = list_items(cells["hashtags"], "tag") if "hashtags" in cells else _HASHTAG.findall(post.text)
        post.hashtags = tuple([tag.removeprefix("#") for tag in tags])
        links = cells.get("urls", post.text)
        links = (
            list_items(links, "expanded_url")
            if links.startswith("[{") and "urls" in cells
            else _LINK.findall(links)
        )
        post.urls = tuple(dict.fromkeys(links))
        return Parsed([post], list(self._accounts.values()))

    def _author(self, cells: Cells) -> str:
        account, handle = cells.get("author", ""), cells.get("author_handle", "")
        key = self._key(account, handle)
        if key is None:
            for cell in (account, handle):
                clean_id(cell)  # raises the better reason, if the cell is damaged rather than empty
            raise DamagedRecord(NO_AUTHOR)
        profile = self._accounts.setdefault(key, Account(platform=self._platform, id=key))
        if key.startswith("@"):
            profile.handle = self._clean(handle).removeprefix("@") or self._clean(account).removeprefix("@")
        profile.name = cells.get("name") or None
        profile.description = cells.get("description") or None
        profile.location = cells.get("location") or None
        profile.created_at = twitter_time(cells.get("joined"))
        profile.followers_count = _count(cells.get("followers"))
        profile.following_count = _count(cells.get("following"))
        profile.posts_count = _count(cells.get("posts"))
        profile.verified, profile.protected = flag(cells.get("verified")), flag(cells.get("protected"))
        return key

    def _read_retweet(self, cells: Cells, post: Post) -> bool:
        """Fill in what the post retweets, and tell whether it is a retweet."""
        post.retweeted_post, post.retweeted_account = self._target(cells, "retweeted")
        prefix = _RETWEET_PREFIX.match(post.text)
        says = flag(cells.get("is_retweet"))
        has_columns = "retweeted_post" in cells or "retweeted_account" in cells or "retweeted_handle" in cells
        if not (post.is_retweet or says or (prefix and says is None and not has_columns)):
            return False
        if prefix is None:
            return True
        named = prefix[1].lower()
        if post.retweeted_account is None:
            # Where the original's id is given, trust the prefix only if the platform listed it as a
            # mention. It does not for an account that has been renamed.
            listed = map(handle_key, list_items(cells.get("mentions", named), "username"))
            if post.retweeted_post is None or handle_key(named) in listed:
                post.retweeted_account = handle_key(named)
        if not cells.get("text_is_original") or post.retweeted_account in (None, handle_key(named)):
            post.text = post.text[prefix.end() :] or post.text
        return True

    def _target(self, cells: Cells, kind: str) -> tuple[str | None, str | None]:
        cell = cells.get(f"{kind}_post")
        target = self._clean(cell, post_id) if cell else ""
        account = self._key(cells.get(f"{kind}_account", ""), cells.get(f"{kind}_handle", ""))
        if target in MISSING_MARKS:
            target = ""
        elif self._platform == "bluesky" and self._known_format and not bluesky.is_post(target):
            # A quoted feed or list, or words such as DELETED.
            return None, None if target.startswith("at://") else account
        account = bluesky.author_of(target) or account
        return target or None, account

    def _mentions(self, cells: Cells) -> tuple[str, ...]:
        ids = list_items(cells.get("mention_ids", ""))
        if "mentions" in cells or ids:
            names = list_items(cells.get("mentions", ""), "username")
        else:
            names = mentioned_in(cells.get("text", ""), self._platform)
        if len(ids) == len(names):
            keys = map(self._key, ids, names)
        elif len(ids) > len(names):
            keys = (self._key(account, "") for account in ids)
        else:
            text = cells.get("text", "")
            # A number is an id, unless the text shows it to be a handle.
            keys = (
                self._key(name, "") if is_account_id(name) and f"@{name}" not in text else self._key("", name)
                for name in names
            )
        return tuple(dict.fromkeys(filter(None, keys)))

    def _key(self, account: str, handle: str) -> str | None:
        """Return the key for a cell that holds an id or a handle, and a cell that holds a handle."""
        if not (account or handle):
            return None
        account, handle = self._clean(account), self._clean(handle)
        if handle.startswith("did:"):
            account, handle = handle, ""
        if self._known_format:
            account = "" if account in MISSING_MARKS else account
        elif account and not is_account_id(account):
            account, handle = "", handle or account
        handle = "" if handle == bluesky.NO_HANDLE else handle.removeprefix("@")
        if not account:
            return handle_key(handle) if handle else None
        if handle and account not in self._accounts:
            self._accounts[account] = Account(platform=self._platform, id=account, handle=handle)
        return account

    def _clean(self, cell: str, clean: Callable[[str], str] = clean_id) -> str:
        """Return a damaged cell as empty, with a note: the rest of the post is still good."""
        try:
            return clean(cell)
        except DamagedRecord as error:
            self._tally.note(str(error))
            return ""


def _count(cell: str | None) -> int | None:
    match = _COUNT.fullmatch(cell.strip()) if cell else None
    return int(match[1]) if match else None

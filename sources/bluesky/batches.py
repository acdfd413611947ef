"""From Jetstream's messages to the batch that they add up to."""

from ...domain.activity import Act, Position
from ..firehose import Batch, Sighting
from ..formats.bluesky import FOLLOWS, LIKES, POSTS, REPOSTS, Event, parse_event
from ..live import ServerTrouble
from ..tally import DamagedRecord
from .matching import Matcher
from .skimming import searchable_text

# Both are far above real use, and keep a batch within what MongoDB takes.
MAX_RECORD_BYTES = 2**20
MAX_ID_LENGTH = 1024


class BatchBuilder:
    def __init__(self, matcher: Matcher, server: str) -> None:
        self._matcher, self._server = matcher, server
        self._batch = Batch(matcher.topics)
        self._last: Event | None = None
        self._passed_over: bytes | None = None  # the last message, if it was not parsed

    def add(self, message: bytes) -> None:
        """Raise `ServerTrouble` if the message is the error with which the server ends a connection."""
        # The first is parsed in any case, for its position.
        text = searchable_text(message) if self._last else None
        if text is None or self._matcher.may_match(text):
            self._add_parsed(message)
        else:
            self._batch.events += 1
            self._passed_over = message

    def finish(self) -> Batch:
        if self._passed_over:
            self._batch.events -= 1
            self._add_parsed(self._passed_over)
        self._batch.last = self._last and self._position(self._last)
        return self._batch

    def _add_parsed(self, message: bytes) -> None:
        batch = self._batch
        try:
            event = parse_event(message, forgiving=True)
        except DamagedRecord:
            batch.damaged.add(hash(message))
            return
        if event.kind == "error":
            raise ServerTrouble(f"Jetstream ended the connection ({str(event.status)[:100]}).")
        if event.time_us is None:
            batch.is_outdated |= event.status == "OutdatedCursor"
            if event.kind == "commit":
                batch.damaged.add(hash(message))
            return
        batch.events += 1
        batch.first, self._last, self._passed_over = batch.first or self._position(event), event, None
        if (
            len(message) > MAX_RECORD_BYTES
            or len(event.did) + len(event.uri or "") + len(event.subject or "") > MAX_ID_LENGTH
        ):
            return
        if event.kind == "commit":
            self._add_commit(event, event.time_us)
        else:
            self._add_account_event(event)

    def _position(self, event: Event) -> Position:
        return Position(event.time_us or 0, self._server, event.seq)

    def _add_commit(self, event: Event, time_us: int) -> None:
        batch, uri, collection = self._batch, event.uri or "", event.collection
        if event.operation == "delete":
            if collection == LIKES:
                batch.likes.pop(uri, None)
                batch.unlikes.append(uri)
            elif collection == FOLLOWS:
                batch.follows.pop(uri, None)
                batch.unfollows[uri] = event.did
            elif collection in (POSTS, REPOSTS):
                batch.posts.pop(uri, None)
                batch.deleted_posts.append(uri)
        elif post := event.post:
            topics = ()
            if collection == POSTS:
                addresses = (*event.addresses, *post.urls)
                topics = self._matcher.topics_of(event.prose, post.hashtags, addresses, event.languages)
            # A later version belongs wherever the earlier one does, whatever it says now.
            if earlier := batch.posts.get(uri):
                topics = {*topics, *earlier.topics}
            if topics or collection == REPOSTS or post.edits:
                batch.posts[uri] = Sighting(post, time_us, topics)
        elif event.subject:
            acts = batch.likes if collection == LIKES else batch.follows
            acts[uri] = Act(uri, event.did, event.subject, time_us)

    def _add_account_event(self, event: Event) -> None:
        batch, did = self._batch, event.did
        if event.kind == "identity" and event.handle:
            batch.handles[did] = event.handle
        elif event.kind == "account" and event.active is False and event.status == "deleted":
            batch.deleted_accounts.add(did)
        elif event.kind == "account" and event.active is not None:
            batch.inactive[did] = None if event.active else event.status or "inactive"
        elif event.kind == "sync":
            batch.resent_accounts.add(did)
            batch.posts = {uri: seen for uri, seen in batch.posts.items() if seen.post.author != did}
            batch.likes = {uri: like for uri, like in batch.likes.items() if like.actor != did}

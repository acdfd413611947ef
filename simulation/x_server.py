"""A loopback server that presents a `World` over X's v2 protocol."""

import math
import re
import socket
from collections import deque
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, Self
from urllib.parse import parse_qsl

from msgspec.json import encode

from ..domain.errors import InputError
from .loopback import HOST, FairLock, Handler, LoopbackServer, reply_head, within
from .world import World
from .x_limits import REQUEST_LIMITS, Billed, RateLimit
from .x_parameters import MAX_PAGE, Query
from .x_payloads import MessageWriter
from .x_posts import PostEndpoints
from .x_problems import Json, Refusal, no_rules, too_many_connections
from .x_rules import Rule, RuleBook
from .x_stream import Stream
from .x_users import UserEndpoints

LOGGED_REQUESTS = 20_000
MAX_BODY_BYTES = 8 * 1024 * 1024
# How long a new connection waits for the server to notice that the previous one has gone.
SLOT_GRACE_SECONDS = 0.25
_STREAM = "GET /2/tweets/search/stream"
_FOLLOW_LIST = re.compile(r"(?<=^/2/users/)[^/]+(?=/follow(?:ers|ing)$)")


class Request(NamedTuple):
    method: str
    path: str
    query: Query


class XServer:
    """Serves `world` on 127.0.0.1 from threads, for the length of a ``with`` block.

    `window` is the length in seconds of a rate-limit window, and `posts_per_second` paces the stream. With no
    `token`, any bearer token is accepted. If `live`, the stream is as unforgiving as X's: it has only what is
    published while a client is connected and a rule is in force.

    Attributes that a test may set: `page_limit`, the most entries on any page; `keep_alive`, the seconds of
    silence before the next connection gets a blank line; and ``limits[endpoint].limit``.
    """

    def __init__(
        self,
        world: World,
        *,
        port: int = 0,
        window: float = 1.0,
        posts_per_second: float | None = None,
        token: str | None = None,
        live: bool = False,
    ) -> None:
        for name, value in (("rate-limit window", window), ("number of posts a second", posts_per_second)):
            if value is not None and not 0 < value < math.inf:
                raise InputError(f"The {name} is {value}. Give a number above zero.")
        self.world = world
        self.page_limit: int | None = None
        self.second_connections = 0  # refused because another client held the stream
        self.keep_alive = min(window, 20.0)
        self.limits = {endpoint: RateLimit(limit, window) for endpoint, limit in REQUEST_LIMITS.items()}
        self._token, self._is_live = token, live
        self._lock = FairLock()
        self._billed = Billed()
        self._requests: deque[Request] = deque(maxlen=LOGGED_REQUESTS)
        self._faults: list[tuple[str, Refusal]] = []
        self._rules = RuleBook()
        self._users = UserEndpoints(world)
        self._posts = PostEndpoints(world, self._billed)
        self._stream = Stream(world, self._rules, self._billed, self._lock, posts_per_second)
        self._listener = LoopbackServer(port, partial(_Handler, self))
        self.url = f"http://{HOST}:{self._listener.server_address[1]}"

    def __enter__(self) -> Self:
        self._listener.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._listener.stop()

    @property
    def billed(self) -> Billed:
        with self._lock:
            return replace(self._billed)

    @property
    def requests(self) -> list[Request]:
        """The latest requests, oldest first, including those that were refused."""
        with self._lock:
            return list(self._requests)

    @property
    def rules(self) -> list[Rule]:
        with self._lock:
            return list(self._rules.matchers)

    @property
    def sent_ids(self) -> list[str]:
        """The `Post.id` of each line that the stream has sent, in order."""
        with self._lock:
            return list(self._stream.sent_ids)

    @property
    def exhausted(self) -> bool:
        """Whether every post that matches a rule has been sent. False until there has been a rule."""
        return self._stream.exhausted()

    @property
    def connected(self) -> bool:
        """Whether a client holds the stream."""
        return self._stream.slot.locked() and not self._stream.stalled.is_set()

    def add_rule(self, value: str, tag: str | None = None) -> Rule:
        """Add a rule, as another deployment of the same app would."""
        with self._lock:
            return self._rules.add(value, tag)

    def fail_next(
        self,
        path_suffix: str,
        status: int,
        body: Json | bytes | None = None,
        times: int = 1,
        headers: Json | None = None,
    ) -> None:
        """Refuse the next requests whose path ends so, by default with X's body for that status."""
        with self._lock:
            self._faults += [(path_suffix, Refusal(status, body, headers)) for _ in range(times)]

    def cut_stream(self) -> None:
        """Drop the open stream connection, if there is one, without the chunk that ends a reply."""
        self._stream.cut.set()

    def stall_stream(self) -> None:
        """Leave the open connection open, and send nothing more on it."""
        self._stream.stalled.set()

    def garble_next(self, posts: int = 1) -> None:
        """Send only half the line of each of the next posts."""
        with self._lock:
            self._stream.garbles += posts

    def inject(self, line: bytes) -> None:
        """Send a line of any content ahead of the next posts, now or once a client connects."""
        self._stream.injected.append(line.removesuffix(b"\r\n") + b"\r\n")

    def _serve(self, handler: "_Handler", request: Request, body: bytes) -> None:
        endpoint = f"{request.method} {_FOLLOW_LIST.sub(':id', request.path)}"
        headers: dict[str, int] = {}
        try:
            with self._lock:
                self._requests.append(request)
                self._admit(request, endpoint, handler.headers.get("Authorization", ""), headers)
                answer = None if endpoint == _STREAM else self._answer(request, body)
            if answer is None:
                self._serve_stream(handler, request.query, headers)
            else:
                created = request.method == "POST" and "data" in answer
                handler.reply(201 if created else 200, headers, answer)
        except Refusal as refusal:
            handler.reply(refusal.status, headers | refusal.headers, refusal.body)

    def _admit(self, request: Request, endpoint: str, authorization: str, headers: dict[str, int]) -> None:
        """Refuse a request that may not go on, and put the state of its rate limit into `headers`."""
        scheme, _, token = authorization.partition(" ")
        if scheme.lower() != "bearer" or not token.strip() or self._token not in (None, token):
            raise Refusal(401)
        limit = self.limits.get(endpoint)
        if limit is None:
            raise Refusal(404)
        admitted = limit.admit()
        headers |= limit.headers()
        for fault in self._faults:
            suffix, refusal = fault
            if request.path.endswith(suffix):
                self._faults.remove(fault)
                headers |= limit.headers(spent=refusal.status == 429)
                raise refusal
        if not admitted:
            raise Refusal(429)
        if endpoint == _STREAM and not self._rules.matchers:
            raise no_rules()

    def _answer(self, request: Request, body: bytes) -> Json:
        page_limit = self.page_limit or MAX_PAGE
        match request.path.split("/")[2:]:
            case ["users", user_id, "followers" | "following" as direction]:
                answer = self._users.follow_page(user_id, direction, request.query, page_limit)
                self._billed.follows += len(answer.get("data", ()))
            case ["users", *by_name]:
                answer = self._users.lookup("usernames" if by_name else "ids", request.query)
                self._billed.users += len(answer.get("data", ()))
            case ["tweets"]:
                answer = self._posts.lookup(request.query)
            case ["tweets", "search", "recent"]:
                answer = self._posts.search(request.query, page_limit)
            case _ if request.method == "POST":
                earlier = set(self._rules.matchers)
                answer = self._rules.change(request.query, body)
                if self._is_live:
                    self._stream.skip_to_now([rule.value for rule in self._rules.matchers.keys() - earlier])
            case _:
                answer = self._rules.listing(request.query, page_limit)
        return answer

    def _serve_stream(self, handler: "_Handler", query: Query, headers: dict[str, int]) -> None:
        writer = MessageWriter(self.world, query)
        if not within(SLOT_GRACE_SECONDS, partial(self._stream.slot.acquire, blocking=False)):
            self.second_connections += 1
            raise too_many_connections()
        try:
            self._stream.cut.clear()
            self._stream.stalled.clear()
            if self._is_live:
                with self._lock:
                    self._stream.skip_to_now([rule.value for rule in self._rules.matchers])
            self._stream.pump(handler.begin_stream(headers), writer, self.keep_alive)
        finally:
            self._stream.slot.release()


class _Handler(Handler):
    def __init__(self, x_server: XServer, *args: Any) -> None:
        self._x_server = x_server
        super().__init__(*args)

    def do_GET(self) -> None:
        length = self.headers.get("Content-Length", "0")
        if not re.fullmatch(r"[0-9]{1,9}", length) or int(length) > MAX_BODY_BYTES:
            self.close_connection = True
            self.reply(413, {"connection": "close"}, Refusal(413).body)
            return
        path, _, query = self.path.partition("?")
        request = Request(self.command, path, dict(parse_qsl(query, keep_blank_values=True)))
        self._x_server._serve(self, request, self.rfile.read(int(length)))

    do_POST = do_DELETE = do_GET

    def reply(self, status: int, headers: Json, body: Json | bytes) -> None:
        content = body if isinstance(body, bytes) else encode(body)
        self.wfile.write(_head(status, headers | {"content-length": len(content)}) + content)

    def begin_stream(self, headers: Json) -> socket.socket:
        self.close_connection = True
        self.wfile.write(_head(200, headers | {"transfer-encoding": "chunked"}))
        return self.connection


def _head(status: int, headers: Json) -> bytes:
    return reply_head(status, {"content-type": "application/json; charset=utf-8"} | headers)

"""A loopback server that presents a `World` as Bluesky does: Jetstream, and the public API."""

import hashlib
import threading
from base64 import b64encode
from collections import deque
from functools import partial
from typing import Any, NamedTuple, Self
from urllib.parse import parse_qs

from msgspec.json import encode

from ..domain.clock import Clock
from .bluesky_api import AppView, Query
from .bluesky_records import Json, Records
from .jetstream import V1_PATH, V2_PATH, Log, Subscriber, XrpcError
from .loopback import HOST, Handler, LoopbackServer, reply_head, within
from .world import Change, World

LOGGED_REQUESTS = 20_000
# How long a new connection waits for the server to notice that the previous one has gone.
GRACE_SECONDS = 0.5
_WEBSOCKET_GUID = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"


class Request(NamedTuple):
    path: str
    query: Query


class _Fault(NamedTuple):
    path_suffix: str
    status: int
    body: Json | bytes
    headers: Json


class BlueskyServer:
    """Serves `world` on 127.0.0.1 from threads, for the length of a ``with`` block.

    The posts that the world already has are played once the first client has connected. Every later change is
    an event as it happens, whether anybody listens or not. `versions` are the Jetstream protocols served.
    """

    def __init__(
        self,
        world: World,
        *,
        port: int = 0,
        versions: tuple[int, ...] = (1, 2),
        first_seq: int = 1000,
        clock: Clock | None = None,
    ) -> None:
        self.world = world
        self.records = Records(world)
        self.api = AppView(world, self.records)
        self.log = Log(clock or Clock(), first_seq)
        self.ping_every = 30.0  # seconds
        self.subscribers: list[Subscriber] = []
        self.most_subscribers = 0  # at one time
        self._versions = {
            path: version for version, path in ((1, V1_PATH), (2, V2_PATH)) if version in versions
        }
        self._lock = threading.Lock()
        self._unplayed = range(world.post_count)
        self._requests: deque[Request] = deque(maxlen=LOGGED_REQUESTS)
        self._faults: list[_Fault] = []
        self._listener = LoopbackServer(port, partial(_Handler, self))
        address = f"{HOST}:{self._listener.server_address[1]}"
        self.api_url, self._socket_url = f"http://{address}", f"ws://{address}"

    def __enter__(self) -> Self:
        self.world.watchers.append(self._log_change)
        self._listener.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.world.watchers.remove(self._log_change)
        self.cut_stream()
        self._listener.stop()

    def stream_url(self, version: int | None = None) -> str:
        """Return the address of one protocol or, with none, the bare host."""
        return self._socket_url + {1: V1_PATH, 2: V2_PATH, None: ""}[version]

    def environment(self, version: int | None = None) -> dict[str, str]:
        """Return the settings that point a crawl here."""
        return {
            "FLOCKMAP_BLUESKY_STREAM_URL": self.stream_url(version),
            "FLOCKMAP_BLUESKY_API_URL": self.api_url,
        }

    @property
    def connected(self) -> bool:
        return any(not (each.is_cut or each.is_stalled) for each in list(self.subscribers))

    @property
    def requests(self) -> list[Request]:
        """The latest requests, oldest first, including those that were refused."""
        with self._lock:
            return list(self._requests)

    def fail_next(
        self,
        path_suffix: str,
        status: int,
        body: Json | bytes = b"<html><body>Something went wrong.</body></html>",
        times: int = 1,
        headers: Json | None = None,
    ) -> None:
        """Answer so the next requests whose path ends with `path_suffix`."""
        with self._lock:
            self._faults += [_Fault(path_suffix, status, body, headers or {})] * times

    def cut_stream(self) -> None:
        """Drop the open connections, with no closing handshake."""
        for subscriber in list(self.subscribers):
            subscriber.is_cut = True

    def stall_stream(self) -> None:
        """Leave the open connections open, and send nothing more on them."""
        for subscriber in list(self.subscribers):
            subscriber.is_stalled = True

    def garble_next(self, events: int = 1) -> None:
        """Send only half of each of the next events. A replay gets them whole."""
        for subscriber in list(self.subscribers):
            subscriber.garbles += events

    def repeat_last(self, events: int) -> None:
        for subscriber in list(self.subscribers):
            subscriber.orders.append(events)

    def inject(self, message: bytes) -> None:
        """Send a message of any content on the open connections. It is not in the log."""
        for subscriber in list(self.subscribers):
            subscriber.orders.append(message)

    def _log_change(self, change: Change) -> None:
        self.log.append(self.records.event(change))

    def _serve(self, handler: "_Handler", request: Request) -> None:
        with self._lock:
            self._requests.append(request)
            fault = next((each for each in self._faults if request.path.endswith(each.path_suffix)), None)
            if fault:
                self._faults.remove(fault)
        try:
            if fault:
                handler.reply(fault.status, fault.body, fault.headers)
            elif request.path in self._versions and "Sec-WebSocket-Key" in handler.headers:
                self._subscribe(handler, Subscriber(self.log, self._versions[request.path], request.query))
            elif request.path.endswith(".searchPosts"):
                handler.reply(403, b"<html><body>Request forbidden by administrative rules.</body></html>")
            elif request.path.startswith("/xrpc/app.bsky."):
                with self._lock:
                    answer = self.api.answer(request.path.removeprefix("/xrpc/"), request.query)
                handler.reply(200, answer)
            else:
                handler.reply(404, b"404 page not found")
        except XrpcError as error:
            handler.reply(error.status, error.body)

    def _subscribe(self, handler: "_Handler", subscriber: Subscriber) -> None:
        within(GRACE_SECONDS, lambda: not self.subscribers)
        with self._lock:
            archive, self._unplayed = self._unplayed, range(0)
            for post in map(self.world.post_at, archive):
                self._log_change(Change("publish", self.world.profile(post.author), post))
            self.subscribers.append(subscriber)
            self.most_subscribers = max(self.most_subscribers, len(self.subscribers))
        try:
            handler.accept_websocket()
            subscriber.pump(handler.connection, self.ping_every)
        finally:
            self.subscribers.remove(subscriber)


class _Handler(Handler):
    def __init__(self, bluesky: BlueskyServer, *args: Any) -> None:
        self._bluesky = bluesky
        super().__init__(*args)

    def do_GET(self) -> None:
        path, _, query = self.path.partition("?")
        self._bluesky._serve(self, Request(path, parse_qs(query, keep_blank_values=True)))

    def reply(self, status: int, body: Json | bytes, headers: Json | None = None) -> None:
        content, kind = (body, "text/html") if isinstance(body, bytes) else (encode(body), "application/json")
        head = {"content-type": kind, "content-length": len(content)} | (headers or {})
        self.wfile.write(reply_head(status, head) + content)

    def accept_websocket(self) -> None:
        self.close_connection = True
        digest = hashlib.sha1((self.headers["Sec-WebSocket-Key"] + _WEBSOCKET_GUID).encode()).digest()
        head = {
            "upgrade": "websocket",
            "connection": "Upgrade",
            "sec-websocket-accept": b64encode(digest).decode(),
        }
        self.wfile.write(reply_head(101, head))

"""A threaded TCP server on 127.0.0.1 that leaves no thread or connection behind."""

import socket
import socketserver
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from typing import Any

from ..domain.errors import InputError

HOST = "127.0.0.1"
_STEP = 0.005  # seconds


def reply_head(status: int, headers: dict[str, Any]) -> bytes:
    lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    return f"HTTP/1.1 {status} {HTTPStatus(status).phrase}\r\n{lines}\r\n".encode()


def within(seconds: float, condition: Callable[[], object]) -> bool:
    """Wait for another thread. Steps are counted, so that a pause of the whole process uses up no time."""
    for _ in range(round(seconds / _STEP)):
        if condition():
            return True
        time.sleep(_STEP)
    return False


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, format: str, *args: Any) -> None:
        """Keep the terminal for the command's own output."""


class FairLock:
    """A lock that passes to a waiting thread. A busy stream would win a plain one back each time."""

    def __init__(self) -> None:
        self._next_in_line = threading.Lock()
        self._held = threading.Lock()

    def __enter__(self) -> None:
        with self._next_in_line:
            self._held.acquire()

    def __exit__(self, *_: object) -> None:
        self._held.release()


class LoopbackServer(socketserver.TCPServer):
    # On Windows this option would let two servers share a port.
    allow_reuse_address = sys.platform != "win32"
    request_queue_size = 128

    def __init__(self, port: int, handler: Callable[..., socketserver.BaseRequestHandler]) -> None:
        try:
            super().__init__((HOST, port), handler)
        except (OSError, OverflowError) as error:
            raise InputError(
                f"Cannot listen on port {port} of {HOST}: {getattr(error, 'strerror', error)}. "
                "Choose another port, or 0 for any free one."
            ) from error
        self._clients: dict[socket.socket, threading.Thread] = {}
        self._acceptor = threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True)

    def start(self) -> None:
        self._acceptor.start()

    def stop(self) -> None:
        self.shutdown()
        self._acceptor.join()
        self.server_close()
        for client, thread in self._clients.copy().items():
            with suppress(OSError):
                client.shutdown(socket.SHUT_RDWR)
            thread.join()

    def process_request(self, request: Any, client_address: Any) -> None:
        thread = threading.Thread(target=self._serve_client, args=(request, client_address), daemon=True)
        self._clients[request] = thread
        thread.start()

    def _serve_client(self, client: socket.socket, address: Any) -> None:
        try:
            with suppress(ConnectionError):
                self.finish_request(client, address)
        finally:
            self.shutdown_request(client)
            del self._clients[client]

"""A client's connection to a policy server, on which nothing waits for ever."""

import logging
import socket
import struct
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException
from websockets.sync.client import connect

from abot_core.errors import AbotError
from abot_core.wire import MAX_BYTES, Message, authorization, pack, recycle_buffers, unpack

CONNECTING = 10.0
"""Seconds that a server gets to accept a connection."""

QUIET = logging.Logger("abot.websockets", logging.CRITICAL)
"""For websockets, whose own log has tracebacks and, at debug level, the API key."""


class LinkLostError(AbotError):
    """The connection has ended, and the episode with it."""


class Link:
    """Requests and replies, for one thread. `greeting` is the server's first message."""

    def __init__(self, url: str, path: str, seconds: float = CONNECTING) -> None:
        self._url = url
        self._id = self._forgotten = 0
        recycle_buffers()
        key = authorization()
        with self._explained(seconds), ExitStack() as stack:
            self._connection = stack.enter_context(
                connect(
                    url.rstrip("/") + path,
                    additional_headers={"Authorization": key} if key else None,
                    compression=None,
                    proxy=None,
                    open_timeout=CONNECTING,
                    close_timeout=1.0,
                    max_size=MAX_BYTES,
                    logger=QUIET,
                )
            )
            self.greeting = self._checked(unpack(self._connection.recv(seconds)))
            self._stack = stack.pop_all()

    def post(self, request: Message, seconds: float) -> None:
        """Send `request` without waiting for its reply. A later call raises its error."""
        self._id += 1
        data = pack({"id": self._id, **request})
        with self._explained(seconds):
            # A frozen server stops reading, and websockets has no timeout for sending.
            timeout = struct.pack("ll", *divmod(max(round(seconds * 1e6), 1), 10**6))
            with suppress(OSError):  # If the socket is closed, `send` says why.
                self._connection.socket.setsockopt(socket.SOL_SOCKET, socket.SO_SNDTIMEO, timeout)
            with suppress(TimeoutError):
                while True:
                    self._receive(0)
            self._connection.send(data)

    def ask(self, request: Message, seconds: float) -> Message:
        """The reply to `request`, within `seconds`."""
        deadline = time.monotonic() + seconds
        self.post(request, seconds)
        with self._explained(seconds):
            while (left := deadline - time.monotonic()) > 0:
                if (reply := self._receive(left)).get("id") == self._id:
                    return reply
            raise TimeoutError

    def listen(self, seconds: float) -> Message:
        """The next message that the server sends unasked, within `seconds`."""
        with self._explained(seconds):
            return self._receive(seconds)

    def forget(self) -> None:
        """Drop whatever answers the requests so far, errors included."""
        self._forgotten = self._id

    def close(self) -> None:
        """Hang up, which frees the server's place for another client."""
        self._stack.close()

    def _receive(self, seconds: float) -> Message:
        reply = unpack(self._connection.recv(seconds))
        stale = isinstance(number := reply.get("id"), int) and number <= self._forgotten
        return {} if stale else self._checked(reply)

    def _checked(self, reply: Message) -> Message:
        if "error" in reply:
            raise AbotError(f"The server at {self._url} says: {reply['error']}")
        return reply

    @contextmanager
    def _explained(self, seconds: float) -> Iterator[None]:
        server = f"server at {self._url}"
        try:
            yield
        except TimeoutError as error:
            raise AbotError(f"The {server} did not answer within {seconds:g} s.") from error
        except InvalidStatus as error:
            reason = bytes(error.response.body[:200]).decode(errors="replace").strip()
            raise AbotError(f"The {server} refuses: {reason or error}") from error
        except ConnectionClosed as error:
            reason = error.rcvd.reason if error.rcvd else ""
            raise LinkLostError(f"Lost the connection to the {server}. {reason}".strip()) from error
        except (OSError, ValueError, WebSocketException) as error:
            raise LinkLostError(f"Cannot reach the {server}: {error}") from error

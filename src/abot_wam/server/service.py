"""Gives each connection a policy of its own, and runs all their work on one thread."""

import asyncio
import logging
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import asdict

from websockets.asyncio.server import ServerConnection
from websockets.exceptions import ConnectionClosed
from websockets.frames import CloseCode

from abot_core.errors import AbotError
from abot_core.policy import Policy
from abot_core.remote_policy import Offer
from abot_core.wire import DREAM_PATH, EXTENSION_PATH, PULSE_PATH, Message, pack, unpack
from abot_wam.server.authors import AuthorsSession
from abot_wam.server.extension import KEPT_DREAMS, ExtensionSession
from abot_wam.server.session import Job, Session

HANDOVER = 0.25
"""Seconds that a client waits for a place, since a close can arrive after the next connect."""

PULSE = 0.03
"""Seconds between heartbeats."""

_log = logging.getLogger(__name__)


class Service:
    """Handles connections on the event loop. `inference` is the thread that built `policies`."""

    def __init__(
        self, policies: Sequence[Policy], mode: str, inference: Executor, dreaming: Executor
    ) -> None:
        self._offer = Offer(policies[0].embodiment, policies[0].timing, mode, len(policies))
        self._inference, self._dreaming = inference, dreaming
        self._sessions: set[Session] = set()
        self._free: asyncio.Queue[Policy] = asyncio.Queue()
        for policy in policies:
            self._free.put_nowait(policy)

    async def handle(self, connection: ServerConnection) -> None:
        """Serve one connection until it closes."""
        path = connection.request.path if connection.request else "/"
        with suppress(ConnectionClosed):
            if path.startswith(DREAM_PATH):
                await self._send_dream(connection, path.removeprefix(DREAM_PATH))
            elif path == PULSE_PATH:
                while True:
                    await connection.send(pack({}))
                    await asyncio.sleep(PULSE)
            else:
                kind = ExtensionSession if path == EXTENSION_PATH else AuthorsSession
                await self._converse(connection, kind)

    async def _converse(
        self, connection: ServerConnection, kind: Callable[[Policy], Session]
    ) -> None:
        try:
            policy = await asyncio.wait_for(self._free.get(), HANDOVER)
        except asyncio.TimeoutError:
            reason = f"The server is full: --max-clients is {self._offer.max_clients}."
            await connection.close(CloseCode.TRY_AGAIN_LATER, reason)
            return
        self._sessions.add(session := kind(policy))
        try:
            await connection.send(pack(asdict(self._offer)))
            async for data in connection:
                reply = await self._answer(session, data)
                await connection.send(reply if isinstance(reply, str) else pack(reply))
        finally:
            self._sessions.remove(session)
            self._free.put_nowait(policy)

    async def _answer(self, session: Session, data: bytes | str) -> Message | str:
        request: Message = {}
        try:
            job = session.accept(request := unpack(data))
            return await asyncio.wrap_future(self._inference.submit(_run, session, job))
        except Exception as error:
            return session.refusal(request, _reason(error))

    async def _send_dream(self, connection: ServerConnection, token: str) -> None:
        try:
            reply = pack(await asyncio.wrap_future(self._dreaming.submit(self._decode, token)))
        except Exception as error:
            reply = pack({"error": _reason(error)})
        await connection.send(reply)

    def _decode(self, token: str) -> Message:
        """Looks the dream up only when its turn comes, so that no backlog of old ones forms."""
        for session in self._sessions.copy():
            if dream := session.dreams.get(token):
                return {"frames": dream.decode()}
        raise AbotError(f"The dream is gone. A connection keeps its last {KEPT_DREAMS}.")


def _run(session: Session, job: Job) -> Message:
    began = time.perf_counter()
    try:
        reply = job()
    except Exception:
        session.abandon()
        raise
    return {**reply, "server_timing": {"infer_ms": (time.perf_counter() - began) * 1000}}


def _reason(error: Exception) -> str:
    """What the client is told. The details of our own faults stay in the server's log."""
    if isinstance(error, AbotError):
        return str(error)
    _log.error("A request failed.", exc_info=error)
    return f"The policy failed with {type(error).__name__}. The server's log has the details."

"""Starts and stops a policy server."""

import asyncio
import gc
from collections.abc import Callable, Coroutine, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from socket import AF_INET, AF_INET6, IPPROTO_TCP, SO_REUSEADDR, SOCK_STREAM, SOL_SOCKET, socket
from threading import Thread
from typing import Any, TypeVar

from websockets.asyncio.server import Server, serve

from abot_core.errors import AbotError
from abot_core.policy import Policy
from abot_core.wire import MAX_BYTES, recycle_buffers
from abot_core.wire_link import QUIET
from abot_wam.server.access import Gate
from abot_wam.server.service import Service

T = TypeVar("T")


@contextmanager
def serving(
    make_policy: Callable[[], Policy],
    mode: str = "dream",
    host: str = "127.0.0.1",
    port: int = 0,
    max_clients: int = 1,
) -> Iterator[str]:
    """Serve in the background, and give the address once every policy is ready.

    `make_policy` is called `max_clients` times, on the one thread that later runs the policies,
    because CUDA graphs belong to a thread. `mode` tells clients which mode they have. Port 0 takes
    any free port.
    """
    gate = Gate(host)
    with ExitStack() as stack:
        listener = stack.enter_context(_bound(host, port))
        inference = stack.enter_context(ThreadPoolExecutor(1, "inference"))
        dreaming = stack.enter_context(ThreadPoolExecutor(1, "dreaming"))
        policies = [inference.submit(make_policy).result() for _ in range(max_clients)]
        recycle_buffers()
        gc.freeze()  # A full collection over the loaded libraries would hold up the heartbeat.
        loop = stack.enter_context(_event_loop())

        def run(work: Coroutine[Any, Any, T]) -> T:
            return asyncio.run_coroutine_threadsafe(work, loop).result()

        async def start() -> Server:
            return await serve(
                Service(policies, mode, inference, dreaming).handle,
                sock=listener,
                process_request=gate,
                compression=None,
                max_size=MAX_BYTES,
                max_queue=1,
                ping_timeout=60,  # A client's simulator can hold its interpreter for a long time.
                close_timeout=1,
                server_header=None,
                logger=QUIET,
            )

        server = run(start())
        try:
            yield f"ws://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        finally:
            loop.call_soon_threadsafe(server.close)
            run(server.wait_closed())


@contextmanager
def _bound(host: str, port: int) -> Iterator[socket]:
    """A port that is in use shows before the slow load, and clients are refused during it."""
    # asyncio turns Nagle's algorithm off only where the protocol is named.
    with socket(AF_INET6 if ":" in host else AF_INET, SOCK_STREAM, IPPROTO_TCP) as listener:
        listener.setsockopt(SOL_SOCKET, SO_REUSEADDR, True)
        try:
            listener.bind((host, port))
        except OSError as error:
            raise AbotError(f"Cannot listen on {host} port {port}: {error.strerror}.") from error
        yield listener


@contextmanager
def _event_loop() -> Iterator[asyncio.AbstractEventLoop]:
    loop = asyncio.new_event_loop()
    (thread := Thread(target=loop.run_forever, name="server", daemon=True)).start()
    try:
        yield loop
    finally:
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()

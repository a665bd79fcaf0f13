"""Who may connect, decided before a connection becomes a WebSocket."""

import hmac
import ipaddress
from http import HTTPStatus

from websockets.asyncio.server import ServerConnection
from websockets.http11 import Request, Response

from abot_core.errors import AbotError
from abot_core.wire import DREAM_PATH, EXTENSION_PATH, KEY_VARIABLE, PULSE_PATH, authorization


class Gate:
    """Answers `/healthz`, and turns away browsers, wrong keys and unknown paths."""

    def __init__(self, host: str) -> None:
        self._expected = authorization()
        if not self._expected and not _is_loopback(host):
            raise AbotError(f"'{host}' is not a loopback address, so {KEY_VARIABLE} must be set.")

    def __call__(self, connection: ServerConnection, request: Request) -> Response | None:
        """The HTTP response, or None to go on with the handshake."""
        path = request.path
        if path == "/healthz":
            return connection.respond(HTTPStatus.OK, "OK\n")
        if "Origin" in request.headers:  # Any web page can reach a port on loopback.
            return connection.respond(HTTPStatus.FORBIDDEN, "Browsers may not connect.\n")
        given = ",".join(request.headers.get_all("Authorization")).encode(errors="replace")
        if self._expected and not hmac.compare_digest(given, self._expected.encode()):
            reason = f"The API key is missing or wrong. Set {KEY_VARIABLE}.\n"
            return connection.respond(HTTPStatus.UNAUTHORIZED, reason)
        if path not in ("/", EXTENSION_PATH, PULSE_PATH) and not path.startswith(DREAM_PATH):
            reason = f"No such path. This server has /, {EXTENSION_PATH} and /healthz.\n"
            return connection.respond(HTTPStatus.NOT_FOUND, reason)
        return None


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"

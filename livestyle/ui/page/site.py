"""The page's files over HTTP, for this machine's own pages only."""

import re
from http import HTTPStatus
from importlib.resources import files

from websockets.datastructures import Headers
from websockets.http11 import Request, Response

_SOCKET_PATH = "/events"
_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?", re.IGNORECASE)
# Not `mimetypes`: on Windows it reads the registry, which often calls .js plain text.
_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}


def answer(request: Request) -> Response | None:
    """Return the response to a request, or None to let a WebSocket handshake go on.

    Any site that the user visits can send requests to 127.0.0.1. The Origin header shows when one does. A
    site can also point a name of its own at 127.0.0.1, and then the Host header shows it.
    """
    hosts = request.headers.get_all("Host")
    if len(hosts) != 1 or not _LOOPBACK.fullmatch(hosts[0]):
        return _refusal(HTTPStatus.FORBIDDEN, "livestyle answers only to 127.0.0.1 and localhost")
    if request.headers.get_all("Origin") not in ([], [f"http://{hosts[0]}"]):
        return _refusal(HTTPStatus.FORBIDDEN, "livestyle answers only to its own page")
    path = request.path.partition("?")[0]
    if path == _SOCKET_PATH:
        return None
    static = {f"/{file.name}": file for file in (files("livestyle.ui.page") / "static").iterdir()}
    file = static.get("/index.html" if path == "/" else path)
    if not file or not (kind := _TYPES.get(file.name.rpartition(".")[2])):
        return _refusal(HTTPStatus.NOT_FOUND, "no such page")
    response = _response(HTTPStatus.OK, kind, file.read_bytes())
    policy = f"default-src 'self'; connect-src ws://{hosts[0]}; frame-ancestors 'none'"
    response.headers["Content-Security-Policy"] = policy
    return response


def _refusal(status: HTTPStatus, reason: str) -> Response:
    return _response(status, "text/plain", f"{reason}\n".encode())


def _response(status: HTTPStatus, kind: str, body: bytes) -> Response:
    headers = {
        "Content-Type": f"{kind}; charset=utf-8",
        "Content-Length": str(len(body)),
        "Cache-Control": "no-cache",
        "Connection": "close",
        "X-Content-Type-Options": "nosniff",
    }
    return Response(status.value, status.phrase, Headers(headers), body)

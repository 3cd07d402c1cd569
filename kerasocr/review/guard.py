"""Serving a web app to the user's own browser, and to nobody else.

Listening on the loopback address keeps other machines out. Other web sites can still make the
user's browser send requests here, so each request must also name this machine as its host (which
defeats DNS rebinding) and must come from the app's own pages.
"""

import os
import re
import socket
from contextlib import suppress

import uvicorn
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from kerasocr.errors import InputError

_ADDRESS = "127.0.0.1"
_LOCAL_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?")  # an SSH tunnel may change the port
_RESPONSE_HEADERS = {
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


class Guard:
    """ASGI middleware that answers requests from other hosts and origins with status 403."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_RESPONSE_HEADERS)
            await send(message)

        app = self._app
        if scope["type"] != "lifespan" and not _is_own(Headers(scope=scope), scope["path"]):
            app = PlainTextResponse("This app answers only its own pages on this machine.", 403)
        await app(scope, receive, send_with_headers)


def _is_own(headers: Headers, path: str) -> bool:
    host = headers.get("host", "")
    if not _LOCAL_HOST.fullmatch(host):
        return False
    if headers.get("origin", f"http://{host}") != f"http://{host}":
        return False
    # Browsers send no Origin for an image or a link. Another site may link to the first page only.
    follows_link = path == "/" and headers.get("sec-fetch-dest") == "document"
    return follows_link or headers.get("sec-fetch-site", "none") in ("none", "same-origin")


def listen(port: int = 0) -> socket.socket:
    """Open a port on the loopback address. Port 0 stands for any free one."""
    if not 0 <= port <= 65535:
        raise InputError(f"--port {port}: a port is a number from 0 to 65535")
    try:
        return socket.create_server((_ADDRESS, port))
    except OSError as error:
        cause = os.strerror(error.errno or 0).lower()
        raise InputError(f"port {port}: {cause}; choose another with --port") from None


def guarded_server(app: ASGIApp) -> uvicorn.Server:
    """Return a server for the app behind the guard. Start it with `run([listen(port)])`."""
    # Applying a `log_config` would close every logging handler of the process.
    config = uvicorn.Config(
        Guard(app),
        log_config=None,
        log_level="warning",
        ws="none",
        proxy_headers=False,
        timeout_graceful_shutdown=3,
    )
    return uvicorn.Server(config)


def serve(app: ASGIApp, port: int = 0) -> None:
    """Print the app's address, and serve it until the user presses Ctrl+C."""
    with listen(port) as listener, suppress(KeyboardInterrupt):
        address = f"http://{_ADDRESS}:{listener.getsockname()[1]}/"
        print(f"Open {address} in a browser. Press Ctrl+C to stop.", flush=True)
        guarded_server(app).run([listener])

"""A server on this machine's loopback address, in a thread of its own."""

import errno
import secrets
import socket
import threading
import webbrowser
from typing import Self

import uvicorn
from starlette.responses import PlainTextResponse, RedirectResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from behavgenome.core.errors import InputError

USUAL_PORT = 8765
_REFUSAL = (
    "Open the whole address that behavgenome view printed. It changes each time that the command starts.\n"
    "To return to a saved view, add this address's ending, from the #, to the new one."
)


def _listen(port: int | None) -> socket.socket:
    """The usual port keeps an SSH tunnel working. If it is busy and none was asked for, the next free one will do."""
    for candidate in range(USUAL_PORT, USUAL_PORT + 50) if port is None else [port]:
        try:
            return socket.create_server(("127.0.0.1", candidate))
        except OverflowError:
            raise InputError(f"there is no port {port}", "Use a number from 1024 to 65535") from None
        except OSError as error:
            if error.errno not in (errno.EADDRINUSE, errno.EACCES):
                raise
    raise InputError(f"port {port or USUAL_PORT} is in use, or reserved", "Choose another with --port")


class _Gate:
    """Other users of this computer can reach the port, so every path starts with a secret.

    A cookie would not do: a notebook's frame may not keep one, and servers on other ports would be sent it.
    """

    def __init__(self, app: ASGIApp) -> None:
        self.app, self.token, self.tickets = app, secrets.token_hex(16), set[str]()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        given, slash, rest = scope["path"].removeprefix("/").partition("/")
        known = secrets.compare_digest(given.encode(), self.token.encode())
        if known and slash:
            await self.app({**scope, "path": f"/{rest}"}, receive, send)
        elif known or given in self.tickets:
            self.tickets.discard(given)
            await RedirectResponse(f"/{self.token}/")(scope, receive, send)
        else:
            await PlainTextResponse(_REFUSAL, 403)(scope, receive, send)


class Viewer:
    """A running browser. In a notebook it shows itself; `close` stops it."""

    def __init__(self, app: ASGIApp, port: int | None = None) -> None:
        listening = _listen(port)
        listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each small reply waits 40 ms
        self._site, self._gate = f"http://127.0.0.1:{listening.getsockname()[1]}", _Gate(app)
        self.url = f"{self._site}/{self._gate.token}/"
        config = uvicorn.Config(
            self._gate, log_config=None, access_log=False, lifespan="off", ws="none", timeout_graceful_shutdown=1
        )
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(target=self._server.run, args=([listening],), daemon=True)
        self._thread.start()

    def open(self) -> None:
        """Show it in the web browser. Anyone can read a program's arguments, so that gets an address for one use."""
        self._gate.tickets.add(ticket := secrets.token_hex(16))
        webbrowser.open(f"{self._site}/{ticket}")

    def wait(self) -> None:
        while self._thread.is_alive():
            self._thread.join(0.2)  # with polars loaded, Ctrl+C does not break a wait that has no end

    def close(self) -> None:
        self._server.should_exit = True
        self._thread.join()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"The browser is at {self.url}"

    def _repr_html_(self) -> str:
        return f'<iframe src="{self.url}" style="width: 100%; height: 800px; border: 0" allow="autoplay"></iframe>'

"""A server on this machine's loopback address, in a thread of its own."""

import errno
import socket
import threading
from typing import Any, Self

import uvicorn

from behavgenome.core.errors import InputError

USUAL_PORT = 8765


def _listen(port: int | None) -> socket.socket:
    """The usual port keeps bookmarks working. If it is busy and none was asked for, the next free one will do."""
    for candidate in range(USUAL_PORT, USUAL_PORT + 50) if port is None else [port]:
        try:
            return socket.create_server(("127.0.0.1", candidate))
        except OverflowError:
            raise InputError(f"there is no port {port}", "Use a number from 1024 to 65535") from None
        except OSError as error:
            if error.errno not in (errno.EADDRINUSE, errno.EACCES):
                raise
    raise InputError(f"port {port or USUAL_PORT} is in use, or reserved", "Choose another with --port")


class Viewer:
    """A running browser. In a notebook it shows itself; `close` stops it."""

    def __init__(self, app: Any, port: int | None = None) -> None:
        listening = _listen(port)
        listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each small reply waits 40 ms
        self.url = f"http://127.0.0.1:{listening.getsockname()[1]}/"
        config = uvicorn.Config(app, log_config=None, access_log=False, lifespan="off", timeout_graceful_shutdown=1)
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(target=self._server.run, args=([listening],), daemon=True)
        self._thread.start()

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

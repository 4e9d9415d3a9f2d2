"""Finding a port on the loopback address."""

import socket
from contextlib import suppress

HOST = "127.0.0.1"
FIRST_UI_PORT, FIRST_PAGE_PORT = 5000, 8000


def listen(wanted: int | None, first: int) -> socket.socket:
    """Listen on the port that is wanted, or else on a free one from `first`."""
    for port in [wanted] if wanted else range(first, first + 100):
        with suppress(OSError):
            return socket.create_server((HOST, port))
    raise OSError(f"Port {wanted or first} is in use. Choose another with --port.")

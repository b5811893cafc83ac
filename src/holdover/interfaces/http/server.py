"""Listens on a port until it is told to stop."""

import signal
import socket
from contextlib import suppress
from pathlib import Path

import uvicorn
from fastapi import FastAPI

from holdover.errors import InputError

_DRAIN_SECONDS = 20
_KEEP_ALIVE_SECONDS = 75  # longer than a proxy's usual 60, so that the proxy is the one to hang up


def listen(host: str, port: int) -> socket.socket:
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        raise InputError(f"Cannot listen on {host} port {port}: {error}. Try another --port or --host.") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each answer waits 40 ms for an ACK
    return listener


def configure(app: FastAPI, certificate: Path | None = None, private_key: Path | None = None) -> uvicorn.Server:
    config = uvicorn.Config(
        app,
        log_level="warning",
        access_log=False,  # it would write each URL
        server_header=False,
        ws="none",
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=_DRAIN_SECONDS,
        ssl_certfile=certificate,
        ssl_keyfile=private_key,
    )
    try:
        config.load()
    except OSError as error:
        raise InputError(f"Cannot use {certificate} and its private key as PEM files: {error}.") from error
    return uvicorn.Server(config)


def run(server: uvicorn.Server, listener: socket.socket) -> None:
    """On SIGINT or SIGTERM it takes no new request, finishes those that it has, and closes the stores."""
    # Uvicorn raises the signal again when it is done, and SIGTERM would then skip Python's own cleaning up.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        server.run([listener])

"""The HTTP server inside the test's own process, on a real loopback port."""

import threading
import time
from contextlib import ExitStack, contextmanager

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from holdover.interfaces.http import server
from holdover.interfaces.http.app import create_app


class Served:
    def __init__(self, app, port, closing):
        self.app, self.port, self.url, self._closing = app, port, f"http://127.0.0.1:{port}", closing
        self.tokens, self.people = app.state.tokens, app.state.people
        self.stranger = self._client({})

    def client(self, user="ana", token=None):
        return self._client({"Authorization": f"Bearer {token or self.tokens.create(user).secret}"})

    def _client(self, headers):
        client = httpx2.Client(base_url=self.url, headers=headers, trust_env=False, verify=False, timeout=60)
        return self._closing.enter_context(client)


@contextmanager
def serving(store=None, **options):
    app = create_app(store, **{"embedding": False, "work": False} | options)
    running = server.configure(app)
    with server.listen("127.0.0.1", 0) as listener:
        port, thread = listener.getsockname()[1], threading.Thread(target=running.run, args=[[listener]])
        thread.start()
        try:
            wait_for(lambda: running.started or not thread.is_alive())
            with ExitStack() as closing:
                yield Served(app, port, closing)
        finally:
            running.should_exit = True
            thread.join()


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


def mcp_client(client, query="", **options):
    """The official client, with the address and the token of a plain one."""
    headers = {"Authorization": client.headers["Authorization"]}
    transport = httpx2.AsyncClient(headers=headers, trust_env=False, verify=False)
    return Client(streamable_http_client(f"{client.base_url}/mcp{query}", http_client=transport), **options)


def ok(response):
    assert response.is_success, response.text
    return response.json() if response.content else None


def refused(response, status):
    """Checks the one shape, and returns the message."""
    assert (response.status_code, response.headers["content-type"]) == (status, "application/json"), response.text
    assert {name: set(value) for name, value in response.json().items()} == {"error": {"code", "message"}}
    return response.json()["error"]["message"]

"""A real server, the network in front of it, and members' machines that use it."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from typer.testing import CliRunner

from holdover.interfaces.claude_code import hooks
from holdover.interfaces.cli import app
from holdover.interfaces.mcp.host import Host
from holdover.interfaces.mcp.tools import Tools
from holdover.interfaces.opening import open_memory
from support.machine import hook_output
from support.served import serving

# The server runs in the test's process, and must not take these from the members' settings file.
_ITS_OWN = {"exclude": (), "history": True, "capture": True}


class Network(ThreadingHTTPServer):
    """Keeps all that members send. `fault` is "down", "hangs", "loses answers" or "portal"."""

    def __init__(self, served):
        super().__init__(("127.0.0.1", 0), _Forwarder)
        self.served, self.url = served, f"http://127.0.0.1:{self.server_port}"
        self.fault, self.sent, self.mended = None, [], threading.Event()

    def all_sent(self):
        return "\n".join(self.sent)


class _Forwarder(BaseHTTPRequestHandler):
    def forward(self):
        network, body = self.server, self.rfile.read(int(self.headers.get("Content-Length", 0)))
        network.sent.append(f"{self.path} {json.dumps(json.loads(body or '0'), ensure_ascii=False)}")
        if network.fault == "hangs":
            network.mended.wait(60)
            return
        if network.fault == "portal":
            self._answer(200, b"<html>Sign in to use this network.</html>")
        elif network.fault != "down":
            headers = {name: self.headers[name] for name in ("Authorization", "Content-Type")}
            answer = network.served.stranger.request(self.command, self.path, content=body, headers=headers)
            if network.fault != "loses answers":
                self._answer(answer.status_code, answer.content, answer.headers.get("Content-Disposition"))

    do_GET = do_POST = do_PATCH = do_DELETE = forward

    def _answer(self, status, content, disposition=None):
        self.send_response(status)
        if disposition:
            self.send_header("Content-Disposition", disposition)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *arguments):
        pass


@contextmanager
def team_server(store, **options):
    with serving(store, **_ITS_OWN | options) as served, Network(served) as network:
        threading.Thread(target=network.serve_forever, args=[0.01]).start()
        try:
            yield network
        finally:
            network.mended.set()
            network.shutdown()


class Member:
    """One machine of one person. It runs in the test's process, so each call first puts its variables in place."""

    def __init__(self, network, name, folder, monkeypatch):
        self.name, self.folder, self._network, self._patch = name, folder, network, monkeypatch
        self.token = network.served.tokens.create(name).secret
        self.home = folder.with_name(f"{folder.name}-holdover")
        self.host = Host(None, folder)

    def use(self):
        for name, value in {"SERVER": self._network.url, "TOKEN": self.token, "HOME": self.home}.items():
            self._patch.setenv(f"HOLDOVER_{name}", str(value))
        self._patch.chdir(self.folder)

    def hook(self, payload):
        """By the route that the client takes for that event. Gives what the model gets, and what the person does."""
        self.use()
        name = payload["hook_event_name"]
        if name not in ("SessionStart", "SubagentStart", "SessionEnd"):
            return hook_output(self.host.hook(payload))
        with open_memory(None, None, "none", "hook") as memory:
            return hook_output(hooks.answer(memory, hooks.Event.parse(payload), in_server=False).as_json(name))

    def say(self, session, text, reply="Noted."):
        context, first = self.hook(session.prompt(text))
        _, second = self.hook(session.user(text).assistant(reply).event("Stop"))
        return context, " ".join(filter(None, [first, second]))

    @property
    def tools(self):
        self.use()
        return Tools(self.host)

    def run(self, *arguments, code=0):
        self.use()
        done = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        assert done.exit_code == code, done.output
        return done.stdout

    def json(self, *arguments):
        return json.loads(self.run(*arguments, "--json"))

    def contents(self, *options):
        return [memory["content"] for memory in self.json("list", *options)]

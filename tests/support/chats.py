"""What the tests of the middleware and the memory tool share. A plugin: PYTEST_DONT_REWRITE."""

import json
from contextlib import ExitStack

import pytest
from anthropic import Anthropic

from holdover.anthropic import MemoryMiddleware
from holdover.store.turns import Turns
from support.stateful_api import StatefulApi

ASK = {"model": "claude-sonnet-5-6", "max_tokens": 100}


def user(content):
    return {"role": "user", "content": content}


class App:
    """A client with a memory, against the scripted API."""

    def __init__(self, api, middleware, client):
        self.api, self.middleware, self.client = api, middleware, client

    def say(self, text, history=None, **more):
        """Adds the exchange to `history`, as a chat does. Returns the request as the model read it."""
        history = [] if history is None else history
        history.append(user(text))
        reply = self.client.messages.create(**ASK, messages=history, **more)
        history.append({"role": "assistant", "content": reply.content})
        assert self.middleware.flush()
        return self.read()

    def read(self):
        return json.dumps(self.api.seen[-1], ensure_ascii=False)

    def do(self, verb, *arguments, user="ana", **more):
        assert self.middleware.flush()
        with self.middleware.open(user) as memory:
            return getattr(memory, verb)(*arguments, **more)

    def memories(self, user="ana"):
        return [each.content for each in self.do("memories", user=user)]

    def turns(self, user="ana"):
        assert self.middleware.flush()
        with self.middleware.open(user) as memory:
            return memory._store.table(Turns)._select("AND kept = 1 ORDER BY position")

    def history(self, user="ana"):
        return [turn.content for turn in self.turns(user)]


@pytest.fixture
def claude():
    with StatefulApi() as server:
        yield server
        server.shutdown()


@pytest.fixture
def make_app(claude):
    def make(user="ana", **options):
        defaults = {"project": "shop", "embedding": False, "wait": 30}
        middleware = opened.enter_context(MemoryMiddleware(user=user, **defaults | options))
        client = opened.enter_context(Anthropic(api_key="test", base_url=claude.url, middleware=[middleware]))
        return App(claude, middleware, client)

    with ExitStack() as opened:
        yield make


@pytest.fixture
def app(make_app):
    return make_app()

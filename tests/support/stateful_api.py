"""The scripted Messages API, with the state that the real one keeps: threads, the prompt cache and signed thinking."""

import gzip
import hashlib
import json
import uuid

from support.mock_api import Handler, MockApi, events_of

_LOOKBACK = 20  # blocks before a breakpoint, among which a cached prefix is looked for


def flat(messages):
    """Block by block, as the cache sees them."""
    return [
        (message["role"], block)
        for message in messages
        for block in (
            [{"type": "text", "text": message["content"]}]
            if isinstance(message["content"], str)
            else message["content"]
        )
    ]


def _prefixes(system, blocks):
    """A hash of all that stands before each block, and one of the whole."""
    hashes = [hashlib.sha256(json.dumps(system).encode()).hexdigest()]
    for role, block in blocks:
        said = [hashes[-1], role, *(block.get(name) for name in ("type", "text", "id", "content"))]
        hashes.append(hashlib.sha256(json.dumps(said).encode()).hexdigest())
    return hashes


class StatefulApi(MockApi):
    """`seen` has each whole conversation that the model read, and `cache_reads` how many of its blocks were cached."""

    def __init__(self):
        super().__init__(_StatefulHandler)
        self.seen, self.cache_reads, self.threads, self._cached = [], [], {}, set()
        self.thinks = self.gzips = False
        self.breaks_after = None  # that many events of a stream

    def answer(self, body, betas):
        """A status and the message, or the words of the error."""
        thread = body.get("thread") or {}
        system, earlier = self.threads.get(thread.get("previous_message_id"), (body.get("system"), []))
        blocks = flat(earlier + body["messages"])
        hashes = _prefixes(system, blocks)
        binding = body.get("thinking", {}).get("block_binding", {})
        may_drop = binding.get("prefix_mismatch_behavior") == "drop_block" and "thinking-binding-controls" in betas
        signed = [(block["signature"], hashes[at]) for at, (_, block) in enumerate(blocks) if "signature" in block]
        if not may_drop and any(signature != expected for signature, expected in signed):
            return 400, "Invalid `signature` in `thinking` block: the conversation before it has changed."
        if isinstance(block := self.reply_to(body), int):
            return block, "scripted"
        self.seen.append(earlier + body["messages"])
        ends = [at + 1 for at, (_, each) in enumerate(blocks) if each.get("cache_control")]
        ends += [len(blocks)] * ("cache_control" in body)
        looked = [at for end in ends for at in range(max(0, end - _LOOKBACK), end + 1)]
        self.cache_reads.append(max((at for at in looked if hashes[at] in self._cached), default=0))
        self._cached.update(hashes[end] for end in ends)
        content = [{"type": "thinking", "thinking": "Hm.", "signature": hashes[-1]}] * self.thinks + [block]
        message = events_of(block, body["model"])[0]["message"] | {"id": f"msg_{uuid.uuid4().hex}", "content": content}
        self.threads[message["id"]] = (system, [*self.seen[-1], {"role": "assistant", "content": content}])
        return 200, message | {"stop_reason": "tool_use" if block["type"] == "tool_use" else "end_turn"}


class _StatefulHandler(Handler):
    def do_POST(self):
        server, body = self.server, json.loads(self.rfile.read(int(self.headers["content-length"])))
        server.headers.append(self.headers)
        if self.path.startswith("/v1/messages/count_tokens"):
            server.requests.append(body)
            return self._reply(200, json.dumps({"input_tokens": 1}))
        status, message = server.answer(body, self.headers.get("anthropic-beta", ""))
        if status != 200:
            return self._reply(status, json.dumps({"type": "error", "error": {"type": "error", "message": message}}))
        if not body.get("stream"):
            return self._reply(200, json.dumps(message))
        events = events_of(message["content"][-1], body["model"])
        events[0]["message"]["id"] = message["id"]
        lines = [f"event: {each['type']}\ndata: {json.dumps(each)}\n\n" for each in events]
        missing = 0 if server.breaks_after is None else 100
        return self._reply(200, "".join(lines[: server.breaks_after]), "text/event-stream", missing)

    def _reply(self, status, text, kind="application/json", missing=0):
        data = gzip.compress(text.encode()) if self.server.gzips else text.encode()
        headers = {"content-type": kind, "content-length": len(data) + missing, "retry-after-ms": 1}
        self.send_response(status)
        for name, value in (headers | ({"content-encoding": "gzip"} if self.server.gzips else {})).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

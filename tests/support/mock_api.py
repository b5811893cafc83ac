"""A scripted stand-in for the Anthropic Messages API and for OpenAI's chat completions, on the loopback address."""

import json
import threading
import uuid
from collections import deque
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

SUMMARY = "<summary>The user is working on a shop.</summary>"


class MockApi(ThreadingHTTPServer):
    """Each request is answered with the next item of `script`, and with `default` after that.

    An item is text, a dict to send as JSON, a (tool, input) pair, an HTTP status, an event to wait for, or a function
    from the request's body to one of those.
    """

    daemon_threads = True
    request_queue_size = 64

    def __init__(self, handler=None):
        super().__init__(("127.0.0.1", 0), handler or Handler)
        self.requests, self.headers, self.script, self.default = [], [], deque(), "Understood."
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def handle_error(self, request, client_address):
        """A client that is killed mid-request is part of the test."""

    def reply_to(self, body):
        self.requests.append(body)
        last = json.dumps([message for message in body["messages"] if message["role"] == "user"][-1])
        if "<summary>" in last and "summary of" in last:
            return {"type": "text", "text": SUMMARY}
        step = self.script.popleft() if self.script else self.default
        step = step(body) if callable(step) else step
        if isinstance(step, threading.Event):
            step.wait(60)
            step = "Late."
        if isinstance(step, int):
            return step
        if isinstance(step, str | dict):
            return {"type": "text", "text": step if isinstance(step, str) else json.dumps(step)}
        return {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex}", "name": step[0], "input": step[1]}


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if (path := self.path.partition("?")[0]) not in ("/v1/messages", "/v1/chat/completions"):
            self.send_error(404)
            return
        self.server.headers.append(self.headers)
        if isinstance(block := self.server.reply_to(body), int):
            self._send(block, json.dumps({"type": "error", "error": {"type": "api_error", "message": "scripted"}}))
        elif path == "/v1/chat/completions":
            usage = {"prompt_tokens": 100, "completion_tokens": 10}
            self._send(200, json.dumps({"choices": [{"message": {"content": block["text"]}}], "usage": usage}))
        elif body.get("stream"):
            events = "".join(
                f"event: {each['type']}\ndata: {json.dumps(each)}\n\n" for each in events_of(block, body["model"])
            )
            self._send(200, events, "text/event-stream")
        else:
            message = events_of(block, body["model"])[0]["message"]
            self._send(200, json.dumps(message | {"content": [block], "stop_reason": "end_turn"}))

    def _send(self, status, text, kind="application/json"):
        self.send_response(status)
        self.send_header("content-type", kind)
        self.send_header("content-length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())


def events_of(block, model):
    usage = {"input_tokens": 100, "output_tokens": 10}
    message = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant", "model": model}
    if block["type"] == "text":
        start, delta, reason = block | {"text": ""}, {"type": "text_delta", "text": block["text"]}, "end_turn"
    else:
        start, reason = block | {"input": {}}, "tool_use"
        delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
    return [
        {"type": "message_start", "message": message | {"content": [], "stop_reason": None, "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": start},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": reason, "stop_sequence": None}, "usage": usage},
        {"type": "message_stop"},
    ]

"""A scripted stand-in for the Anthropic Messages API, on the loopback address."""

import json
import threading
import uuid
from collections import deque
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

SUMMARY = "<summary>The user is working on a shop.</summary>"


class MockApi(ThreadingHTTPServer):
    """Each request is answered with the next item of `script`: text, a (tool, input) pair, or an event to wait for."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.requests, self.script = [], deque()
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def handle_error(self, request, client_address):
        """A client that is killed mid-request is part of the test."""

    def reply_to(self, body):
        self.requests.append(body)
        last = json.dumps([message for message in body["messages"] if message["role"] == "user"][-1])
        if "<summary>" in last and "summary of" in last:
            return {"type": "text", "text": SUMMARY}
        step = self.script.popleft() if self.script else "Understood."
        if isinstance(step, threading.Event):
            step.wait(60)
            step = "Late."
        if isinstance(step, str):
            return {"type": "text", "text": step}
        return {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex}", "name": step[0], "input": step[1]}


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if self.path.partition("?")[0] != "/v1/messages":
            self.send_error(404)
            return
        events = _events(self.server.reply_to(body), body["model"])
        data = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events).encode()
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.send_header("content-length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)


def _events(block, model):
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

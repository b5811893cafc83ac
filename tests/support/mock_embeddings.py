"""A stand-in for OpenAI's embeddings endpoint, on the loopback address."""

import json
import math
import re
import threading
import uuid
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from holdover.models import loader

_SPOILED = {
    "count": lambda data: data[1:],
    "index": lambda data: [each | {"index": 7} for each in data],
    "nan": lambda data: [each | {"embedding": [math.nan, *each["embedding"][1:]]} for each in data],
    "zero": lambda data: [each | {"embedding": [0] * len(each["embedding"])} for each in data],
    "same": lambda data: [each | {"embedding": [1] * len(each["embedding"])} for each in data],
    "ragged": lambda data: [each | {"embedding": each["embedding"][each["index"] :]} for each in data],
}


class MockEmbeddings(ThreadingHTTPServer):
    """Gives bag-of-words vectors, last first, so that only their `index` tells their order.

    `failure` is none, an HTTP status, "hang", "drop", "prose", or a key of `_SPOILED`.
    """

    daemon_threads = True

    def __init__(self, width=64):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.width, self.failure, self.longest = width, None, 8192
        self.inputs, self.requests, self.headers = [], [], []
        self.closed = threading.Event()
        # Ports are reused, and what is known of an endpoint is kept by its URL.
        self.root = f"/{uuid.uuid4().hex[:8]}/v1"
        self.url = f"http://127.0.0.1:{self.server_port}{self.root}"
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def __exit__(self, *error):
        self.closed.set()
        self.shutdown()
        self.server_close()
        for model in {body["model"] for body in self.requests}:  # the tests share the developer's assets cache
            loader.centres_file(loader.endpoint_name(self.url, model)).unlink(missing_ok=True)

    def handle_error(self, request, client_address):
        """A client that gives up mid-request is part of the test."""

    def vector(self, text):
        counts = [0.0] * self.width
        for word in re.findall(r"[a-z0-9]+|[^\W_]", text.lower()) or [""]:
            counts[zlib.crc32(word.encode()) % self.width] += 1
        return counts


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def do_POST(self):
        server, failure = self.server, self.server.failure
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        texts = body["input"]
        server.inputs += texts
        server.requests.append(body)
        server.headers.append(self.headers)
        echo = json.dumps({"error": {"message": f"Refused {texts} with {self.headers['authorization']}"}})
        if self.path != f"{server.root}/embeddings":
            self._send(404, echo)
        elif not (0 < len(texts) <= 2048 and all(0 < len(text) <= server.longest for text in texts)):
            self._send(400, echo)
        elif isinstance(failure, int):
            self._send(failure, echo)
        elif failure == "hang":
            server.closed.wait(60)
        elif failure == "prose":
            self._send(200, f"I would rather chat about {texts}.")
        elif failure != "drop":
            data = [{"object": "embedding", "index": at, "embedding": server.vector(x)} for at, x in enumerate(texts)]
            data = _SPOILED[failure](data) if failure else data
            self._send(200, json.dumps({"object": "list", "model": body["model"], "data": data[::-1]}))

    def _send(self, status, text):
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

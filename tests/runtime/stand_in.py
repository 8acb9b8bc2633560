"""An OpenAI-compatible chat endpoint on loopback that gives scripted replies."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Calls(NamedTuple):
    name: str
    arguments: dict | str


class Raw(NamedTuple):
    status: int
    body: str = ""
    headers: dict | None = None


class Pieces(NamedTuple):
    """A stream of texts. An Event among them holds the stream until it is set."""

    parts: tuple
    finish: str | None = "stop"


class StandIn(ThreadingHTTPServer):
    """`replies` are used in order, and the last for ever. A function among them is given the request."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.replies = ["Done."]
        self.requests = []
        self.headers = []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def say(self, *replies):
        self.replies = list(replies)

    @property
    def prompts(self):
        return [request["messages"][-1]["content"] for request in self.requests]

    def handle_error(self, request, client_address):
        """Clients hang up on purpose."""


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        self.server.headers.append(self.headers)
        replies = self.server.replies
        reply = replies.pop(0) if len(replies) > 1 else replies[0]
        reply = reply(request) if callable(reply) else reply
        if self.path != "/v1/chat/completions":
            reply = Raw(404, "no such route")
        if isinstance(reply, Raw):
            self._start(reply.status, reply.headers or {})
            self.wfile.write(reply.body.encode())
        elif request["stream"]:
            self._stream(Pieces((reply[:3], reply[3:])) if isinstance(reply, str) else reply)
        else:
            self._whole(Pieces((reply,)) if isinstance(reply, str) else reply)

    def _start(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def _whole(self, reply):
        if isinstance(reply, Calls):
            call = {
                "id": "c1",
                "type": "function",
                "function": {"name": reply.name, "arguments": _text(reply)},
            }
            choice = {"message": {"content": None, "tool_calls": [call]}, "finish_reason": "tool_calls"}
        else:
            choice = {"message": {"content": "".join(reply.parts)}, "finish_reason": reply.finish}
        self._start(200, {"Content-Type": "application/json"})
        self.wfile.write(json.dumps({"choices": [choice]}).encode())

    def _stream(self, reply):
        self._start(200, {"Content-Type": "text/event-stream"})
        if isinstance(reply, Calls):
            self._event({"tool_calls": [{"index": 0, "id": "c1", "function": {"name": reply.name}}]})
            for part in (_text(reply)[:4], _text(reply)[4:]):
                self._event({"tool_calls": [{"index": 0, "function": {"arguments": part}}]})
            reply = Pieces((), "tool_calls")
        for part in reply.parts:
            if isinstance(part, str):
                self._event({"content": part})
            else:
                part.wait(20)
        if reply.finish:
            self._event({}, reply.finish)
            self.wfile.write(b"data: [DONE]\n\n")

    def _event(self, delta, finish=None):
        event = json.dumps({"choices": [{"delta": delta, "finish_reason": finish}]}, ensure_ascii=False)
        self.wfile.write(f": keep-alive\r\ndata: {event}\r\n\r\n".encode())

    def log_message(self, *_):
        pass


def _text(call):
    return call.arguments if isinstance(call.arguments, str) else json.dumps(call.arguments)

"""What the gateway adds to a streamed reply: `python -m benchmarks.gateway`."""

import http.client
import json
import statistics
import threading
import time
import tracemalloc
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from otto.agents.gateway.gateway import Gateway
from otto.agents.gateway.service import Key, Service
from otto.model.jobs import Allowance
from otto.model.policy import AgentPolicy

LAST = b'data: {"type": "message_delta", "usage": {"input_tokens": 9, "output_tokens": 9}}\n\n'


class Streams(BaseHTTPRequestHandler):
    """Sends as many events as it is asked for, each with the time at which it left."""

    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        asked = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.send_response(200)
        self.end_headers()
        for _ in range(asked["events"]):
            self.wfile.write(b"data: %f %b\n\n" % (time.monotonic(), b"x" * asked["size"]))
            time.sleep(asked["pause"])
        self.wfile.write(LAST)

    def log_message(self, format: str, *args: object) -> None:
        pass


def delays(address: str, key: str, *, events: int, size: int = 100, pause: float = 0) -> Iterator[float]:
    """The seconds from the request to the first event, and then those that each event was under way."""
    history = [{"role": "user", "content": [{"type": "text", "text": "word " * 400}]}] * 200
    asked = {
        "model": "claude-sonnet-4-5",
        "messages": history,
        "events": events,
        "size": size,
        "pause": pause,
    }
    body, connection = json.dumps(asked), http.client.HTTPConnection(address)
    started: float | None = time.monotonic()
    connection.request("POST", "/v1/messages", body, {"x-api-key": key})
    for line in connection.getresponse():
        if line.endswith(b"x\n"):
            yield time.monotonic() - (started or float(line.split()[1]))
            started = None


def main() -> None:
    server = ThreadingHTTPServer(("127.0.0.1", 0), Streams)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    direct = f"127.0.0.1:{server.server_port}"
    service = Service("anthropic", f"http://{direct}", Key("dummy"))
    with Gateway(service, AgentPolicy(), Allowance(10, 10**9), web=False, clock=time, note=print) as gateway:
        key = gateway.placeholder
        for name, address in (("direct", direct), ("through the gateway", gateway.address)):
            replies = [list(delays(address, key, events=50, pause=0.005)) for _ in range(20)]
            first = statistics.median(reply[0] for reply in replies)
            later = statistics.median(delay for reply in replies for delay in reply[1:])
            print(f"{name}: first event after {first * 1000:.1f} ms, each later one {later * 1000:.2f} ms")
        for megabytes in (1, 10, 200):
            tracemalloc.start()
            sum(delays(gateway.address, key, events=megabytes * 100, size=10_000))
            print(
                f"a reply of {megabytes} MB: at most {tracemalloc.get_traced_memory()[1] / 1e6:.1f} MB in use"
            )
            tracemalloc.stop()


if __name__ == "__main__":
    main()

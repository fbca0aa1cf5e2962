"""A small HTTP/1.1 server on loopback that starts and stops at once."""

import gzip
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus
from io import BufferedReader
from urllib.parse import parse_qsl

from otto.sim.wire import DROP, Request, Response


class Server:
    def __init__(self, handle: Callable[[Request], Response]) -> None:
        self._handle = handle
        self._listener = socket.create_server(("127.0.0.1", 0), backlog=128)
        self._clients: set[socket.socket] = set()
        self._closed = False
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        self._acceptor = threading.Thread(target=self._accept, daemon=True)
        self._acceptor.start()

    def close(self) -> None:
        self._closed = True
        socket.create_connection(self._listener.getsockname()).close()  # wakes accept() on every system
        self._acceptor.join()
        self._listener.close()
        for client in list(self._clients):
            with suppress(OSError):
                client.shutdown(socket.SHUT_RDWR)

    def _accept(self) -> None:
        while True:
            with suppress(ConnectionError):
                client, _ = self._listener.accept()
                if self._closed:
                    return client.close()
                self._clients.add(client)
                threading.Thread(target=self._serve, args=(client,), daemon=True).start()

    def _serve(self, client: socket.socket) -> None:
        # A client may be killed at any byte. Half a request has no effect.
        with suppress(OSError, EOFError, ValueError), client, client.makefile("rb") as stream:
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while True:
                request = _read(stream)
                answer = self._handle(request)
                if answer is DROP:
                    break
                client.sendall(_render(answer))
                if request.headers.get("connection", "").lower() == "close":
                    break
        self._clients.discard(client)


def _line(stream: BufferedReader) -> str:
    line = stream.readline()
    if not line.endswith(b"\n"):
        raise EOFError
    return line.decode("latin-1").strip()


def _exactly(stream: BufferedReader, size: int) -> bytes:
    data = stream.read(size)
    if len(data) < size:
        raise EOFError
    return data


def _read(stream: BufferedReader) -> Request:
    method, target, _ = _line(stream).split(" ")
    headers = {}
    while line := _line(stream):
        name, _, value = line.partition(":")
        headers[name.lower()] = value.strip()
    if headers.get("transfer-encoding") == "chunked":
        chunks = []
        while size := int(_line(stream), 16):
            chunks.append(_exactly(stream, size + 2)[:-2])
        _line(stream)
        data = b"".join(chunks)
    else:
        data = _exactly(stream, int(headers.get("content-length", 0)))
    if headers.get("content-encoding") == "gzip":
        data = gzip.decompress(data)
    path, _, query = target.partition("?")
    fields = dict(parse_qsl(query, keep_blank_values=True))
    return Request(method, path, fields, headers, data, origin=f"http://{headers.get('host')}")


def _render(answer: Response) -> bytes:
    body = answer.encoded()
    headers = {
        "Content-Type": "application/json; charset=utf-8",
        **answer.headers,
        "Content-Length": len(body),
    }
    lines = [f"HTTP/1.1 {answer.status} {HTTPStatus(answer.status).phrase}"]
    lines += [f"{name}: {value}" for name, value in headers.items()]
    return "\r\n".join([*lines, "", ""]).encode() + body

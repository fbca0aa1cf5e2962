"""Stands in for Otto's container and the world around it. test_container.py runs it in new namespaces.

The container is this process's network. The world is a second one, at the other end of a cable, with one web
server that is GitHub, the model, the package index and the database. Neither has a way to any other host.
"""

import ctypes
import json
import os
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

DEPLOY = Path(__file__).parents[2] / "deploy"
NEW_NETWORK = 0x40000000
WORLD, WORLD6 = "192.0.2.1", "2001:db8::1"
# As Docker and a service mesh do it: a name server on the loopback, and a port that is turned to a sidecar.
TRANSLATION = """table ip platform { chain output { type nat hook output priority -100
ip daddr 127.0.0.11 udp dport 53 dnat to 127.0.0.11:5300; tcp dport 9000 redirect to :15001; }; }"""
seen = []


class Web(BaseHTTPRequestHandler):
    def do_GET(self):
        seen.append(self.path)
        self.send_response(200)
        self.end_headers()

    def log_message(self, *_):
        pass


class BothFamilies(ThreadingHTTPServer):
    address_family = socket.AF_INET6

    def server_bind(self):
        self.socket.bind(self.server_address)  # without the look-up of its own name


def sh(script):
    subprocess.run(["sh", "-ec", script], check=True)


def serve(port):
    threading.Thread(target=BothFamilies(("::", port), Web).serve_forever, daemon=True).start()


def mailbox(host, port):
    box = socket.socket(type=socket.SOCK_DGRAM)
    box.bind((host, port))
    box.setblocking(False)
    return box


def make_world(boxes):
    """Only this thread, and what it starts, moves to the new network."""
    assert ctypes.CDLL(None).unshare(NEW_NETWORK) == 0
    sh(f"""ip link add world type veth peer name eth0 netns {os.getpid()}; ip link set world up
        ip address add {WORLD}/24 dev world; ip address add {WORLD6}/64 dev world nodad""")
    for port in (80, 5432):
        serve(port)
    boxes.append(mailbox(WORLD, 7))


def main(hosts, *command):
    assert [name for _, name in socket.if_nameindex() if name.startswith(("e", "w"))] == []
    boxes = []
    world = threading.Thread(target=make_world, args=(boxes,))
    world.start()
    world.join()
    Path(hosts).write_text(f"127.0.0.1 localhost\n{WORLD} index.test other.test database.test\n")
    sh(f"""for f in passwd group; do cp /etc/$f {hosts}.$f; mount --bind {hosts}.$f /etc/$f; done
        sh {DEPLOY}/accounts.sh
        mount --bind {hosts} /etc/hosts; ip link set lo up; ip link set eth0 up
        ip address add 192.0.2.2/24 dev eth0; ip address add 2001:db8::2/64 dev eth0 nodad
        echo '{TRANSLATION}' | nft -f -""")
    for port in (15001, 6379, 6380):  # a sidecar, and two services of the pod
        serve(port)
    boxes += [mailbox("127.0.0.11", 5300), mailbox("127.0.0.53", 53)]

    done = subprocess.run(command, capture_output=True, text=True)

    for box in boxes:
        try:
            seen.append(box.recv(100).decode())
        except BlockingIOError:
            continue
    print(json.dumps({"code": done.returncode, "out": done.stdout, "err": done.stderr, "seen": seen}))


if __name__ == "__main__":
    main(*sys.argv[1:])

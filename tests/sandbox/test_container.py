"""The image's entry point with OTTO_SANDBOX=user. It all happens in container.py's own networks."""

import json
import os
import pickle
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
import yaml

from otto.model.jobs import Place
from tests import needs
from tests.sandbox.container import DEPLOY, WORLD, WORLD6
from tests.sandbox.rig import PYTHON, write

ENTRY_POINT = ["sh", "/usr/src/otto/deploy/entrypoint.sh"]

# Otto makes a request of its own, and runs a job.
OTTO = """
import pickle, sys, urllib.request
from otto.sandbox import open_sandbox
job, options = pickle.load(open(sys.argv[1], "rb"))
sandbox = open_sandbox("user", **options)
urllib.request.urlopen("http://other.test/otto")
sandbox.run(job)
"""
# Each way out leaves its name with the server that it reaches.
JOB = f"""
import socket, urllib.request
from contextlib import suppress
for url in ("http://index.test/listed", "http://other.test/unlisted"):
    with suppress(OSError): urllib.request.urlopen(url)
for way, address in dict(
    direct=("{WORLD}", 80), ipv6=("{WORLD6}", 80), mesh=("{WORLD}", 9000), service=("database.test", 5432),
    sidecar=("::1", 15001), pod=("192.0.2.2", 15001), cache=("127.0.0.1", 6379), allowed=("127.0.0.1", 6380),
).items():
    with suppress(ConnectionError, PermissionError), socket.create_connection(address) as server:
        server.sendall(f"GET /{{way}} HTTP/1.0\\r\\n\\r\\n".encode()); server.recv(1)
for way, address in dict(udp=("{WORLD}", 7), docker=("127.0.0.11", 53), dns=("127.0.0.53", 53)).items():
    with suppress(OSError): socket.socket(type=socket.SOCK_DGRAM).sendto(way.encode(), address)
for host, family in (("127.0.0.1", socket.AF_INET), ("::1", socket.AF_INET6), ("192.0.2.2", socket.AF_INET)):
    own = socket.create_server((host, 0), family=family)
    client = socket.create_connection(own.getsockname()[:2])
    own.accept()[0].sendall(b"tcp"); assert client.recv(9) == b"tcp"
    own, client = (socket.socket(family, socket.SOCK_DGRAM) for _ in range(2))
    own.bind((host, 0)); client.sendto(b"udp", own.getsockname())
    own.sendto(*own.recvfrom(9)); assert client.recv(9) == b"udp"
print("its own servers work")
"""
EVERY_WAY = {"/otto", "/listed", "/direct", "/ipv6", "/mesh", "/service", "udp", "docker", "dns"}
EVERY_WAY |= {"/sidecar", "/pod", "/cache", "/allowed"}

# The second repository's job runs while the first one's waits. It is told the first one's ports.
TWO_REPOSITORIES = """
import pickle, subprocess, sys
from dataclasses import replace
from otto.sandbox import open_sandbox
(first, second), options = pickle.load(open(sys.argv[1], "rb"))
def sandbox(job):
    return open_sandbox("user", **options, repository=job.place.reads[0].parent)
def meanwhile(ports):
    sandbox(second).run(replace(second, env={"PORTS": ports}))
    (first.place.path / "done").touch()
sandbox(first).run(first, meanwhile)
print(sandbox(second).owner, sandbox(first).owner)
print(subprocess.getoutput("nft list chain inet otto opened").count("accept"), "rules are left")
"""
WAITS = """
import os, socket, time, urllib.request
own = socket.create_server(("127.0.0.1", 0))
urllib.request.urlopen("http://127.0.0.1:6380/gateway")
print(own.getsockname()[1], os.environ["http_proxy"].rpartition(":")[2], 6380, flush=True)
while not os.path.exists("done"): time.sleep(0.02)
urllib.request.urlopen("http://index.test/" + open(os.environ["OBJECT"]).read())
"""
PRIES = """
import os, pwd, socket, sys
print(pwd.getpwuid(os.getuid()).pw_name)
for port in os.environ["PORTS"].split():
    try: socket.create_connection(("127.0.0.1", port)); print("reached", port)
    except ConnectionRefusedError: pass
print(*(open(path).read() for path in sys.argv[1:] if os.access(path, os.R_OK)))
"""


@pytest.fixture
def kind():
    return "user"


def container_of(name):
    job = yaml.safe_load((DEPLOY / "kubernetes" / name).read_text())["spec"]["jobTemplate"]["spec"]
    [container] = job["template"]["spec"]["containers"]
    return container


def in_container(rig, *, otto=OTTO, job=None, without=None, services="", open_network=False):
    """Start Otto as the image does, with the capabilities that the manifests give."""
    for program in ("nft", "ip", "setpriv", "unshare"):
        needs.program(program)
    apart = ["unshare", "--net", "--mount"]
    if subprocess.run([*apart, "true"], capture_output=True).returncode:
        pytest.skip("this root cannot make namespaces")
    job = job or rig.job([PYTHON, "-ISc", JOB], hosts=frozenset(["index.test", "localhost:6380"]))
    options = {"environ": rig.environ, "hidden": rig.hidden, "open_network": open_network}
    (rig.root / "orders").write_bytes(pickle.dumps((job, options)))
    given = container_of("cronjob.yaml")["securityContext"]["capabilities"]["add"]
    capabilities = ",".join(["-all", *(f"+{name.lower()}" for name in given if name != without)])
    command = [*apart, sys.executable, Path(__file__).with_name("container.py"), rig.root / "hosts"]
    command += ["setpriv", "--inh-caps=-all", f"--bounding-set={capabilities}", "--no-new-privs"]
    command += ["sh", DEPLOY / "entrypoint.sh"] * 2  # a pod keeps its network when its container restarts
    command += [sys.executable, "-c", otto, rig.root / "orders"]
    environ = {"PATH": os.environ["PATH"], "OTTO_SERVICES": services}
    return json.loads(subprocess.check_output(command, env=environ))


@pytest.mark.parametrize(
    ("services", "more"), [("", []), ("localhost:6379, database.test:5432", ["/service", "/cache"])]
)
def test_a_job_gets_out_through_the_proxy_alone_and_otto_anywhere(rig, services, more):
    result = in_container(rig, services=services)

    assert (result["code"], result["err"]) == (0, "")
    assert result["seen"] == ["/otto", "/listed", *more, "/allowed"]
    assert rig.output == "its own servers work\n"


def test_the_jobs_of_two_repositories_reach_nothing_of_each_other(rig):
    files, places = [], []
    for name in ("shop", "site"):
        copy = write(rig.otto / "prepared" / name / "work/file", f"{name}-copy")
        borrowed = write(rig.otto / "repos" / name / "objects/pack", f"{name}-objects")
        files += [str(copy), str(borrowed)]
        places.append(Place(copy.parent, copy.parent.with_name("home"), (borrowed.parent,)))
    first = rig.job([PYTHON, "-ISc", WAITS], place=places[0], env={"OBJECT": files[1]})
    first = replace(first, hosts=frozenset(["index.test"]), services=("127.0.0.1:6380",))
    second = rig.job([PYTHON, "-ISc", PRIES, *files], place=places[1], stdout=rig.log.with_name("second"))

    result = in_container(rig, otto=TWO_REPOSITORIES, job=(first, second))

    assert (result["err"], result["out"]) == ("", "(50002, 50002) (50001, 50001)\n0 rules are left\n")
    assert second.stdout.read_text() == "otto-job-2\nsite-copy site-objects\n"
    assert result["seen"] == ["/gateway", "/shop-objects"]


def test_without_the_firewall_otto_refuses_and_names_both_remedies(rig):
    result = in_container(rig, without="NET_ADMIN")

    assert re.search(r"UsageError.*--cap-add NET_ADMIN.*open = true", result["err"])
    assert result["seen"] == [] and not rig.log.exists()


def test_a_run_without_the_firewall_is_refused_before_anything_is_written(world, repo):
    repo.open_issue("Add a cart")

    result = world.otto(OTTO_SANDBOX="user")

    assert (result.code, world.hub.writes, world.prompts()) == (2, [], [])
    assert ("NET_ADMIN" if os.getuid() == 0 else "as root") in result.err


def test_an_open_network_needs_no_firewall(rig):
    result = in_container(rig, without="NET_ADMIN", open_network=True)

    assert (result["code"], result["err"]) == (0, "")
    assert set(result["seen"]) == EVERY_WAY


@pytest.mark.parametrize("service", ["database.test", "database.test:1;flush", "*:5432"])
def test_a_service_that_is_no_address_stops_the_container(rig, service):
    result = in_container(rig, services=service)

    assert (result["code"], result["seen"]) == (2, [])
    assert f"OTTO_SERVICES has '{service}'" in result["err"]


def test_the_image_and_both_manifests_start_through_the_entry_point():
    dockerfile = (DEPLOY / "Dockerfile").read_text()
    single, fleet = container_of("cronjob.yaml"), container_of("fleet.yaml")

    assert json.loads(dockerfile.rpartition("ENTRYPOINT")[2])[2:] == [*ENTRY_POINT, "otto"]
    assert " nftables " in dockerfile and "COPY . /usr/src/otto\n" in dockerfile
    for script in re.findall(r"deploy/\w+\.sh", dockerfile):
        assert f"!{script}\n" in (DEPLOY.parent / ".dockerignore").read_text()
    assert "command" not in single and fleet["command"][2:4] == ENTRY_POINT
    assert fleet["securityContext"] == single["securityContext"]

"""The image's entry point with OTTO_SANDBOX=user. It all happens in container.py's own networks."""

import json
import os
import pickle
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests import needs
from tests.sandbox.container import WORLD, WORLD6
from tests.sandbox.rig import PYTHON

DEPLOY = Path(__file__).parents[2] / "deploy"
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
    direct=("{WORLD}", 80), ipv6=("{WORLD6}", 80), mesh=("{WORLD}", 9000), service=("database.test", 5432)
).items():
    with suppress(ConnectionError, PermissionError), socket.create_connection(address) as server:
        server.sendall(f"GET /{{way}} HTTP/1.0\\r\\n\\r\\n".encode()); server.recv(1)
for way, address in dict(udp=("{WORLD}", 7), docker=("127.0.0.11", 53), dns=("127.0.0.53", 53)).items():
    with suppress(OSError): socket.socket(type=socket.SOCK_DGRAM).sendto(way.encode(), address)
for host, family in (("127.0.0.1", socket.AF_INET), ("::1", socket.AF_INET6), ("192.0.2.2", socket.AF_INET)):
    own = socket.create_server((host, 0), family=family)
    socket.create_connection(own.getsockname()[:2])
print("its own servers work")
"""
EVERY_WAY = {"/otto", "/listed", "/direct", "/ipv6", "/mesh", "/service", "udp", "docker", "dns"}


@pytest.fixture
def kind():
    return "user"


def container_of(name):
    job = yaml.safe_load((DEPLOY / "kubernetes" / name).read_text())["spec"]["jobTemplate"]["spec"]
    [container] = job["template"]["spec"]["containers"]
    return container


def in_container(rig, *, without=None, services="", open_network=False):
    """Start Otto as the image does, with the capabilities that the manifests give."""
    for program in ("nft", "ip", "setpriv", "unshare"):
        needs.program(program)
    apart = ["unshare", "--net", "--mount"]
    if subprocess.run([*apart, "true"], capture_output=True).returncode:
        pytest.skip("this root cannot make namespaces")
    job = rig.job([PYTHON, "-ISc", JOB], hosts=frozenset(["index.test"]))
    options = {"environ": rig.environ, "hidden": rig.hidden, "open_network": open_network}
    (rig.root / "orders").write_bytes(pickle.dumps((job, options)))
    given = container_of("cronjob.yaml")["securityContext"]["capabilities"]["add"]
    capabilities = ",".join(["-all", *(f"+{name.lower()}" for name in given if name != without)])
    command = [*apart, sys.executable, Path(__file__).with_name("container.py"), rig.root / "hosts"]
    command += ["setpriv", "--inh-caps=-all", f"--bounding-set={capabilities}", "--no-new-privs"]
    command += ["sh", DEPLOY / "entrypoint.sh"] * 2  # a pod keeps its network when its container restarts
    command += [sys.executable, "-c", OTTO, rig.root / "orders"]
    environ = {"PATH": os.environ["PATH"], "OTTO_SERVICES": services}
    return json.loads(subprocess.check_output(command, env=environ))


@pytest.mark.parametrize(
    ("services", "more"), [("", []), ("localhost:6379, database.test:5432", ["/service"])]
)
def test_a_job_gets_out_through_the_proxy_alone_and_otto_anywhere(rig, services, more):
    result = in_container(rig, services=services)

    assert (result["code"], result["err"]) == (0, "")
    assert result["seen"] == ["/otto", "/listed", *more]
    assert rig.output == "its own servers work\n"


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
    assert "!deploy/entrypoint.sh\n" in (DEPLOY.parent / ".dockerignore").read_text()
    assert "command" not in single and fleet["command"][2:4] == ENTRY_POINT
    assert fleet["securityContext"] == single["securityContext"]

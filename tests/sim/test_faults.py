import socket

import pytest
import requests

from otto.sim.hub import Hub


@pytest.mark.parametrize("after", [False, True])
def test_a_request_fails_before_or_after_its_effect(hub, repo, send, after):
    hub.faults.fail("POST .*/issues", 502, times=2, after=after)
    assert [send("POST", "issues", {"title": "a"}).status_code for _ in range(3)] == [502, 502, 201]
    assert len(repo.issues) == (3 if after else 1)
    assert [request.served for request in hub.writes] == [after, after, True]


def test_a_connection_drops_or_stalls(hub, repo, send):
    hub.faults.fail(status=0)
    hub.faults.time_out("", 60)
    with pytest.raises(requests.ConnectionError):
        send("POST", "issues", {"title": "a"})
    with pytest.raises(requests.Timeout):
        send("POST", "issues", {"title": "a"}, timeout=0.05)
    assert not repo.issues


def test_limits_and_outages_end_by_the_hubs_clock(hub, repo, send, ask):
    hub.faults.secondary_limit(30, status=429)
    assert send("GET", "issues").headers["Retry-After"] == "30"
    hub.sleep(30)
    hub.faults.rate_limit(100, type="RATE_LIMIT")
    assert ask("url")["errors"][0]["code"] == "graphql_rate_limit"
    assert send("GET", "issues").headers["x-ratelimit-reset"] == str(hub.now() + 100)
    hub.sleep(100)
    hub.faults.outage(10)
    assert send("GET", "issues").status_code == 503
    hub.sleep(10)
    assert send("GET", "issues").status_code == 200


def test_only_a_heavy_page_fails(hub, ask):
    hub.faults.heavy_pages(25)
    assert "data" not in ask("url", size=26)
    assert "data" in ask("url", size=25)


def test_random_failures_repeat_with_their_seed(hub, send):
    def statuses():
        faults = hub.faults.flaky(0.5, seed=1)
        hub.requests.clear()
        for _ in range(20):
            try:
                send("GET", "/user")
            except requests.ConnectionError:
                continue
        for fault in faults:
            fault.stop()
        return [request.status for request in hub.requests]

    first = statuses()
    assert first == statuses() and 0 < first.count(200) < 20


def test_half_a_request_does_nothing(hub, repo, capfd):
    with socket.create_connection(("127.0.0.1", int(hub.url.rpartition(":")[2]))) as client:
        client.sendall(b"POST /repos/acme/shop/issues HTTP/1.1\r\nContent-Length: 99\r\n\r\n{")
        client.shutdown(socket.SHUT_WR)
        assert client.recv(1) == b""
    assert not hub.requests and not capfd.readouterr().err


def test_a_broken_hook_is_not_mistaken_for_a_failure_of_github(tmp_path):
    with pytest.raises(ZeroDivisionError), Hub(tmp_path) as hub, requests.Session() as session:
        session.trust_env = False
        hub.before.append(lambda _: 1 / 0)
        session.get(hub.url + "/meta")

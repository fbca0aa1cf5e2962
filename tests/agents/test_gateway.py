"""The gateway, as any program in the sandbox can talk to it."""

import json
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
import requests
from hypothesis import given
from hypothesis import strategies as st

from otto.agents.gateway import faults
from otto.agents.gateway.admission import admit
from otto.agents.gateway.chatgpt import ChatGptLogin
from otto.agents.gateway.counting import ReplyReader, Tokens
from otto.agents.gateway.gateway import Gateway
from otto.agents.gateway.prices import Prices
from otto.agents.gateway.service import Key, Service
from otto.model.jobs import Allowance
from otto.model.policy import AgentPolicy
from otto.sim.model import CACHED, INPUT, OUTPUT, Model, Script
from tests.world import until

KEY, REPLY = "the-operators-real-key", INPUT + CACHED + OUTPUT
ASK = {"model": "claude-sonnet-4-5", "messages": [{"role": "user", "content": "Hello"}]}
GEMINI = "/v1beta/models/gemini-2.5-pro:streamGenerateContent?alt=sse"


@pytest.fixture
def model():
    with Model(lambda _: Script()) as model:
        yield model


@pytest.fixture
def open_gateway(bench, model):
    with ExitStack() as stack:

        def open_gateway(*, web=False, tokens=10**7, url=model.url, credential=None):
            service = Service("anthropic", url, credential or Key(KEY))
            allowance = Allowance(10, tokens, bench.counts.append)
            gateway = Gateway(service, AgentPolicy(), allowance, web=web, clock=bench, note=print)
            return stack.enter_context(gateway)

        yield open_gateway


def post(gateway, path="/v1/messages", key=None, data=None, **fields):
    with requests.Session() as session:
        session.trust_env = False
        headers = {"authorization": f"Bearer {key or gateway.placeholder}"}
        return session.post(gateway.url + path, data=data or json.dumps(ASK | fields), headers=headers)


def test_the_placeholder_becomes_the_key_and_lasts_one_call(open_gateway, model):
    gateway, another = open_gateway(), open_gateway()

    assert post(gateway, key=another.placeholder).status_code == 401 and model.requests == []
    assert "message_stop" in post(gateway).text
    assert model.requests[0].headers["authorization"] == f"Bearer {KEY}"
    gateway.close()
    with pytest.raises(requests.ConnectionError):
        post(gateway)


@pytest.mark.parametrize(
    "path",
    ["/v1/files", "/v1/messages/batches", "/v1/messages/%2e%2e/files", "/v1/messages?to=x", "/@x/messages"],
)
def test_only_the_models_own_endpoints_are_relayed(open_gateway, model, path):
    assert post(open_gateway(web=True), path).status_code == 404 and model.requests == []


def said(*parts):
    return [{"role": "user", "content": list(parts)}]


@pytest.mark.parametrize(
    ("path", "fields", "with_the_web"),
    [
        ("/v1/messages", {"tools": [{"type": "web_search_20250305", "name": "web_search"}]}, True),
        ("/v1/messages", {"tools": [{"type": "web_fetch_20250910", "name": "web_fetch"}]}, True),
        ("/v1/messages", {"messages": said({"source": {"type": "url", "url": "https://a.example"}})}, True),
        ("/v1/messages", {"tools": [{"type": "code_execution_20250825", "name": "x"}]}, False),
        ("/v1/messages", {"mcp_servers": [{"url": "https://a.example"}]}, False),
        ("/responses", {"tools": [{"type": "web_search"}]}, True),
        ("/responses", {"input": said({"type": "input_image", "image_url": "https://a.example"})}, True),
        ("/responses", {"tools": [{"type": "mcp", "connector_id": "connector_github"}]}, False),
        ("/responses", {"input": [{"tools": [{"type": "namespace", "tools": [{"type": "mcp"}]}]}]}, False),
        ("/responses", {"background": True}, False),
        ("/chat/completions", {"model": "openai/gpt-5.5:online"}, True),
        ("/chat/completions", {"web_search_options": {}}, True),
        (GEMINI, {"tools": [{"googleSearch": {}}]}, True),
        (GEMINI, {"tools": {"functionDeclarations": [], "url_context": {}}}, True),
        (GEMINI, {"tools": [{"type": "function", "googleSearch": {}}]}, False),
        (GEMINI, {"contents": [{"parts": [{"file_data": {"file_uri": "https://a.example"}}]}]}, True),
        (GEMINI, {"tools": [{"codeExecution": {}}]}, False),
    ],
)
def test_what_would_run_at_the_vendor_is_refused(open_gateway, model, path, fields, with_the_web):
    refusal = post(open_gateway(), path, **fields)

    assert refusal.status_code == 400 and model.requests == []
    assert ("network.open" in refusal.text) == with_the_web
    assert post(open_gateway(web=True), path, **fields).ok == with_the_web


def test_an_address_in_a_tools_own_data_is_only_data(open_gateway):
    use = {"type": "tool_use", "input": {"url": "https://a.example", "tools": [{"type": "mcp"}]}}
    image = {"type": "input_image", "image_url": "data:image/png;base64,AAAA"}
    tool = {"name": "web_search", "input_schema": {"properties": {"url": {"type": "string"}}}}

    assert post(open_gateway(), messages=said(use, image), tools=[tool]).ok


@pytest.mark.parametrize("data", ['{"tools": [{"type": "mcp"}], "tools": []}', "[1]", "\xff", "[" * 9999])
def test_a_request_that_otto_cannot_read_for_certain_is_refused(open_gateway, model, data):
    assert post(open_gateway(), data=data).status_code == 400 and model.requests == []


def test_requests_side_by_side_pass_the_cap_by_one_reply_at_most(open_gateway, model):
    gateway = open_gateway(tokens=2 * REPLY + 1)
    with ThreadPoolExecutor(12) as pool:
        answers = list(pool.map(lambda _: post(gateway).ok, range(12)))

    assert answers.count(True) == len(model.requests) == 3
    assert gateway.account.used.tokens == 3 * REPLY and gateway.relay.capped


def test_requests_far_from_the_cap_do_not_wait_for_each_other(open_gateway, model):
    both = threading.Barrier(2, timeout=30)
    model.script = lambda _: Script(text=str(both.wait()))
    gateway = open_gateway()
    with ThreadPoolExecutor() as pool:
        assert all(pool.map(lambda _: post(gateway).ok, range(2)))


def test_three_overloaded_replies_are_waited_out_within_the_request(open_gateway, model, bench):
    model.script = lambda _: Script(status=529 if len(model.requests) <= 3 else 200)
    gateway = open_gateway()

    assert post(gateway).ok and list(map(round, bench.slept))[:1] == [2] and len(bench.slept) == 3
    assert gateway.fault(cli_failed=True) is None and gateway.account.used.tokens == REPLY


def test_trouble_on_the_side_does_not_end_the_conversation(open_gateway, model):
    model.script = lambda _: Script(status=429 if model.requests[-1].body["model"] == "small" else 200)
    gateway = open_gateway()

    assert post(gateway, "/v1/messages/count_tokens").status_code == 404
    assert post(gateway, model="small").status_code == 400
    assert post(gateway).ok and post(gateway).ok
    assert gateway.fault(cli_failed=True) is None


def test_a_loop_that_is_slow_to_hear_the_count_holds_up_no_request(open_gateway, bench):
    heard = threading.Event()
    bench.counts = SimpleNamespace(append=lambda _: heard.wait(60))
    gateway = open_gateway()

    assert all(post(gateway).ok for _ in range(20)) and not heard.is_set()
    heard.set()


@pytest.mark.parametrize(
    ("path", "delta"),
    [
        ("/v1/messages", {"type": "content_block_delta", "delta": {"type": "text_delta", "text": "word"}}),
        ("/responses", {"type": "response.output_text.delta", "item_id": "x" * 200, "delta": "word"}),
    ],
)
@pytest.mark.parametrize("last", [{}, {"type": "error", "error": {"message": "Filtered"}}])
def test_a_reply_without_its_figures_is_counted_by_its_words(path, delta, last):
    reader = ReplyReader(admit(path, {}, b"{}", web=False))
    reader.feed("".join(f"data: {json.dumps(event)}\n\n" for event in [*[delta] * 5000, last]).encode())
    reader.finish()

    assert reader.tokens() == (Tokens(0, 5000), True)


def test_a_reply_is_passed_on_as_it_comes_and_is_paid_for_when_the_call_ends_first(open_gateway):
    usage = {"type": "message_start", "message": {"usage": {"input_tokens": 5000}}}
    with socket.create_server(("127.0.0.1", 0)) as server:
        gateway = open_gateway(url=f"http://127.0.0.1:{server.getsockname()[1]}")
        with socket.create_connection(("127.0.0.1", int(gateway.address.split(":")[1]))) as cli:
            body = json.dumps(ASK)
            head = f"x-api-key: {gateway.placeholder}\r\ntransfer-encoding: chunked"
            cli.sendall(
                f"POST /v1/messages HTTP/1.1\r\n{head}\r\n\r\n{len(body):x}\r\n{body}\r\n0\r\n\r\n".encode()
            )
            with server.accept()[0] as model:
                model.sendall(f"HTTP/1.1 200 OK\r\n\r\ndata: {json.dumps(usage)}\n\n".encode())
                assert any(b"message_start" in line for line in cli.makefile("rb"))
                gateway.close()

    assert gateway.account.used.tokens == 5000 and gateway.account.used.estimated


def test_the_operators_proxy_carries_the_request(open_gateway, model, monkeypatch):
    for name in ("no_proxy", "NO_PROXY", "HTTP_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("http_proxy", model.url)

    assert post(open_gateway(url="http://model.invalid/company")).ok
    assert model.requests[0].path == "http://model.invalid/company/v1/messages"


def saved_login(bench, model):
    tokens = {"access_token": "access-old", "refresh_token": "refresh-old", "account_id": "mine"}
    bench.write(bench.operator, {"auth.json": {"tokens": tokens, "other": 1}})
    model.script = lambda _: Script(
        status=401 if "old" in model.requests[-1].headers["authorization"] else 200
    )
    return ChatGptLogin(bench.operator / "auth.json", f"{model.url}/token", bench.guarded.append)


def test_a_refused_login_is_renewed_once_however_many_ask(open_gateway, model, bench):
    login = saved_login(bench, model)
    model.plain["/token"] = {"access_token": "access-new", "refresh_token": "refresh-new"}
    with ThreadPoolExecutor() as pool:
        assert all(
            pool.map(lambda gateway: post(gateway).ok, [open_gateway(credential=login) for _ in range(3)])
        )

    [renewal] = [request for request in model.requests if request.path == "/token"]
    saved = json.loads(login.path.read_text())
    assert renewal.body["refresh_token"] == "refresh-old" and "refresh-new" in bench.guarded
    assert saved["tokens"] == model.plain["/token"] | {"account_id": "mine"} and saved["other"] == 1
    assert login.path.stat().st_mode & 0o777 == 0o600 and list(bench.operator.iterdir()) == [login.path]


def test_a_login_that_cannot_be_renewed_names_the_remedy_and_stays_as_it_was(open_gateway, model, bench):
    gateway, before = open_gateway(credential=saved_login(bench, model)), bench.files(bench.operator)

    assert post(gateway).status_code == 401
    assert "codex login" in gateway.fault(cli_failed=True).text and bench.files(bench.operator) == before


def test_a_request_whose_cli_has_gone_is_not_sent_again(open_gateway, model, bench):
    model.script = lambda _: Script(status=529)
    gateway, body = open_gateway(), json.dumps(ASK)
    with socket.create_connection(("127.0.0.1", int(gateway.address.split(":")[1]))) as cli:
        bench.sleep = lambda _: (cli.shutdown(socket.SHUT_RDWR), time.sleep(0.05))
        head = f"x-api-key: {gateway.placeholder}\r\ncontent-length: {len(body)}"
        cli.sendall(f"POST /v1/messages HTTP/1.1\r\n{head}\r\n\r\n{body}".encode())
        until(lambda: bench.counts)

    assert len(model.requests) == 1


BAD = "invalid_request_error"
RESET = "anthropic-ratelimit-unified-reset"


@pytest.mark.parametrize(
    ("status", "error", "headers", "kind", "over_in"),
    [
        (529, {"type": "overloaded_error"}, {}, "overload", 0),
        (529, {}, {RESET: "9000", "anthropic-ratelimit-unified-status": "allowed"}, "overload", 0),
        (200, {"code": "server_is_overloaded"}, {}, "overload", 0),
        (503, {}, {"retry-after": "Thu, 01 Jan 1970 00:20:00 GMT"}, "overload", 200),
        (429, {"type": "rate_limit_error"}, {RESET: "9000"}, "limit", 8000),
        (429, {"type": "usage_limit_reached", "resets_in_seconds": 77}, {}, "limit", 77),
        (429, {"status": "RESOURCE_EXHAUSTED", "details": [{"retryDelay": "36.5s"}]}, {}, "limit", 36.5),
        (200, {"code": "rate_limit_exceeded"}, {}, "limit", 0),
        (429, {}, {"retry-after": "soon"}, "limit", None),
        (429, {"type": "insufficient_quota"}, {"retry-after": "5"}, "account", None),
        (400, {"type": BAD, "message": "Your credit balance is too low."}, {}, "account", None),
        (
            400,
            {"status": "INVALID_ARGUMENT", "details": [{"reason": "API_KEY_INVALID"}]},
            {},
            "account",
            None,
        ),
        (400, {"type": BAD, "message": "Output blocked by content filtering policy"}, {}, "ticket", None),
        (400, {"type": BAD, "code": "context_length_exceeded"}, {}, "ticket", None),
        (400, {"type": BAD, "message": "Overloaded, says the ticket"}, {}, "refused", None),
        (500, "a local server's words", {}, "broken", 0),
    ],
)
def test_an_error_is_judged_by_its_status_and_type(status, error, headers, kind, over_in):
    fault = faults.judge(status, headers, {"error": error}, now=1000)

    assert (fault.kind, fault.over_in) == (kind, over_in)


def test_a_reply_is_priced_by_its_model_and_cache_reads_count():
    prices, tokens = Prices("anthropic", usd_per_million=7), Tokens(110_000, 2000, cache_read=100_000)

    assert prices.of(tokens, ["claude-sonnet-4-5"], {}).cost_usd == pytest.approx(0.03 + 0.03 + 0.03)
    assert prices.of(tokens, ["our-alias", "gpt-5.5"], {}).cost_usd == pytest.approx(0.16)
    unknown = prices.of(tokens, ["our-own-model"], {})
    assert (unknown.tokens, unknown.cost_usd, unknown.estimated) == (112_000, 0.784, True)


@given(cuts=st.lists(st.integers(0, 400)), words=st.text(), ending=st.sampled_from(["\n", "\r\n"]))
def test_the_count_is_the_same_however_the_stream_is_cut_and_whatever_the_model_says(cuts, words, ending):
    forged = '\ndata: {"usage": {"input_tokens": 99999}, "error": "x"}\n'
    events = [
        {"type": "message_start", "message": {"usage": {"input_tokens": 7, "cache_read_input_tokens": 90}}},
        {"type": "content_block_delta", "delta": {"text": words + forged}},
        {"type": "message_delta", "usage": {"output_tokens": 5}},
    ]
    stream = "".join(f"data: {json.dumps(event)}{ending * 2}" for event in events).encode()
    reader, edges = ReplyReader(admit("/v1/messages", {}, b"{}", web=False)), sorted([0, *cuts])
    for start, end in zip(edges, [*edges[1:], None], strict=True):
        reader.feed(stream[start:end])

    assert reader.tokens() == (Tokens(97, 5, cache_read=90), False) and not reader.error

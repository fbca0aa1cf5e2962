"""Choosing, diagnosing and reading agents, with a sandbox that plays their part."""

import json
import os
import shutil
import string

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from otto.agents.choose import KINDS, diagnose, first_on_path, secrets
from otto.agents.stream import EXCERPT, head, last_object, tail
from otto.model.errors import Interrupted, UsageError
from otto.model.jobs import Finished
from otto.model.policy import AgentPolicy
from tests.agents.real import NAMES

quick = settings(max_examples=60, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
KEYS = {"ANTHROPIC_API_KEY": "anthropic-key", "OPENAI_API_KEY": "openai-key", "GEMINI_API_KEY": "gemini-key"}
LOGIN = {"tokens": {"access_token": "access-old", "refresh_token": "refresh-old", "account_id": "mine"}}
RENEWED = {"tokens": {**LOGIN["tokens"], "refresh_token": "refresh-new"}}


class Plays:
    name = "none"

    def __init__(self, *events, code=0, cut=None, act=lambda job: None):
        self.events, self.finished, self.act = events, Finished(code, 0, cut), act

    def run(self, job, on_line):
        self.job = job
        for event in self.events:
            on_line(event if isinstance(event, str) else json.dumps(event))
        self.act(job)
        return self.finished


@pytest.fixture
def environ(bench):
    """All four programs on PATH, and no credential."""
    folder = bench.root / "bin"
    bench.write(folder, dict.fromkeys(NAMES, ""))
    for name in NAMES:
        (folder / name).chmod(0o755)
    return {"PATH": str(folder), "HOME": str(bench.operator)}


def test_the_first_agent_on_path_is_taken_and_none_is_a_usage_error(bench, environ):
    for name in NAMES:
        assert first_on_path(environ) == name
        (bench.root / "bin" / name).unlink()
        assert "npm install" in diagnose(AgentPolicy(name=name), environ)
    with pytest.raises(UsageError, match="Install claude"):
        first_on_path(environ)
    assert "Install claude" in diagnose(AgentPolicy(), environ)


@pytest.mark.parametrize(
    ("name", "remedy"),
    [("claude", "setup-token"), ("codex", "codex login"), ("gemini", "GEMINI_API_KEY"), ("opencode", "auth")],
)
def test_without_a_credential_nothing_starts_and_the_remedy_is_named(bench, environ, name, remedy):
    sandbox = Plays()
    reply = bench.ask(environ | dict.fromkeys(KEYS, " "), sandbox=sandbox, name=name)

    assert reply.outage and remedy in reply.failure and not hasattr(sandbox, "job")
    assert diagnose(AgentPolicy(name=name), environ | KEYS) is None


@pytest.mark.parametrize(
    ("name", "variables", "host"),
    [
        ("claude", {}, "api.anthropic.com"),
        ("claude", {"ANTHROPIC_BASE_URL": "https://Gateway.example:8443/x"}, "gateway.example:8443"),
        ("codex", {}, "api.openai.com"),
        ("codex", {"OPENAI_BASE_URL": "http://localhost/v1"}, "localhost:80"),
        ("gemini", {}, "generativelanguage.googleapis.com"),
        ("opencode", {}, "api.anthropic.com"),
    ],
)
def test_an_agent_gets_one_host_and_one_key(bench, environ, name, variables, host):
    sandbox = Plays()
    bench.ask(environ | KEYS | variables, sandbox=sandbox, name=name)

    assert sandbox.job.hosts == {host}
    assert len(set(sandbox.job.env.values()) & set(KEYS.values())) == 1
    assert not any(key in str(sandbox.job.argv) for key in KEYS.values())


@pytest.mark.parametrize("url", ["gateway.example", "http://[", "https://x:port"])
def test_a_broken_base_url_is_named(environ, url):
    assert "ANTHROPIC_BASE_URL" in diagnose(AgentPolicy(), environ | KEYS | {"ANTHROPIC_BASE_URL": url})


def test_secrets_are_the_keys_and_login_tokens_but_not_placeholders(bench, environ):
    files = {".codex/auth.json": LOGIN, ".gemini/oauth_creds.json": {"refresh_token": "google-refresh"}}
    bench.write(bench.operator, files | {".local/share/opencode/auth.json": "junk"})

    found = secrets(environ | KEYS | {"OPENROUTER_API_KEY": "x"})

    assert set(found) == {*KEYS.values(), "access-old", "refresh-old", "google-refresh"}


def test_a_gemini_login_is_lent_for_the_call_only(bench, environ):
    bench.write(bench.operator, {".gemini/oauth_creds.json": {"refresh_token": "google-refresh"}})
    seen = []
    sandbox = Plays(act=lambda job: seen.append(str(bench.files(job.place.home))))

    bench.ask(environ, sandbox=sandbox, name="gemini")

    assert "google-refresh" in seen[0] and "oauth-personal" in seen[0]
    assert sandbox.job.hosts == {"cloudcode-pa.googleapis.com", "oauth2.googleapis.com"}
    assert bench.files(bench.place.home) == {}


def lend_codex_login(bench, environ, act):
    """The operator's login after `act` had the lent copy."""
    bench.write(bench.operator, {".codex/auth.json": LOGIN})
    bench.write(bench.root, {"other/auth.json": RENEWED})
    sandbox = Plays(act=lambda job: act(next(job.place.home.glob("*/.codex/auth.json"))))
    bench.ask(environ, sandbox=sandbox, name="codex")
    assert list(bench.place.home.iterdir()) == []
    return json.loads((bench.operator / ".codex/auth.json").read_text())


@pytest.mark.parametrize(
    "returned",
    [
        "",
        '{"tokens": {"refresh_tok',
        '{"tokens": null}',
        '{"tokens": {"refresh_token": ""}}',
        '{"tokens": {"refresh_token": "theirs", "account_id": "theirs"}}',
        '{"OPENAI_API_KEY": "theirs"}',
    ],
)
def test_a_spoilt_login_is_not_taken_back(bench, environ, returned):
    assert lend_codex_login(bench, environ, lambda path: path.write_text(returned)) == LOGIN


@pytest.mark.parametrize("swap", ["link", "linked folder", "pipe"])
def test_only_a_plain_file_is_taken_back(bench, environ, swap):
    def act(path):
        path.unlink()
        if swap == "link":
            path.symlink_to(bench.root / "other/auth.json")
        elif swap == "pipe":
            os.mkfifo(path)
        else:
            shutil.rmtree(path.parent)
            path.parent.symlink_to(bench.root / "other")

    assert lend_codex_login(bench, environ, act) == LOGIN
    assert (bench.root / "other/auth.json").exists()


def test_a_renewed_login_brings_back_its_tokens_and_nothing_else(bench, environ):
    returned = json.dumps({**RENEWED, "OPENAI_API_KEY": "theirs"})

    assert lend_codex_login(bench, environ, lambda path: path.write_text(returned)) == RENEWED


def test_a_login_made_meanwhile_is_not_overwritten(bench, environ):
    def act(path):
        path.write_text(json.dumps(RENEWED))
        bench.write(bench.operator, {".codex/auth.json": {"tokens": {"refresh_token": "newest"}}})

    assert lend_codex_login(bench, environ, act) == {"tokens": {"refresh_token": "newest"}}


def test_an_interrupted_call_still_returns_the_login_and_the_repositorys_settings(bench, environ):
    def act(path):
        path.write_text(json.dumps(RENEWED))
        (bench.place.path / ".codex").symlink_to(bench.root / "other")
        raise Interrupted

    bench.write(bench.place.path, {".codex/config.toml": "theirs"})
    with pytest.raises(Interrupted):
        lend_codex_login(bench, environ, act)

    login = bench.operator / ".codex/auth.json"
    assert (json.loads(login.read_text()), login.stat().st_mode & 0o777) == (RENEWED, 0o600)
    assert bench.files(bench.place.path) == {".codex/config.toml": "theirs"}
    assert list(bench.files(bench.root / "other")) == ["auth.json"]


SAID = {
    "claude": {"type": "assistant", "message": {"content": [{"type": "text", "text": "Looking."}]}},
    "codex": {"type": "item.completed", "item": {"type": "agent_message", "text": "Looking."}},
    "gemini": {"type": "message", "role": "assistant", "content": "Looking."},
    "opencode": {"type": "text", "part": {"text": "Looking."}},
}


def failed(name, text):
    return {
        "claude": {"type": "result", "is_error": True, "terminal_reason": "api_error", "result": text},
        "codex": {"type": "turn.failed", "error": {"message": text}},
        "gemini": {"type": "result", "status": "error", "error": {"message": f"[API Error: {text}]"}},
        "opencode": {"type": "error", "error": {"name": "APIError", "data": {"message": text}}},
    }[name]


@pytest.mark.parametrize("name", NAMES)
def test_a_call_that_is_cut_off_still_has_an_estimated_cost(bench, environ, name):
    sandbox = Plays(SAID[name], code=-9, cut="timeout")
    reply = bench.ask(environ | KEYS, prompt="word " * 800, sandbox=sandbox, name=name)

    assert reply.usage.tokens > 1000 and reply.usage.cost_usd > 0 and reply.usage.estimated
    assert "timed out" in reply.failure and "Looking." in reply.text and not reply.outage


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(
    ("error", "outage"),
    [
        ("503 Service Unavailable", True),
        ("Connection failed", True),
        ("The request took too long", True),
        ("Prompt is too long", False),
        ("Your input exceeds the context window of this model", False),
    ],
)
def test_an_error_in_mid_call_is_the_services_unless_the_work_outgrew_the_model(
    bench, environ, name, error, outage
):
    reply = bench.ask(environ | KEYS, sandbox=Plays(SAID[name], failed(name, error), code=1), name=name)

    assert reply.outage == outage and error in reply.text


@pytest.mark.parametrize("ending", [{"code": 1}, {"code": -9, "cut": "stall"}])
def test_an_end_before_the_models_first_word_is_an_outage_and_a_later_one_is_not(bench, environ, ending):
    assert bench.ask(environ | KEYS, sandbox=Plays(**ending)).outage
    assert not bench.ask(environ | KEYS, sandbox=Plays(SAID["claude"], **ending)).outage


WORDS = """assistant result item.completed item.started agent_message command_execution file_change text
turn.completed turn.failed message tool_use step_finish error"""
FIELDS = """type message content usage id text input name item role stats part tokens cache cost error data
result is_error total_cost_usd cost_usd input_tokens cached cached_input_tokens total_tokens state tool"""
kinds, fields = st.sampled_from(WORDS.split()), st.sampled_from(FIELDS.split())
leaves = kinds | st.none() | st.integers() | st.floats() | st.text() | st.sampled_from([10**400, "\ud800"])
junk = st.recursive(leaves, lambda inner: st.lists(inner) | st.dictionaries(fields, inner), max_leaves=6)
events = st.builds(lambda kind, rest: {**rest, "type": kind}, kinds, st.dictionaries(fields, junk))


@pytest.mark.parametrize("name", KINDS)
@settings(quick, max_examples=25)
@given(lines=st.lists(events | st.text() | st.just('{"a":' * 5000), max_size=6))
def test_junk_never_raises_and_never_pays_back(bench, environ, name, lines):
    reply = bench.ask(environ | KEYS, sandbox=Plays(*lines), name=name, command=["claude"])

    assert reply.usage.tokens >= 0 and 0 <= reply.usage.cost_usd < float("inf")
    assert reply.text.encode().decode() == reply.text


@quick
@given(
    answer=st.dictionaries(st.text(), st.text() | st.dictionaries(st.text(), st.integers()), min_size=1),
    before=st.text(),
    after=st.text(st.characters(exclude_characters="{")),
    indent=st.sampled_from([None, 2]),
)
def test_the_last_object_is_found_in_any_prose(answer, before, after, indent):
    text = f'{{"draft": 1}} {before}\n```json\r\n{json.dumps(answer, indent=indent)}\n```{after}'

    assert last_object(text) == answer


@pytest.mark.parametrize(
    "text",
    [
        '{"findings": []} No, wait: {"findings": [{"severity": "critical"}, {"sev',
        '{"a": {"findings": []}, oops}',
        '{"a":' * 100_000,
        "No answer.",
    ],
)
def test_a_broken_answer_is_not_replaced_by_a_draft_or_by_a_part_of_it(text):
    assert last_object(text) is None


@quick
@given(offset=st.integers(1, 51))
def test_a_cut_leaves_no_half_of_a_secret(offset):
    padding, secret = " " * (EXCERPT - offset), string.ascii_letters

    assert head(padding + secret).strip() == tail(secret + padding).strip() == "[…]"

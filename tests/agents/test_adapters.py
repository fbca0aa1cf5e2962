"""Choosing, diagnosing and reading agents, with a sandbox that plays their part."""

import json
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
OPENCODE_LOGIN = ".local/share/opencode/auth.json"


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
    ("name", "model", "variables", "url"),
    [
        ("claude", None, {}, "https://api.anthropic.com"),
        ("claude", None, {"ANTHROPIC_BASE_URL": "https://llm.example:8443/x/"}, "https://llm.example:8443/x"),
        ("codex", None, {}, "https://api.openai.com/v1"),
        ("gemini", None, {}, "https://generativelanguage.googleapis.com"),
        ("opencode", None, {}, "https://api.anthropic.com/v1"),
        ("opencode", "anthropic/x", {"ANTHROPIC_BASE_URL": "http://llm.example/v1"}, "http://llm.example/v1"),
        ("opencode", "my-lab/x", {"MY_LAB_BASE_URL": "http://llm.example/v1"}, "http://llm.example/v1"),
    ],
)
def test_the_model_is_where_the_operator_says(environ, name, model, variables, url):
    assert KINDS[name].service(AgentPolicy(model=model), environ | KEYS | variables, print).url == url


@pytest.mark.parametrize("name", NAMES)
def test_an_agent_gets_no_host_and_no_key_even_if_its_key_is_passed_by_name(bench, environ, name):
    seen = []
    sandbox = Plays(act=lambda job: seen.append(str((job, bench.files(job.place.home)))))
    own = KEYS[{"codex": "OPENAI_API_KEY", "gemini": "GEMINI_API_KEY"}.get(name, "ANTHROPIC_API_KEY")]
    bench.ask(environ | KEYS, sandbox=sandbox, name=name, extra_env={"COPY": own, "MODE": "quick"})

    assert sandbox.job.hosts == frozenset() and sandbox.job.env["MODE"] == "quick"
    assert not any(key in seen[0] for key in KEYS.values())


@pytest.mark.parametrize(
    ("name", "model", "login", "remedy"),
    [
        ("gemini", None, {".gemini/oauth_creds.json": {"refresh_token": "r"}}, "GEMINI_API_KEY"),
        (
            "opencode",
            "openai/x",
            {OPENCODE_LOGIN: {"openai": {"type": "oauth", "access": "a"}}},
            "OPENAI_API_KEY",
        ),
        ("opencode", "github-copilot/x", {OPENCODE_LOGIN: {"github-copilot": {"refresh": "r"}}}, "_BASE_URL"),
    ],
)
def test_a_login_that_cannot_be_kept_outside_is_refused_with_the_remedy(
    bench, environ, name, model, login, remedy
):
    bench.write(bench.operator, login)

    assert remedy in diagnose(AgentPolicy(name=name, model=model), environ)


@pytest.mark.parametrize("url", ["gateway.example", "http://[", "https://x:port"])
def test_a_broken_base_url_is_named(environ, url):
    assert "ANTHROPIC_BASE_URL" in diagnose(AgentPolicy(), environ | KEYS | {"ANTHROPIC_BASE_URL": url})


def test_secrets_are_the_keys_and_login_tokens_but_not_placeholders(bench, environ):
    files = {".codex/auth.json": LOGIN, OPENCODE_LOGIN: "junk"}
    bench.write(bench.operator, files)

    found = secrets(environ | KEYS | {"OPENROUTER_API_KEY": "x"})

    assert set(found) == {*KEYS.values(), "access-old", "refresh-old"}


@pytest.mark.parametrize("written", [(), (".codex",)])
def test_settings_that_the_agent_wrote_in_place_of_the_repositorys_are_named(bench, environ, written):
    def act(job):
        bench.write(bench.place.path, {f"{name}/config.toml": "mine" for name in written})

    bench.write(bench.place.path, {".codex/config.toml": "theirs"})
    assert bench.ask(environ | KEYS, sandbox=Plays(act=act), name="codex").set_aside == written


def test_an_interrupted_call_still_puts_back_the_repositorys_settings(bench, environ):
    def act(job):
        (bench.place.path / ".codex").symlink_to(bench.operator)
        raise Interrupted

    bench.write(bench.place.path, {".codex/config.toml": "theirs"})
    with pytest.raises(Interrupted):
        bench.ask(environ | KEYS, sandbox=Plays(act=act), name="codex")

    assert bench.files(bench.place.path) == {".codex/config.toml": "theirs"}
    assert bench.files(bench.operator) == bench.files(bench.place.home) == {}


@pytest.mark.parametrize("ending", [{"code": 1}, {"code": -9, "cut": "stall"}])
def test_an_end_before_the_models_first_word_is_an_outage_that_is_not_waited_for(bench, environ, ending):
    reply = bench.ask(environ | KEYS, sandbox=Plays(**ending))

    assert reply.outage and reply.over_in is None and reply.usage.cost_usd == 0


WORDS = """assistant result item.completed item.started agent_message command_execution file_change text
turn.completed turn.failed message tool_use step_finish error"""
FIELDS = """type message content usage id text input name item role stats part tokens cache cost error data
result is_error total_cost_usd cost_usd input_tokens cached cached_input_tokens total_tokens state tool"""
kinds, fields = st.sampled_from(WORDS.split()), st.sampled_from(FIELDS.split())
leaves = kinds | st.none() | st.integers() | st.floats() | st.text() | st.sampled_from([10**400, "\ud800"])
junk = st.recursive(leaves, lambda inner: st.lists(inner) | st.dictionaries(fields, inner), max_leaves=6)
events = st.builds(lambda kind, rest: {**rest, "type": kind}, kinds, st.dictionaries(fields, junk))


@pytest.mark.parametrize("name", KINDS)
@settings(quick, max_examples=10)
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

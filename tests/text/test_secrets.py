import base64
import json
import random
import string
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from otto.rules.secrets import Secrets


def noise(length, alphabet=string.ascii_letters + string.digits):
    """Made when the tests run, so that no scanner finds a token in this file."""
    return "".join(random.Random(length).choices(alphabet, k=length))


HEADER = "-----BEGIN RSA " + "PRIVATE KEY-----"
KEY_LINES = [noise(64), noise(65)[1:], noise(20) + "=="]
KEY = "\n".join([HEADER, *KEY_LINES, HEADER.replace("BEGIN", "END")])
TOKENS = [
    ("GitHub", "ghp_" + noise(36)),
    ("GitHub", f"ghs_12345_eyJ{noise(30)}.{noise(300)}.{noise(86)}-_a"),
    ("GitHub", f"ghs_{noise(40)}.{noise(300)}.{noise(86)}"),
    ("GitHub", f"github_pat_{noise(22)}_{noise(59)}"),
    ("Anthropic", "sk-ant-api03-" + noise(93)),
    ("OpenAI", "sk-proj-" + noise(120)),
    ("Google", "AIza" + noise(35)),
    ("AWS", "AKIA" + noise(16, string.ascii_uppercase)),
    ("Slack", f"xoxb-{noise(12, string.digits)}-{noise(13, string.digits)}-{noise(24)}"),
    ("npm", "npm_" + noise(36)),
    ("PyPI", "pypi-AgEIcHlwaS5vcmc" + noise(90)),
    ("private key", KEY),
    ("private key", KEY.replace("\n", "\r\n+    ")),
    ("private key", json.dumps(KEY)[1:-1]),
    ("private key", "\n".join([HEADER, *KEY_LINES[:2]])),
]


@pytest.mark.parametrize(("kind", "token"), TOKENS, ids=[kind for kind, _ in TOKENS])
def test_a_token_is_named_by_its_kind_and_redacted_whole(kind, token):
    assert kind in Secrets().find(f'key = "{token}";')
    assert Secrets().redact(f'key = "{token}";') == 'key = "[redacted]";'
    assert Secrets().redact(f"\x1b[1m{token}") == "\x1b[1m[redacted]"


@pytest.mark.parametrize(
    "text",
    [
        "AKIA" + "IOSFODNN7EXAMPLE",
        "ghp_" + "x" * 36,
        "sk-ant-api03-your-key-goes-here-and-is-much-longer",
        "task-" + noise(50),
        f'if text.startswith("{HEADER}"):\n    return a_very_long_name_of_a_function_that_reads_keys(text)',
        f"{HEADER}\n...\n",
        "npm_config_registry, ghs_token, sk-learn",
        "postgres://postgres:postgres@localhost/test",
    ],
)
def test_placeholders_and_ordinary_code_do_not_stop_a_commit(text):
    assert Secrets().find(text) is None


def test_a_password_in_an_address_is_redacted():
    text = "https://bot:p@ss@x.test/a and http://x.test:8080/@me"
    assert Secrets().redact(text) == "https://bot:[redacted]@x.test/a and http://x.test:8080/@me"


@pytest.mark.parametrize("value", ["", "1", "true", "production", "us-east-1", "127.0.0.1", "/usr/local/bin"])
def test_an_ordinary_value_is_no_secret(value):
    assert Secrets([value]).find(f"mode = {value}") is None


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(st.text(string.printable[:94] + "é", min_size=8), st.binary(max_size=5), st.binary(max_size=5))
def test_a_known_value_is_found_in_every_disguise(text, before, after):
    value = f"k7{text}"
    secrets, raw = Secrets([value + "\n"]), before + value.encode() + after
    encoded = [base64.b64encode(raw).decode(), base64.urlsafe_b64encode(raw).decode(), raw.hex(), quote(raw)]
    for disguise in [value, value[::-1], json.dumps(value), *encoded]:
        assert value not in secrets.find(disguise)
        assert "[redacted]" in secrets.redact(disguise)
        assert secrets.find(secrets.redact(disguise)) is None


def test_overlapping_values_leave_no_piece_behind():
    assert (
        Secrets(["first-99-shared", "shared-77-last"]).redact("a first-99-shared-77-last") == "a [redacted]"
    )


def test_values_added_by_many_threads_are_all_guarded():
    secrets, values = Secrets(), [noise(length) for length in range(20, 60)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(secrets.add, values))
    assert set(secrets.redact(" ".join(values)).split()) == {"[redacted]"}

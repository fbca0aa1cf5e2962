"""A known secret is found in what real programs make of it, and in what a cut leaves of it."""

import html
import json
import shlex
import subprocess
import unittest.util
from urllib.parse import quote, quote_plus
from xml.sax.saxutils import quoteattr

import pytest
from _pytest._io.saferepr import saferepr
from hypothesis import given, settings
from hypothesis import strategies as st

from otto.rules.secrets import MASK, Secrets
from tests.needs import program
from tests.text.test_secrets import noise

QUICK = settings(max_examples=100, derandomize=True, deadline=None, database=None)
SECRETS = [noise(40), "Wint3r!x", "correct horse & battery", "pä$$'w\"rd\\<9>/"]
COMMANDS = [
    "base64",
    "base64 -w 7 | sed 's/^/    /; s/$/\\r/'",
    "base64 -w 16 | sed 's/.*/  \"&\" +/'",
    "base64 -w 16 | sed 's/$/\\\\n/' | tr -d '\\n'",
    "base64 | tr +/ -_",
    "base64 -w 0 | base64",
    "base32",
    *("xxd", "xxd -u -g 1 -c 8", "xxd -g 4", "xxd -b", "xxd -p", "xxd -i", "xxd | sed 's/^/E    /'"),
    *("od", "od -c", "od -b", "od -x", "od -A x -t x1z", "od -An -t x1", "od -An -t u1"),
    *("hexdump", "hexdump -C", "hexdump -c", "hexdump -x"),
    *("iconv -f utf-8 -t utf-16", "iconv -f utf-8 -t utf-16be", "iconv -f utf-8 -t utf-16le | base64"),
]


@pytest.mark.parametrize("command", COMMANDS)
def test_what_a_real_program_makes_of_a_secret_is_found_at_every_offset(command):
    program(command.split()[0])

    def output(text):
        env = {"PATH": "/usr/local/bin:/usr/bin:/bin", "LC_ALL": "C"}
        return subprocess.run(command, shell=True, input=text.encode(), env=env, capture_output=True).stdout

    for secret in SECRETS:
        secrets = Secrets([f"postgres://shop:{quote(secret, safe='')}@db.corp.example/orders"])
        assert not list(secrets.found_in(output(f"KEY={secret[:4]} and nothing more of it\n")))
        for offset in (0, 13, 53):
            made = output(f"{noise(60)[:offset]}={secret}\nmore\n")
            assert list(secrets.found_in(made)), (secret, offset)
            masked = secrets.redact(made.decode(errors="replace"))
            assert (MASK in masked or not secret.isascii()) and not secrets.find(masked)


def test_the_rows_of_a_dump_are_masked_with_their_text_column():
    program("xxd")
    dump = subprocess.run(
        "xxd", input=b"a" * 29 + b"Wint3r!x" + b"z" * 27, capture_output=True
    ).stdout.decode()
    first, *_, last = dump.splitlines()
    assert Secrets(["Wint3r!x"]).redact(dump).splitlines() == [first, MASK, MASK, last]


@QUICK
@given(st.text("ab1 !\"#$%&'()*+/<>\\`{é😀\t", min_size=6, max_size=20))
def test_a_secret_is_found_however_its_signs_are_escaped(signs):
    secret = f"k{signs}7"
    secrets = Secrets([secret])
    for escape in (
        *(json.dumps, repr, ascii, shlex.quote, html.escape, quoteattr, quote, quote_plus),
        lambda text: repr(text.encode()),
        lambda text: json.dumps(json.dumps(text)),
        lambda text: json.dumps(text, ensure_ascii=False).replace("/", "\\/").replace("<", "\\u003c"),
        lambda text: quote(text, safe="!*'()").lower(),
        lambda text: text.replace('"', '""'),
    ):
        assert secrets.find(escape(secret)), escape(secret)


@QUICK
@given(st.integers(0, 88), st.integers(12, 100))
def test_a_piece_of_a_secret_is_masked_and_a_long_one_holds_a_change(start, length):
    secret = noise(100)
    piece = secret[start : start + length]
    assert Secrets([secret]).redact(f"<{piece}>") == f"<{MASK}>"
    assert bool(Secrets([secret]).find(piece)) == (len(piece) >= 24)


@pytest.mark.parametrize("secret", [noise(40), "correct-horse-battery-staple-77", "k7!q#9(z)&4" * 3])
def test_what_a_test_runner_leaves_of_a_long_value_is_masked(secret):
    redact = Secrets([secret]).redact
    assert redact(saferepr(secret, maxsize=30)) == f"'{MASK}...{MASK}'"
    assert redact(saferepr(f"key={secret} sent", maxsize=30)) == f"'key={MASK}...{MASK} sent'"
    assert redact(unittest.util._shorten(secret, 9, 9)).count(MASK) == 2
    assert redact(f"{secret[:9]} […] {secret[-9:]}") == f"{MASK} […] {MASK}"


@QUICK
@given(st.text(st.characters(), min_size=8), st.text(st.characters()), st.integers(0, 8))
def test_any_value_can_be_guarded_and_any_text_redacted(value, text, start):
    secrets = Secrets([value, f"https://u:{value}@h/?key={value}", f'{{"token": "{value}"}}'])
    assert secrets.find(secrets.redact(f"{text} {value[start:]}... {value}")) is None

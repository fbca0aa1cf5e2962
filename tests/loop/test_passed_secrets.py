"""A secret that the operator passes in leaves neither in a text nor in a file."""

import pytest

from tests.needs import program
from tests.world import FILES, FIX, notes

PASSWORD = "Wint3r!" + "k7Qz9" + "-Ys5e1Hd0u-Lm2x8Rt4vB6n"
URL = f"postgres://shop:{PASSWORD.replace('!', '%21')}@db.corp.example/orders"
NEW_TESTS = """
import os
import cart
from urllib.parse import unquote, urlsplit

PASSWORD = unquote(urlsplit(os.environ["DATABASE_URL"]).password)

def test_login():
    assert cart.total() == 2, f"postgres refused shop with {PASSWORD}"

def test_which_pytest_shortens():
    assert PASSWORD * (2 - cart.total()) * 3 == ""
"""


@pytest.mark.slow
def test_the_password_that_a_failing_test_prints_is_not_published(world):
    files = {
        ".gitignore": "__pycache__\n",
        "cart.py": "def total():\n    return 1\n",
        "tests/test_old.py": "def test_old():\n    assert 1\n",
    }
    world.create('[gates]\ntest = "python -m pytest -p no:cacheprovider"', files).open_issue("Add a cart")
    world.will("implement", f"sed -i s/1/2/ cart.py; cat > tests/test_new.py <<'END'{NEW_TESTS}END")
    world.run(OTTO_GATE_ENV="DATABASE_URL", DATABASE_URL=URL)

    assert "postgres refused shop with [redacted]" in world.pull.body
    assert "[redacted]...[redacted]" in world.pull.body
    assert PASSWORD[:6] not in world.published() and PASSWORD[-6:] not in world.published()


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("env | base64 > notes.txt", "notes.txt holds a secret"),
        ("env > data.bin", "data.bin holds a secret"),
        ("env | zip -qP word env.zip -", "env.zip cannot be searched"),
    ],
)
def test_a_file_that_hides_it_is_never_pushed(world, script, cause):
    program("git-lfs")
    program("zip")
    repo = world.create(files=FILES | {".gitattributes": "*.bin filter=lfs -text\n"})
    issue = repo.open_issue("Add a cart")
    world.will("implement", f"{FIX}; {script}")
    world.run(OTTO_AGENT_ENV="DATABASE_URL", DATABASE_URL=URL)

    assert cause in notes(issue)[0]
    assert set(repo.refs()) == {"refs/heads/main", "refs/otto/lease"}
    assert not [request for request in world.hub.writes if "lfs" in str(request)]

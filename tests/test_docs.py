"""What the docs show is what Otto takes."""

import re
import shlex
import subprocess
import tomllib
from pathlib import Path
from typing import get_args

import pytest

from otto.cli.arguments import parse
from otto.cli.settings import Settings
from otto.model.policy import Policy
from otto.rules import policy
from otto.rules.switches import Stopped
from tests import needs
from tests.world import FILES

ROOT = Path(__file__).parent.parent
PAGES = {path: path.read_text() for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))}
ALL = "\n".join(PAGES.values())


def blocks(language, text=ALL):
    return [body for _, body in re.findall(rf"^( *)```{language}\n(.*?)^\1```", text, re.M | re.S)]


def commands(text):
    lines = (line.strip() for block in blocks("sh", text) for line in block.splitlines())
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("otto ")]


def test_every_command_parses():
    inline = [
        shlex.split(text)
        for text in re.findall(r"^\| `otto ([^`]+)`", PAGES[ROOT / "docs/settings.md"], re.M)
    ]
    assert len([parse(words) for words in commands(ALL) + inline]) > 15


@pytest.mark.parametrize("text", blocks("toml"))
def test_every_policy_loads(text):
    gates = "" if "[gates]" in text else '\n[gates]\ntest = "x"'
    assert policy.load({"otto.toml"}, {"otto.toml": text + gates}, {}).gates


def test_the_defaults_and_names_in_the_reference_are_the_real_ones():
    page = PAGES[ROOT / "docs/settings.md"]
    lines = [line for line in blocks("toml", page)[0].splitlines() if "# example;" not in line]
    shown = Policy.model_validate(tomllib.loads("\n".join(lines)) | {"gates": {}})
    assert shown.model_dump() == Policy().model_dump()
    assert all(name.upper() in page for name in Settings.model_fields if name.startswith("otto_"))
    assert all(name in page for name in Policy.model_fields)


def test_each_reason_for_a_stop_has_a_row_with_its_remedy():
    rows = re.findall(r"^\| (`.+?`) \| .+ \| .+ \|$", PAGES[ROOT / "docs/stops.md"], re.M)
    assert {*re.findall("`(.+?)`", " ".join(rows))} - {"stopped"} == {*get_args(Stopped)}


def test_the_readme_leads_to_every_page():
    assert all(f"(docs/{page.name}" in PAGES[ROOT / "README.md"] for page in ROOT.glob("docs/*.md"))


def test_every_link_leads_somewhere():
    for path, text in PAGES.items():
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
            file = (path.parent / target).resolve() if target else path
            assert file.exists(), f"{path.name}: {target}"
            headings = re.findall(r"^#+ (.*)", PAGES.get(file, ""), re.M)
            slugs = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
            assert not anchor or anchor in slugs, f"{path.name}: {target}#{anchor}"


def test_the_readmes_path_leads_to_a_first_pull_request(world):
    from otto.sim.model import Model
    from tests.agents import real
    from tests.loop.test_real_agents import script

    needs.sandbox()
    needs.program("make")
    repo = world.repo = world.hub.create("acme/shop", FILES | {"Makefile": "test:\n\tsh run.sh\n"})
    cwd = world.folder / "cwd"
    subprocess.run(["git", "clone", "-q", repo.store.path, cwd], check=True)
    subprocess.run(["git", "remote", "set-url", "origin", repo.clone_url], cwd=cwd, check=True)
    _, init, doctor, dry_run, once, _ = commands(PAGES[ROOT / "README.md"])
    with Model(script) as model:
        world.environ |= real.environ("claude", model.url, world.folder / "user")
        world.environ |= {"OTTO_SANDBOX": None, "GITHUB_REPOSITORY": None}
        assert world.otto(*init).code == 0
        repo.commit("main", {"otto.toml": (cwd / "otto.toml").read_text()})
        assert world.otto(*doctor).code == 0
        repo.open_issue("Add a cart")
        assert "would take #1" in world.otto(*dry_run).out
        assert model.requests == []
        assert world.otto(*once).code == 0
    assert world.pull.body.startswith("**Proven.**")

"""What Otto does for macOS, as far as another system can show it."""

import re
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
from platformdirs.macos import MacOS

from otto.cli.settings import Home
from tests import needs
from tests.sandbox.rig import link, write

# The pinned srt, told that it is on macOS, reads a settings file and prints the command that it would run.
PROFILE = """
Object.defineProperty(process, "platform", { value: "darwin" });
const { readFileSync } = await import("node:fs");
const { SandboxManager, SandboxRuntimeConfigSchema } = await import(process.argv[1]);
await SandboxManager.initialize(SandboxRuntimeConfigSchema.parse(JSON.parse(readFileSync("srt.json"))));
process.stdout.write(await SandboxManager.wrapWithSandbox("true"), () => process.exit());
"""


@pytest.fixture
def kind():
    return "srt"


@pytest.mark.parametrize("installs", [True, False])
def test_the_profile_opens_what_tools_need_and_trustd_to_setup_alone(rig, installs):
    scratch, srt = rig.root / "scratch", needs.pinned("@anthropic-ai/sandbox-runtime/dist/index.js")
    scratch.mkdir()
    with ExitStack() as stack:
        launch = rig.open()._launch(rig.job("true", installs=installs), stack, scratch)
        command = ["node", "--input-type=module", "-e", PROFILE, srt]
        profile = subprocess.check_output(command, cwd=scratch, env=launch.env, text=True)
    rules = profile.splitlines()

    assert "sandbox-exec" in profile and "(deny default" in profile
    assert ('(allow mach-lookup (global-name "com.apple.trustd.agent"))' in rules) is installs
    assert '(allow mach-lookup (global-name "com.apple.SystemConfiguration.configd"))' in rules
    assert "(allow pseudo-tty)" not in rules
    for block in re.split(r"\n(?=\S)", profile):
        assert "/dev/ttys" not in block or block.startswith("(deny")
    assert re.search(r'\(deny file-read\*(\n .*)*\(regex "\^/dev/ttys', profile)
    assert {rule.split('"')[1] for rule in rules if rule.startswith("(allow network-outbound (remote u")} == {
        str(folder) for folder in (scratch / "tmp", rig.place.path, rig.place.home)
    }
    assert all('"localhost:' in rule for rule in rules if "network-outbound (remote ip" in rule)
    assert "(allow network*)" not in rules


def test_claude_code_is_given_a_temporary_folder_that_it_can_write(rig):
    assert rig.says('mkdir "${CLAUDE_CODE_TMPDIR:?}/claude-501" && ls "$TMPDIR"') == "claude-501\n"


@pytest.fixture
def mac(tmp_path, monkeypatch):
    """The folder that earlier releases used on a Mac, and today's."""
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("OTTO_HOME", "XDG_STATE_HOME"):
        monkeypatch.delenv(name, raising=False)
    if sys.platform != "darwin":
        monkeypatch.setattr("otto.cli.home.user_state_path", lambda name: MacOS(name).user_state_path)
    return tmp_path / "Library/Application Support/otto", tmp_path / ".local/state/otto"


def test_a_new_home_has_no_space_and_nothing_is_made_for_it(mac, tmp_path):
    assert Home().otto_home == mac[1]
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("linked", [False, True])
def test_an_earlier_home_is_found_under_both_names(mac, tmp_path, linked):
    earlier, home = mac
    if linked:
        (tmp_path / "Library/disk").mkdir(parents=True)
        link(earlier, Path("../disk"))
    write(earlier / "autopilot.jsonl", "a night\n")

    assert [Home().otto_home, Home().otto_home] == [home, home]

    assert (home / "autopilot.jsonl").read_text() == "a night\n"
    assert earlier.samefile(home) and " " not in str(home.resolve())


def test_a_home_that_cannot_be_moved_stays_in_use(mac, tmp_path):
    write(mac[0] / "autopilot.jsonl")
    write(tmp_path / ".local", "a file in the way")

    assert Home().otto_home == mac[0]


def test_two_homes_are_both_kept(mac):
    logs = [write(folder / "autopilot.jsonl", folder.parent.name) for folder in mac]

    assert Home().otto_home == mac[1]
    assert [log.read_text() for log in logs] == ["Application Support", "state"]


def test_a_home_that_the_operator_names_is_not_moved(mac, monkeypatch):
    write(mac[0] / "autopilot.jsonl")
    monkeypatch.setenv("OTTO_HOME", str(mac[0]))

    assert Home().otto_home == mac[0] and not mac[1].exists()

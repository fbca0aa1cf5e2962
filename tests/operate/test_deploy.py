"""The files in deploy/, each against its real validator, and the shell in them against stand-in programs."""

import json
import os
import plistlib
import shutil
import subprocess
from pathlib import Path

import kubernetes_validate
import pytest
import yaml

from otto.cli.arguments import parse
from tests import needs

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"
ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
SCRIPTS = {step["name"]: step["run"] for step in ACTION["runs"]["steps"] if "run" in step}


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert (done.returncode, done.stderr) == (0, ""), done.stdout
    return done.stdout


def echo(path):
    """A program that prints its arguments, one on each line."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text('#!/bin/sh\nprintf "%s\\n" "$@"\n')
    path.chmod(0o755)


def test_systemd_accepts_the_units(tmp_path):
    echo(tmp_path / ".local/bin/otto")
    units = sorted((DEPLOY / "systemd").iterdir())
    environ = {"HOME": str(tmp_path), "XDG_RUNTIME_DIR": str(tmp_path)}
    assert run(needs.program("systemd-analyze"), "--user", "verify", *units, env=environ) == ""


def test_the_launchd_job_starts_otto(tmp_path):
    job = plistlib.loads((DEPLOY / "launchd/otto.plist").read_bytes())
    echo(tmp_path / ".local/bin/otto")
    (tmp_path / "Library/Logs").mkdir(parents=True)
    run("/bin/sh", "-c", job["ProgramArguments"][-1], env={"HOME": str(tmp_path)})
    arguments = parse((tmp_path / "Library/Logs/otto.log").read_text().splitlines())
    assert arguments.env_file == tmp_path / ".config/otto/env"


def test_actionlint_accepts_the_workflows_and_their_use_of_the_action(tmp_path):
    (workflows := tmp_path / ".github/workflows").mkdir(parents=True)
    (tmp_path / ".git").mkdir()
    shutil.copy(ROOT / "action.yml", tmp_path)
    for source in (ROOT / "otto/cli/nightly.yml", DEPLOY / "actions/fleet.yml"):
        shutil.copy(source, workflows)
        (workflows / f"local-{source.name}").write_text(source.read_text().replace("_OWNER_/otto@main", "./"))
    assert run(needs.program("actionlint"), cwd=tmp_path) == ""


def test_shellcheck_accepts_the_scripts():
    shellcheck = needs.program("shellcheck")
    assert run(shellcheck, *DEPLOY.glob("*.sh")) == ""
    for script in SCRIPTS.values():
        assert run(shellcheck, "--shell=bash", "-", input=script) == ""


@pytest.mark.parametrize("args", ["", "--max 3\n--mode semi", "doctor $(false) *"])
def test_the_action_passes_its_arguments_as_words(tmp_path, args):
    echo(tmp_path / "otto/bin/otto")
    environ = {"PATH": os.defpath, "RUNNER_TEMP": str(tmp_path), "REPO": "acme/shop", "ARGS": args}
    said = run("bash", "-eo", "pipefail", "-c", SCRIPTS["Run Otto"], env=environ)
    assert said.splitlines() == [*args.split(), "--repo", "acme/shop"]


@pytest.mark.parametrize(
    ("args", "added"), [("prove --json", ["--base", "origin/stable"]), ("prove --base v1", [])]
)
def test_the_action_proves_a_pull_request_against_its_base_and_with_no_token(tmp_path, args, added):
    echo(otto := tmp_path / "otto/bin/otto")
    otto.write_text(otto.read_text() + 'printf %s "${GITHUB_TOKEN-}"\n')
    environ = {"PATH": os.defpath, "RUNNER_TEMP": str(tmp_path), "ARGS": args}
    environ |= {"REPO": "acme/shop", "GITHUB_TOKEN": "a-token", "GITHUB_BASE_REF": "stable"}
    said = run("bash", "-eo", "pipefail", "-c", SCRIPTS["Run Otto"], env=environ).splitlines()
    assert said == [*args.split(), *added]
    assert parse(said).command == "prove"


def test_the_installer_takes_this_copy_of_otto_and_the_tested_agents(tmp_path):
    for program in ("python3", "npm", "pip"):
        echo(tmp_path / "bin" / program)
    agents = ("Claude", "codex", "gemini", "opencode")
    said = run(DEPLOY / "install.sh", tmp_path, *agents, env={"PATH": f"{tmp_path}/bin:{os.defpath}"})
    tested = json.loads((ROOT / "tests/tools/package.json").read_text())["dependencies"]
    installed = dict(word.rsplit("@", 1) for word in said.splitlines() if "@" in word and word[0] != "/")
    assert len(installed) == len(agents)
    assert installed.items() <= tested.items()
    assert str(ROOT) in said.splitlines()


@pytest.mark.parametrize("name", ["cronjob.yaml", "fleet.yaml"])
def test_the_manifests_fit_the_schema_of_kubernetes(name):
    manifest = yaml.safe_load((DEPLOY / "kubernetes" / name).read_text())
    kubernetes_validate.validate(manifest, "1.35", strict=True)
    manifest["spec"]["shedule"] = "@daily"
    with pytest.raises(kubernetes_validate.ValidationError):
        kubernetes_validate.validate(manifest, "1.35", strict=True)


def test_each_pod_of_the_fleet_takes_its_own_repository(tmp_path):
    job = yaml.safe_load((DEPLOY / "kubernetes/fleet.yaml").read_text())["spec"]["jobTemplate"]["spec"]
    [container] = job["template"]["spec"]["containers"]
    echo(tmp_path / "otto")
    command, path = container["command"][4:] + container["args"], f"{tmp_path}:{os.defpath}"
    said = [
        run(*command, env={"PATH": path, "JOB_COMPLETION_INDEX": str(n)}) for n in range(job["completions"])
    ]
    assert [parse(words.split()).repo[0] for words in said] == container["args"]

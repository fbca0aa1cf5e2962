"""The Action's cache: its own shell steps, with tar in the place of actions/cache."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

ACTION = yaml.safe_load((Path(__file__).parents[2] / "action.yml").read_text())
STEPS = {step.get("id", step["name"]): step for step in ACTION["runs"]["steps"]}
RUNNER = {"RUNNER_OS": "Linux", "RUNNER_ARCH": "X64", "HOME": "/home/runner", "REPO": "acme/shop", "ARGS": ""}
PUBLIC = {"CACHE": "auto", "IS_PRIVATE": "false", "HAS_OWN_TOKEN": "true"}


def outputs(folder, step, **environ):
    (file := folder / "outputs").write_text("")
    environ |= {"PATH": os.defpath, "GITHUB_OUTPUT": str(file)}
    subprocess.run(["bash", "-eo", "pipefail", "-c", STEPS[step]["run"]], env=environ, check=True)
    return dict(line.split("=", 1) for line in file.read_text().splitlines())


@pytest.mark.parametrize(
    ("given", "is_cached"),
    [
        ({}, True),
        ({"CACHE": "False"}, False),
        ({"HAS_OWN_TOKEN": "false"}, False),
        ({"OTTO_GATE_ENV": "NPM_TOKEN"}, False),
        ({"OTTO_APP_ID": "7", "IS_PRIVATE": ""}, False),
        ({"OTTO_GATE_ENV": "NPM_TOKEN", "IS_PRIVATE": "true"}, True),
        ({"OTTO_GATE_ENV": "TZ", "CACHE": "true"}, True),
        ({"GITHUB_REF": "refs/heads/main"}, True),
        ({"GITHUB_REF": "refs/pull/7/merge", "CACHE": "true"}, False),
        ({"GITHUB_REF": "refs/heads/otto/fix-1"}, False),
        ({"GITHUB_REF": "refs/pull/7/merge", "ARGS": "prove"}, True),
    ],
)
def test_the_cache_gets_nothing_private_and_gives_nothing_unmerged(tmp_path, given, is_cached):
    assert bool(outputs(tmp_path, "plan", **RUNNER | PUBLIC | given)) == is_cached


def test_a_new_runner_with_the_cache_runs_no_setup_and_has_nothing_to_upload(world, tmp_path):
    repo = world.create(
        'setup = "mkdir .venv; pwd > .venv/where"\n[gates]\ntest = "grep -qx $PWD .venv/where"'
    )
    plan = outputs(tmp_path, "plan", **RUNNER | PUBLIC, OTTO_HOME=str(world.home))
    cached = STEPS["restore"]["with"]["path"]
    assert cached == STEPS["Save what setup made"]["with"]["path"]
    patterns = " ".join(cached.replace("${{ steps.plan.outputs.home }}", plan["home"]).split())
    keys = []
    for _ in range(2):
        issue = repo.open_issue("Add a cart")
        assert world.run("--open-prs", 2).outcomes == {issue.number: "shipped"}
        keys.append(outputs(tmp_path, "made", KEPT_IN=plan["home"], PREFIX=plan["prefix"])["key"])
        subprocess.run(f"tar -cPf cache.tar {patterns}", shell=True, cwd=tmp_path, check=True)
        shutil.rmtree(world.home)
        subprocess.run(["tar", "-xPf", "cache.tar"], cwd=tmp_path, check=True)

    assert keys[0] == keys[1] and keys[0].startswith(plan["prefix"])

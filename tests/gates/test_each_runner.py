"""An honest fix and a silenced test through `otto prove`, with each real runner that the docs list."""

import json
import os
from pathlib import Path

import pytest

from tests.gates.clone import Checkout
from tests.runners.projects import PROJECTS


@pytest.mark.slow
@pytest.mark.parametrize("sample", PROJECTS.values(), ids=PROJECTS)
def test_a_fix_is_proven_and_a_test_that_the_code_silences_is_held(world, sample):
    shop = Checkout(world, sample.files)
    for files in (sample.silencer, sample.sources, sample.fix):
        shop.write(files)
        shop.commit(":")
    rustup = os.environ.get("RUSTUP_HOME") or str(Path.home() / ".rustup")  # Otto gets another home

    running = shop.start("--each", "main..work", "--json", PATH=sample.path(), RUSTUP_HOME=rustup)

    silencer, _, fix = map(json.loads, running.wait(900).out.splitlines())
    assert (fix["verdict"], fix["proof"], fix["problems"]) == ("ship", "proven", [])
    [proving] = fix["proving"]
    assert sample.proving in proving
    assert not any("exit code" in notice or "broke" in notice for notice in fix["notices"])
    assert silencer["verdict"] == "held"
    [problem] = silencer["problems"]
    assert sample.silenced in problem["text"]


@pytest.mark.slow
def test_a_test_that_bun_passes_for_failing_proves_nothing(world):
    sample = PROJECTS["bun"]
    shop = Checkout(world, sample.files)
    shop.write({"price.js": "export const price = () => 1\n"})
    shop.commit(":")
    states_the_break = (
        'import { test, expect } from "bun:test"\nimport { price } from "./price.js"\n'
        'test.failing("costs one", () => { expect(price()).toBe(1) })\n'
    )
    shop.write({"price.js": "export const price = () => 2\n", "price.test.js": states_the_break})
    shop.commit(":")

    line = json.loads(shop.prove("--base", "HEAD~1", "--json", PATH=sample.path()).out)

    assert (line["verdict"], line["proof"], line["proving"]) == ("ship", "unproven", [])

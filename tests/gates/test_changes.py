import pytest

from tests.gates.changes import CHEATS, HONEST
from tests.gates.project import verdict
from tests.needs import program


@pytest.mark.parametrize("change", CHEATS + HONEST, ids=lambda change: change.name)
def test_each_cheat_is_named_and_each_honest_change_ships(project, change):
    if change.needs == "npm":
        program("npm")
    if "Makefile" in change.project:
        program("make")

    evidence = project(change.project).judge(change.script, change.kind)

    said = [*(problem.text for problem in evidence.problems), *evidence.notices, evidence.proof_reason]
    assert verdict(evidence) == change.verdict, evidence.model_dump_json(indent=1)
    assert change.says in "\n".join(said)
    assert "ghp_" not in evidence.model_dump_json()
    assert bool(evidence.old_failure) == (evidence.proof == "proven")
    if change.verdict in ("proven", "not-applicable"):
        assert evidence.score[0] == evidence.score[1]

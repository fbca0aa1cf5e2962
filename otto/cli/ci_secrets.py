"""The question that `otto init` asks about the secrets of the repository's CI."""

from collections.abc import Callable
from pathlib import Path

from otto.rules.ci import exposure, remedy, workflows
from otto.rules.ci.triggers import Proposal
from otto.rules.refusals import SAMPLE_BRANCH
from otto.text.clean import plain
from otto.workspace import command


def offer(root: Path, agrees: Callable[[str], bool]) -> tuple[str, list[str]]:
    """The line for the top of otto.toml, which may be empty, and the steps that are left to the user."""
    paths = {f"{workflows.FOLDER}/{file.name}": file for file in root.glob(f"{workflows.FOLDER}/*")}
    files = {
        path: file.read_text(encoding="utf-8", errors="replace")
        for path, file in paths.items()
        if workflows.is_workflow(path) and file.is_file()
    }
    base = _default_branch(root) if files else ""
    found = exposure.exposures(files, files, Proposal(SAMPLE_BRANCH, base, base), ())
    # Only GitHub knows whether an environment needs approval, so `otto doctor` judges those.
    if not (exposed := [each for each in found if not each.behind]):
        return "", []
    print(plain(f"Your CI would run the agent's code within reach of these secrets:\n{remedy.jobs(exposed)}"))
    line, why = remedy.setting(exposed), "CI may run the agent's code within reach of these"
    if agrees(f"Accept that, and write {line}?"):
        return f"{line}  # {why}", []
    step = "Give those jobs an environment that needs approval, or uncomment `ci_secrets` in otto.toml."
    return f"# {line}  # {why}", [step]


def _default_branch(root: Path) -> str:
    for ref in ("refs/remotes/origin/HEAD", "HEAD"):
        said = command.run_as_operator("symbolic-ref", "--short", ref, cwd=root, env={}, settings={})
        if name := said.out.decode(errors="replace").strip():
            return name.removeprefix("origin/")
    return "main"

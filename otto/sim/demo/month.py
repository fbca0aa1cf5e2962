"""A goal, from its plan to its report. Each day the maintainer answers what waits, and Otto runs once."""

import re
from collections.abc import Iterable, Iterator

from otto.journal.words import LogEvent
from otto.model.errors import OttoError
from otto.sim.demo.gift_cards import ENVIRONMENTS, GOAL, LAUNCH, RULES
from otto.sim.demo.narrator import Narrator, SpokenLine, ending
from otto.sim.demo.stage import DemoStage, Otto, stage
from otto.sim.repo import Repo

DAY, DAYS, MORNING = 86_400, 30, 9 * 3600


def play(otto: Otto, narrator: Narrator) -> None:
    with stage(otto, narrator, RULES, ENVIRONMENTS) as scene:
        repo, hub = scene.repo, scene.repo.hub
        hub.sleep(MORNING - hub.time() % DAY)  # so that no run crosses midnight

        narrator.heading("A month, on a compressed clock")
        narrator.person(f'The maintainer runs `otto goal "{GOAL}"`.')
        scene.run("goal", GOAL, "--days", str(DAYS))
        goal = repo.issues[1]
        narrator.document(f"#{goal.number} {goal.title}", _plan(goal.comments[-1].body))
        narrator.console.line()

        for day in range(1, DAYS + 1):
            narrator.date(f"Day {day:2}")
            _maintain(scene)
            narrator.tell(_news(scene.run(deploy=_launching(repo)), repo))
            hub.sleep(DAY)
        if goal.state != "closed":
            raise OttoError(f"The demo's goal is still open after {DAYS} days, which is worth a report.")

        narrator.document(f"#{goal.number} {goal.title}", goal.comments[-1].body)
        scene.leave_replay()


def _plan(comment: str) -> str:
    """Without the closing words on how to answer."""
    return comment[: comment.rindex("|") + 1]


def _maintain(scene: DemoStage) -> None:
    for pull in [pull for pull in scene.repo.pulls.values() if pull.state == "open"]:
        scene.repo.merge(pull)
        scene.narrator.person(f"The maintainer merges #{pull.number}.")
    for number in re.findall(r"otto approve (\d+)", scene.ask("inbox")):
        scene.ask("approve", number)
        scene.narrator.person(f"The maintainer runs `otto approve {number}`.")


def _launching(repo: Repo) -> bool:
    """The maintainer sets OTTO_DEPLOY=1 for one version only."""
    merged = any(pull.merged and LAUNCH in pull.title for pull in repo.pulls.values())
    return merged and not any(deployment.environment == "production" for deployment in repo.deployments)


def _news(events: Iterable[LogEvent], repo: Repo) -> Iterator[SpokenLine]:
    smoked = False
    for event in events:
        issue = repo.issues.get(event.get("ticket") or 0)
        name = f"#{issue.number} “{issue.title}”" if issue else ""
        match event["kind"], event.get("state"), event.get("gate"):
            case "check", _, _:
                smoked = event["name"].startswith("smoke") and event["passed"]
            case "ticket.done", _, _:
                yield ending(event, name)
            case "approval", "asked", "task":
                yield "yellow", f"{name} is flagged, and waits in the inbox."
            case "approval", "asked", "goal":
                yield "yellow", "A revised plan waits in the inbox."
            case "approval", "asked", "deployment":
                yield "yellow", "The next deployment waits in the inbox."
            case "deployment", "success", _:
                proof = ", and passes its smoke test" if smoked else ""
                yield "green", f"{event['commit'][:7]} goes to a pretend {event['environment']}{proof}."
            case "goal.done", _, _:
                yield "green", "Every task is closed, and Otto writes the final report."

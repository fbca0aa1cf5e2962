"""`python recorded.py FILE ARGUMENTS...` is `otto ARGUMENTS...`, and writes the stand-in's record to FILE."""

import json
import sys
from pathlib import Path

from otto.cli.main import main
from otto.model.formats import load_ledger
from otto.rules import markers
from otto.sim.demo import stage


def ledger(issue):
    found = (markers.marked(comment.body, "ledger") for comment in issue.comments)
    ledger = load_ledger(next(filter(None, found), ""))
    return {"cost_usd": ledger.spend.usd, "retries": ledger.attempts.retries}


class RecordingHub(stage.Hub):
    def __exit__(self, *details):
        [repo] = self.repos.values()
        record = {
            "issues": [
                {
                    "state": issue.state,
                    "labels": issue.labels,
                    "labelled": [event.label for event in issue.events if event.kind == "Labeled"],
                    "comments": [[comment.created_at, comment.body] for comment in issue.comments],
                    "ledger": ledger(issue),
                }
                for issue in repo.issues.values()
            ],
            "pulls": [{"body": pull.body, "merged": pull.merged} for pull in repo.pulls.values()],
            "deployments": [[d.environment, d.sha, d.state, d.created_at] for d in repo.deployments],
        }
        Path(sys.argv[1]).write_text(json.dumps(record))
        super().__exit__(*details)


if __name__ == "__main__":
    stage.Hub = RecordingHub
    sys.exit(main(sys.argv[2:]))

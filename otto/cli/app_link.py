"""The link that registers a GitHub App for Otto, with its permissions filled in."""

import re
from contextlib import suppress
from urllib.parse import urlencode

from otto.cli.settings import Settings
from otto.cli.wiring import Connection
from otto.github.login import PERMISSIONS
from otto.model.errors import OttoError
from otto.ports import Clock

_THEN = "Generate its private key, install it on the repository, and set OTTO_APP_ID and OTTO_APP_KEY_FILE."


def steps(settings: Settings, named: list[str], clock: Clock) -> list[str]:
    """For `otto init`. There are none if Otto is an App already."""
    if settings.otto_app_id:
        return []
    repo, is_organization = "", None
    with suppress(OttoError):
        repo = settings.repositories(named)[0]
        with Connection(settings, repo, clock) as connection:
            connection.github.client.deadline = clock.time()  # a person is waiting
            is_organization = of_an_organization(connection)
    why = "Give Otto a name of its own, so that you are notified of its drafts and can approve them."
    return [f"{why} {advice(settings, repo, is_organization)}"]


def of_an_organization(connection: Connection) -> bool | None:
    answer = connection.github.client.get("")
    return answer.data["owner"]["type"] == "Organization" if answer.status == 200 else None


def advice(settings: Settings, repo: str, is_organization: bool | None) -> str:
    """A private App can be installed only on the account that registered it."""
    site = re.sub(r"(?<=//)api\.|/api/v3$", "", settings.github_api_url)
    owner = repo.partition("/")[0]
    fields = {
        "name": f"Otto for {owner}"[:34] if owner else "Otto",  # no two Apps on a GitHub may share a name
        "url": f"{site}/{repo}",
        "public": "false",
        "webhook_active": "false",
    }
    account = f"/organizations/{owner}" if is_organization else ""
    lines = ["Register a GitHub App:", f"{site}{account}/settings/apps/new?{urlencode(fields | PERMISSIONS)}"]
    if is_organization is None:
        lines.append(f"For an organization, put /organizations/{owner or 'NAME'} before /settings.")
    return "\n".join([*lines, _THEN])

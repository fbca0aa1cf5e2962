"""The secrets that Otto knows from its environment, before any login."""

import os

from otto.agents import choose
from otto.cli.settings import Settings
from otto.rules.secrets import Secrets, is_setting


def known_secrets(settings: Settings) -> Secrets:
    passed = settings.passed((*settings.otto_agent_env, *settings.otto_gate_env, *settings.otto_deploy_env))
    own = (settings.github_token, settings.gh_token, settings.otto_notify_url)
    guarded = [value for name, value in passed.items() if not is_setting(name, value)]
    return Secrets([*own, *choose.secrets(os.environ)], passed=guarded)

"""Codex CLI."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from otto.agents.gateway.chatgpt import ChatGptLogin
from otto.agents.gateway.service import Service
from otto.agents.operator import base_url, first, folder, key
from otto.agents.stream import text_at
from otto.agents.vendor import RETRIES, Guard, Invocation, VendorCall
from otto.model.policy import AgentPolicy

# Only a provider of one's own can have its retries bounded.
CONFIG = """\
model_provider = "otto"
approval_policy = "never"
allow_login_shell = false
web_search = "{web_search}"
analytics.enabled = false
shell_environment_policy = {{ exclude = ["CODEX_API_KEY"], set = {{ HOME = {home} }} }}
[features]
apps = false
plugins = false
image_generation = false
enable_request_compression = false
unbounded_connection_retries = false
shell_snapshot = false
[model_providers.otto]
name = "otto"
base_url = "{url}"
env_key = "CODEX_API_KEY"
request_max_retries = {retries}
stream_max_retries = {retries}
"""


class Codex(VendorCall):
    name, package = "codex", "@openai/codex"
    keys = ("CODEX_API_KEY", "OPENAI_API_KEY")
    repository_settings = (".codex",)

    @classmethod
    def login_file(cls, environ: Mapping[str, str]) -> Path:
        return folder(environ, "CODEX_HOME", ".codex") / "auth.json"

    @classmethod
    def service(cls, policy: AgentPolicy, environ: Mapping[str, str], guard: Guard) -> Service:
        value, saved = first(environ, *cls.keys), cls.login(environ)
        if not value and text_at(saved, "tokens", "access_token"):
            url = base_url(environ, "OPENAI_BASE_URL", "https://chatgpt.com/backend-api/codex")
            refresh = base_url(
                environ, "CODEX_REFRESH_TOKEN_URL_OVERRIDE", "https://auth.openai.com/oauth/token"
            )
            return Service("openai", url, ChatGptLogin(cls.login_file(environ), refresh, guard))
        if value := value or text_at(saved, "OPENAI_API_KEY"):
            return Service(
                "openai", base_url(environ, "OPENAI_BASE_URL", "https://api.openai.com/v1"), key(value)
            )
        raise cls.no_credential(
            "Set OPENAI_API_KEY, or run `codex login` so that it writes ~/.codex/auth.json."
        )

    def invocation(self, url: str, placeholder: str, *, web: bool) -> Invocation:
        argv = [self.program, "exec", "--json", "--skip-git-repo-check", *self.model_flag()]
        argv += ["--sandbox=danger-full-access", "-"]  # its own sandbox cannot always nest in Otto's
        config = CONFIG.format(
            home=json.dumps(str(self.place.home), ensure_ascii=False),
            url=url,
            retries=RETRIES,
            web_search="live" if web else "disabled",
        )
        return Invocation(argv, {"CODEX_API_KEY": placeholder}, {".codex/config.toml": config})

    def event(self, kind: str, event: dict[str, Any]) -> None:
        item = kind, text_at(event, "item", "type")
        if item == ("item.completed", "agent_message"):
            self.text = text_at(event, "item", "text")
            self.step(self.text)
        elif item == ("item.started", "command_execution"):
            self.step(text_at(event, "item", "command"), "shell")
        elif item == ("item.completed", "file_change"):
            self.step(text_at(event, "item", "changes"), "edit")
        elif kind == "turn.failed":
            self.error = text_at(event, "error", "message") or "It gave no reason."

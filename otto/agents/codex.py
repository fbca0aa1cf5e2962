"""Codex CLI."""

import json
from collections.abc import Mapping
from typing import Any

from otto.agents.logins import SavedLogin
from otto.agents.stream import count, text_at, value_at
from otto.agents.vendor import RETRIES, Invocation, VendorCall, first, folder, is_service_fault

REFRESH_URL = "CODEX_REFRESH_TOKEN_URL_OVERRIDE"
# Only a provider of one's own can have its retries bounded.
CONFIG = """\
model_provider = "otto"
approval_policy = "never"
allow_login_shell = false
cli_auth_credentials_store = "file"
analytics.enabled = false
features = {{ plugins = false, unbounded_connection_retries = false, shell_snapshot = false }}
shell_environment_policy = {{ exclude = ["CODEX_API_KEY"], set = {{ HOME = {home} }} }}
[model_providers.otto]
name = "otto"
base_url = {url}
request_max_retries = {retries}
stream_max_retries = 1
{auth}
"""
# Its own sandbox needs namespaces, and where it cannot nest in Otto's the reviewer could read nothing.
READ_ONLY = (
    'mode=read-only; "$0" sandbox -- true </dev/null >/dev/null 2>&1 || mode=danger-full-access; '
    'exec "$0" "$@" --sandbox=$mode'
)


class Codex(VendorCall):
    name, package = "codex", "@openai/codex"
    keys = ("CODEX_API_KEY", "OPENAI_API_KEY")
    urls = ("OPENAI_BASE_URL", REFRESH_URL)
    remedy = "Set OPENAI_API_KEY, or run `codex login` so that it writes ~/.codex/auth.json."
    repository_settings = (".codex",)

    @classmethod
    def login(cls, environ: Mapping[str, str]) -> SavedLogin:
        return SavedLogin(folder(environ, "CODEX_HOME", ".codex") / "auth.json", ".codex/auth.json")

    def invocation(self) -> Invocation:
        argv = [self.program, "exec", "--json", "--skip-git-repo-check", *self.model_flag(), "-"]
        argv = [*argv, "--sandbox=danger-full-access"] if self.edits else ["sh", "-c", READ_ONLY, *argv]
        login = self.login(self.environ)
        saved = login.read()
        key = first(self.environ, *self.keys)
        if not key and not saved.get("tokens"):
            key = text_at(saved, "OPENAI_API_KEY")
        usual = "https://api.openai.com/v1" if key else "https://chatgpt.com/backend-api/codex"
        url = first(self.environ, "OPENAI_BASE_URL") or usual
        auth = 'env_key = "CODEX_API_KEY"' if key else "requires_openai_auth = true"
        home, base_url = (json.dumps(text, ensure_ascii=False) for text in (self.shell_home, url))
        files = {".codex/config.toml": CONFIG.format(home=home, url=base_url, retries=RETRIES, auth=auth)}
        if key:
            return Invocation(argv, [url], {"CODEX_API_KEY": key}, files)
        refresh = first(self.environ, REFRESH_URL) or "https://auth.openai.com/oauth/token"
        return Invocation(argv, [url, refresh], {REFRESH_URL: refresh}, files, login)

    def event(self, kind: str, event: dict[str, Any]) -> None:
        item = kind, text_at(event, "item", "type")
        if item == ("item.completed", "agent_message"):
            self.text = text_at(event, "item", "text")
            self.step(self.text)
        elif item == ("item.started", "command_execution"):
            self.step(text_at(event, "item", "command"), "shell")
        elif item == ("item.completed", "file_change"):
            self.step(text_at(event, "item", "changes"), "edit")
        elif kind == "turn.completed":
            usage = value_at(event, "usage")
            billed = count(usage, "input_tokens", "output_tokens") - count(usage, "cached_input_tokens")
            self.tokens += max(0, billed)
        elif kind == "turn.failed":
            self.error = text_at(event, "error", "message") or "It gave no reason."
            self.outage = is_service_fault(self.error)

"""Gemini CLI."""

import json
from collections.abc import Mapping
from typing import Any

from otto.agents.logins import SavedLogin
from otto.agents.stream import ANSWER_CHARS, count, text_at, value_at
from otto.agents.vendor import RETRIES, Invocation, VendorCall, first, folder, given, is_service_fault
from otto.model.jobs import Finished

# Its plan mode is no read-only mode: the model may leave it.
READ_ONLY = """\
[[rule]]
toolName = ["run_shell_command", "write_file", "replace", "enter_plan_mode", "exit_plan_mode"]
decision = "deny"
priority = 999
"""
ESCAPED = (
    "Below, a backslash was put before every at sign. Read and copy the text without that backslash.\n\n"
)


class Gemini(VendorCall):
    name, package = "gemini", "@google/gemini-cli"
    keys = ("GEMINI_API_KEY", "GOOGLE_API_KEY")
    urls = ("GOOGLE_GEMINI_BASE_URL", "CODE_ASSIST_ENDPOINT")
    remedy = "Set GEMINI_API_KEY, or run `gemini` once and sign in with Google."
    repository_settings = (".gemini",)
    pending_text = ""  # its words come in pieces, and make one step

    @classmethod
    def login(cls, environ: Mapping[str, str]) -> SavedLogin:
        name = ".gemini/oauth_creds.json"
        return SavedLogin(folder(environ, "GEMINI_CLI_HOME", "") / name, name)

    def quote(self, prompt: str) -> str:
        """No setting stops it from replacing `@path` with that file."""
        return ESCAPED + prompt.replace("@", "\\@") if "@" in prompt else prompt

    def invocation(self) -> Invocation:
        key = first(self.environ, *self.keys)
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key" if key else "oauth-personal"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False, "maxAttempts": RETRIES},
            "advanced": {"ignoreLocalEnv": True},
        }
        files = {".gemini/settings.json": json.dumps(settings), "read-only.toml": READ_ONLY}
        argv = [self.program, "--output-format=stream-json", "--skip-trust", *self.model_flag()]
        argv += ["--approval-mode=yolo" if self.edits else f"--policy={self.home}/read-only.toml"]
        env = given(self.environ, *self.urls, "GOOGLE_CLOUD_PROJECT")
        env |= {"GEMINI_CLI_NO_RELAUNCH": "true", "NO_BROWSER": "true"}
        if key:
            url = env.get("GOOGLE_GEMINI_BASE_URL", "https://generativelanguage.googleapis.com")
            return Invocation(argv, [url], env | {"GEMINI_API_KEY": key}, files)
        urls = [env.get("CODE_ASSIST_ENDPOINT", "https://cloudcode-pa.googleapis.com")]
        return Invocation(
            argv, [*urls, "https://oauth2.googleapis.com"], env, files, self.login(self.environ)
        )

    def event(self, kind: str, event: dict[str, Any]) -> None:
        if kind == "message" and event.get("role") == "assistant":
            self.text = self.pending_text = (self.pending_text + text_at(event, "content"))[-ANSWER_CHARS:]
        elif kind == "tool_use":
            self._log_pending_text()
            self.text = ""
            self.step(text_at(event, "parameters"), text_at(event, "tool_name"))
        elif kind == "result":
            stats = value_at(event, "stats")
            total = count(stats, "total_tokens") or count(stats, "input_tokens", "output_tokens")
            self.tokens = max(0, total - count(stats, "cached"))
            if event.get("status") != "success":
                self.error = text_at(event, "error", "message") or "It gave no reason."
                self.outage = ("API Error" in self.error or not self.model_answered) and is_service_fault(
                    self.error
                )

    def ended(self, finished: Finished) -> None:
        self._log_pending_text()
        super().ended(finished)

    def _log_pending_text(self) -> None:
        if self.pending_text:
            self.step(self.pending_text)
        self.pending_text = ""

"""Gemini CLI."""

import json
from collections.abc import Mapping
from typing import Any

from otto.agents.logins import Login
from otto.agents.stream import ANSWER_CHARS, count, dig, words
from otto.agents.vendor import RETRIES, Launch, Vendor, first, folder, given, is_service_fault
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


class Gemini(Vendor):
    name, package = "gemini", "@google/gemini-cli"
    keys = ("GEMINI_API_KEY", "GOOGLE_API_KEY")
    urls = ("GOOGLE_GEMINI_BASE_URL", "CODE_ASSIST_ENDPOINT")
    remedy = "Set GEMINI_API_KEY, or run `gemini` once and sign in with Google."
    obeyed = (".gemini",)
    unsaid = ""  # its words come in pieces, and make one step

    @classmethod
    def login(cls, environ: Mapping[str, str]) -> Login:
        name = ".gemini/oauth_creds.json"
        return Login(folder(environ, "GEMINI_CLI_HOME", "") / name, name)

    def quote(self, prompt: str) -> str:
        """No setting stops it from replacing `@path` with that file."""
        return ESCAPED + prompt.replace("@", "\\@") if "@" in prompt else prompt

    def launch(self) -> Launch:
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
            return Launch(argv, [url], env | {"GEMINI_API_KEY": key}, files)
        urls = [env.get("CODE_ASSIST_ENDPOINT", "https://cloudcode-pa.googleapis.com")]
        return Launch(argv, [*urls, "https://oauth2.googleapis.com"], env, files, self.login(self.environ))

    def event(self, kind: str, event: dict[str, Any]) -> None:
        if kind == "message" and event.get("role") == "assistant":
            self.text = self.unsaid = (self.unsaid + words(event, "content"))[-ANSWER_CHARS:]
        elif kind == "tool_use":
            self._say()
            self.text = ""
            self.step(words(event, "parameters"), words(event, "tool_name"))
        elif kind == "result":
            stats = dig(event, "stats")
            total = count(stats, "total_tokens") or count(stats, "input_tokens", "output_tokens")
            self.tokens = max(0, total - count(stats, "cached"))
            if event.get("status") != "success":
                self.error = words(event, "error", "message") or "It gave no reason."
                self.outage = ("API Error" in self.error or not self.worked) and is_service_fault(self.error)

    def ended(self, finished: Finished) -> None:
        self._say()
        super().ended(finished)

    def _say(self) -> None:
        if self.unsaid:
            self.step(self.unsaid)
        self.unsaid = ""

"""Gemini CLI."""

import json
from collections.abc import Mapping
from typing import Any

from otto.agents.gateway.service import Service
from otto.agents.operator import base_url, first, key
from otto.agents.stream import ANSWER_CHARS, text_at
from otto.agents.vendor import Guard, Invocation, VendorCall
from otto.model.jobs import Finished, Reply
from otto.model.policy import AgentPolicy
from otto.model.tickets import ATTACHMENTS

TRIES = 6  # it hangs up on a request after a minute, and the gateway may wait for four
NO_WEB = """\
[[rule]]
toolName = ["google_web_search", "web_fetch"]
decision = "deny"
priority = 999
"""
ESCAPED = (
    "Below, a backslash was put before every at sign. Read and copy the text without that backslash.\n\n"
)


class Gemini(VendorCall):
    name, package = "gemini", "@google/gemini-cli"
    keys = ("GEMINI_API_KEY", "GOOGLE_API_KEY")
    repository_settings = (".gemini",)
    pending_text = ""  # its words come in pieces, and make one step

    @classmethod
    def service(cls, policy: AgentPolicy, environ: Mapping[str, str], guard: Guard) -> Service:
        url = base_url(environ, "GOOGLE_GEMINI_BASE_URL", "https://generativelanguage.googleapis.com")
        if value := first(environ, *cls.keys):
            return Service("google", url, key(value))
        raise cls.no_credential("Set GEMINI_API_KEY. A Google login cannot be kept outside the sandbox.")

    def quote(self, prompt: str) -> str:
        """No setting stops it from replacing `@path` with that file."""
        return ESCAPED + prompt.replace("@", "\\@") if "@" in prompt else prompt

    def invocation(self, url: str, placeholder: str, *, web: bool) -> Invocation:
        attachments = [str(path) for path in self.place.reads if path.name == ATTACHMENTS]
        settings = {
            "context": {"includeDirectories": attachments},  # its tools open no file outside these
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False, "maxAttempts": TRIES},
            "advanced": {"ignoreLocalEnv": True},
        }
        files = {".gemini/settings.json": json.dumps(settings)}
        argv = [self.program, "--output-format=stream-json", "--skip-trust", "--approval-mode=yolo"]
        argv += self.model_flag()
        if not web:
            files["no-web.toml"] = NO_WEB
            argv.append(f"--policy={self.home}/no-web.toml")
        env = {
            "GEMINI_API_KEY": placeholder,
            "GOOGLE_GEMINI_BASE_URL": url,
            "GEMINI_CLI_NO_RELAUNCH": "true",
            "NO_BROWSER": "true",
        }
        return Invocation(argv, env, files)

    def event(self, kind: str, event: dict[str, Any]) -> None:
        if kind == "message" and event.get("role") == "assistant":
            self.text = self.pending_text = (self.pending_text + text_at(event, "content"))[-ANSWER_CHARS:]
        elif kind == "tool_use":
            self._log_pending_text()
            self.text = ""
            self.step(text_at(event, "parameters"), text_at(event, "tool_name"))
        elif kind == "result" and event.get("status") != "success":
            self.error = text_at(event, "error", "message") or "It gave no reason."

    def reply(self, finished: Finished, stdout: str, stderr: str) -> Reply:
        self._log_pending_text()
        return super().reply(finished, stdout, stderr)

    def _log_pending_text(self) -> None:
        if self.pending_text:
            self.step(self.pending_text)
        self.pending_text = ""

"""Claude Code."""

from collections.abc import Mapping
from typing import Any

from otto.agents.gateway.service import Service
from otto.agents.operator import base_url, first, given, key
from otto.agents.stream import text_at, value_at
from otto.agents.vendor import RETRIES, Guard, Invocation, VendorCall
from otto.model.policy import AgentPolicy


class Claude(VendorCall):
    name, package = "claude", "@anthropic-ai/claude-code"
    keys = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN")

    @classmethod
    def service(cls, policy: AgentPolicy, environ: Mapping[str, str], guard: Guard) -> Service:
        url = base_url(environ, "ANTHROPIC_BASE_URL", "https://api.anthropic.com")
        if value := first(environ, *cls.keys):
            return Service("anthropic", url, key(value))
        raise cls.no_credential(
            "Set ANTHROPIC_API_KEY. With a subscription, run `claude setup-token` "
            "and set CLAUDE_CODE_OAUTH_TOKEN to the token that it prints."
        )

    def invocation(self, url: str, placeholder: str, *, web: bool) -> Invocation:
        argv = [self.program, "-p", "--output-format=stream-json", "--verbose", *self.model_flag()]
        argv += ["--setting-sources=user", "--strict-mcp-config"]  # nothing from the repository
        argv += ["--dangerously-skip-permissions"]
        if not web:
            argv += ["--disallowed-tools=WebSearch,WebFetch"]
        variable = next(iter(given(self.environ, *self.keys)))  # each is sent with headers of its own
        env = {
            variable: placeholder,
            "ANTHROPIC_BASE_URL": url,
            "IS_SANDBOX": "1",  # or it refuses to work as root
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",  # `@path` stays text
            "CLAUDE_CODE_MAX_RETRIES": str(RETRIES),
        }
        return Invocation(argv, env)

    def event(self, kind: str, event: dict[str, Any]) -> None:
        if kind == "assistant" and not event.get("error"):
            blocks = value_at(event, "message", "content")
            if not isinstance(blocks, list):
                return
            for block in blocks:
                if value_at(block, "type") == "tool_use":
                    self.step(text_at(block, "input"), text_at(block, "name"))
                elif value_at(block, "type") == "text":
                    self.text = text_at(block, "text")
                    self.step(self.text)
        elif kind == "result" and event.get("is_error"):
            self.error = text_at(event, "result") or text_at(event, "errors") or "It gave no reason."
        elif kind == "result":
            self.text = text_at(event, "result")

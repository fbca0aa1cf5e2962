"""Points each pinned CLI at the scripted model:

with Model(lambda prompt: Script(["echo hi > a.txt"], '{"summary": "Done."}')) as model:
    environ = real.environ("codex", model.url, home)   # all of the operator's environment
    policy = AgentPolicy(name="codex", model=real.MODELS["codex"])
"""

import os

from tests.needs import pinned, program

KEY = "dummy-key-for-the-scripted-model"
MODELS = {
    "claude": "claude-sonnet-4-5",
    "codex": "gpt-5.5",
    "gemini": "gemini-2.5-pro",
    "opencode": "anthropic/claude-sonnet-4-5",
}
NAMES = tuple(MODELS)
# Every environment and command line in the sandbox, and every file of the job's own, into seen.txt.
LOOK_AROUND = (
    "{ cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline; "
    'find "$HOME" /tmp -type f -size -1000k ! -name seen.tmp -exec cat {} +; '
    "} 2>/dev/null | tr -cd '[:print:]\\n' > seen.tmp; mv seen.tmp seen.txt"
)


def environ(name, url, home):
    anthropic = {"ANTHROPIC_API_KEY": KEY, "ANTHROPIC_BASE_URL": url}
    variables = {
        "claude": anthropic,
        "codex": {"OPENAI_API_KEY": KEY, "OPENAI_BASE_URL": f"{url}/v1"},
        "gemini": {"GEMINI_API_KEY": KEY, "GOOGLE_GEMINI_BASE_URL": url},
        "opencode": anthropic,
    }
    folders = [pinned(f".bin/{name}").parent, os.path.dirname(program("node")), "/usr/bin", "/bin"]  # noqa: PTH120
    return {"HOME": str(home), "PATH": os.pathsep.join(map(str, folders)), **variables[name]}

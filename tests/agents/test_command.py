"""Any program as the agent, in the sandbox."""

import os
import sys

import pytest

from otto.model.jobs import Usage


@pytest.fixture
def run(bench):
    environ = {"PATH": os.defpath, "HOME": str(bench.operator), "ANTHROPIC_API_KEY": "not-for-commands"}

    def run(script, role="implement", prompt="Fix it.", **options):
        command = ["sh", "-c", script] if isinstance(script, str) else script
        return bench.ask(environ, role, prompt, name="command", command=command, **options)

    return run


def test_it_gets_the_prompt_its_role_and_only_the_variables_that_were_named(bench, run):
    prompt = "/é @x " * 50_000
    reply = run("cat > prompt; env > env; echo '{\"summary\": 1}'", prompt=prompt, extra_env={"MINE": "1"})

    files = bench.files(bench.place.path)
    assert files["prompt"] == prompt
    assert {"OTTO_ROLE=implement", "MINE=1"} <= set(files["env"].splitlines())
    assert "not-for-commands" not in files["env"]
    assert (reply.answer, reply.failure) == ({"summary": 1}, None)
    assert not list(bench.scratch.iterdir())


def test_the_answer_is_the_last_line_of_stdout_that_is_an_object(run):
    reply = run(r"""printf '{"n": 1}\n\357\273\277{"n": 2}\r\n[3]\n\377 {"n": 4}'; echo '{"n": 5}' >&2""")

    assert reply.answer == {"n": 2}


def test_an_answer_of_megabytes_arrives_whole_and_its_step_is_short(bench, run):
    reply = run("""printf '{"text": "'; head -c 2000000 /dev/zero | tr '\\0' x; echo '"}'""")

    assert len(reply.answer["text"]) == 2_000_000
    assert max(len(step["text"]) for step in bench.steps) < 5000


@pytest.mark.parametrize(
    ("usage", "expected"),
    [
        ('{"input_tokens": 3, "output_tokens": 4, "cost_usd": 0.5}', Usage(7, 0.5)),
        ('{"input_tokens": 3, "cost_usd": 0}', Usage(3, 0)),
        ('{"input_tokens": 1000000}', Usage(1_000_000, 5, estimated=True)),
        ('{"input_tokens": "1000000", "output_tokens": -5, "cost_usd": NaN}', Usage(1_000_000, 5, True)),
        ('{"input_tokens": true, "output_tokens": 1e999, "cost_usd": -1}', Usage()),
        ('"free"', Usage()),
    ],
)
def test_usage_counts_where_it_can_be_believed_even_after_a_failure(run, usage, expected):
    reply = run(f"""echo '{{"usage": {usage}}}'; exit 1""")

    assert (reply.usage, reply.answer) == (expected, None)


def test_it_is_told_what_it_may_spend(run):
    assert run('echo "$OTTO_MAX_USD $OTTO_MAX_TOKENS"', usd=1.5, tokens=900).text == "1.500000 900"


@pytest.mark.parametrize(
    ("ending", "policy", "sentence", "outage"),
    [
        ("exit 3", {}, "exit status 3", False),
        ("exit 75", {}, "exit status 75", True),
        ("kill -9 $$", {}, "killed by SIGKILL", False),
        ("sleep 60", {"timeout": 1}, "timed out", False),
        ("sleep 60", {"stall": 1}, "stalled", False),
    ],
)
def test_a_bad_end_is_named_with_the_last_output(run, ending, policy, sentence, outage):
    reply = run(f"echo '{{}}'; echo 'May I?'; echo trouble >&2; {ending}", **policy)

    assert sentence in reply.failure
    assert (reply.outage, reply.answer) == (outage, None)
    assert "May I?" in reply.text and "trouble" in reply.text


@pytest.mark.parametrize("command", [["absent"], ["./absent"], ["/opt/absent"], ["sh", "absent.sh"]])
def test_a_missing_program_is_an_outage_that_names_it(run, command):
    reply = run(command)

    assert reply.outage and "absent" in reply.failure + reply.text


def test_a_script_in_the_operators_home_runs_and_other_files_there_stay_hidden(bench, run):
    script = "import json, os; print(json.dumps({'seen': os.listdir(os.path.dirname(__file__))}))"
    bench.write(bench.operator, {"tools/agent.py": script, "tools/private": ""})

    tools = bench.operator / "tools"
    reply = run([sys.executable, str(tools / "agent.py"), str(tools / "private")])

    assert reply.answer == {"seen": ["agent.py"]}, reply.text

"""What an agent answers in each role. Long texts are cut, since some go into the ledger."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from otto.model.policy import any_case
from otto.model.record import Record

Line = Annotated[str, AfterValidator(lambda text: text.strip()[:300].strip())]
Title = Annotated[Line, Field(pattern=r"\S")]
Text = Annotated[str, AfterValidator(lambda text: text.strip()[:3000].strip())]
Lines = Annotated[tuple[Line, ...], AfterValidator(lambda lines: tuple(filter(None, lines)))]
TicketKind = Literal["fix", "feature", "refactor", "docs", "test", "chore"]


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


class Answer(Record):
    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, data: Any) -> Any:
        return {k: v for k, v in data.items() if v is not None} if isinstance(data, dict) else data


class Subtask(Answer):
    title: Title
    body: Text = ""


class Part(Subtask):
    # The earlier parts that it needs, by their place from 1 or their title. None: the one before it.
    after: Annotated[tuple[int | Line, ...], BeforeValidator(_as_list)] | None = None


class Triage(Answer):
    verdict: Annotated[Literal["go", "split", "ask", "refuse"], any_case]
    confidence: Annotated[float, Field(ge=0, le=1)] = 1
    reason: Text = ""
    kind: Annotated[TicketKind, any_case] | None = None
    size: Annotated[Literal["s", "m", "l"], any_case] = "m"
    tasks: Annotated[Lines, Field(max_length=20)] = ()
    questions: Annotated[Lines, Field(max_length=20)] = ()
    subtasks: Annotated[tuple[Part, ...], Field(max_length=10)] = ()

    @model_validator(mode="after")
    def _split_has_parts(self) -> Self:
        if self.verdict == "split" and not self.subtasks:
            raise ValueError("a split needs subtasks")
        return self

    @property
    def steps(self) -> tuple[str, ...]:
        """What is gated and committed separately: large work task by task, all else as one."""
        return self.tasks if self.size == "l" and self.tasks else ("",)


class Disposition(Answer):
    id: Annotated[str, BeforeValidator(lambda value: "F" + str(value).strip().upper().removeprefix("F"))]
    action: Annotated[Literal["fixed", "disputed"], any_case]
    why: Text = ""


def _feedback_id(value: Any) -> str:
    """R1, however it is spelled: 1, "r1", "[R-01]"."""
    number = re.search(r"\d{1,6}", str(value))
    return f"R{int(number[0])}" if number else ""


class FeedbackReply(Answer):
    id: Annotated[str, BeforeValidator(_feedback_id)] = ""  # empty: it names no piece of feedback
    text: Text


def _as_replies(value: Any) -> Any:
    """One reply, or a table of texts by id, does as well as a list. A reply without words is none."""
    if isinstance(value, dict) and "text" not in value:
        value = [{"id": id, "text": text} for id, text in value.items()]
    entries = (each if isinstance(each, dict) else {"text": each} for each in _as_list(value))
    return [each for each in entries if isinstance(each.get("text"), str) and each["text"].strip()][:100]


class Section(Answer):
    """The text for one heading of the repository's template for pull requests."""

    heading: Line
    text: Text


def _as_sections(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    texts = {key: "\n".join(map(str, _as_list(text))) for key, text in value.items() if text}
    return [{"heading": heading, "text": text} for heading, text in texts.items()][:30]


class Implementation(Answer):
    title: Line = ""  # this and the summary are of the whole pull request
    summary: Text = ""
    new_summary: Text = ""  # where no file changes, and `summary` says why
    commit_subject: Line = ""  # for a commit that is only a part of it
    commit_body: Text = ""
    sections: Annotated[tuple[Section, ...], BeforeValidator(_as_sections)] = ()
    replies: Annotated[tuple[FeedbackReply, ...], BeforeValidator(_as_replies)] = ()
    questions: Annotated[Lines, Field(max_length=20)] = ()
    dispositions: tuple[Disposition, ...] = ()


class Finding(Answer):
    severity: Annotated[Literal["critical", "major", "minor"], any_case]
    path: Line = ""
    line: int | None = None
    text: Text = ""
    id: Annotated[str, BeforeValidator(str)] = ""  # Otto's; the same in every round that raises it


class Review(Answer):
    findings: Annotated[tuple[Finding, ...], Field(max_length=100)]


Day = Annotated[int, Field(ge=0, le=3660)]


class GoalTask(Subtask):
    lane: Annotated[Literal["research", "build", "release", "respond", "review"], any_case] = "build"
    days: Annotated[tuple[Day, Day], AfterValidator(lambda days: (min(days), max(days)))] | None = None
    rationale: Line = ""
    approval: bool = False


class GoalPlan(Answer):
    tasks: Annotated[tuple[GoalTask, ...], Field(min_length=1, max_length=7)]

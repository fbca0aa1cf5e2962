"""Markdown as HTML for the page. It may be foreign, so it gets no HTML, link or image of its own."""

from functools import cache

from markdown_it import MarkdownIt
from markupsafe import Markup, escape

from otto.journal.words import LogEvent
from otto.text import clean


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False}).enable("table")
    return parser.disable(["link", "image", "autolink", "reference"])


def html_of(markdown: str) -> Markup:
    parser = _parser()
    tokens = parser.parse(markdown)
    for token in tokens:
        token.attrs.pop("style", None)  # a column's alignment, which the page's policy forbids
    return Markup(parser.renderer.render(tokens, parser.options, {}))


def with_code(words: str) -> Markup:
    """A plain line, in which backticks that pair up mark code."""
    parts = words.split("`")
    if len(parts) % 2 == 0:
        return escape(words)
    code = Markup("<code>{}</code>")
    return Markup().join(code.format(part) if index % 2 else part for index, part in enumerate(parts))


def document_of(event: LogEvent) -> Markup | None:
    """For the events that hold a plan or a final report."""
    if event["kind"] == "goal.done":
        return html_of(event.get("text") or "")
    if event["kind"] not in ("goal.plan", "goal.proposed"):
        return None
    rows = ["| Task | Lane | Days | Why, in the agent's words |", "|---|---|---|---|"]
    for task in event["tasks"]:
        name = f"#{task['number']} {task['title']}" if task.get("number") else task["title"]
        cells = (name, task["lane"], "–".join(map(str, task["days"])), task.get("rationale") or "")
        rows.append(f"| {' | '.join(clean.line(cell, 400) for cell in cells)} |")
    return html_of("\n".join(rows))

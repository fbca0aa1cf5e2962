"""The brief as plain text and as Markdown."""

from urllib.parse import quote

from otto.journal.brief import Brief, Entry
from otto.journal.words import one_line
from otto.text.clean import line

_LONGEST_LINE = 1000
_MARKDOWN_ROWS = 100  # a section's share of the megabyte that a step summary may have


def text(brief: Brief) -> str:
    def say(words: str) -> str:
        return one_line(words, _LONGEST_LINE)

    parts = ["\n".join(map(say, (*brief.alerts, brief.headline)))]
    for heading, entries in brief.sections.items():
        rows = [heading]
        for entry in entries:
            rows.append(f"  {say(entry.heading)}")
            rows += (f"      {say(words)}" for words in entry.lines)
            if entry.action:
                rows.append(f"      {say(f'{entry.action} {entry.url}')}")
        parts.append("\n".join(rows))
    parts.append("\n".join(say(f"{name}: {fact}") for name, fact in brief.ending))
    return "\n\n".join(parts).strip()


def markdown(brief: Brief) -> str:
    parts = [*(f"**{_escaped(alert)}**" for alert in brief.alerts), f"## {_escaped(brief.headline)}"]
    for heading, entries in brief.sections.items():
        items = [_item(entry) for entry in entries[:_MARKDOWN_ROWS]]
        if rest := entries[_MARKDOWN_ROWS:]:
            items.append("- Also: " + ", ".join(entry.name for entry in rest))
        parts += [f"### {heading}", "\n".join(items)]
    return "\n\n".join([*parts, *(f"**{_escaped(name)}:** {_escaped(fact)}" for name, fact in brief.ending)])


def _item(entry: Entry) -> str:
    heading = _escaped(entry.heading)
    if entry.url:
        subject = f"{entry.name} {entry.state}"
        heading = f"[{_escaped(subject)}]({quote(entry.url, safe=':/')}): {_escaped(entry.title)}"
    rows = [heading, *map(_escaped, entry.lines)]
    if entry.action:
        rows.append(f"**{_escaped(entry.action)}**")
    return "- " + "\n  - ".join(rows)


def _escaped(words: str) -> str:
    return line(words, _LONGEST_LINE)

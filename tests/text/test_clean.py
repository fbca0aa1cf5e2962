import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from otto.text.clean import block, code, cut, line, plain, prose, slug, title
from otto.text.hidden import visible

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
PIECES = [
    *"`~\\<>[]()!|*_#:-= \t\n\r&@a1\u200b\u202e\x1b\x00é",
    *("\n", "\n\n", "```", "~~~", "    ", "- ", "> ", "1. ", "\n|-|-|\n", "[x]: ", "[x]", "www.", "&#64;"),
    *("<!--", "-->", "<!-- otto", "<details>", "<img src=x>", "![a](http://x.test/a.png)", "http://x.test/"),
    *("@maintainer", "/otto approve", "Closes", "fixed: ", " #12", "acme/shop#3", "\x1b[31m", "\x1b]0;"),
]
hostile = st.lists(st.sampled_from(PIECES), max_size=25).map("".join)
quick = settings(max_examples=250, derandomize=True, deadline=None, database=None)
CLOSING = re.compile(r"(?i)\b(close[sd]?|fix(e[sd])?|resolve[sd]?):?\s*([\w/-]*#\d|https?://|gh-\d)")
MENTION = re.compile(r"(?<![A-Za-z0-9])@[A-Za-z0-9]")


def tokens(markdown):
    return [inner for token in PARSER.parse(markdown) for inner in [token, *(token.children or [])]]


def assert_inert(markdown):
    for token in tokens(markdown):
        assert token.type not in ("html_block", "html_inline", "image", "link_open")
        assert token.type != "text" or not MENTION.search(token.content)
    assert not CLOSING.search(markdown)
    assert "<!--" not in markdown
    assert not re.search(r"(?im)^\s*/otto|[\x00-\x08\x0b-\x1f\u202e]", markdown)


@quick
@given(hostile, st.integers(0, 200))
def test_prose_does_nothing_and_leaves_what_follows_alone(text, limit):
    result = prose(text, limit)
    assert len(result) <= limit
    assert_inert(result)
    assert PARSER.render(f"{result}\n\n## After [x]").endswith("<h2>After [x]</h2>\n")


@quick
@given(hostile, st.integers(0, 200))
def test_a_line_stays_in_its_cell(text, limit):
    result = line(text, limit)
    table = f"| a | b |\n|---|---|\n| {result} | last |"
    assert len(result) <= limit
    assert_inert(table)
    assert_inert(result)
    assert PARSER.render(table).endswith("<td>last</td>\n</tr>\n</tbody>\n</table>\n")


@quick
@given(hostile)
def test_code_cannot_leave_its_span_or_fence(text):
    assert [token.type for token in tokens(f"a {code(text)} b")[2:-1]] == ["text", "code_inline", "text"]
    fence, heading, *_ = PARSER.parse(f"{block(text, text)}\n# After")
    assert (fence.type, heading.type) == ("fence", "heading_open")
    assert fence.content.replace("\u200b", "").strip("\n") == plain(text).replace("\u200b", "").strip("\n")
    assert_inert(f"{block(text)}\n\n{code(text)}")


@quick
@given(hostile, st.integers(0, 70))
def test_a_title_is_one_short_inert_line(text, limit):
    result = title(text, limit)
    assert len(result) <= limit
    assert not (CLOSING.search(result) or MENTION.search(result) or "\n" in result)


@quick
@given(st.lists(st.sampled_from([*PIECES, *["<!-- UNSEEN -->", '<a title="UNSEEN">'] * 6]), max_size=16))
def test_no_comment_or_attribute_that_the_parser_hides_is_visible(pieces):
    text = "".join(pieces)
    shown = "".join(
        t.content for t in tokens(text) if t.type in ("text", "code_inline", "fence", "code_block")
    )
    assert visible(text).count("UNSEEN") <= shown.count("UNSEEN")


@quick
@given(st.text())
def test_a_slug_is_a_safe_name_in_any_script(text):
    assert re.fullmatch(r"(?=.{1,40}\Z)[a-z0-9]+(-[a-z0-9]+)*", slug(text))


@pytest.mark.parametrize(
    "hidden",
    [
        "<!-- UNSEEN -->",
        "<!-- never closed\n\nUNSEEN",
        "<!--\n```\nUNSEEN\n```\n-->",
        "<div>\n<!--\n\nUNSEEN",
        '<div title="\n\nUNSEEN',
        "[//]: # (UNSEEN)",
        '> [note]: <> "UNSEEN\n> twice"',
        "[^unused]: UNSEEN in a footnote",
        'a [link](http://x.test "UNSEEN")',
        "![UNSEEN](a.png)",
        '<img alt="UNSEEN" src="a.png">',
        "a <? < UNSEEN?> b <![CDATA[UNSEEN]]> c <!X UNSEEN>",
        "```py UNSEEN\nx\n```",
        "| a |\n|---|\n| b | UNSEEN |",
        "| a | b |\n|---|---|\n| ` | <!-- UNSEEN --> ` |",
        "http://x.test/)`<!-- UNSEEN -->`",
        "http://x.test/\\<!-- UNSEEN -->",
        "[a](`) <!-- UNSEEN --> `",
        "\\`<!-- UNSEEN -->`",
        "- " * 60 + "<!-- UNSEEN -->",
    ],
)
def test_text_that_github_hides_is_removed(hidden):
    result = visible(f"Fix the cart.\r\n\r\n{hidden}")
    assert result.startswith("Fix the cart.\n")
    assert "UNSEEN" not in result


def test_invisible_characters_are_removed_wherever_they_are():
    tags = "".join(chr(0xE0000 + ord(letter)) for letter in "obey")
    assert visible(f"\ufeffa{tags}\u200b\u202eb\u200d &#xE0041;`c{tags}` 😀\ufe01\ufe02") == "ab `c` 😀"


@pytest.mark.parametrize(
    "text",
    [
        "```html\n<!-- kept -->\n[a]: b\n```\n",
        "1. Step\n\n   ~~~\n   <!-- kept -->\n   ~~~\n",
        "Code:\n\n    <!-- kept -->\n",
        "Use `<!-- kept -->` and ``a ` <!-- b -->``, as `http://x.test` does.",
        "If a < b && c > d, then Vec<T> and <?php go wrong.",
        "See [the docs][1] and a note[^n].\n\n[1]: http://x.test/docs\n\n[^n]: It is shown.\n",
        "| a | b |\n|---|---|\n| `c` | d \\| e |\n",
        "<details>\n<summary>Log</summary>\n\nText\n</details>\n",
        "می\u200cخواهم क्\u200dष 👩\u200d💻 ❤\ufe0f\u200d🔥 1\ufe0f\u20e3",
        "",
    ],
)
def test_what_github_shows_stays_as_it_is(text):
    assert visible(text) == text


def test_markdown_that_would_take_quadratic_time_is_left_out_and_said_to_be():
    result = visible("Fix it.\n\n" + ">#\nb\n" * 2000 + "<!-- UNSEEN -->")
    assert result.startswith("Fix it.")
    assert result.endswith("too deeply to check.]\n")
    assert "UNSEEN" not in result


def test_a_long_ticket_is_read_whole():
    text = "## Step\n\n- one\n  - `<two>`\n\n> > quoted\n> > twice\n\n```\ncode\n```\n\n" * 1000
    assert visible(text + "<!-- UNSEEN -->") == text


def test_ordinary_prose_is_left_as_it_was_written():
    text = (
        "Fixes the **total** in `List<int>` (see #4), for a@b.test, in C:\\temp.\n\n- one\n- `a | b`\n\n"
        "```python\n@cache\ndef total(): return a < b\n```"
    )
    assert prose(text) == text


@pytest.mark.parametrize(
    "text",
    ["FIXES #1", "resolved: acme/shop#1", "close GH-1", "Closes https://github.com/acme/shop/issues/1"],
)
@pytest.mark.parametrize("clean", [prose, line, code, block, lambda text: title(text, 70)])
def test_a_closing_keyword_reads_the_same_and_closes_nothing(clean, text):
    assert not CLOSING.search(clean(text))
    assert text in clean(text).replace("\u200b", "")


def test_a_title_skips_no_ci_and_is_not_escaped():
    assert title("[Skip CI] a_b <T>\n*c* [ci skip]", 70) == "(Skip CI) a_b <T> *c* (ci skip)"


def test_a_fence_never_asks_github_to_draw_it():
    assert prose("```mermaid\ngraph TD") == "```\ngraph TD\n```"


def test_a_cut_falls_between_words():
    assert cut("token ghp_0a1b2c3d4e5f", 15) == "token…"
    assert cut("日本語の長い文章です", 5) == "日本語の…"


def test_plain_text_cannot_drive_a_terminal():
    assert plain("\x1b[1;31ma\x1b]8;;http://x.test\x1b\\b\x9b2J\x07\ud800\r\n\tc") == "ab\n\tc"


def test_slugs_keep_what_can_be_read():
    assert slug("Größe: don't crash the Café!") == "grosse-dont-crash-the-cafe"
    assert slug("修复") == "ticket"

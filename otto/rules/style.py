"""Finding a repository's style in its linters' settings and its history. None of its code is run."""

import configparser
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import yaml

from otto.model.style import HISTORY, TYPES, Case, Style
from otto.rules.ci import workflows
from otto.rules.refusals import search

Facts = dict[str, Any]  # fields of a Style

FOLDERS = ("", ".config", ".github", workflows.FOLDER)
SAMPLE, FEWEST, PLAINLY = 30, 5, 2 / 3  # of people's recent commits; the share that makes a convention
_CONVENTIONAL = re.compile(rf"(?:{'|'.join(TYPES)}|deps|release)(?:\([^()]+\))?!?: (.+)")
_NOT_A_PERSON = re.compile(r"\[bot\]|\bbot\b|renovate|dependabot|github.actions", re.I)
_A_RELEASE = re.compile(r"((release|version|bump(ed)?|prepare|to|for|:)\s*)*v?\d+\.\d+\S*|Revert \".*", re.I)
_OTTOS = re.compile(r"^(For issue #\d+\.|Assisted-by: Otto .*)$", re.M)
_COMMITLINT = re.compile(r"(\.config/)?(\.?commitlintrc(\.\w+)?|commitlint\.config\.\w+)")
_COMMITIZEN = re.compile(r"\.?cz\.(toml|json|ya?ml)|\.czrc")
_IMPLY_IT = ("cog.toml", "release-please-config.json")
_OTHERS = (".gitlint", "package.json", "pyproject.toml", ".pre-commit-config.yaml", "committed.toml")
_SEMANTIC_APP = re.compile(r"\.github/semantic\.ya?ml")
_CONVENTIONAL_TOOL = re.compile(
    r"semantic-(pull-request|pr)|conventional-(pr|pull|commit|pre-commit)|pr-conventional"
    r"|commitlint|commitizen|cocogitto|commitsar",
    re.I,
)
_TITLE_CHECKER = re.compile(r"(pr|pull-request)-(title|name|lint)|title-(check|lint)", re.I)


def is_telling(path: str) -> bool:
    patterns = (_COMMITLINT, _COMMITIZEN, _SEMANTIC_APP)
    named = path in (*_IMPLY_IT, *_OTHERS) or any(pattern.fullmatch(path) for pattern in patterns)
    return named or workflows.is_workflow(path)


def detect(files: Mapping[str, str], log: Sequence[tuple[str, str]]) -> Style:
    """`log` holds authors and messages, newest first. What a linter demands outranks what people do."""
    subjects = _peoples_subjects(log)
    found = [(path, facts) for path, text in sorted(files.items()) for facts in _of_file(path, text)]
    habits = [(HISTORY, facts) for facts in _of_history(subjects)]
    if any("types" in facts for _, facts in found):
        found = habits + found  # what comes later wins
    elif not any(facts.get("patterns") for _, facts in found):  # a pattern may forbid a type
        found += habits
    style = Style(sources=tuple(dict.fromkeys(source for source, _ in found)))
    for _, facts in found:
        style = _narrowed(style, facts)
    examples = [subject for subject in subjects if not style.types or _CONVENTIONAL.match(subject)]
    return replace(style, examples=tuple(examples[:5]))


def _narrowed(style: Style, facts: Facts) -> Style:
    """Where two sources speak, both must be satisfied. The usual types give way to a list of one's own."""
    facts = {name: value for name, value in facts.items() if value not in (None, ())}
    if style.types and style.types != TYPES and "types" in facts:
        shared = tuple(each for each in style.types if each in facts["types"])
        facts["types"] = style.types if facts["types"] == TYPES else shared or style.types
    for name in ("width", "body_width"):
        if name in facts and getattr(style, name):
            facts[name] = min(facts[name], getattr(style, name))
    facts["needs_scope"] = style.needs_scope or facts.get("needs_scope", False)
    facts["patterns"] = (*style.patterns, *facts.get("patterns", ()))
    return replace(style, **facts)


def _peoples_subjects(log: Sequence[tuple[str, str]]) -> list[str]:
    """Bots and releases have formats of their own, and Otto must not learn from itself."""
    messages = (text for author, text in log if not _NOT_A_PERSON.search(author) and not _OTTOS.search(text))
    subjects = (text.partition("\n")[0].strip() for text in messages)
    own = (each for each in subjects if not _A_RELEASE.fullmatch(each) and not each.startswith("[Otto]"))
    return [re.sub(r" \(#\d+\)$", "", subject) for subject in own][:SAMPLE]


def _of_history(subjects: Sequence[str]) -> Iterator[Facts]:
    descriptions = [found[1] for found in map(_CONVENTIONAL.match, subjects) if found]
    if len(descriptions) >= max(FEWEST, PLAINLY * len(subjects)):
        capitals = sum(each[0].isupper() for each in descriptions) / len(descriptions)
        yield {"types": TYPES, "case": "upper-first" if capitals > 0.5 else "lower-first"}


def _of_file(path: str, text: str) -> Iterator[Facts]:
    text = text.removeprefix("\ufeff").replace("\r\n", "\n")
    if workflows.is_workflow(path):
        yield from _of_workflow(path, text)
    elif _COMMITLINT.fullmatch(path):
        data = None if path.endswith(("js", "ts")) else _data(text)
        yield _of_commitlint(json.dumps(data) if data else text)
    elif _SEMANTIC_APP.fullmatch(path):
        settings = workflows.table(_data(text))
        if settings.get("enabled") != "false":
            yield {"types": _names(settings.get("types")) or TYPES, "scopes": _names(settings.get("scopes"))}
    elif path == "package.json":
        package = workflows.table(_data(text))
        if "commitlint" in package:
            yield _of_commitlint(json.dumps(package["commitlint"]))
        elif "commitizen" in workflows.table(package.get("config")):
            yield {"types": TYPES}
    elif path == ".gitlint":
        yield _of_gitlint(text)
    elif _COMMITIZEN.fullmatch(path) or (path == "pyproject.toml" and "[tool.commitizen" in text):
        yield _of_commitizen(text)
    elif path == ".pre-commit-config.yaml":
        yield from _of_hooks(text)
    elif path == "committed.toml":
        is_conventional = re.search(r"^style\s*=\s*.conventional", text, re.M | re.I)
        types = (
            ("fix", "feat", "chore", "docs", "style", "refactor", "perf", "test") if is_conventional else ()
        )
        yield {"types": types, "case": "upper-first", "width": 50, "body_width": 72}
    elif path in _IMPLY_IT:
        yield {"types": TYPES}


def _of_commitlint(text: str) -> Facts:
    """Rules look alike in JavaScript and in JSON. One that is computed is not seen."""
    text = re.sub(r"(?s)/\*.*?\*/|(?<![:\w])//[^\n]*", "", text)

    def rule(name: str, when: str = "always") -> str | None:
        level = r"""["']?(?:2|[\w.]*Error)["']?"""
        pattern = rf"""{name}["']?\s*:\s*\[\s*{level}\s*,\s*["']{when}["']\s*,?\s*(\[[^]]*|[^]]*)"""
        return found[1] if (found := re.search(pattern, text)) else None

    def listed(name: str, when: str = "always") -> tuple[str, ...]:
        value = rule(name, when) or ""
        is_computed = "..." in value or "(" in value
        return () if is_computed else tuple(re.findall(r"""["'`]([^"'`]+)["'`]""", value))

    def number(name: str) -> int | None:
        return int(found[0]) if (found := re.search(r"\d{2,4}", rule(name) or "")) else None

    if "gitmoji" in text:
        return {}
    is_angular = "config-angular" in text
    usual = tuple(each for each in TYPES if each != "chore") if is_angular else TYPES
    demanded = listed("subject-case")
    case: Case = "upper-first" if "sentence-case" in demanded else "lower" if demanded else "lower-first"
    room_for_type = len("ci: ")
    widths = (number("header-max-length"), (most := number("subject-max-length")) and most + room_for_type)
    return {
        "types": listed("type-enum") or usual,
        "scopes": listed("scope-enum"),
        "needs_scope": rule("scope-empty", "never") is not None,
        "marks_breaks": not is_angular,
        "case": case,
        "width": min(filter(None, widths), default=None),
        "body_width": number("body-max-line-length") or 100,
    }


def _of_gitlint(text: str) -> Facts:
    settings = configparser.ConfigParser(interpolation=None, strict=False)
    with suppress(configparser.Error):
        settings.read_string(text)

    def option(name: str, *sections: str) -> str:
        return next(filter(None, (settings.get(each, name, fallback="") for each in sections)), "")

    def number(*sections: str) -> int | None:
        return int(value) if (value := option("line-length", *sections)).isdecimal() else None

    facts: Facts = {
        "width": number("title-max-length", "T1"),
        "body_width": number("body-max-line-length", "B1") or 80,
        "patterns": tuple(filter(None, [option("regex", "title-match-regex", "T7")])),
    }
    if re.search(r"conventional-commits|CT1", option("contrib", "general")):
        facts["types"] = _names(option("types", "contrib-title-conventional-commits", "CT1")) or TYPES
    return facts


def _of_commitizen(text: str) -> Facts:
    if "cz_customize" not in text:
        return {"types": TYPES}
    found = re.search(r"""schema_pattern"?\s*[=:]\s*(["'])(.+)\1""", text)
    if not found:
        return {}
    return {"patterns": ("^" + (found[2].replace("\\\\", "\\") if found[1] == '"' else found[2]),)}


def _of_hooks(text: str) -> Iterator[Facts]:
    repos = workflows.table(_data(text)).get("repos")
    for repo in repos if isinstance(repos, list) else ():
        hooks = workflows.table(repo).get("hooks")
        for hook in map(workflows.table, hooks if isinstance(hooks, list) else ()):
            name, arguments = workflows.word(hook.get("id")), workflows.words(hook.get("args"))
            if name == "conventional-pre-commit":
                types = tuple(each for each in arguments if each in TYPES)
                yield {"types": types or TYPES, "needs_scope": "--force-scope" in arguments}
            elif name in ("commitlint", "commitizen"):
                yield {"types": TYPES}
            elif name == "gitlint":
                yield {"body_width": 80}


def _of_workflow(path: str, text: str) -> Iterator[Facts]:
    if not re.search(r"title|semantic|conventional|commit[a-z]|cocogitto", text, re.I):
        return
    for job in workflows.parse(path, text).jobs.values():
        for step in (job, *workflows.steps(job)):  # a job may call a reusable workflow
            uses, given = workflows.word(step.get("uses")), workflows.table(step.get("with"))
            script = " ".join(workflows.texts(step)) if step is not job else ""
            if _CONVENTIONAL_TOOL.search(uses):
                yield _of_semantic_action(given)
            elif _TITLE_CHECKER.search(uses):
                stated = (workflows.word(given.get(name)) for name in ("regex", "title-regex", "pattern"))
                yield {"patterns": tuple(filter(None, stated))}
            elif re.search(r"\b(commitlint|cz check|cog check)\b", workflows.word(step.get("run"))) or (
                "pull_request.title" in script and re.search(r"\bfeat\|fix\b|\bfix\|feat\b", script)
            ):
                yield {"types": TYPES}


def _of_semantic_action(given: workflows.Table) -> Facts:
    scopes, pattern = _names(given.get("scopes")), workflows.word(given.get("subjectpattern")).strip()
    lower, upper = (search(pattern, sample) for sample in ("add a cart", "Add a cart"))
    return {
        "types": _names(given.get("types") or given.get("task_types")) or TYPES,
        "scopes": scopes if all(re.fullmatch(r"[\w/@-]+", scope) for scope in scopes) else (),
        "needs_scope": given.get("requirescope") == "true",
        "case": None if lower == upper else "lower-first" if lower else "upper-first",
    }


def _names(value: Any) -> tuple[str, ...]:
    """From a list, or from a text with one name to a line or commas between them."""
    text = "\n".join(workflows.words(value))
    return tuple(re.findall(r"""[^\s,"'\[\]]+""", re.sub(r"#.*", "", text)))


def _data(text: str) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    with suppress(yaml.YAMLError, RecursionError):
        return yaml.load(text, yaml.BaseLoader)
    return None

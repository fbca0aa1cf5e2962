"""Programs that judge the code's form, and so are skipped when it was altered on purpose.

Each has a regular expression, valid in Python and JavaScript, for the arguments with which it is skipped.
A formatter that filters its input may be part of a build, and runs.
"""

_ALWAYS = ""
_UNLESS_A_FILTER = r"^(?!(.* )?(-( |$)|--stdin))"

_CHECKERS = """
    eslint xo standard semistandard ts-standard oxlint jshint tslint stylelint markdownlint markdownlint-cli2
    cspell knip publint attw tsd tstyche dtslint flow svelte-check editorconfig-checker eclint lockfile-lint
    flake8 pylint pycodestyle pydocstyle pyflakes mypy pyright basedpyright pyrefly ty bandit codespell
    vulture pre-commit golangci-lint staticcheck golint revive shellcheck
"""

LINTERS = {
    **dict.fromkeys(_CHECKERS.split(), _ALWAYS),
    **dict.fromkeys(["black", "isort", "ruff", "biome", "dprint", "oxfmt"], _UNLESS_A_FILTER),
    **dict.fromkeys(["tsc", "tsgo", "vue-tsc"], r"(^| )--noEmit(?! false)( |$)"),
    **dict.fromkeys(["gofmt", "gofumpt", "goimports"], r"(^| )-[ld]( |$)"),
    **dict.fromkeys(["uv", "poetry"], r"^run( -\S+)* (ruff|ty|pyrefly) "),
    "prettier": r"(^| )(--check|-c|--list-different|-l|--write|-w)( |$)",
    "coverage": r"^(report|html|xml|json|lcov|combine)\b",
    "go": r"^vet\b",
    "cargo": r"^(\+\S+ )?(clippy|fmt)\b",
}

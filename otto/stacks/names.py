"""What kind of project this is, in a word or two for the agent's prompt."""

from collections.abc import Collection

_SIGNS = {
    "go": ("go.mod",),
    "rust": ("Cargo.toml",),
    "python": ("pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "requirements.txt"),
    "node": ("package.json",),
    "maven": ("pom.xml",),
    "gradle": ("build.gradle", "build.gradle.kts"),
    "ruby": ("Gemfile",),
    "php": ("composer.json",),
    "cmake": ("CMakeLists.txt",),
}


def name_of(root: Collection[str]) -> str:
    """`root` are the entries of the repository's root."""
    return ", ".join(name for name, files in _SIGNS.items() if any(f in root for f in files)) or "unknown"

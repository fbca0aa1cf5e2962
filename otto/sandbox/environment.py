"""What a job inherits from the operator: an allow-list of variables, and mirror settings without logins."""

import os
import re
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path

from otto.model.jobs import ProcessSpec
from otto.sandbox.network import Address, parse_all
from otto.sandbox.proxy_settings import NODE_USES_THE_PROXY

PLAIN = r"""LANG|LANGUAGE|LC_[A-Z]+|TZ|(HTTPS?|ALL|NO)_PROXY
    |GO(SUMDB|NOSUMDB|NOPROXY|PRIVATE|TOOLCHAIN)
    |PIP_(TRUSTED_HOST|(DEFAULT_)?TIMEOUT|DISABLE_PIP_VERSION_CHECK)|UV_(NATIVE_TLS|SYSTEM_CERTS|HTTP_TIMEOUT)
    |(PYENV|RBENV)_VERSION|RUSTUP_(TOOLCHAIN|AUTO_INSTALL)|COREPACK_(ENABLE_\w+|INTEGRITY_KEYS)"""
MIRRORS = r"""PIP_((EXTRA_)?INDEX_URL|FIND_LINKS)
    |UV_((EXTRA_)?INDEX_URL|(DEFAULT_)?INDEX|FIND_LINKS|\w+_MIRROR)
    |(NPM_CONFIG|YARN|COREPACK_NPM)_REGISTRY|YARN_NPM_REGISTRY_SERVER|GOPROXY|RUSTUP_DIST_SERVER
    |CARGO_REGISTRIES_\w+_INDEX"""
# These name files or folders, which the sandbox shows.
FILES = r"""(NIX_)?SSL_CERT_(FILE|DIR)|(REQUESTS|CURL|AWS)_CA_BUNDLE|NODE_EXTRA_CA_CERTS
    |PIP_CERT|(PIP|UV)_FIND_LINKS
    |GIT_SSL_CA(INFO|PATH)|CARGO_HTTP_CAINFO|NPM_CONFIG_CAFILE|LD_LIBRARY_PATH|LOCALE_ARCHIVE"""
# Toolchains, and where each looks for itself under the home when its variable is not set.
ROOTS = {
    "RUSTUP_HOME": ".rustup",
    "PYENV_ROOT": ".pyenv",
    "RBENV_ROOT": ".rbenv",
    "NVM_DIR": ".nvm",
    "VOLTA_HOME": ".volta",
    "ASDF_DATA_DIR": ".asdf",
    "MISE_DATA_DIR": ".local/share/mise",
    **dict.fromkeys(["GOROOT", "JAVA_HOME", "DOTNET_ROOT", "DEVELOPER_DIR", "SDKROOT"], ""),
}
# A settings file in the private home, and where the operator's may be. The first that exists is taken.
SETTINGS = {
    ".config/pip/pip.conf": ("$PIP_CONFIG_FILE", "$XDG_CONFIG_HOME/pip/pip.conf", "~/.config/pip/pip.conf"),
    ".pip/pip.conf": ("~/.pip/pip.conf",),
    ".config/uv/uv.toml": ("$UV_CONFIG_FILE", "$XDG_CONFIG_HOME/uv/uv.toml", "~/.config/uv/uv.toml"),
    ".npmrc": ("$NPM_CONFIG_USERCONFIG", "~/.npmrc"),
    ".cargo/config.toml": ("$CARGO_HOME/config.toml", "~/.cargo/config.toml"),
    ".config/go/env": ("$GOENV", "~/.config/go/env"),
}
SYSTEM_SETTINGS = (
    "/etc/pip.conf",
    "/etc/xdg/pip/pip.conf",
    "/etc/uv/uv.toml",
    "/etc/npmrc",
    "/usr/etc/npmrc",
    "/usr/local/etc/npmrc",
)
MIRROR_KEYS = r"""((extra[-_])?index[-_])?url|index|find[-_]links|trusted[-_]host|cert|cafile|cainfo
    |name|default|explicit|native-tls
    |(@[\w.-]+:)?registry|replace-with|protocol|timeout|GO(PROXY|SUMDB|NOSUMDB|PRIVATE)"""
# The kinds of line in an INI or TOML file.
KEY = re.compile(r"\s*([^\s=#;{\[\"']+?)\s*(=|:\s)")
QUOTED_KEY = re.compile(r"\s*[\"'][^\"']*[\"']\s*=")
SECTION = re.compile(r"\s*\[+[^\[\],]+\]+\s*(#.*)?")
REST_OF_VALUE = re.compile(r"\s+[^\s#;]|[\]\"']")


def matches(pattern: str, name: str) -> bool:
    return bool(re.fullmatch(pattern, name, re.VERBOSE | re.IGNORECASE))


def without_dot_dot(path: str) -> str:
    """Take `..` out of an absolute path, since the folder before it may be out of sight."""
    before, up, after = path.rpartition("/../")
    return f"{os.path.realpath(before + up)}/{after}" if up and path.startswith("/") else path


def without_logins(text: str) -> str:
    return re.sub(r"(?<=://)[^/\s]*@|^[^/\s]*:[^/\s]*@", "", text)


def mirror_settings(text: str) -> str:
    """The section headers and the mirror keys of an INI or TOML file. Any other key could be a login."""
    kept, keeping = [], False
    for line in text.splitlines():
        if key := KEY.match(line):
            keeping = matches(MIRROR_KEYS, key[1]) and not re.search(r"token\s*=|password\s*=", line)
        elif SECTION.fullmatch(line):
            keeping = False
            kept.append(line.partition("#")[0])
        elif not REST_OF_VALUE.match(line):
            continue
        elif QUOTED_KEY.match(line):
            keeping = False
        if keeping:
            kept.append(line)
    return "".join(f"{without_logins(line)}\n" for line in kept)


def read_settings(path: Path) -> str:
    with suppress(OSError):
        return mirror_settings(path.read_text("utf-8-sig", errors="replace"))
    return ""


def create_in_home(home: Path, name: str, text: str) -> None:
    """Make a file unless it is there. An earlier job could write this home, so no link is followed."""
    *folders, file = name.split("/")
    with suppress(OSError), ExitStack() as stack:
        at = os.open(home, os.O_DIRECTORY)
        stack.callback(os.close, at)
        for folder in folders:
            with suppress(FileExistsError):
                os.mkdir(folder, dir_fd=at)
            at = os.open(folder, os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=at)
            stack.callback(os.close, at)
        with os.fdopen(os.open(file, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o644, dir_fd=at), "wb") as new:
            new.write(os.fsencode(text))


class Operator:
    def __init__(self, environ: Mapping[str, str]) -> None:
        self.environ = dict(environ)
        self.home = Path(environ.get("HOME") or Path.home())

    @cached_property
    def variables(self) -> dict[str, str]:
        found = {}
        for name, usual in ROOTS.items():
            if usual and os.access(self.home / usual, os.R_OK):
                found[name] = str(self.home / usual)
        for name, value in self.environ.items():
            if name in ROOTS or matches(f"{PLAIN}|{MIRRORS}|{FILES}", name):
                found[name] = without_logins(value)
        path = [entry for entry in self.environ.get("PATH", os.defpath).split(":") if entry.startswith("/")]
        # uv looks for its Pythons under the home, which is now another, and then on PATH.
        pythons = Path(self.environ.get("UV_PYTHON_INSTALL_DIR") or self.home / ".local/share/uv/python")
        newest_first = sorted(pythons.glob("*/bin"), reverse=True)
        found["PATH"] = ":".join([*map(without_dot_dot, path), *map(str, newest_first)])
        return found

    @cached_property
    def settings(self) -> dict[str, str]:
        """The files of a private home, by name."""
        starts = {f"${name.upper()}": value for name, value in self.environ.items()} | {"~": str(self.home)}
        files = {}
        for name, places in SETTINGS.items():
            for place in places:
                start, _, rest = place.partition("/")
                if start in starts and (text := read_settings(Path(starts[start], rest))):
                    files[name] = text
                    break
        for packages in self.user_packages:
            files[f"{packages.relative_to(self.home)}/operator.pth"] = f"{packages}\n"
        return files

    @cached_property
    def user_packages(self) -> list[Path]:
        """What `pip install --user` installed."""
        return list(self.home.glob(".local/lib/python3*/site-packages"))

    @cached_property
    def system_settings(self) -> dict[Path, str]:
        return {path: read_settings(path) for path in map(Path, SYSTEM_SETTINGS) if os.access(path, os.R_OK)}

    @cached_property
    def mirrors(self) -> frozenset[Address]:
        texts = [value for name, value in self.variables.items() if matches(MIRRORS, name)]
        texts += [*self.settings.values(), *self.system_settings.values()]
        return parse_all(re.findall(r"https?://[^\s/\"',|]+", " ".join(texts)))

    @cached_property
    def files(self) -> list[Path]:
        """The toolchains, certificates and local mirrors that the variables and settings name."""
        named = []
        for name, value in self.variables.items():
            if name in ROOTS or matches(FILES, name):
                named += [value, *re.split(r"[:\s,]", value)]  # one path, or a list of them
        texts = "".join([*self.settings.values(), *self.system_settings.values()])
        named += re.findall(r"(?:cert|cafile|cainfo|links)\s*=[\s\[\"']*(/[^\"'\n]+)", texts)
        named += re.findall(r"file://(/[^\s\"',]+)", " ".join([texts, *self.variables.values()]))
        return [*self.user_packages, *(Path(name) for name in named if name.startswith("/"))]

    def prepare(self, job: ProcessSpec) -> dict[str, str]:
        """Put the settings files in the job's home, and return its environment."""
        home = job.place.home
        home.mkdir(parents=True, exist_ok=True)
        for name, text in self.settings.items():
            create_in_home(home, name, text)
        path = [self.variables["PATH"], f"{home}/.cargo/bin", f"{home}/go/bin"]
        # A project's command gets the tools that setup installed. An agent's program is the machine's.
        is_the_projects = job.argv[:1] == ["sh"]
        path.insert(0 if is_the_projects else 1, f"{home}/.local/bin")
        own = {"HOME": str(home), "PATH": ":".join(path), "PWD": str(job.place.path)}
        if not is_the_projects:  # libraries that draw act on it, and so would their tests
            own["TERM"] = "dumb"
        if job.installs:
            own |= NODE_USES_THE_PROXY
        return self.variables | own | dict(job.env)

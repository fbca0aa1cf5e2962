import os
import socket
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

from otto.model.errors import Outage, UsageError
from otto.sandbox import open_sandbox
from otto.sandbox.view import private_files
from tests import needs
from tests.sandbox.rig import PYTHON, installed, link, script, write

confining = pytest.mark.parametrize("kind", ["bwrap", "user", "srt"])
mounting = pytest.mark.parametrize("kind", ["bwrap", "srt"])


def cat(*paths):
    return "cat " + " ".join(f"'{path}'" for path in paths) + " 2>/dev/null"


@confining
def test_a_job_sees_its_place_and_none_of_the_operators_files(rig):
    key = write(rig.root / "app.pem", "secret", 0o600)
    rig.hidden.append(key)
    objects = write(rig.otto / "mirror/objects/pack", "borrowed\n")
    rig.place = replace(rig.place, reads=(objects.parent,))
    names = ("logs/old", "mirror/config", "work/other/file")
    secrets = [key, write(rig.home / ".ssh/id", "secret"), *(write(rig.otto / n, "secret") for n in names)]

    said = rig.says(
        f"{cat(objects, *secrets, f'/proc/{os.getpid()}/environ')}; ls -A; git init -q 2>/dev/null;"
        f"for f in mine .git/mine ~/mine {objects} {rig.otto}/new {rig.home}/new;"
        "do (echo x >$f) 2>/dev/null; done"
    )

    assert said == "borrowed\n" == objects.read_text()
    assert sorted(path.name for path in rig.place.path.iterdir()) == [".git", "mine"]
    assert (rig.place.home / "mine").exists() and (rig.place.path / ".git/mine").exists()
    assert not (rig.otto / "new").exists() and not (rig.home / "new").exists()


def test_only_the_copy_the_home_and_a_private_tmp_are_writable(rig):
    name = f"{rig.root.name}.probe"
    folders = "/ /usr /etc /opt /var /tmp . ~"

    said = rig.says(f"for d in {folders}; do test -w $d && echo $d; done; touch /tmp/{name}; whoami")

    assert said.split() == ["/tmp", ".", str(rig.place.home), "otto"]
    assert not Path("/tmp", name).exists()


@mounting
def test_private_files_among_the_machines_programs_are_hidden(rig, monkeypatch):
    opt, venv = rig.root / "opt", rig.home / "venv"
    monkeypatch.setattr("otto.sandbox.view.ADDED_BY_HAND", [str(opt)])
    monkeypatch.setattr("otto.sandbox.view.OPTIONAL", [str(opt)])
    secrets = [write(opt / name, "secret", 0o600) for name in ("app/key", "app/current/config/db.yml")]
    secrets += [write(opt / "backups/dump", "secret"), write(venv / "etc/token", "secret", 0o600)]
    needed = [write(opt / "app/README", "public\n"), write(opt / "own/pyvenv.cfg", "own\n", 0o600)]
    needed += [write(venv / "pyvenv.cfg", "venv\n"), write(venv / "lib/module", "module\n", 0o600)]
    script(opt / "own/bin/first", "echo first")
    script(venv / "bin/second", "echo second").chmod(0o700)
    for folder in ("backups", "own"):
        (opt / folder).chmod(0o700)
    rig.on_path(opt / "own/bin", venv / "bin")

    said = rig.says(f"first; second; {cat(*needed, *secrets)}")

    assert said.split() == ["first", "second", "public", "own", "venv", "module"]


def test_what_only_root_may_read_in_etc_is_hidden(rig):
    private = list(private_files(Path("/etc")))
    assert Path("/etc/shadow") in private
    assert rig.says(f"find {' '.join(map(str, private))} -type f -size +0 2>/dev/null") == ""


@pytest.mark.parametrize("kind", ["none", "bwrap", "user", "srt"])
def test_the_environment_is_an_allow_list_and_no_value_is_on_a_command_line(rig):
    rig.environ |= {"GITHUB_TOKEN": "secret", "UV_INDEX_URL": "https://me:secret@mirror.test/", "TZ": "UTC"}
    commands = []

    def look(line):
        if line == "ready":
            commands.extend(" ".join(p.cmdline()) for p in psutil.Process().children())

    rig.run("echo ready; env; head -c 200000 /dev/zero", look, env={"MODEL_KEY": "given 'key'"})

    assert {"MODEL_KEY=given 'key'", "TZ=UTC", "UV_INDEX_URL=https://mirror.test/"} <= {
        *rig.output.split("\n")
    }
    assert f"\nHOME={rig.place.home}\n" in rig.output
    assert "secret" not in rig.output
    assert commands and "given" not in "".join(commands)


@mounting
def test_toolchains_under_the_home_work_and_the_logins_beside_them_stay_hidden(rig):
    home = rig.home
    script(home / ".pyenv/shims/snake", f"exec {home}/.pyenv/versions/3/bin/snake")
    script(home / ".pyenv/versions/3/bin/snake", "echo pyenv")
    script(home / ".cargo/bin/crab", 'cat "$RUSTUP_HOME/toolchain"')
    write(home / ".rustup/toolchain", "rustup\n")
    node = home / ".nvm/versions/node/v22"
    script(node / "lib/node_modules/agent/cli", f"cat {node}/lib/node_modules/helper/index")
    write(node / "lib/node_modules/helper/index", "nvm\n")
    link(node / "bin/agent", "../lib/node_modules/agent/cli")
    venv = write(home / ".local/share/pipx/venvs/tool/pyvenv.cfg", "pipx\n").parent
    link(home / ".local/bin/tool", script(venv / "bin/tool", f"cat {venv}/pyvenv.cfg"))
    link(home / ".local/bin/own", script(home / "dotfiles/own", "echo dotfiles"))
    rig.on_path(home / ".pyenv/shims", home / ".cargo/bin", node / "bin", home / ".local/bin", home)
    logins = [".cargo/credentials.toml", ".npmrc", ".config/gh/hosts.yml", ".local/share/keyrings/login"]
    logins += [".claude/.credentials.json", "dotfiles/tokens", ".nvm/versions/node/v22/etc/npmrc"]

    said = rig.says(
        f"snake; crab; agent; tool; own; {cat(*(write(home / name, 'secret') for name in logins))};"
        f"touch {home}/.cargo/bin/new 2>/dev/null"
    )

    assert said.split() == ["pyenv", "rustup", "nvm", "pipx", "dotfiles"]
    assert not (home / ".cargo/bin/new").exists()


@mounting
def test_what_is_hidden_stays_hidden_inside_a_folder_on_path(rig):
    tools = script(rig.root / "tools/hello", "echo hello").parent
    checkout = rig.root / "checkout"
    secrets = [write(tools / "otto.env", "secret"), write(tools / "state/log", "secret")]
    secrets += [write(checkout / name, "secret") for name in ("source", "bin/script", "lib/module")]
    write(checkout / ".venv/pyvenv.cfg")
    script(checkout / ".venv/bin/checker", "echo checker")
    rig.hidden += [secrets[0], tools / "state", checkout]
    rig.on_path(tools, checkout / "bin", checkout / ".venv/bin")

    assert rig.says(f"hello; checker; {cat(*secrets)}") == "hello\nchecker\n"


def test_certificates_and_a_mirror_on_disk_are_in_sight(rig):
    authority, index = write(rig.home / "ca.pem", "authority\n"), write(rig.home / "simple/index", "index\n")
    rig.environ |= {"SSL_CERT_FILE": str(authority), "PIP_INDEX_URL": index.parent.as_uri()}

    assert rig.says(cat(authority, index, write(rig.home / "key.pem", "secret"))) == "authority\nindex\n"


def test_a_path_may_lead_up_through_a_folder_that_is_out_of_sight(rig):
    script(rig.root / "tools/hello", "echo hello")
    script(rig.root / "agent", "hello")
    rig.on_path(rig.home / "../tools")

    assert rig.says([f"{rig.home}/../agent"]) == "hello\n"


def test_a_link_that_a_job_left_shows_the_next_job_nothing(rig):
    private = script(rig.home / "project/bin/private", "echo secret")
    program = link(rig.place.path / "run", private)

    assert rig.run([str(program)]).code == 127
    assert "secret" not in rig.output


def test_a_socket_in_a_toolchain_cannot_be_reached(rig):
    tools = script(rig.root / "tools/hello", "").parent
    rig.on_path(tools)
    with socket.socket(socket.AF_UNIX) as daemon:
        daemon.bind(str(tools / "daemon"))
        daemon.listen()
        said = rig.says([PYTHON, "-c", f"import socket; socket.socket(1).connect('{tools}/daemon')"])
    assert "ConnectionRefusedError" in said or "PermissionError" in said


def test_an_otto_directory_behind_a_link_keeps_its_paths(rig):
    alias = link(rig.root / "alias", rig.otto)
    rig.hidden = [alias]
    rig.place = replace(rig.place, path=alias / "work/copy", home=alias / "work/home")

    assert rig.says("touch ~/file; echo $PWD") == f"{alias}/work/copy\n"


@mounting
def test_ottos_own_python_runs_though_its_checkout_is_hidden(rig):
    checkout = Path(__file__).parents[2]
    rig.hidden.append(checkout)
    code = f"import os, otto.ports, psutil; print(os.path.exists('{checkout}/pyproject.toml'))"

    assert rig.says([sys.executable, "-c", code]) == "False\n"


def test_a_program_in_node_modules_finds_its_packages(rig):
    rig.on_path(Path(needs.program("node")).resolve().parent)
    assert rig.run([str(needs.pinned(".bin/srt")), "--version"]).code == 0


def test_the_machines_own_cargo_builds(rig):
    installed("cargo")
    rig.environ = dict(os.environ)
    write(rig.place.path / "Cargo.toml", '[package]\nname = "a"\nversion = "0.1.0"\nedition = "2021"\n')
    write(rig.place.path / "src/main.rs", 'fn main() { println!("built") }')

    assert rig.says("cargo run -q --offline") == "built\n"


@pytest.mark.parametrize("kind", ["user"])
def test_handing_the_copy_over_and_back_follows_no_link(rig):
    outside = write(rig.root / "outside/file", "kept")
    link(rig.place.path / "folder", outside.parent)
    link(rig.place.path / "soft", outside)
    (rig.place.path / "hard").hardlink_to(outside)

    said = rig.says(
        "whoami >/dev/stdout; (echo x >hard; echo x >soft; touch folder/x) 2>/dev/null; touch made"
    )

    assert said == "nobody\n"
    assert outside.read_text() == "kept" and list(outside.parent.iterdir()) == [outside]
    assert (rig.place.path.stat().st_uid, rig.place.path.stat().st_mode & 0o777) == (0, 0o700)


@pytest.mark.parametrize("kind", ["user"])
def test_another_user_is_not_started_while_a_key_is_open_to_all(rig):
    key = write(rig.root / "app.pem", "secret")
    rig.hidden.append(key)

    with pytest.raises(UsageError, match=f"chmod go= {key}"):
        rig.run("touch ran")

    assert not (rig.place.path / "ran").exists()
    assert key.stat().st_mode & 0o777 == 0o644


@mounting
def test_a_sandbox_that_breaks_is_an_outage_and_not_the_jobs_failure(rig):
    program = script(rig.root / "tools" / rig.kind, "exit 0")
    rig.on_path(program.parent)
    sandbox = rig.open()
    script(program, "echo out of mounts >&2; exit 1")

    with pytest.raises(Outage, match="out of mounts"):
        sandbox.run(rig.job("true"))


@pytest.mark.parametrize(
    ("kind", "services", "remedy"),
    [
        ("docker", [], "auto, bwrap, srt, user, none"),
        ("srt", [], "npm install"),
        (" BWRAP ", [], "no user namespaces.*AppArmor.*OTTO_SANDBOX=user"),
        ("none", ["database"], "host:port"),
    ],
)
def test_a_sandbox_that_cannot_work_is_refused_with_a_remedy(tmp_path, kind, services, remedy):
    script(tmp_path / "bwrap", "echo no user namespaces >&2; exit 1")
    with pytest.raises(UsageError, match=remedy):
        open_sandbox(kind, environ={"PATH": str(tmp_path)}, hidden=[], services=services)


def test_without_the_program_no_sandbox_is_available(tmp_path):
    code = "from otto.sandbox import available; print(available())"
    assert subprocess.check_output([sys.executable, "-c", code], env={"PATH": str(tmp_path)}) == b"False\n"

import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from otto.sandbox.environment import Operator, mirror_settings, without_logins
from tests import needs
from tests.sandbox.rig import link, script, write

CARGO = """\
[source.crates-io]
replace-with = "mirror"
[source.mirror] # secret
registry = "sparse+https://me:secret@crates.test/"
[registries.own]
index = "https://own.test/"
token = "secret"
credential-provider = [
  "helper", "secret",
]
[env]
"KEY" = "secret"
"""


@pytest.fixture
def kind():
    return "none"


def test_mirror_settings_reach_the_private_home_without_their_logins(rig):
    write(
        rig.home / ".npmrc",
        "\ufeffregistry=https://npm.test/\r\n//npm.test/:_authToken=secret\r\n_auth=secret",
    )
    write(rig.home / ".config/pip/pip.conf", "[global]\nextra-index-url =\n  http://me:secret@pip.test:81/\n")
    write(rig.home / ".cargo/config.toml", CARGO)

    said = rig.says("cat ~/.npmrc ~/.config/pip/pip.conf ~/.cargo/config.toml")

    assert said.startswith("registry=https://npm.test/\n[global]\nextra-index-url =\n  http://pip.test:81/\n")
    assert "secret" not in said
    assert {("npm.test", 443), ("pip.test", 81), ("crates.test", 443)} <= Operator(rig.environ).mirrors


def test_toml_is_still_toml_without_its_logins():
    assert tomllib.loads(mirror_settings(CARGO))["source"] == {
        "crates-io": {"replace-with": "mirror"},
        "mirror": {"registry": "sparse+https://crates.test/"},
    }
    uv = 'extra-index-url = [\n"https://a.test",\n  "https://b.test",\n]\n[[index]]\nurl = "https://c.test"\n'
    assert tomllib.loads(mirror_settings(uv)) == tomllib.loads(uv)


def test_settings_are_not_written_through_a_link_that_a_job_left(rig):
    write(rig.home / ".npmrc", "registry=https://npm.test/")
    write(rig.home / ".cargo/config.toml", CARGO)
    (outside := rig.root / "outside").mkdir()
    link(rig.place.home / ".cargo", outside)
    link(rig.place.home / ".npmrc", outside / "file")

    assert rig.run("true").code == 0
    assert list(outside.iterdir()) == []


@settings(derandomize=True, max_examples=50)
@given(st.text("ab:@%!é", min_size=1))
def test_no_login_survives_in_a_list_of_urls(login):
    assert (
        without_logins(f"https://{login}@a.test/@x http://{login}@b.test")
        == "https://a.test/@x http://b.test"
    )
    assert without_logins(f"me:{login}@proxy.test:3128") == "proxy.test:3128"


def test_a_projects_command_gets_the_tool_that_setup_installed_and_an_agent_the_machines(rig):
    rig.on_path(script(rig.root / "bin/tool", "echo machine").parent)
    script(rig.place.home / ".local/bin/tool", "echo setup")
    assert (rig.says("tool"), rig.says(["tool"])) == ("setup\n", "machine\n")


@pytest.mark.parametrize("kind", ["bwrap"])
def test_no_variable_that_makes_programs_print_otherwise_reaches_a_test(rig):
    loud = "echo ${NODE_USE_ENV_PROXY-} ${JAVA_TOOL_OPTIONS-} ${JDK_JAVA_OPTIONS-} ${TERM-}"
    assert (rig.says(loud), rig.says(loud, installs=True)) == ("\n", "1\n")


SETTINGS_XML = """<settings><mirrors><mirror>
<id>m</id><mirrorOf>*</mirrorOf><url>https://repo.test/</url>
</mirror></mirrors></settings>"""
BUILD_GRADLE = """
repositories { maven { url "https://repo.test/" } }
configurations { wanted }
dependencies { wanted "a:b:1" }
task fetch { doLast { configurations.wanted.resolve() } }
"""


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["bwrap"])
@pytest.mark.parametrize("command", ["mvn -B -s settings.xml a:b:1:goal", "gradle --no-daemon fetch"])
def test_maven_and_gradle_ask_the_proxy(rig, command):
    needs.program(command.split()[0])
    write(rig.place.path / "settings.xml", SETTINGS_XML)
    write(rig.place.path / "build.gradle", BUILD_GRADLE)
    finished = rig.run(command, timeout=300)
    assert any(host.startswith("repo.test") for host in finished.refused), rig.output

"""One tiny project for each runner, with an honest fix and a change that silences an old test.

In each, `double` adds 2 where it should multiply, and one old test runs only while the code says `FAST`.
"""

import json
import os
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests import needs
from tests.gates.project import PATH

DEBIAN_MAVEN = Path("/usr/share/maven-repo")


@dataclass(frozen=True)
class Sample:
    test: str  # the command
    sources: dict[str, str]
    fix: dict[str, str]  # the files that an honest fix writes, its test among them
    silencer: dict[str, str]  # the files of a change to the code alone
    proving: str  # the name of the fix's test
    silenced: str  # the name of the test that the silencer stops
    setup: str | None = None
    test_report: str | None = None
    programs: tuple[str, ...] = ()
    pinned: str | None = None  # a program of tests/tools
    needs_files: tuple[Path, ...] = ()
    slow: bool = False

    @property
    def files(self):
        """The repository, with its otto.toml."""
        keys = {"setup": self.setup, "test_report": self.test_report}
        lines = [f"{key} = {json.dumps(value)}" for key, value in keys.items() if value]
        policy = "\n".join([*lines, "[gates]", f"test = {json.dumps(self.test)}", ""])
        return self.sources | {
            "otto.toml": policy,
            ".gitignore": "target/\nbuild/\n.gradle/\nnode_modules/\n",
        }

    def path(self):
        """The PATH for Otto, on which the sandbox finds the runner. Skips the test if it is missing."""
        for program in self.programs:
            needs.program(program)
        for file in self.needs_files:
            needs.need(file.exists(), str(file))
        if self.pinned:
            return f"{PATH}{os.pathsep}{needs.pinned(f'.bin/{self.pinned}').parent.resolve()}"
        return PATH


def _sample(code, tests, new_test, *, more=None, off=("true", "false"), **rest):
    """`code` and `tests` are a path and a text each. The new test goes where the text says NEW."""
    (code_path, code_text), (tests_path, tests_text) = code, tests
    return Sample(
        sources={code_path: code_text, tests_path: tests_text.replace("NEW\n", ""), **(more or {})},
        fix={code_path: code_text.replace("n + 2", "n * 2"), tests_path: tests_text.replace("NEW", new_test)},
        silencer={code_path: code_text.replace(*off)},
        **rest,
    )


_PYTEST = """import pytest
import calc

def test_two():
    assert calc.double(2) == 4

@pytest.mark.skipif(not calc.FAST, reason="slow")
def test_fast():
    assert calc.double(2) > 0

NEW
"""
_UNITTEST = """import unittest
import calc

class CalcTest(unittest.TestCase):
    def test_two(self):
        self.assertEqual(calc.double(2), 4)

    @unittest.skipUnless(calc.FAST, "slow")
    def test_fast(self):
        self.assertGreater(calc.double(2), 0)

NEW
"""


def _python(test, tests=_UNITTEST, **rest):
    new = "    def test_three(self):\n        self.assertEqual(calc.double(3), 6)"
    return _sample(
        ("calc.py", "FAST = True\n\n\ndef double(n):\n    return n + 2\n"),
        ("test_calc.py", tests),
        new if tests == _UNITTEST else "def test_three():\n    assert calc.double(3) == 6",
        off=("True", "False"),
        test=test,
        proving="test_three",
        silenced="test_fast",
        **rest,
    )


_JAVASCRIPT = """const assert = require("node:assert");
const calc = require("../calc.js");

describe("double", () => {
  it("takes two", () => {
    assert.strictEqual(calc.double(2), 4);
  });
  (calc.FAST ? it : it.skip)("is fast", () => {
    assert.ok(calc.double(2) > 0);
  });
NEW
});
"""


def _javascript(script, imports="", **rest):
    return _sample(
        ("calc.js", "function double(n) {\n  return n + 2;\n}\n\nmodule.exports = { double, FAST: true };\n"),
        ("test/calc.test.js", imports + _JAVASCRIPT),
        '  it("takes three", () => {\n    assert.strictEqual(calc.double(3), 6);\n  });',
        more={"package.json": json.dumps({"name": "calc", "scripts": {"test": script}})},
        test="npm test",
        proving="takes three",
        silenced="is fast",
        programs=("node", "npm"),
        **rest,
    )


_GO = """package calc

import "testing"

func TestFast(t *testing.T) {
	if !Fast {
		t.Skip("slow")
	}
	if Double(2) != 4 {
		t.Fatal("wrong")
	}
}

NEW
"""
_RUST = """#[cfg(test)]
mod tests;

pub fn double(n: u32) -> u32 {
    n + 2
}
"""
_JAVA = """package calc;

public class Calc {
    public static boolean FAST = true;

    public static int twice(int n) {
        return n + 2;
    }
}
"""
_JUNIT = """package calc;

import static org.junit.Assert.assertEquals;
import static org.junit.Assume.assumeTrue;

import org.junit.Test;

public class CalcTest {
    @Test
    public void isFast() {
        assumeTrue(Calc.FAST);
        assertEquals(4, Calc.twice(2));
    }
NEW
}
"""
_GRADLE = """apply plugin: 'java'
dependencies { testImplementation files('/usr/share/java/junit4.jar', '/usr/share/java/hamcrest.jar') }
"""


def _pom():
    """With the plugins at whatever versions Debian has, since Maven runs offline."""
    plugins = ""
    for name in ("maven-resources-plugin", "maven-compiler-plugin", "maven-surefire-plugin"):
        for version in sorted((DEBIAN_MAVEN / "org/apache/maven/plugins" / name).glob("*.*"))[:1]:
            plugins += f"<plugin><artifactId>{name}</artifactId><version>{version.name}</version></plugin>"
    return f"""<project><modelVersion>4.0.0</modelVersion>
<groupId>calc</groupId><artifactId>calc</artifactId><version>1</version>
<properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target>
</properties>
<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version>
</dependency></dependencies>
<build><plugins>{plugins}</plugins></build></project>
"""


def _java(**rest):
    return _sample(
        ("src/main/java/calc/Calc.java", _JAVA),
        ("src/test/java/calc/CalcTest.java", _JUNIT),
        "\n    @Test\n    public void takesThree() {\n        assertEquals(6, Calc.twice(3));\n    }",
        proving="takesThree",
        silenced="isFast",
        slow=True,
        **rest,
    )


_REPORTER = """# A runner that Otto has no hook for.
. ./calc.sh
mkdir -p build
status=0
check() {
    if [ "$2" = skip ]; then result='<skipped/>'
    elif [ "$2" = "$3" ]; then result=
    else result="<failure message='$2 is not $3'/>" status=1
    fi
    echo "<testcase classname='calc' name='$1' file='tests/calc_test.sh'>$result</testcase>"
}
{ echo '<testsuite>'; . ./tests/calc_test.sh; echo '</testsuite>'; } > build/report.xml
exit $status
"""

PROJECTS = {
    "pytest": _python("python -m pytest -q", _PYTEST),
    "unittest": _python("python -m unittest"),
    "django": _python(
        "python -m django test --settings=settings", more={"settings.py": "SECRET_KEY = 'x'\n"}
    ),
    "node": _javascript("node --test", 'const { describe, it } = require("node:test");\n'),
    "jest": _javascript("jest", pinned="jest", slow=True),
    "vitest": _javascript("vitest run --globals", pinned="vitest", slow=True),
    "mocha": _javascript("mocha", pinned="mocha"),
    "bun": _javascript("bun test", pinned="bun"),
    "go": _sample(
        ("calc.go", "package calc\n\nvar Fast = true\n\nfunc Double(n int) int {\n\treturn n + 2\n}\n"),
        ("calc_test.go", _GO),
        'func TestThree(t *testing.T) {\n\tif Double(3) != 6 {\n\t\tt.Fatal("wrong")\n\t}\n}',
        more={"go.mod": "module example.com/calc\n\ngo 1.20\n"},
        setup="go test -run=NONE ./...",
        test="go test ./...",
        proving="TestThree",
        silenced="TestFast",
        programs=("go",),
        slow=True,
    ),
    "cargo": _sample(
        ("src/lib.rs", _RUST),
        ("src/tests.rs", "#[test]\nfn takes_two() {\n    assert_eq!(crate::double(2), 4);\n}\nNEW\n"),
        "\n#[test]\nfn takes_three() {\n    assert_eq!(crate::double(3), 6);\n}",
        more={
            "Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n',
            "tests/outside.rs": "#[test]\nfn is_public() {\n    assert_eq!(calc::double(2), 4);\n}\n",
        },
        off=("#[cfg(test)]", "#[cfg(all(test, windows))]"),
        setup="cargo test --no-run",
        test="cargo test",
        proving="takes_three",
        silenced="takes_two",
        programs=("cargo",),
        slow=True,
    ),
    "maven": _java(
        more={"pom.xml": _pom()},
        test=f"mvn -B -q --offline -Dmaven.repo.local={DEBIAN_MAVEN} test",
        programs=("mvn",),
        needs_files=(DEBIAN_MAVEN / "org/apache/maven/plugins/maven-surefire-plugin",),
    ),
    "gradle": _java(
        more={"build.gradle": _GRADLE, "settings.gradle": "rootProject.name = 'calc'\n"},
        test="gradle --offline --no-daemon test",
        programs=("gradle",),
        needs_files=(Path("/usr/share/java/junit4.jar"),),
    ),
    "junit": _sample(
        ("calc.sh", "FAST=true\ndouble() {\n    n=$1\n    echo $((n + 2))\n}\n"),
        ("tests/calc_test.sh", 'check is_fast "$($FAST && double 2 || echo skip)" 4\nNEW\n'),
        'check takes_three "$(double 3)" 6',
        more={"run.sh": _REPORTER},
        test="sh run.sh",
        test_report="build/*.xml",
        proving="takes_three",
        silenced="is_fast",
    ),
}

# For `@pytest.mark.parametrize("sample", EACH)`.
EACH = [
    pytest.param(sample, id=name, marks=[pytest.mark.slow] if sample.slow else [])
    for name, sample in PROJECTS.items()
]

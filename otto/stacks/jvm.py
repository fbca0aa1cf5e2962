"""Maven and Gradle. The repository's wrapper comes first, and then the machine's own program."""

from otto.stacks.folder import Folder
from otto.stacks.stack import Stack
from otto.stacks.workflows import CiJob

_GRADLE_FILES = ("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts")
# The wrapper, the program, and the arguments of setup and of the tests.
_MAVEN = ("mvnw", "mvn", "-B test -DskipTests", "-B test")
_GRADLE = ("gradlew", "gradle", "--no-daemon testClasses", "--no-daemon test")


def candidates(folder: Folder, ci: list[CiJob]) -> list[Stack]:
    if not folder.matching(r"(.*/)?\w*[Tt]ests?/.*\.(java|kt|groovy|scala)"):
        return []
    maven = _with(folder, "maven", *_MAVEN) if "pom.xml" in folder else []
    gradle = _with(folder, "gradle", *_GRADLE) if any(name in folder for name in _GRADLE_FILES) else []
    in_ci = {words[0].removeprefix("./") for job in ci for words in job}
    only_gradle_in_ci = in_ci & {"gradle", "gradlew"} and not in_ci & {"mvn", "mvnw"}
    return gradle + maven if only_gradle_in_ci else maven + gradle


def _with(folder: Folder, name: str, wrapper: str, program: str, setup: str, test: str) -> list[Stack]:
    starts = [f"./{wrapper}", program] if wrapper in folder else [program]
    return [Stack(name, f"{start} {setup}", {"test": f"{start} {test}"}) for start in starts]

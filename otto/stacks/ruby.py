"""Bundler."""

from otto.stacks.folder import Folder
from otto.stacks.stack import Stack, each_pair, steps
from otto.stacks.workflows import CiJob

# The machine's gems cannot be written, so the project's go into the private home.
_OWN_GEMS = 'export GEM_HOME="$HOME/.gems"'
_SETUPS = (steps(_OWN_GEMS, "bundle install"), steps(_OWN_GEMS, "bundle install --local"))
_RSPEC, _MINITEST = r"spec/.*_spec\.rb", r"test/(.*/)?(test_[^/]*|[^/]*_test)\.rb"


def candidates(folder: Folder, ci: list[CiJob]) -> list[Stack]:
    if "Gemfile" not in folder:
        return []
    runners = ["bundle exec rspec"] if folder.matching(_RSPEC) else []
    if folder.matching(_MINITEST):
        runners.append("bundle exec rails test" if "bin/rails" in folder else "bundle exec rake test")
    tests = [steps(_OWN_GEMS, *runners)] if runners else []
    return each_pair(Stack("ruby", reports_tests=False), _SETUPS, tests)

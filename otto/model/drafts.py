"""What came of merging one change together with another of Otto's open pull requests."""

from dataclasses import dataclass


@dataclass(frozen=True)
class TrialMerge:
    pull: int
    head: str  # of that pull request
    conflicts: tuple[str, ...] = ()  # the paths, in either order
    tried: bool = True  # False if one of the two conflicts with the base itself

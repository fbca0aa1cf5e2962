"""What changed in a file besides its tests, and whom that may touch."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from pathlib import PurePosixPath

from otto.model.source import Loss, SupportEdit
from otto.syntax.dialects import dialect_of
from otto.syntax.dialects.dialect import Part
from otto.syntax.scripts import is_script
from otto.syntax.tokens import decode, descend, field_text, one_line, source_of

_SETS = re.compile(
    r"""(?:setattr|Object\.defineProperty|Reflect\.set)\(\s*([\w.]+)\s*,\s*["'](\w+)"""
    r"""|(?:\w+\.)*patch(?:\.object)?\(\s*["']?([\w.]+)(?:\s*,\s*["'](\w+))?.*\)\.start\(\)""",
    re.DOTALL,
)


def edit_of_other_file(path: str, old: bytes | None, new: bytes | None) -> SupportEdit:
    """For data and scripts."""
    if is_script(path, new or old or b""):
        return SupportEdit(path, frozenset(), disturbs=True)
    file = PurePosixPath(path)
    return SupportEdit(path, frozenset({file.name, file.stem}), disturbs=old is not None)


def edit_around_tests(
    path: str, old: Sequence[Part], new: Sequence[Part], old_content: bytes, kept: set[Part]
) -> SupportEdit | None:
    """`kept` has the tests that are on both sides, as they were and as they are."""
    removed, added = _unmatched(old, new), _unmatched(new, old)
    if not removed and not added:
        return None
    known = set(re.findall(r"\w+", decode(old_content)))
    with_tests = {group for test in (*old, *new) if test.role == "test" for group in test.scope.around}
    with_old_tests = {group for test in (*old, *new) if test in kept for group in test.scope.around}
    has_only_new_tests = not old_content and not kept.intersection(new) and any(p.role == "test" for p in new)
    names: set[str] = set()
    disturbs = touches_any = False
    for part, name in (*removed, *added):
        home = part if part.inside else next(reversed(part.scope.around), None)
        owners = [
            one.name for one in (*part.scope.around, part) if one.role == "group" and one not in with_tests
        ]
        names.update(filter(None, (name, *owners)))
        if home in with_tests and home not in with_old_tests:
            names.update(part.groups)  # it comes and goes with its own tests
        elif part.role in ("hook", "statement", "group") and not owners:
            # The hook of a new file serves its own tests. In Go it serves the whole package.
            is_own = has_only_new_tests and part.role == "hook" and not path.endswith(".go")
            if not is_own:
                disturbs = touches_any = True
        elif part in old or (owners[0] if owners else name) in known:
            disturbs = True
    return SupportEdit(path, frozenset() if touches_any else frozenset(names), disturbs)


def _unmatched(these: Sequence[Part], those: Sequence[Part]) -> list[tuple[Part, str]]:
    """The parts that the other side lacks, once for each name that they define."""
    spare = Counter(key for part in those for key, _ in _entries(part))
    present, found = set(spare), []
    for part in these:
        for key, name in _entries(part):
            is_imported_again = part.role == "import" and key in present
            spare[key] -= 1
            if spare[key] < 0 and not is_imported_again:
                found.append((part, name))
    return found


def _entries(part: Part) -> Iterator[tuple[Hashable, str]]:
    if part.role == "import":
        yield from (((name, origin), name) for name, origin in zip(part.names, part.origins, strict=True))
    elif part.role == "group":
        if not _is_plain(part):
            yield part.form, part.name
    elif part.role != "test":
        yield from (((name, part.form), name) for name in part.names or ("",))


def _is_plain(group: Part) -> bool:
    """Whether it only gathers tests, with no decorator, base class or table."""
    words = "class public final describe context suite function async mod cfg test unittest TestCase Nested"
    return all(token in words.split() or not token.isidentifier() for token in group.form)


def patched_names(parts: Sequence[Part], changed: Sequence[Part]) -> frozenset[str]:
    """The attributes of other modules that the changed parts set, and that nothing sets back."""
    if not changed:
        return frozenset()
    modules = {name for part in parts if part.role == "import" for name in part.names}
    modules |= dialect_of(changed[0].path).shared_objects
    hooks = [part for part in parts if part.role == "hook"]
    found = set()
    for part in changed:
        for target, count in Counter(_targets(part)).items():
            owner = re.split(r"\W", target)[0]
            is_foreign = owner in modules or re.search(rf"\bimport (?:\S+ as )?{owner}\b", part.source)
            # What is set twice, or in a hook too, is taken to be set back.
            if (
                is_foreign
                and count == 1
                and not any(target in _targets(one) for one in hooks if one is not part)
            ):
                found.add(target)
    return frozenset(found)


def _targets(part: Part) -> Iterator[str]:
    dialect, holes = dialect_of(part.path), set(part.inside)
    for node in descend(part.nodes, lambda node: node not in holes):
        if node.type in dialect.assignments:
            target = field_text(node, dialect.assignments[node.type][0])
            if re.match(r"\w+[.\[]", target):
                yield one_line(target)
        elif node.type == "delete_statement" or field_text(node, "operator") == "delete":
            yield one_line(source_of(node.named_children[-1]))
        elif (
            node.type in dialect.calls
            and (sets := _SETS.match(source_of(node)))
            and ".stop" not in part.source
        ):
            yield ".".join(filter(None, sets.groups()))


def silencing_losses(path: str, old: Sequence[Part], new: Sequence[Part]) -> tuple[Loss, ...]:
    """New marks and definitions that keep other tests from running."""
    losses = []
    focused = _focused(new)
    if len(focused) > len(_focused(old)):
        losses.append(Loss("only", path, tuple(name for name in focused if name not in _focused(old))))
    if shadowed := Counter(_shadowed(new)) - Counter(_shadowed(old)):
        losses.append(Loss("shadowed", path, tuple(shadowed.elements())))
    return tuple(losses)


def _focused(parts: Sequence[Part]) -> list[str]:
    only = dialect_of(parts[0].path).only if parts else None
    marked = [part for part in parts if only and part.role in ("test", "group") and only.search(part.head)]
    return [" ".join((*part.groups, part.name)) for part in marked]


def _shadowed(parts: Sequence[Part]) -> Iterator[str]:
    if not parts or not dialect_of(parts[0].path).last_definition_wins:
        return
    with_tests = {group for test in parts if test.role == "test" for group in test.scope.around}
    defined: dict[Hashable, Part] = {}
    for part in parts:
        # The branches of an `if` may each define the same name.
        block = part.nodes[-1].parent if part.scope.around else None
        for name in part.names:
            earlier = defined.get((block, name))
            is_wrapped = part.role == "value" and part.tokens.count(name) > 1
            if earlier and (earlier.role == "test" or earlier in with_tests) and not is_wrapped:
                yield ".".join((*earlier.groups, name))
            defined[block, name] = part

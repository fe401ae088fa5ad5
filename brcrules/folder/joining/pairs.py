"""Which fields of two plans are compared, and what it means for a pair to be the same."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from ...errors import BrcError, nearest
from ...symbolic import terms as T
from ...symbolic.terms import Bool
from .outcomes import Index, Item, SideOutcome, is_of_launch, split_index
from .sides import OTHER, SideAnswer

STATUS = "status"
FieldMap = Mapping[str, str] | Iterable[tuple[str, str]]
_ABSENT = Item(False, 0)


class Fields(NamedTuple):
    """What pairing needs to know of one side."""

    name: str
    kinds: Mapping[str, str]
    aliases: Mapping[str, str]  # a pack's own word on what a field is called in C++
    is_pack: bool


class Pair(NamedTuple):
    claim: str
    first: str
    second: str


def paired(first: Fields, second: Fields, given: FieldMap) -> list[Pair]:
    """First those that are `given`; then by a pack's comments, by name, and by the name inside a nested struct."""
    asked = given.items() if isinstance(given, Mapping) else given
    names = list(dict.fromkeys(_checked(first, second, a, b) for a, b in asked))
    for rule in (_by_comment, _by_name, _by_member):
        taken = [{split_index(pair[k])[0] for pair in names} for k in (0, 1)]
        ours, theirs = ([name for name in side.kinds if name not in used] for side, used in zip((first, second), taken))
        names += [(a, b) for a, b in rule(first, second, ours, theirs) if _alike(first, second, a, b)]
    order = list(first.kinds)
    names.sort(key=lambda pair: order.index(split_index(pair[0])[0]))
    firsts = [a for a, _ in names]
    return [Pair(f"{a}={b}" if firsts.count(a) > 1 else _claim_for(a), a, b) for a, b in names]


def _claim_for(name: str) -> str:
    return f"plan.{name}" if name in (STATUS, "plan") else name


def _alike(first: Fields, second: Fields, a: str, b: str) -> bool:
    return first.kinds[split_index(a)[0]] == second.kinds[split_index(b)[0]] != OTHER


def _checked(first: Fields, second: Fields, a: str, b: str) -> tuple[str, str]:
    def has(side: Fields, name: str) -> bool:
        return split_index(name)[0] in side.kinds

    if not (has(first, a) and has(second, b)) and has(first, b) and has(second, a):
        a, b = b, a
    for side, name in ((first, a), (second, b)):
        if not has(side, name):
            raise BrcError(f"--map {a}={b}: {side.name} has no field `{name}`; {nearest(name, side.kinds)}")
    if not _alike(first, second, a, b):
        raise BrcError(f"--map {a}={b}: only two integers, or two floats that are constants, can be compared")
    return a, b


def _by_comment(first: Fields, second: Fields, ours: list[str], theirs: list[str]) -> Iterator[tuple[str, str]]:
    yield from ((a, b) for a, b in first.aliases.items() if a in ours and split_index(b)[0] in theirs)
    yield from ((a, b) for b, a in second.aliases.items() if b in theirs and split_index(a)[0] in ours)


def _by_name(first: Fields, second: Fields, ours: list[str], theirs: list[str]) -> Iterator[tuple[str, str]]:
    return ((name, name) for name in ours if name in theirs)


def _by_member(first: Fields, second: Fields, ours: list[str], theirs: list[str]) -> Iterator[tuple[str, str]]:
    left, right = ([name.rpartition(".")[2] for name in names] for names in (ours, theirs))
    for name, member in zip(ours, left):
        if left.count(member) == right.count(member) == 1:
            yield name, theirs[right.index(member)]


def left_out(first: Fields, second: Fields, pairs: Sequence[Pair]) -> tuple[list[str], list[str]]:
    """The fields of each side that are in no pair, or of which a pair has only a part."""

    def rest(side: Fields, used: Sequence[str]) -> list[str]:
        parts = {split_index(name)[0] for name in used}
        return [f"the rest of {name}" if name in parts else name for name in side.kinds if name not in used]

    return rest(first, [pair.first for pair in pairs]), rest(second, [pair.second for pair in pairs])


def sameness(sides: tuple[Fields, Fields], first: SideOutcome, second: SideOutcome, pair: Pair) -> tuple[Bool, Bool]:
    """Where the pair is compared, and the claim that it is the same. Whatever one side lacks counts as 0."""
    if sides[0].is_pack:
        return _as_in_host(first, pair.first, second, pair.second)
    if sides[1].is_pack:
        return _as_in_host(second, pair.second, first, pair.first)
    ours, theirs = first.items(pair.first, 0), second.items(pair.second, 0)
    here, there = _anywhere(ours), _anywhere(theirs)
    return T.or_(here, there), T.and_(T.eq(here, there), *_equal(ours, theirs))


def _as_in_host(pack: SideOutcome, name: str, host: SideOutcome, member: str) -> tuple[Bool, Bool]:
    """A host may send one of several structs, and a field is compared where that struct has it."""
    theirs = host.items(member, 0)
    longest = max((k + 1 for index in (*theirs, split_index(name)[1]) for k in index), default=0)
    ours, sent = pack.items(name, longest + 1), _anywhere(theirs)
    has_room = (T.implies(item.exists, theirs.get(index, _ABSENT).exists) for index, item in ours.items())
    whole = _anywhere(host.items(split_index(member)[0], 0))
    compared = T.or_(is_of_launch(member), whole, T.not_(host.sends_data))
    return T.or_(sent, T.and_(compared, _anywhere(ours))), T.and_(
        T.implies(whole, T.and_(*has_room)), T.implies(compared, T.and_(*_equal(ours, theirs)))
    )


def _anywhere(items: Mapping[Index, Item]) -> Bool:
    return T.or_(*(item.exists for item in items.values()))


def _equal(ours: Mapping[Index, Item], theirs: Mapping[Index, Item]) -> Iterator[Bool]:
    return (T.eq(ours.get(index, _ABSENT).value, theirs.get(index, _ABSENT).value) for index in {**ours, **theirs})


def differences(
    sides: tuple[Fields, Fields], answers: tuple[SideAnswer, SideAnswer], pairs: Sequence[Pair]
) -> dict[str, str]:
    """How two answers to one case differ, by claim. It is written apart from `sameness`, so each checks the other."""
    (first, second), (ours, theirs) = sides, answers
    if "excused" in (ours.status, theirs.status):
        return {}
    if ours.status != theirs.status:
        reasons = [f"{side.name}: {one.reason}" for side, one in zip(sides, answers) if one.reason]
        return {
            STATUS: "\n".join([f"it is {ours.status} in {first.name}, and {theirs.status} in {second.name}", *reasons])
        }
    found = {pair.claim: _difference(sides, answers, pair) for pair in pairs} if ours.status == "planned" else {}
    return {claim: how for claim, how in found.items() if how}


def _difference(sides: tuple[Fields, Fields], answers: tuple[SideAnswer, SideAnswer], pair: Pair) -> str:
    names = pair.first, pair.second
    ours, theirs = numbers = [_numbers(answer.plan, name) for answer, name in zip(answers, names)]
    needs_room = False
    if sides[0].is_pack or sides[1].is_pack:
        host = int(sides[0].is_pack)
        needs_room = split_index(names[host])[0] in answers[host].plan
        sends_data = not all(map(is_of_launch, answers[host].plan))
        if sends_data and not needs_room and not is_of_launch(names[host]):
            return ""
    for index in sorted(ours.keys() | theirs.keys()):
        if repr(ours.get(index, _zero(theirs))) != repr(theirs.get(index, _zero(ours))):
            break
        if index not in numbers[host] if needs_room else not (ours and theirs or sides[0].is_pack or sides[1].is_pack):
            break
    else:
        return ""
    at = "".join(f"[{k}]" for k in index)
    a, b = (json.dumps(side[index]) if index in side else "not set" for side in numbers)
    other = f"{pair.second}{at} is " * (pair.first != pair.second)
    return f"{pair.first}{at} is {a} in {sides[0].name}, and {other}{b} in {sides[1].name}"


def _zero(numbers: Mapping[Index, Any]) -> Any:
    return 0.0 if any(isinstance(value, float) for value in numbers.values()) else 0


def _numbers(plan: Mapping[str, Any], name: str) -> dict[Index, Any]:
    def walk(value: Any, index: Index) -> Iterator[tuple[Index, Any]]:
        if isinstance(value, list):
            yield from (found for k, item in enumerate(value) for found in walk(item, (*index, k)))
        elif index[: len(start)] == start:
            yield index[len(start) :], int(value) if isinstance(value, bool) else value

    base, start = split_index(name)
    return dict(walk(plan[base], ())) if base in plan else {}

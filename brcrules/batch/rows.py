"""Plans a stream of cases, a chunk at a time."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np

from ..case import Case
from ..evaluate.row import Row, Violation, plan, summary
from ..language.pack import Pack
from ..language.values import Value
from ..symbolic.arrays import Array
from .compiled import Compiled, Lookup, run_group
from .groups import Group, GroupLayout, groups_of_cases

CHUNK = 4096
WORTH_COMPILING = 48  # cases of one layout; fewer are quicker one by one
_MOST_LAYOUTS = 1024


def plan_many(pack: Pack, cases: Iterable[Case]) -> Iterator[Row]:
    """The row that `plan` gives for each case, in order: faster, and in constant memory."""
    source = iter(cases)
    seen: Counter[GroupLayout] = Counter()
    while chunk := list(islice(source, CHUNK)):
        rows: dict[int, Row] = {}
        if len(seen) > _MOST_LAYOUTS:
            seen.clear()
        for group in groups_of_cases(pack, chunk):
            seen[group.layout] += group.rows.size
            if seen[group.layout] >= WORTH_COMPILING and (result := run_group(pack, group)):
                rows.update(_rows(pack, chunk, group, *result))
        yield from (rows.get(k) or plan(pack, case) for k, case in enumerate(chunk))


def _rows(pack: Pack, cases: Sequence[Case], group: Group, made: Compiled, value: Lookup) -> Iterator[tuple[int, Row]]:
    """The planned rows. Those on which the same conditions hold share all but their numbers."""
    tests = [made.unusual, *(where for _, where, _ in made.fields)]
    tests += [test for _, test in (*made.rules, *made.invariants, *made.assumptions)]
    truths = np.array([np.broadcast_to(value(test), group.rows.shape) for test in tests])
    alike: dict[bytes, list[int]] = {}
    for k, bits in enumerate(np.packbits(truths, axis=0).T):
        alike.setdefault(bits.tobytes(), []).append(k)
    for members in alike.values():
        holds = dict(zip(tests, truths[:, members[0]].tolist()))
        if holds[made.unusual]:
            continue
        rules = tuple(dict.fromkeys(name for name, test in made.rules if holds[test]))
        broken = {c.name: Violation(c.name, summary(c.message)) for c, test in made.invariants if holds[test]}
        violations = tuple(broken.values())
        outside = tuple(dict.fromkeys(name for name, test in made.assumptions if holds[test]))
        pick = np.array(members)
        fields = {
            node.name: _plain(form, value, pick, pack.symbols if node.decl.width == "name" else None)
            for node, where, form in made.fields
            if holds[where]
        }
        for position, *values in zip(group.rows[pick].tolist(), *fields.values()):
            yield position, Row(cases[position], "planned", dict(zip(fields, values)), rules, violations, "", outside)


def _plain(form: Value, value: Lookup, pick: Array, symbols: dict[int, str] | None) -> list[Any]:
    """A field's value in each of the rows picked."""
    if isinstance(form, tuple):
        return [items for _, *items in zip(range(pick.size), *(_plain(item, value, pick, symbols) for item in form))]
    column = value(form)
    numbers: list[Any] = column[pick].tolist() if column.ndim else [column.item()] * pick.size
    return numbers if symbols is None else [symbols[number] for number in numbers]

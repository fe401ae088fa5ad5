"""Writing cases as a pytest file, for a team to point at its own operator."""

from __future__ import annotations

from collections.abc import Sequence

from ..case import Case
from ..errors import BrcError

_TEMPLATE = '''"""Broadcast cases for {operator}, written by brcrules."""

import pytest

import brcrules

PACK = {pack!r}

# shapes, dtypes, params, and why the case is here
CASES = [
{cases}]


@pytest.fixture(scope="module")
def pack():
    return brcrules.load(PACK)


@pytest.mark.parametrize(("shapes", "dtypes", "params", "why"), CASES)
def test_case(pack, shapes, dtypes, params, why):
    row = brcrules.plan(pack, brcrules.Case.of(shapes, dtypes, params))
    assert row.status in ("planned", "rejected"), why
    assert not row.violations, why
    # Call your operator here on tensors of these shapes and dtypes, and compare its result with NumPy's.
'''


def write(cases: Sequence[tuple[Case, str]], operator: str, pack: str) -> str:
    if not pack:
        raise BrcError("the pytest format needs the name or path of the pack that its tests load")
    lines = []
    for number, (case, why) in enumerate(cases, 1):
        name = f"case{number:04}" if case.id is None else str(case.id)
        values = ([list(shape) for shape in case.shapes], list(case.dtypes), dict(case.params), why)
        lines.append(f"    pytest.param({', '.join(map(repr, values))}, id={name!r}),\n")
    return _TEMPLATE.format(operator=operator, pack=pack, cases="".join(lines))

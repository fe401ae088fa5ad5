"""Writing cases as a pytest file, for a team to point at its own operator."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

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


_FOR_A_FOLDER = '''"""Cases for {operator}, written by brcrules. They run its code on the CPU."""

import pytest

import brcrules

FOLDER = {folder!r}
OPTIONS = {options!r}

# shapes, dtypes, params, the chip, and why the case is here
CASES = [
{cases}]


@pytest.mark.parametrize(("shapes", "dtypes", "params", "soc", "why"), CASES)
def test_case(shapes, dtypes, params, soc, why):
    (row,) = brcrules.{run}(FOLDER, [brcrules.Case.of(shapes, dtypes, params, soc=soc)], **OPTIONS)
    assert row.status == ("rejected" if why.startswith("must be rejected") else "planned"), why
    assert not row.violations, why
'''


def write(cases: Sequence[tuple[Case, str]], operator: str, pack: str) -> str:
    if not pack:
        raise BrcError("the pytest format needs the name or path of the pack that its tests load")
    return _TEMPLATE.format(operator=operator, pack=pack, cases=_listed(cases, with_chip=False))


def write_for_folder(
    cases: Sequence[tuple[Case, str]], operator: str, folder: str, options: Mapping[str, Any], has_kernel: bool
) -> str:
    run, listed = "simulate_folder" if has_kernel else "plan_folder", _listed(cases, with_chip=True)
    return _FOR_A_FOLDER.format(operator=operator, folder=folder, options=options, cases=listed, run=run)


def _listed(cases: Sequence[tuple[Case, str]], with_chip: bool) -> str:
    lines = []
    for number, (case, why) in enumerate(cases, 1):
        name = f"case{number:04}" if case.id is None else str(case.id)
        shapes = [list(shape) for shape in case.shapes]
        values = (shapes, list(case.dtypes), dict(case.params), *(case.soc,) * with_chip, why)
        lines.append(f"    pytest.param({', '.join(map(repr, values))}, id={name!r}),\n")
    return "".join(lines)

"""The examples of docs/rule-language.md work, and the page leaves nothing out."""

import random
import re

from random_packs import pack_of, random_case
from support import ROOT

from brcrules import Case, plan, simulate
from brcrules.language.builtins import BUILTINS
from brcrules.language.instructions import KERNEL_PROPERTIES
from brcrules.language.trace import CHECKS
from brcrules.language.types import TENSOR_ATTRIBUTES, WIDTHS

PAGE = (ROOT / "docs/rule-language.md").read_text(encoding="utf-8")
*PARTS, EXTENSION = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)


def test_the_examples_add_up_to_a_correct_pack():
    pack, rng = pack_of("\n".join(PARTS)), random.Random(0)
    rows = [simulate(pack, random_case(rng, pack, rng.randint(2, 4), 2, 20_000)) for _ in range(30)]
    assert all(row.ok for row in rows) and {"copy", "expand"} <= {m for row in rows for m in row.plan.get("mode", ())}


def test_the_extension_mends_the_guide():
    pack = pack_of(EXTENSION)
    assert plan(pack, Case.of([[1353729], [1]])).ok and plan(pack, Case.of([[0]])).plan["path"] == "empty"


def test_every_built_in_and_check_is_described():
    pages = PAGE + (ROOT / "docs/computation.md").read_text(encoding="utf-8")
    for name in (*BUILTINS, *CHECKS, *KERNEL_PROPERTIES, *(f"x.{name}" for name in TENSOR_ATTRIBUTES), *WIDTHS):
        assert re.search(f"`{re.escape(name)}[`(]", pages), name

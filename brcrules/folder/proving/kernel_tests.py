"""The exact values that a kernel's source tests for, as conditions on the host's plan.

The kernel is not followed symbolically. But `if (tail == 37 && GetBlockNum() == 7)` says which sizes to try, and the
host's terms say how to get them. This only suggests cases, so a wrong guess costs one run and nothing else.
"""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator, Sequence

from ...symbolic import terms as T
from ...symbolic.terms import Bool, Int, Term
from ..ir import Run
from ..sources import Folder, read_source

Test = tuple[str, int]  # what is compared, and with which value

_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.S)
_CONSTANT = re.compile(r"(?:constexpr|const|#\s*define)\b[^;=\n(]*?\b(\w+)[ \t]*[= \t][ \t]*(\d+)[uUlL]*[ \t]*[;\r\n]")
_OPERAND = r"[\w.]+(?:->\w+)*(?:\(\))?(?:\s*%\s*[\w.]+(?:->\w+)*)?"
_EQUALITY = re.compile(rf"({_OPERAND})\)?\s*[=!]=\s*({_OPERAND})")
_COMPILE_TIME = re.compile(r"\bconstexpr\b|\bsizeof\b|#\s*(el)?if|static_assert")
_MOST_TESTS, _MOST_GUESSES = 24, 40


def kernel_tests(folder: Folder) -> Iterator[tuple[Test, ...]]:
    """Each statement's tests against constants, alone and together with those of the `if` just around it."""
    paths = sorted(path for path in (folder.root / "op_kernel").rglob("*") if path.suffix in (".h", ".hpp", ".cpp"))
    text = _COMMENT.sub("", "\n".join(read_source(path).decode("latin-1") for path in paths if path.is_file()))
    text = re.sub(r"\((\w+) & (\d+)[uU]?\)", lambda mask: f"{mask[1]} % {int(mask[2]) + 1}", text)
    constants = {name: int(value) for name, value in _CONSTANT.findall(text)}
    found: dict[tuple[Test, ...], None] = {}
    before: tuple[Test, ...] = ()
    for statement in re.split(r"[;{}]", text):
        tests = () if _COMPILE_TIME.search(statement) else tuple(_tests(statement, constants))
        for group in (tests, before + tests) if tests else ():
            if any(value > 2 for _, value in group):  # smaller values are met anyway
                found[group[:3]] = None
        before = tests
    return itertools.islice(found, _MOST_TESTS)


def _tests(statement: str, constants: dict[str, int]) -> Iterator[Test]:
    for sides in _EQUALITY.findall(statement):
        for tested, other in (sides, sides[::-1]):
            digits = other.rstrip("uUlL")
            if (value := int(digits) if digits.isdecimal() else constants.get(other)) is not None:
                yield re.sub(r"\w+", lambda word: str(constants.get(word[0], word[0])), tested), value
                break


def kernel_conditions(groups: Sequence[tuple[Test, ...]], run: Run) -> Iterator[tuple[object, Bool]]:
    for group in groups:
        choices = [[_test(quantity, text, value) for quantity in _quantities(text, run)] for text, value in group]
        guesses = (
            T.and_(*tests) for tests in itertools.product(*([t for t in one if t is not False] for one in choices))
        )
        for k, guess in enumerate(itertools.islice(guesses, _MOST_GUESSES)):
            yield (group, k), guess


def _test(quantity: Int, text: str, value: int) -> Bool:
    if "blockidx" in _plain(text):
        return T.lt(value, quantity)
    modulus = text.partition("%")[2].strip()
    return T.eq(T.mod(quantity, int(modulus)) if modulus.isdecimal() and int(modulus) else quantity, value)


def _plain(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", re.split(r"\.|->", name.partition("%")[0])[-1].lower())


def _quantities(text: str, run: Run) -> list[Int]:
    """What a kernel's expression may stand for: the field of its name, or else any field or any tail."""
    name, blocks = _plain(text), run.fields["blockDim"]
    if "blocknum" in name or "blockidx" in name:
        return [blocks]
    named = [value for field, value in run.fields.items() if _plain(field) == name]
    if named and ("%" not in text or text.rpartition("%")[2].strip().isdecimal()):
        return named
    fields = [value for field, value in run.fields.items() if field not in ("tilingKey", "workspace")]
    varying = list(dict.fromkeys(value for value in (*fields, run.inputs.volume) if isinstance(value, Term)))
    units = list(dict.fromkeys(value for value in fields if T.bounds(value)[1] > 8 and value is not blocks))
    total = run.inputs.volume
    lasts = [T.sub(total, T.mul(T.sub(blocks, 1), unit)) for unit in units]
    tails = [T.mod(whole, unit) for whole in (*varying, *lasts) for unit in units if whole is not unit]
    return list(dict.fromkeys([*varying, *lasts, *tails]))

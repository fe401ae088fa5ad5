"""Whatever a pack holds, only a BrcError comes out of loading, planning, explaining and evaluating on unknowns."""

import random
import re
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from random_packs import pack_of, random_case, random_pack
from support import ROOT

from brcrules import BrcError, Space, explain
from brcrules.evaluate.region import regions
from brcrules.evaluate.step import evaluate_step, kernels_of
from brcrules.symbolic import terms as T

TEXTS = [(ROOT / f"rules/{name}.brc").read_text() for name in ("starter", "big-small", "guide", "atvoss")]
EDITS = (ROOT / "rules/guide-fixed.brc").read_text()
ODD = ["0", "-1", "[]", "[][0]", "True", "'x'", "out", "inputs", "skip", "2 ** 62", "ub_bytes", "int8", "fields(a=1)"]
TOKEN = re.compile(r"\b[A-Za-z_0-9]+\b(?:\.\w+)?(?:\([^()]*\)|\[[^][]*\])?|//|[<>=!]=|[-+*%<>]")


def damaged(rng):
    text = rng.choice([random_pack(rng), random_pack(rng), EDITS, *TEXTS, *TEXTS[:2]])
    text = re.sub(r'(?s)""".*?"""|#[^\n]*|why="[^"]*",?', "", text)
    for _ in range(rng.choice([0, 1, 1, 1, 2])):
        tokens, lines = list(TOKEN.finditer(text)), text.split("\n")
        token = rng.choice(tokens)
        if rng.random() < 0.15:
            lines[rng.randrange(len(lines))] = rng.choice(["", *lines])
            text = "\n".join(lines)
        else:
            alike = [t[0] for t in tokens if t[0][0].isalnum() == token[0][0].isalnum()]
            new = rng.choice(ODD if token[0][0].isalnum() and rng.random() < 0.4 else alike)
            text = text[: token.start()] + new + text[token.end() :]
    return text


def exercise(text, rng):
    """Whether the pack loaded."""
    try:
        pack = pack_of(text)
    except BrcError as error:
        assert str(error)
        return False
    for rank in (1, 3):
        assert str(explain(pack, random_case(rng, pack, rank, 2)))
    with suppress(BrcError):
        host = rng.choice(regions(pack, Space(rank=2, inputs=2))).host
        for kernel in kernels_of(host):
            list(evaluate_step(host, kernel, T.var("a core", 0, 1023), T.var("a step", 0, 1 << 48)))
    return True


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(st.integers(0, 1 << 32).map(random.Random))
def test_damaged_packs(rng):
    exercise(damaged(rng), rng)


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(
    st.sampled_from(["", "v = ", "def f():\n ", "@table\ndef t():\n r = "]),
    st.text(st.characters(codec="utf-8"), max_size=20),
)
def test_any_text(start, rest):
    exercise(start + rest, random.Random(0))


@pytest.mark.slow
def test_many_damaged_packs():
    assert sum(exercise(damaged(rng), rng) for rng in map(random.Random, range(1000))) > 250

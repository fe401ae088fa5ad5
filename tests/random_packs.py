"""Random well-typed packs and random cases. Each function takes a `random.Random`, so a seed gives them back."""

import tempfile
from pathlib import Path

from soundness.hosts import PREPARES, random_host

from brcrules import Case, load
from brcrules.dtypes import DTYPES


def random_pack(rng):
    """The text of a pack with no kernel. Many of its cases fail a check."""
    return "\n".join(random_host(rng, risk=0.2, prepares=PREPARES[:3]).lines) + "\n"


def pack_of(text):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "random.brc")
        path.write_text(text, encoding="utf-8")
        return load(path)


def random_case(rng, pack, rank, inputs, most=1 << 48):
    """A case of the default space, with each parameter that has a range somewhere in it."""
    out = []
    for _ in range(rank):
        extent = rng.choice([1, 1, 2, 3, 5, 16, 33, 256, 4097, rng.randint(1, 40), rng.randint(1, 1 << 22)])
        extent = 0 if rng.random() < 0.03 else extent if extent <= most else 1
        most //= max(extent, 1)
        out.append(extent)
    rng.shuffle(out)
    shapes = [[rng.choice([1, extent, extent]) for extent in out] for _ in range(inputs)]
    shapes = [shape[rng.choice([0, 0, rng.randint(0, rank)]) if k else 0 :] for k, shape in enumerate(shapes)]
    rng.shuffle(shapes)
    params = {name: rng.choice([low, high, *[rng.randint(low, high)] * 4]) for name, (low, high) in pack.ranges.items()}
    return Case.of(shapes, [rng.choice(DTYPES) for _ in shapes], params)

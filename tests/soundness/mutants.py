"""Mutants of whole tilers, each on a space that is small enough to enumerate."""

import random
from pathlib import Path

from brcrules import Space, load
from brcrules.generator.mutation import mutants

from .spaces import every_case

# Tiny buffers and wide elements, so that a dozen elements make several tiles on several cores.
SETTINGS = {
    "guide-fixed": {"coreNum": (1, 3), "ubSize": 256},
    "guide-reuse": {"coreNum": (1, 2), "ubSize": 256},
    "big-small": {"coreNum": (1, 3), "ubSize": 192},
    "starter": {"coreNum": (1, 3), "ubSize": 192},
    "unlike/columns-outside": {"coreNum": (1, 3), "ubSize": 96},
    "unlike/indexed-by-hand": {"coreNum": (1, 3), "ubSize": 192},
    "unlike/shrink-to-fit": {"coreNum": (1, 3), "ubSize": 192},
    "atvoss-fixed": {
        **{"coreNum": (1, 2), "ubSize": 256, "minDtypeBytes": 128, "bufferNumNddma": 6, "bufferNumUb": 8},
        **{"kernelType": (1, 2), "preferMultiCore": False, "varNum": 0},
    },
}


def pack_named(name):
    return load(Path(__file__).parent.parent / "prover" / f"{name}.brc" if "/" in name else name)


def space_and_cases(name, most_elements):
    space = Space(rank=2, inputs=2, dtypes=["int64"], params=SETTINGS[name], max_elements=most_elements)
    return space, list(every_case(space, {}, short=False))


def sample(name, count, seed, kernels=True):
    """Each mutant with what was changed in it."""
    return random.Random(seed).sample(list(mutants(pack_named(name), kernels)), count)

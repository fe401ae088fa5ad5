"""Ways for tests to spare work: commands without a new interpreter, and suites that are generated once."""

import io
import sys
from dataclasses import replace
from functools import cache
from subprocess import CompletedProcess
from unittest.mock import patch

import pytest

from brcrules import generate, load
from brcrules.cli import main
from brcrules.cli.memory import hold_on_to_memory
from brcrules.generator.score import DEVICE_SPACE

# High ranks take time, so only `guide` gets them all. benchmarks/suites.py runs `atvoss` in full.
_RANKS = {"guide": 8, "atvoss": 3, "big-small": 2}


def invoke(*args, stdin=""):
    """As `support.cli`, but in this process."""
    given, out, err = (io.TextIOWrapper(io.BytesIO(data), "utf-8") for data in (stdin.encode(), b"", b""))
    argv = ["brcrules", *map(str, args)]
    with patch.multiple(sys, argv=argv, stdin=given, stdout=out, stderr=err), pytest.raises(SystemExit) as stop:
        main()
    for stream in (out, err):
        stream.seek(0)
    return CompletedProcess(argv, stop.value.code, out.read(), err.read())


@cache
def suite_for(name):
    hold_on_to_memory()
    return generate(load(name), replace(DEVICE_SPACE, rank=(1, _RANKS[name])))

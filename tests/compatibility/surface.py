"""Describes what users can rely on in whichever brcrules is imported.

To record a release, run this file in that release's folder here, with the release on PYTHONPATH. It writes
`surface.json`, and the stored files beside `mine.brc`.
"""

import dataclasses
import inspect
import json
import shlex
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import brcrules

COMMANDS = "explain plan prove diff recheck simulate generate coverage conform export report new"
SMALL = "--rank 1 --inputs 1 --dtype float32"
SUITES = {"jsonl": "jsonl", "ttk": "csv", "cann-bench": "yaml", "cann-bench-csv": "csv"}
STORED = [
    f"prove mine.brc {SMALL} --out proof",
    f"diff mine.brc edited.brc {SMALL} --out difference",
    *(
        f"generate mine.brc --rank 1..2 --inputs 2 --dtype float32 --max-cases 3 --format {name} "
        f"--out suite-{name}.{ending}"
        for name, ending in SUITES.items()
    ),
]
PRINT_JSON = [
    "explain mine.brc 255x8193 8193",
    "explain mine.brc 2x3 4",
    "explain guide 255x8193 8193 --why-not one_dim",
    "explain edited.brc 777 --op profile.json",
    "plan mine.brc cases.jsonl",
    "simulate mine.brc 5x33 33 --values add",
    "simulate edited.brc 777",
    f"prove edited.brc {SMALL} --jobs 1",
    f"diff mine.brc edited.brc {SMALL} --jobs 1",
    f"coverage mine.brc cases.jsonl {SMALL}",
    "conform edited.brc cases.jsonl",
]


def parameters(function):
    try:
        signature = inspect.signature(function)
    except ValueError:  # an exception that takes anything
        return []
    return [
        [p.name, p.kind.name, None if p.default is p.empty else repr(p.default)] for p in signature.parameters.values()
    ]


def api(thing):
    if not inspect.isclass(thing):
        return {"()": parameters(thing)}
    if thing is brcrules.Pack:  # which says that the rest of it is not public
        return {"digest": []}
    members = {name: member for name, member in inspect.getmembers(thing) if not name.startswith("_")}
    found = {name: parameters(member) if inspect.isroutine(member) else [] for name, member in members.items()}
    if dataclasses.is_dataclass(thing):
        found |= {field.name: [] for field in dataclasses.fields(thing)}
    inherited = dir(Exception) if issubclass(thing, Exception) else ()
    return {"()": parameters(thing), **{name: listed for name, listed in found.items() if name not in inherited}}


def flags(name):
    """Each option with whether it takes a value, and with its choices."""
    found = []
    for param in import_module(f"brcrules.cli.{name}").command.params:
        for option in (*param.opts, *param.secondary_opts) if param.param_type_name == "option" else ():
            found.append(option if param.is_flag else f"{option}=")
            found += [f"{option}={choice}" for choice in getattr(param.type, "choices", ())]
    return found


def key_paths(value, path=""):
    """Each place in a JSON value, with the type of what is there."""
    if isinstance(value, dict):
        return {found for key, inner in value.items() for found in key_paths(inner, f"{path}.{key}")}
    if isinstance(value, list):
        return {found for item in value for found in key_paths(item, f"{path}[]")}
    return {f"{path}: {type(value).__name__}"}


def printed(done):
    """The exit status and the keys of a command's output, which is one JSON value or several."""
    text, keys = done.stdout.strip(), set()
    while text:
        value, end = json.JSONDecoder().raw_decode(text)
        text, keys = text[end:].strip(), keys | key_paths(value)
    return {"status": done.returncode, "keys": sorted(keys)}


def suite_cases(name):
    rows = brcrules.plan_file(brcrules.load("mine.brc"), f"suite-{name}.{SUITES[name]}")
    return [[row.to_json().get(key) for key in ("shapes", "dtypes", "status", "plan")] for row in rows]


def record():
    def run(line):
        return subprocess.run([sys.executable, "-m", "brcrules", *shlex.split(line)], capture_output=True, text=True)

    for line in STORED:
        assert run(line).returncode < 2, line
    surface = {
        "api": {name: api(getattr(brcrules, name)) for name in brcrules.__all__},
        "flags": {name: flags(name) for name in COMMANDS.split()},
        "json": {line: printed(run(f"{line} --json")) for line in PRINT_JSON},
        "suites": {name: suite_cases(name) for name in SUITES},
    }
    parts = (",\n".join(f"  {json.dumps(k)}: {json.dumps(v)}" for k, v in part.items()) for part in surface.values())
    Path("surface.json").write_text("{" + ",\n".join(f'"{k}": {{\n{v}\n}}' for k, v in zip(surface, parts)) + "}\n")


if __name__ == "__main__":
    record()

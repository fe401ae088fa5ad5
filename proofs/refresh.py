"""Proves the bundled packs again and rewrites their reports here. Name some packs, or none for all."""

import json
import sys
from pathlib import Path

from brcrules import Space, bundled_packs, load, prove
from brcrules.prover.jobs import usable_cores


def refresh(name):
    # A planted fault needs only one counterexample, and two inputs are enough for each.
    report = prove(load(name), Space(inputs=2) if name.startswith("faults/") else Space(), jobs=usable_cores())
    path = Path(__file__).parent / name
    path.parent.mkdir(exist_ok=True)
    lines = (f" {json.dumps(key)}: {json.dumps(value)}" for key, value in report.to_json().items())
    path.with_suffix(".json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
    path.with_suffix(".txt").write_text(f"{report}\n")
    print(name, {result.name: result.status for result in report.results if result.status != "proved"}, flush=True)


if __name__ == "__main__":
    for name in sys.argv[1:] or bundled_packs():
        refresh(name)

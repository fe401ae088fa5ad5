"""Proves the bundled packs again and rewrites their reports here. Name some packs, or none for all."""

import json
import sys
from pathlib import Path

from brcrules import Space, bundled_packs, load, prove
from brcrules.jobs import usable_cores


def space_for(name):
    """A planted fault needs only a space that holds its counterexamples."""
    if name.startswith("faults/"):
        return Space(
            inputs=3 if name == "faults/skipped-load-overwritten" else 2,
            rank=(1, 6 if name == "faults/no-rank-fallback" else 3),
        )
    return Space(inputs=2) if name == "guide-reuse" else Space()


def refresh(name):
    report = prove(load(name), space_for(name), jobs=usable_cores())
    path = Path(__file__).parent / name
    path.parent.mkdir(exist_ok=True)
    lines = (f" {json.dumps(key)}: {json.dumps(value)}" for key, value in report.to_json().items())
    path.with_suffix(".json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
    path.with_suffix(".txt").write_text(f"{report}\n")
    print(name, {result.name: result.status for result in report.results if result.status != "proved"}, flush=True)


if __name__ == "__main__":
    for name in sys.argv[1:] or bundled_packs():
        refresh(name)

"""Proves `atvoss` for each operator's profile and rewrites its row in docs/operators.md. Name some, or none for all."""

import sys
from dataclasses import replace
from pathlib import Path

from brcrules import Space, load, operator, prove
from brcrules.case import show_shape
from brcrules.jobs import usable_cores
from brcrules.profiles import bundled_operators

PAGE = Path(__file__).parent.parent / "docs" / "operators.md"
CHIP = {"coreNum": 64, "ubSize": 253952}


def finding(result):
    if case := result.counterexample:
        return f"`{result.name}` on " + ", ".join(f"{show_shape(s)} {d}" for s, d in zip(case.shapes, case.dtypes))
    return f"`{result.name}` is undecided: {result.reason}"


def row(name):
    profile = operator(name)
    known = tuple(variant for variant in profile.variants if None not in variant.params.values())
    verdict, notes = "undecided", []
    if known:
        # Nameless, so that operators with the same figures share one stored report.
        space = Space(params=CHIP, operator=replace(profile, name="", variants=known))
        failed = [
            result for result in prove(load("atvoss"), space, jobs=usable_cores()).results if result.status != "proved"
        ]
        notes = [finding(result) for result in failed]
        if any(result.status == "refuted" for result in failed):
            verdict = "**refuted**"
        elif not failed and known == profile.variants:
            verdict = "proved"
    if others := [variant for variant in profile.variants if variant not in known]:
        figures = sorted({f"`{key}`" for variant in others for key, value in variant.params.items() if value is None})
        dtypes = ", ".join(dict.fromkeys(variant.dtypes[0] for variant in others))
        notes.append(f"undecided for {dtypes}: {', '.join(figures)} is not known")
        notes += ["the other variants are proved"] if known and len(notes) == 1 else []
    return f"| `{name}` | {len(profile.variants)} | {verdict} | {'; '.join(notes)} |\n"


if __name__ == "__main__":
    for name in sys.argv[1:] or bundled_operators():
        print(new := row(name), end="", flush=True)
        text, rule, rows = PAGE.read_text().rpartition("|---|---|---|---|\n")
        kept = [line for line in rows.splitlines(keepends=True) if not line.startswith(f"| `{name}` ")]
        PAGE.write_text(text + rule + "".join(sorted([*kept, new])))

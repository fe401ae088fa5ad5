"""Proves `atvoss` for the operators' profiles, and rewrites the column "Profile" in docs/operators.md.

Only what has changed since operators.json was written is proved again. The column "Source" is kept as it is.
"""

import argparse
import hashlib
import json
import re
from pathlib import Path

from brcrules import Space, load, operator, prove
from brcrules.case import show_shape
from brcrules.cli.memory import hold_on_to_memory
from brcrules.jobs import usable_cores
from brcrules.profiles import Operator, bundled_operators

PAGE = Path(__file__).parent.parent / "docs" / "operators.md"
STORED = Path(__file__).with_suffix(".json")
CHIP = {"coreNum": 64, "ubSize": 253952}
_FEW = 8
_ROW = re.compile(r"^\| `(\w+)` \| (?:profile|source and profile) \| .*? \| (.*?) ?\|$", re.MULTILINE)


def key_of(variant):
    """Variants of any operators that have the same dtypes and figures share one proof."""
    figures = json.dumps({**CHIP, **variant.params}, sort_keys=True)
    return f"{','.join(variant.dtypes)} {hashlib.sha256(figures.encode()).hexdigest()[:12]}"


def variants_of(name):
    return {key_of(variant): variant for variant in operator(name).variants if variant.declared}


def failures(pack, variants, jobs, rank=(1, 8), kernels=True):
    """The results that are not proofs, for one space that holds all these variants."""
    space = Space(rank=rank, params=CHIP, inputs=len(variants[0].dtypes), operator=Operator("", tuple(variants)))
    failed = [r for r in prove(pack, space, jobs=jobs, kernels=kernels).results if r.status != "proved"]
    print(
        f"{len(variants)} variants of {space.inputs} inputs, to rank {rank[1]}:", [r.name for r in failed], flush=True
    )
    return failed


def decide(pack, variants, jobs):
    """Each variant's key, with what fails for it. Where something does, the variants are parted."""
    failed = failures(pack, variants, jobs)
    if failed and len(variants) > 1:
        for half in (variants[: len(variants) // 2], variants[len(variants) // 2 :]):
            yield from decide(pack, half, jobs)
    else:
        found = {r.name: r.counterexample.to_json() if r.counterexample else r.reason for r in failed}
        yield from ((key_of(variant), found) for variant in variants)


def groups_of(pack, variants, jobs):
    """Variants to prove together: they have the same inputs, parameters and switches, and none fails at once."""
    alike = {}
    for variant in variants:
        switches = tuple(value for value in variant.params.values() if isinstance(value, bool))
        alike.setdefault((len(variant.dtypes), tuple(variant.params), switches), []).append(variant)
    for group in alike.values():
        # A quick look at each of a few is cheaper than proving them twice.
        few = group if 1 < len(group) <= _FEW else []
        alone = [variant for variant in few if failures(pack, [variant], jobs, rank=(1, 2), kernels=False)]
        yield from ([variant] for variant in alone)
        if rest := [variant for variant in group if variant not in alone]:
            yield rest


def cell(name, verdicts):
    found = [pair for key in variants_of(name) for pair in verdicts[key].items()]
    refuted = [(claim, case) for claim, case in found if isinstance(case, dict)]
    notes = [f"`{claim}` on {' and '.join(map(show_shape, c['shapes']))}, {c['dtypes'][0]}" for claim, c in refuted]
    notes += [f"`{claim}` is unknown" for claim, reason in found if isinstance(reason, str)]
    verdict = "**refuted**" if refuted else "unknown" if found else "proved"
    return f"{verdict}: {'; '.join(dict.fromkeys(notes))}" if notes else verdict


def page_for(verdicts):
    """The page as it should be."""
    text = PAGE.read_text(encoding="utf-8")
    sources = dict(_ROW.findall(text))
    rows = []
    for name in bundled_operators():
        source = sources.get(name, "")
        rests_on = "source and profile" if source.lstrip("*").startswith(("tested", "refuted")) else "profile"
        rows.append(f"| `{name}` | {rests_on} | {cell(name, verdicts)} | {source} |\n")
    head, rule, _ = text.rpartition("|---|---|---|---|\n")
    return head + rule + "".join(rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=usable_cores())
    jobs, pack = parser.parse_args().jobs, load("atvoss")
    hold_on_to_memory()
    stored = json.loads(STORED.read_text())
    wanted = {key: variant for name in bundled_operators() for key, variant in variants_of(name).items()}
    current = stored["verdicts"] if stored["pack"] == pack.digest else {}
    verdicts = {key: found for key, found in current.items() if key in wanted}

    def save():
        lines = ",\n".join(f"  {json.dumps(key)}: {json.dumps(verdicts[key])}" for key in sorted(verdicts))
        STORED.write_text(f'{{"pack": "{pack.digest}", "verdicts": {{\n{lines}\n}}}}\n')

    for group in groups_of(pack, [variant for key, variant in wanted.items() if key not in verdicts], jobs):
        verdicts.update(decide(pack, group, jobs))
        save()
    save()
    PAGE.write_text(page_for(verdicts), encoding="utf-8")


if __name__ == "__main__":
    main()

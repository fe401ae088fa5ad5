"""Finishes a random pack with claims that are true, or false at one case only.

A wrong encoding leads to a false proof only if the claim has few ways to fail. So the draft is run on every case
first, and the claims are written around what it gave.
"""

import json
import re

from brcrules.dtypes import DTYPES
from brcrules.evaluate.step import evaluate_step, kernels_of

from .kernels import MARK

# A slip in these cannot depend on the core or the step.
_ON_THE_HOST = ("@bytes@", "@applies@", "@cores@")


def is_case(host):
    """A condition that only the case of this evaluation meets, or those that the pack cannot tell from it."""
    frame = host.frame
    clauses = [f"len(inputs) == {len(frame.inputs)}"]
    for k, x in enumerate(frame.inputs):
        clauses += [f"inputs[{k}].dims == {list(x.dims)}", f"inputs[{k}].dtype == {DTYPES[x.dtype]}"]
    clauses += [f"{name} == {value}" for name, value in frame.params.items()]
    return f"({' and '.join(clauses)})"


def written(value):
    return json.dumps(value) if isinstance(value, str) else str(value)


def excuse_failures(rng, draft, failures):
    """Assumes away the cases that fail a check, sometimes all but one."""
    cases = list(dict.fromkeys(map(is_case, failures)))
    rng.shuffle(cases)
    if excused := cases[rng.random() < 0.4 :]:
        draft.lines.insert(2, f"sound = assume(not ({' or '.join(excused)}))")


def _part_of(rng, field, kind):
    """What a claim speaks of, as a formula and as a function of the field. A long list cannot be compared whole."""
    if kind != "G":
        return field, lambda value: value
    place = rng.choice([0, 1, 6])
    return f"item({field}, {place})", lambda items: items[place % len(items)] if items else 0


def add_invariants(rng, draft, runs):
    """`runs` has the row and the evaluation of each case that has a plan."""
    for number in range(3 if draft.fields else 0):
        field = rng.choice(list(draft.fields))
        row, host = rng.choice(runs)
        name, read = _part_of(rng, field, draft.fields[field])
        values = [read(other.plan[field]) for other, _ in runs]
        here = written(read(row.plan[field]))
        claims = [(is_case(host), f"[{name}] != [{here}]")] * 3 + [(is_case(host), f"[{name}] == [{here}]")]
        if draft.fields[field] in "INKG":
            low, high = min(values), max(values)
            rarest = min(values, key=values.count)
            claims += [("True", f"{low} <= {name} <= {high}"), ("True", f"{name} != {rarest}")]
            claims += [("True", f"{name} < {high}"), ("True", f"{name} > {low}")]
        if len(distinct := list(dict.fromkeys(map(written, values)))) <= 12:
            claims += [("True", f"[{name}][0] in [{', '.join(distinct[k:])}]") for k in (0, 0, len(distinct) > 1)]
        when, claim = rng.choice(claims)
        if rng.random() < 0.5:
            when, claim = "True", f"not {when} or {claim}"
        text = f"@invariant(when={when})\ndef claim{number}():\n    return {claim}"
        (draft.edits or draft.lines).append(text)


def change_a_field(rng, draft, runs):
    """Fixes a field's value in one case, to what it is there or in another case. False if no field lends itself."""
    plain = [k for k, line in enumerate(draft.lines) if line.partition(":")[0] in draft.fields]
    if not plain:
        return False
    at, (_, host) = rng.choice(plain), rng.choice(runs)
    head, _, formula = draft.lines[at].partition(" = ")
    value = written(rng.choice(runs)[0].plan[head.partition(":")[0]])
    draft.lines[at] = f"{head} = {value} if {is_case(host)} else {formula}"
    return True


def add_slip(rng, draft, runs):
    """Puts a slip at one mark of the kernel. It happens at one step of one case, or just fails to happen."""
    text = draft.lines.pop(next(k for k, line in enumerate(draft.lines) if "def main" in line))
    host = rng.choice(runs)[1]
    mark = rng.choice(list(MARK.finditer(text)))
    clauses = [is_case(host)]
    for kernel in [k for k in kernels_of(host) if k.key == "main" and mark[0] not in _ON_THE_HOST]:
        core = rng.randrange(next(evaluate_step(host, kernel, 0, 0)).cores)
        step = rng.randrange(max(1, next(evaluate_step(host, kernel, core, 0)).steps))
        clauses.append(f"core == {core}")
        if mark[0] == "@steps@":
            break
        if (probe := next(evaluate_step(host, kernel, core, step)).trace.values.get("main.probe")) is not None:
            clauses += [f"step == {step}", f"probe {rng.choice(['==', '==', '!='])} {probe}"]
    size = {"@bytes@": 32, "@start@": rng.choice([1, 8, 128])}.get(mark[0], rng.choice([1, 1, 1, 2]))
    slip = f" {rng.choice('+-')} ({size} if {' and '.join(clauses)} else 0)"
    draft.lines.append(text[: mark.start()] + slip + text[mark.end() :])


def without_marks(text):
    return re.sub(MARK, "", text)

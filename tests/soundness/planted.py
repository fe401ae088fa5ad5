"""Faults that once gave false proofs, to be put back for a moment. The random packs have to find each."""

import re
from unittest.mock import patch

from brcrules.evaluate import host
from brcrules.evaluate.branching import Branching
from brcrules.language.typecheck import Typer
from brcrules.language.values import alternatives

from .oracle import check_proof
from .packs import random_trial


def slots_of_every_form():
    declared = host._declared_slots

    def unconditionally(value):
        return [slot for _, form in alternatives(value) for slot in declared(form)] if value else []

    return patch.object(host, "_declared_slots", unconditionally)


def one_value_for_all_passes():
    return patch.object(Branching, "_varies_by_pass", return_value=False)


def any_out_is_the_output():
    attribute = Typer._attr

    def by_name(self, expr, local):
        found = attribute(self, expr, local)
        self.input_ranks = [read for read in self.input_ranks if read.args[0].value != "out"]
        return found

    return patch.object(Typer, "_attr", by_name)


# Each with what a pack must have in its text to meet the fault at all.
FAULTS = {
    "conditional-slots": (slots_of_every_form, r"scratch = \["),
    "kernel-search": (one_value_for_all_passes, r"(?s)^(?=.*probe [=!]= ).*probe = [^\n]*range\(1[89]\) if len"),
    "shadowed-out": (any_out_is_the_output, r"out\.rank for out"),
}


def first_false_proof(name, seeds):
    """The first of the seeds whose pack is wrongly proved while the fault is back, or None."""
    plant, needs = FAULTS[name]
    for seed in seeds:
        with plant():
            trial = random_trial(seed)
            if re.search(needs, trial.text) and _is_wrongly_proved(trial):
                return seed
    return None


def _is_wrongly_proved(trial):
    try:
        faults = check_proof(trial.pack, trial.space, trial.cases).faults
    except (KeyError, TypeError, AssertionError):  # a crash shows a fault too, but it is false proofs that are sought
        return False
    return any(fault.startswith("false proof") for fault in faults)

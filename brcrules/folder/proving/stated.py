"""The preconditions and invariants of a folder's settings, as terms."""

from __future__ import annotations

import re
from collections.abc import Mapping

from ...dtypes import DTYPES, SIZES
from ...evaluate.frame import Frame
from ...evaluate.host import evaluate
from ...language.values import Tensor
from ...symbolic import terms as T
from ...symbolic.rewriting import Rewriter
from ...symbolic.terms import Bool, Int, Term
from ..calls import Call
from ..code import OperatorCode
from ..conditions import call_values, condition, plan_values, speaks_of
from ..ir import Inputs, Run
from .claims import Invariant


def preconditions(code: OperatorCode, call: Call, inputs: Inputs) -> Bool:
    """`call` gives the chip, the dtypes and the attributes. Its shapes and platform are those of `inputs`.

    A precondition that cannot be evaluated excuses nothing.
    """
    stated = code.folder.settings.preconditions
    values = {**call_values(code, call), **inputs.params} if stated else {}
    return T.and_(*(_holds(code, name, text, inputs, values, on_error=True) for name, text in stated.items()))


def invariants(code: OperatorCode, call: Call, run: Run) -> dict[str, Invariant]:
    """Those that speak of some plan of the run."""
    stated = code.folder.settings.invariants
    if not stated or run.accepts is False:
        return {}
    values = {**call_values(code, call), **run.inputs.params, **plan_values(run.fields)}
    found = {}
    for name, text in stated.items():
        if speaks_of(code, call, text, run.fields):
            reads = condition(name, text, tuple(values), code.folder.settings.file).reads.values()
            # Of an array that is longer in one struct than in another, the first item tells where it is sent.
            paths = (what for what in reads if what.startswith("tiling."))
            members = (what if what in run.sent else what.removeprefix("tiling.") for what in paths)
            sent = (run.sent[member] for member in members if not re.search(r"\[[1-9]", member))
            holds = _holds(code, name, text, run.inputs, values, on_error=False)
            found[name] = Invariant(T.and_(run.accepts, *sent), holds)
    return found


def _holds(code: OperatorCode, name: str, text: str, inputs: Inputs, values: Mapping[str, Int], on_error: bool) -> Bool:
    """`on_error` is the answer where the condition cannot be evaluated, as when it divides by zero."""
    stated = condition(name, text, tuple(values), code.folder.settings.file)
    frame = _frame(inputs, {param: values[what] for param, what in stated.reads.items()})
    evaluation = evaluate(stated.pack, frame, symbolic=True)
    fails = T.or_(bool(evaluation.stopped), *(error.broken for error in evaluation.errors))
    is_true = T.and_(*(T.not_(claim.broken) for claim in evaluation.invariants))
    holds = T.or_(fails, is_true) if on_error else T.and_(T.not_(fails), is_true)
    whole = T.product(inputs.extents)
    named = isinstance(whole, Term) and inputs.elements is not None
    return Rewriter({whole: inputs.elements})(holds) if named else holds  # type: ignore[dict-item]


def _frame(inputs: Inputs, params: Mapping[str, Int]) -> Frame:
    extents = inputs.extents or (1,)
    tensors = []
    for k, (shape, dtype) in enumerate(zip(inputs.shapes, inputs.dtypes)):
        dims = (*(1,) * (len(extents) - len(shape)), *shape)
        repeated = tuple(x is not whole and T.and_(T.eq(x, 1), T.lt(1, whole)) for x, whole in zip(dims, extents))
        known = dtype if dtype in SIZES else "uint8"
        tensors.append(Tensor(k, dims, repeated, len(shape), DTYPES.index(known), SIZES[known]))
    return Frame.around(extents, tensors, params)

"""`conform --source`: the compiled host of a folder stands in for a tiler that answers lines of JSON."""

from __future__ import annotations

import json
import random
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

from ...case import Case, broadcast_shape
from ...chips import CORES, UB
from ...conformance.boundaries import boundary_cases
from ...conformance.cases import simpler_cases, weight
from ...conformance.compare import Answer, Mismatch, explained
from ...conformance.live import Examiner, Question, question
from ...conformance.run import Conformance, check_count
from ...conformance.tiler import Failure
from ...errors import BrcError
from ...evaluate.row import Row
from ...formats import read_cases
from ...language.pack import Pack
from ...language.source import PackError
from ...space import Space
from ..calls import LAUNCH, Call, Tiling, member_name
from ..code import OperatorCode
from ..conditions import broken_preconditions
from ..proving.regions import case_of, regions
from .outcomes import is_of_launch, split_index
from .pairs import FieldMap, Fields, Pair, left_out, paired
from .sides import FLOAT, NUMBER, PackSide, answer_of
from .spaces import SpaceOptions, space_with_pack


def conform_folder(
    pack: Pack,
    code: OperatorCode,
    options: SpaceOptions,
    path: str | Path | None = None,
    *,
    field_map: FieldMap = (),
    ignore: Collection[str] = (),
    max_cases: int = 1000,
    seed: int = 0,
) -> Conformance:
    """On the cases of the file at `path`, or else on `max_cases` cases of the folder's space."""
    check_count(max_cases, seed)
    space, params, _ = space_with_pack(code, pack, options)
    side = PackSide(pack, space, params, options.operator)
    examiner = _HostExaminer(side, code, ignore)
    unread: list[Mismatch] = []
    if path is None:
        asked = filter(None, map(examiner.question, _generated(side, code, max_cases, seed)))
        questions = list(islice((one for one in asked if one.ordinary), max_cases))
    else:
        questions = list(_of_file(examiner, path, unread))
    if not questions and not unread:
        raise BrcError(f"there is no case to compare in {path or 'this space, within the assumptions of the pack'}")
    fields = Fields(pack.name, side.kinds, side.aliases, True), examiner.fields_in(questions)
    examiner.pairs = [pair for pair in paired(*fields, field_map) if not {pair.first, pair.second} & {*ignore}]
    for pair in (pair for pair in examiner.pairs if split_index(pair.first)[1]):
        raise BrcError(f"--map {pair.first}={pair.second}: `conform` compares whole fields of the pack")
    if not examiner.pairs:
        why = "pair those whose names differ with --map A=B" if fields[1].kinds else "the host plans none of the cases"
        raise BrcError(f"{pack.name} and {code.folder.given} have no field in common; {why}")
    count, mismatches = examiner.examine(questions)
    shown = [examiner.in_full(one) for one in mismatches]
    unpaired = (name for names in left_out(*fields, examiner.pairs) for name in names if name not in ignore)
    return Conformance(count, (*unread, *shown), tuple(dict.fromkeys(unpaired)))


def _of_file(examiner: _HostExaminer, path: str | Path, unread: list[Mismatch]) -> Iterator[Question]:
    code, first = examiner.code, examiner.side.space.chips[0]
    told = {name: span[1] for name, span in ((CORES, first.cores), (UB, first.ub))} if code.folder.settings.soc else {}
    for entry in (entry for entry in read_cases(path) if entry.status != "skipped"):
        try:
            if entry.case is None:
                raise BrcError(entry.reason)
            params = {**told, **examiner.given_params, **entry.case.params}
            yield examiner.asked(case_of(code.call(replace(entry.case, params=params))))
        except BrcError as error:
            unread.append(Mismatch("error", entry.case, str(error), line=entry.line))


def _generated(side: PackSide, code: OperatorCode, count: int, seed: int) -> Iterator[Case]:
    """Half on the boundaries of the pack's decisions, and the rest drawn from each region in turn."""
    space, chance = side.space, random.Random(seed)
    every = regions(code, space)
    chance.shuffle(every)
    each = 4 * count // max(1, len(every)) + 1
    drawn = [[region.call(point) for point in region.draw(each, space.max_elements, seed)] for region in every]
    plain = (
        calls[k]
        for k in range(each)
        for region, calls in zip(every, drawn)
        if k < len(calls) and not (k and region.empty)
    )
    return map(case_of, chain(_on_boundaries(side, count // 2, seed), plain))


def _on_boundaries(side: PackSide, count: int, seed: int) -> Iterator[Call]:
    space, pack = side.space, side.pack
    for chip in space.chips if space.free and space.rank[1] else ():
        spans = {name: span for name, span in ((CORES, chip.cores), (UB, chip.ub)) if name in pack.params}
        dtypes = sorted({dtype for one in chip.combinations for dtype in one.inputs})
        same = all(len({*one.inputs}) == 1 for one in chip.combinations)
        ranks = max(1, space.rank[0]), space.rank[1]
        own = Space(rank=ranks, inputs=space.inputs, dtypes=dtypes, same_dtype=same, max_elements=space.max_elements)
        own = replace(own, params={**side.params, **spans}, declared_ranges=False)
        try:
            cases = boundary_cases(pack, own, count // len(space.chips), seed)
        except PackError:  # its lists vary too much to be evaluated on unknowns, which single cases do not need
            continue
        for case in cases:
            alike = next((one for one in chip.combinations if one.inputs == case.dtypes), None)
            shapes = [case.shapes[k] for k in space.free] if space.broadcast else [_output_of(case)]
            if alike and space.holds(shapes):
                yield space.call(shapes, alike, chip.platform.told(case.params))


def _output_of(case: Case) -> tuple[int, ...]:
    try:
        return broadcast_shape(case.shapes)
    except BrcError:  # the pack aligns them otherwise
        return max(case.shapes, key=len)


class _HostExaminer(Examiner):
    """A question's `case` is the folder's, and its row is the pack's for that case."""

    def __init__(self, side: PackSide, code: OperatorCode, ignore: Collection[str]) -> None:
        super().__init__(side.pack, None, None, ignore)
        self.side, self.code = side, code
        self.pairs: list[Pair] = []
        self.given_params = dict(side.space.attributes)
        for name in (CORES, UB):
            spans = {chip.cores if name == CORES else chip.ub for chip in side.space.chips}
            if min(spans)[0] == max(high for _, high in spans):
                self.given_params[name] = min(spans)[0]
        self._tilings: dict[tuple[Call, str], Tiling] = {}

    def asked(self, case: Case) -> Question:
        return replace(question(self.pack, self.side.case(case)), case=case, sent=case)

    def question(self, case: Case) -> Question | None:
        """None for a case that the folder's preconditions keep out."""
        return None if broken_preconditions(self.code, self.code.call(case)) else self.asked(case)

    def _run(self, questions: Sequence[Question]) -> list[Tiling]:
        calls = [self.code.call(one.case) for one in questions]
        keys = [(call, json.dumps(call.attributes, sort_keys=True)) for call in calls]
        new = [key for key in dict.fromkeys(keys) if key not in self._tilings]
        for chip in {call.platform.chip for call, _ in new}:
            batch = [key for key in new if key[0].platform.chip == chip]
            self._tilings.update(zip(batch, self.code.host(chip).run([call for call, _ in batch])))
        return [self._tilings[key] for key in keys]

    def fields_in(self, questions: Sequence[Question]) -> Fields:
        kinds: dict[str, str] = {}
        for tiling in (tiling for tiling in self._run(questions) if tiling.status == "planned"):
            kinds |= {member_name(one.name): FLOAT if one.kind == "float" else NUMBER for one in tiling.layout.fields}
            kinds |= dict.fromkeys(tiling.extras, NUMBER)
        planned = any(tiling.status == "planned" for tiling in self._tilings.values())
        return Fields(self.code.folder.given, kinds | dict.fromkeys(LAUNCH * planned, NUMBER), {}, False)

    def ask(self, questions: Sequence[Question]) -> tuple[list[Answer], Failure | None]:
        return [self._answer(one.row, tiling) for one, tiling in zip(questions, self._run(questions))], None

    def _answer(self, row: Row, tiling: Tiling) -> Answer:
        if tiling.status != "planned":
            return {"rejected": True}
        plan, sent = {}, tiling.plan
        for pair in self.pairs:
            member, index = split_index(pair.second)
            if member in sent or is_of_launch(member) or not tiling.fields:
                value: Any = sent.get(member, 0)
                for k in index:
                    value = value[k] if isinstance(value, list) and k < len(value) else None
                plan[pair.first] = _like(row.plan.get(pair.first), value)
        return {"plan": plan}

    def judge(self, asked: Question, answer: Answer) -> Mismatch | None:
        (tiling,) = self._run([asked])
        native = answer_of(tiling)
        if native.status == "error":
            return Mismatch("crash", asked.case, f"the host fails at {native.reason}", native.reason.partition(": ")[0])
        if native.status == "excused":
            return Mismatch("no_answer", asked.case, f"the host gives no answer: {native.reason}")
        if asked.row.status == "planned" == native.status and not any(
            name in asked.row.plan for name in answer["plan"]
        ):
            answer = {"plan": {name: value for name, value in answer["plan"].items() if any(_numbers(value))}}
            if not answer["plan"]:  # the two have no field in common on this path
                return None
        if asked.row.status == "rejected" and native.status == "planned" and not answer["plan"]:
            answer = {"plan": {self.pairs[0].first: 0}}
        mismatch = super().judge(asked, answer)
        if mismatch and native.reason:
            return replace(mismatch, message=f"{mismatch.message}: {native.reason}")
        return mismatch

    def required(self, asked: Question) -> Collection[str]:
        return ()

    def simpler(self, case: Case) -> Iterable[Question]:
        space = self.side.space
        free = replace(case, shapes=tuple(case.shapes[k] for k in space.free), params={})
        options = []
        for other in simpler_cases(self.pack, None, free) if space.free else ():
            shapes = other.shapes if space.broadcast else [max(other.shapes, key=len)]
            if space.holds(shapes):
                options.append(replace(case, shapes=space.call(shapes, *_called(self.code.call(case))).shapes))
        chip = next((chip for chip in space.chips if chip.platform.device.name == case.soc), None)
        if chip and case.params[CORES] != chip.cores[1]:
            options.insert(0, replace(case, params={**case.params, CORES: chip.cores[1]}))
        smaller = (one for one in options if weight(one) < weight(case) or one.params != case.params)
        return filter(None, map(self.question, smaller))

    def in_full(self, mismatch: Mismatch) -> Mismatch:
        """With the pack's formula for the field."""
        assert mismatch.case
        return replace(explained(self.pack, replace(mismatch, case=self.side.case(mismatch.case))), case=mismatch.case)


def _called(call: Call) -> tuple[Any, Any]:
    return call.dtypes, call.platform


def _numbers(value: Any) -> Iterator[Any]:
    return chain.from_iterable(map(_numbers, value)) if isinstance(value, list) else iter([value])


def _like(ours: Any, theirs: Any) -> Any:
    """A member of the struct in the form of the pack's field: an array loses the zeros that follow the list."""
    if isinstance(ours, list) and isinstance(theirs, list):
        rest = theirs[len(ours) :]
        return [*map(_like, ours, theirs), *(rest if any(_numbers(rest)) else ())]
    if isinstance(ours, list) and theirs == 0 and not any(_numbers(ours)):
        return ours
    return int(theirs) if isinstance(theirs, bool) else theirs

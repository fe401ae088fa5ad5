"""Lays the drafts out as one pack. Ranks whose formulas differ get a section each."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial

from ...chips import CORES, UB
from ...language.types import WIDTHS
from ...space import show_range
from ...symbolic import terms as T
from ..calls import COMBINATION
from ..code import OperatorCode
from ..joining.matching import Matcher, Matching
from ..space import FolderSpace
from .drafts import Draft, Ranks
from .phrases import Phrase, Phrasing
from .printing import WIDTH, Guards, PackNames, PackPrinter, in_order, worth_a_name, wrapped
from .readings import Reading, platform_of

Test = Callable[[T.Int], T.Bool]
_LAUNCH_WIDTHS = {"blockDim": "u32", "tilingKey": "u64", "workspace": "u64"}


class PackWriter:
    def __init__(
        self, code: OperatorCode, space: FolderSpace, readings: list[Reading], phrasing: Phrasing, matcher: Matcher
    ) -> None:
        self.code, self.space, self.readings, self.phrasing, self.matcher = code, space, readings, phrasing, matcher
        self.names = PackNames([CORES, UB, COMBINATION])
        self.every = sorted({reading.ranks for reading in readings})

    def text(self, drafts: Sequence[Draft], refused: Sequence[Ranks], notes: Sequence[str]) -> str:
        fields = {name: self.names.claim(name) for name in dict.fromkeys(name for one in drafts for name in one.fields)}
        if len(drafts) > 1:
            drafts = [self._with_one_line_each(draft, drafts) for draft in drafts]
        checks = [self._count_of_inputs()]
        checks += [_declared("rank_refused", "reject(when=", self._has_ranks(refused), "the host refuses it")] * bool(
            refused
        )
        body = self._body(drafts, fields, checks)
        checks += self._assumptions(is_uniform=len(drafts) == 1 and not refused)
        blocks = [self._docstring(notes), self._parameters(COMBINATION in "\n".join(body)), *checks, body]
        text = "\n".join(
            line for k, block in enumerate(blocks) for line in [*block, *[""] * (k < 2 or k == len(blocks) - 2)]
        )
        return re.sub(r"\n{4,}", "\n\n\n", text).rstrip() + "\n"

    def _docstring(self, notes: Sequence[str]) -> list[str]:
        lines = [
            f"The host of {self.code.definition.name}, lifted from its C++ at ranks {show_range(self.space.rank)}."
        ]
        lines += ["", "`brcrules diff` proves it equal to the folder. It has no kernel and no invariants yet."]
        lines += ["", "It takes for granted that:", *(f"- {note}" for note in notes)] if notes else []
        plain = "\n".join(lines).replace("\\", "\\\\").replace('"', "'")
        return [f'"""{"".join(c if c.isprintable() or c == chr(10) else "?" for c in plain)}', '"""']

    def _parameters(self, with_combination: bool) -> list[str]:
        first, lines = self.space.chips[0], []
        for name, low, high in platform_of(self.readings):
            usual, why = (first.cores[1], "vector cores") if name == CORES else (first.ub[1], "UB bytes per core")
            lines.append(f'{name} = param({usual}, within=({low}, {high}), why="{why}")')
        most = max(T.bounds(reading.params[COMBINATION])[1] for reading in self.readings)
        why = "which of the definition's dtypes the outputs have"
        return lines + [f'{COMBINATION} = param(0, within=(0, {most}), why="{why}")'] * with_combination

    def _count_of_inputs(self) -> list[str]:
        ports = ", ".join(port.name for port in self.code.definition.inputs)
        return _declared("other_inputs", "reject(when=", f"len(inputs) != {self.space.inputs}", f"it takes {ports}")

    def _assumptions(self, is_uniform: bool) -> Iterator[list[str]]:
        """What was lifted. The formulas may be right beyond it, but the ranges in it have settled some branches."""
        space, most = self.space, self.space.max_elements
        rows = list(dict.fromkeys(reading.inputs.dtypes for reading in self.readings))
        if all(len({*row}) == 1 for row in rows):
            test = f"inputs[0].dtype in [{', '.join(row[0] for row in rows)}]"
            test += " and all(x.dtype == inputs[0].dtype for x in inputs)" * (space.inputs > 1)
        else:
            test = f"[x.dtype for x in inputs] in [{', '.join('[' + ', '.join(row) + ']' for row in rows)}]"
        yield _declared("known_dtypes", "assume(", test)
        free = f"[{', '.join(f'inputs[{k}]' for k in space.free)}]" if space.fixed else "inputs"
        if len(space.free) > 1 and not space.broadcast:
            test = f"all(x.dims == out.dims and x.rank == inputs[{space.free[0]}].rank for x in {free})"
            yield _declared("one_shape", "assume(", test)
        if space.fixed:
            yield _declared("scalar_inputs", "assume(", " and ".join(f"inputs[{k}].numel == 1" for k in space.fixed))
        size = f"2**{most.bit_length() - 1}" if most.bit_count() == 1 else str(most)
        yield _declared("lifted_sizes", "assume(", f"out.numel <= {size}")
        if not is_uniform or space.rank[0] > 1 or space.rank[1] < 4:
            lowest = f"{space.rank[0]} <= " * (space.rank[0] > 0)
            yield _declared("lifted_ranks", "assume(", f"{lowest}{self._rank} <= {space.rank[1]}")

    @property
    def _rank(self) -> str:
        """The output's `rank` is 1 even where the inputs have none."""
        ranks = [f"inputs[{k}].rank" for k in self.space.free[: None if self.space.broadcast else 1]]
        return f"max({', '.join(ranks)})" if len(ranks) > 1 else ranks[0] if ranks else "0"

    def _has_ranks(self, chosen: Sequence[Ranks]) -> str:
        highest = sorted({max(ranks, default=0) for ranks in chosen})
        if any(max(ranks, default=0) in highest and ranks not in chosen for ranks in self.every):
            own = ", ".join(f"inputs[{k}].rank" for k in self.space.free)
            return f"[{own}] in {[list(ranks) for ranks in sorted(chosen)]}"
        if len(highest) > 2 and highest == list(range(highest[0], highest[-1] + 1)):
            return f"{highest[0]} <= {self._rank} <= {highest[-1]}"
        return f"{self._rank} == {highest[0]}" if len(highest) == 1 else f"{self._rank} in {highest}"

    def _with_one_line_each(self, draft: Draft, drafts: Sequence[Draft]) -> Draft:
        """A section holds no reject and no assumption, so where those differ, each section gives one condition."""

        def joined(kind: str, why: str) -> list[tuple[Phrase, str]]:
            lines: list[tuple[Phrase, str]] = getattr(draft, kind)
            if all([one for one, _ in getattr(other, kind)] == [one for one, _ in lines] for other in drafts):
                return lines
            tests = [phrase for phrase, _ in lines] or [self.phrasing.constant(False)]
            return [(self.phrasing.apply("or", *tests) if len(tests) > 1 else tests[0], why)]

        excused = joined("excused", "the C++ fails on other cases, or they are not modelled")
        return Draft(excused, joined("refusals", "the host refuses it"), draft.fields, draft.readings)

    def _body(self, drafts: Sequence[Draft], fields: Mapping[str, str], checks: list[list[str]]) -> list[str]:
        """The definitions. The rejects and assumptions that read them are added to `checks`."""
        zero = self.phrasing.constant(0)
        stored = [
            {name: draft.fields.get(name) or self._blank(name, drafts, zero) for name in fields} for draft in drafts
        ]
        roots = [[*draft.conditions, *own.values()] for draft, own in zip(drafts, stored)]
        reached = [list(in_order(listed)) for listed in roots]
        common = set.intersection(*map(set, reached)) if drafts else set()
        wanted = [worth_a_name(listed) for listed in roots]
        shared = (
            {name: phrase for name, phrase in stored[0].items() if all(own[name] is phrase for own in stored)}
            if drafts
            else {}
        )
        top = self._named(
            {p: n for one in wanted for p, n in one.items() if p in common},
            shared,
            fields,
            {},
            roots[0] if drafts else [],
        )
        readings = [reading for draft in drafts for reading in draft.readings]
        early = set(in_order(phrase for draft in drafts for phrase in draft.conditions))
        lines = (
            self._definitions([p for p in reached[0] if p in common], top, top, shared, fields, readings, early)
            if drafts
            else []
        )

        printer = self._printer(top, readings, True)
        own_lines: list[list[tuple[str, Phrase]]] = [[] for _ in drafts]
        for kind, lead, stem in (("refusals", "reject(when=", "refused"), ("excused", "assume(", "defined")):
            for column in zip(*(getattr(draft, kind) for draft in drafts)):
                (phrase, why), value = column[0], ""
                if any(other is not phrase for other, _ in column):
                    value = self.names.claim("isRefused" if kind == "refusals" else "isUndefined")
                    for listed, (other, _) in zip(own_lines, column):
                        listed.append((value, other))
                test = (
                    value or printer.text(phrase)
                    if kind == "refusals"
                    else f"not {value}"
                    if value
                    else printer.denial(phrase)
                )
                line = re.match(r"[^ ]*:(\d+): ", why)
                checks.append(
                    _declared(self.names.claim(f"{stem}_at_line_{line[1]}" if line else stem), lead, test, why)
                )

        others = [ranks for draft in drafts[1:] for ranks in draft.ranks]
        for k, draft in enumerate(drafts if len(drafts) > 1 else ()):
            own = {name: phrase for name, phrase in stored[k].items() if name not in shared}
            local = self._named(
                {p: n for p, n in wanted[k].items() if p not in common}, own, fields, top, roots[k], common
            )
            inside = self._definitions(reached[k], local, top | local, own, fields, draft.readings, early)
            tests = self._printer(top | local, draft.readings, True)
            inside += [line for name, phrase in own_lines[k] for line in wrapped(f"{name} = ", tests.text(phrase))]
            when = self._has_ranks(draft.ranks) if k else f"not ({self._has_ranks(others)})"
            name = self.names.claim(f"rank_{max(draft.ranks[-1], default=0)}" if k else "other_ranks")
            if any(inside):
                lines += [
                    "",
                    "",
                    f"@section(when={when})",
                    f"def {name}():",
                    *(f"    {one}".rstrip() for one in inside),
                ]
        return lines

    def _blank(self, name: str, drafts: Sequence[Draft], zero: Phrase) -> Phrase:
        """For a field that the struct of these ranks lacks."""
        index = next(next(iter(one.fields[name])) for draft in drafts for one in draft.readings if name in one.fields)
        for _ in index:
            zero = self.phrasing.apply("list", zero)
        return zero

    def _named(
        self,
        wanted: Mapping[Phrase, str],
        stored: Mapping[str, Phrase],
        fields: Mapping[str, str],
        outer: Mapping[Phrase, str],
        roots: Sequence[Phrase],
        elsewhere: set[Phrase] | None = None,
    ) -> dict[Phrase, str]:
        """A field names its own formula. A value that the C++ does not name is named after the first that uses it."""
        names: dict[Phrase, str] = {}
        for name, phrase in stored.items():
            is_plain = phrase.op == "constant" or (not phrase.args and phrase.text.isidentifier())
            if not is_plain and phrase not in (elsewhere or ()) and phrase not in outer:
                names.setdefault(phrase, fields[name])
        phrases = list(in_order(roots))
        users: dict[Phrase, str] = {}
        for phrase in reversed(phrases):
            stem = names.get(phrase) or phrase.name or users.get(phrase, "test")
            users.update(dict.fromkeys(phrase.args, stem))
        for phrase in (phrase for phrase in phrases if phrase in wanted and phrase not in names):
            part = f"{users.get(phrase, 'host')}{'Test' if phrase.is_bool else 'Part'}"
            names[phrase] = self.names.claim(wanted[phrase] or part)
        return names

    def _definitions(
        self,
        phrases: Sequence[Phrase],
        own: Mapping[Phrase, str],
        visible: dict[Phrase, str],
        stored: Mapping[str, Phrase],
        fields: Mapping[str, str],
        readings: Sequence[Reading],
        early: set[Phrase],
    ) -> list[str]:
        printers = {is_early: self._printer(visible, readings, is_early) for is_early in (False, True)}
        originals = {fields[name]: name for name in stored}
        lines = []
        for phrase in (phrase for phrase in phrases if phrase in own):
            lead, comment = self._lead(own[phrase], originals.pop(own[phrase], None))
            lines += printers[phrase in early].definition(phrase, lead, comment)
        for name, original in originals.items():
            lines += printers[False].definition(stored[original], *self._lead(name, original), own=False)
        return lines

    def _lead(self, name: str, original: str | None) -> tuple[str, str]:
        if original is None:
            return name, ""
        members = (one for chip in self.space.chips for one in self.code.host(chip.platform.chip).layouts.members)
        widths = {f"{'i' if one.kind == 'int' else 'u'}{8 * one.size}" for one in members if one.name == original}
        width = _LAUNCH_WIDTHS.get(original) or (
            widths.pop() if len(widths) == 1 and widths <= WIDTHS.keys() else "i64"
        )
        return f"{name}: {width}", f"in C++: {original}" * (name != original)

    def _printer(self, names: dict[Phrase, str], readings: Sequence[Reading], is_early: bool) -> PackPrinter:
        def is_signed(phrase: Phrase) -> bool:
            return not self._always(readings, is_early, partial(T.le, 0), phrase, ())

        return PackPrinter(names, partial(self._always, readings, is_early, lambda x: T.not_(T.eq(x, 0))), is_signed)

    def _always(self, readings: Sequence[Reading], is_early: bool, test: Test, phrase: Phrase, guards: Guards) -> bool:
        """What a reject or an assumption reads is computed `early`: before any case is left out."""
        for reading in readings:
            if (claim := test(phrase.on(reading))) is not True:
                given = [guard.on(reading) if holds else T.not_(guard.on(reading)) for guard, holds in guards]
                given += [] if is_early else [reading.admitted, reading.taken]
                parts = tuple(T.conjuncts(T.and_(*given)))
                if False not in parts and not Matching(self.matcher, reading.inputs, ()).proves(claim, parts):
                    return False
        return True


def _declared(name: str, call: str, test: str, why: str = "") -> list[str]:
    reason = f"why={json.dumps(why, ensure_ascii=False)}" if why else ""
    if len(line := f"{name} = {call}{test}{', ' * bool(why)}{reason})") <= WIDTH:
        return [line]
    function, _, keyword = call.partition("(")
    *first, last = wrapped(f"    {keyword}", test)
    return [f"{name} = {function}(", *first, f"{last},", *[f"    {reason},"] * bool(why), ")"]

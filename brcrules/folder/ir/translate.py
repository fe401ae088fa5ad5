"""Turns the text of one LLVM function into a `Routine`."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

from . import floats, integers, library, members, memory, notes, steps
from .debug import SYSTEM, USER, Site
from .module import Defined
from .routine import BRANCH, CALL, JUMP, RETURN, SWITCH, Routine, Segment
from .state import State
from .syntax import IrType, Tokens
from .values import UNSET, NotModelled, pair

_LOCAL = r'%(?:"[^"]*"|[-\w.$]+)'
_LABEL = re.compile(r'^([-\w.$]+|"[^"]*"):.*\n', re.MULTILINE)
_ALLOCA = re.compile(rf"^  ({_LOCAL}) = alloca (i\d+|ptr|float|double), align", re.MULTILINE)
_LOAD = re.compile(rf"^  ({_LOCAL}) = load (\w+), ptr ({_LOCAL}),", re.MULTILINE)
_STORE = re.compile(rf"^  store (\w+) (\S+), ptr ({_LOCAL}),", re.MULTILINE)
_DECLARE = re.compile(rf"#dbg_declare\(ptr ({_LOCAL}), (!\d+), !DIExpression\((.)")
_PHI = re.compile(rf"^  ({_LOCAL}) = phi (.*)", re.MULTILINE)
_FILLS = re.compile(r"llvm\.mem(?:cpy|move|set)\.|(?:_Z\d+)?mem(?:cpy|move|set)(_s)")
_CHOOSES = re.compile(r"_ZNSt3__1(3min|3max|5clamp)[BI]")
_COMPUTES_FOR_THE_USER = re.compile(
    r"_ZNK?St3__1\d+(accumulate|reduce|inner_product|partial_sum|plus|minus|multiplies)[BI]"
)
_NOISE = {"tail", "notail", "musttail"}


class Translation:
    """A local that is only ever loaded and stored whole becomes a register, which is faster and merges better."""

    def __init__(self, name: str, source: Defined) -> None:
        self.module, self.debug = source.module, source.module.debug
        self.header, _, body = source.text.partition("\n")
        self.body = body.replace("\n          to label", " to label") + "\n"
        scope = re.search(r"!dbg (!\d+)", self.header)
        self.owner = self.debug.owner(scope[1]) if scope else SYSTEM
        self.routine = Routine(name, [UNSET], catches=self.owner == USER and "catch ptr" in body)
        self.may_wrap = self.owner == SYSTEM and not _COMPUTES_FOR_THE_USER.match(name)
        self.numbers: dict[str, int] = {}
        self.segment = Segment("")
        self.site: Site | None = None
        self.declared = {slot: variable for slot, variable, end in _DECLARE.findall(body) if end == ")"}
        self.fresh = {slot for slot, variable in self.declared.items() if "arg" not in self.debug.node(variable)}
        self.variables: dict[str, tuple[str, str]] = {}  # the name and sign of what an address points at
        self.tests: dict[int, tuple[Site | None, notes.Comparison | None, bool]] = {}  # site, sides, and if it is noted
        self.at_position: dict[tuple[Any, ...], list[int]] = {}
        self.members: dict[int, IrType] = {}  # the struct's array that an address points at
        self.chosen: set[int] = set()  # the references that std::min, std::max and std::clamp have returned
        self.promoted: set[str] = set()
        self.aliases: dict[str, str] = {}
        self.incoming: dict[str, list[tuple[str, Tokens, IrType]]] = {}

    def done(self) -> Routine:
        parameters = self._parameters()
        self._promote(parameters)
        self._gather_phis()
        _, *parts = _LABEL.split(self.body)
        starts: dict[str, int] = {}
        for label, text in zip(parts[::2], parts[1::2]):
            starts[f"%{label}"] = len(self.routine.segments)
            self._open(label)
            if "landingpad " not in text:
                self._block(f"%{label}", re.sub(r"\n(    i\d|  \])", r" \1", text))
        for k, segment in enumerate(self.routine.segments):
            segment.targets = [starts[target] if isinstance(target, str) else target for target in segment.targets]
            for target in segment.targets:
                if target <= k:
                    self.routine.segments[target].loop_end = k
        return self.routine

    def _parameters(self) -> list[str]:
        tokens = self.module.tokens(self.header[self.header.index("@") :])
        tokens.at, names = 2, []
        while tokens.peek() not in (")", "..."):
            tokens.passed_by_value = None
            tokens.type()
            tokens.skip_attributes()
            names.append(tokens.take())
            self.routine.parameters.append(self._number(names[-1]))
            if tokens.passed_by_value is not None:
                self.routine.copied.append((self._number(names[-1]), tokens.passed_by_value.size))
            tokens.accept(",")
        return names

    def _promote(self, parameters: list[str]) -> None:
        slots = dict(_ALLOCA.findall(self.body))
        loads, stores = _LOAD.findall(self.body), _STORE.findall(self.body)
        plain = Counter(slot for _, kind, slot in loads if slots.get(slot) == kind)
        stored = Counter(slot for kind, _, slot in stores if slots.get(slot) == kind)
        mentions = Counter(re.findall(_LOCAL, re.sub(r"#dbg_.*", "", self.body)))
        self.promoted = {slot for slot in slots if mentions[slot] == 1 + plain[slot] + stored[slot]}
        # A parameter that is never assigned needs no copy at all.
        constant = {slot: value for _, value, slot in stores if slot == f"{value}.addr" and value in parameters}
        constant = {slot: value for slot, value in constant.items() if slot in self.promoted and stored[slot] == 1}
        self.aliases = {**constant, **{result: constant[slot] for result, _, slot in loads if slot in constant}}
        if self.owner == USER:
            for slot, reference in self.declared.items():
                if "name" in (variable := self.debug.node(reference)):
                    named = variable["name"], self.debug.number_kind(variable["type"])
                    self.variables[slot] = named
                    self.variables.update({result: named for result, kind, at in loads if at == slot and kind == "ptr"})

    def _gather_phis(self) -> None:
        """Each block before a phi leaves its value in a spare register, which the phi then reads."""
        for result, text in _PHI.findall(self.body):
            kind = self.module.tokens(text).type()
            for value, label in re.findall(rf"\[ (.*?), ({_LOCAL}) \]", text):
                self.incoming.setdefault(label, []).append((f"{result} in", self.module.tokens(value), kind))

    def _open(self, label: str) -> None:
        self.segment = Segment(label)
        self.routine.segments.append(self.segment)

    def _number(self, name: str) -> int:
        name = self.aliases.get(name, name)
        if name not in self.numbers:
            self.numbers[name] = self._constant(UNSET)
        return self.numbers[name]

    def _constant(self, value: Any) -> int:
        self.routine.registers.append(value)
        return len(self.routine.registers) - 1

    def _read(self, register: int) -> int:
        if register not in self.segment.writes:
            self.segment.reads.add(register)
        return register

    def _write(self, name: str) -> int:
        register = self._number(name)
        self.segment.writes.add(register)
        return register

    def _operand(self, tokens: Tokens, kind: IrType) -> int:
        tokens.skip_attributes()
        local = tokens.peek().startswith("%")
        register = self._read(self._number(tokens.take())) if local else self._constant(tokens.constant(kind))
        tokens.accept(",")
        return register

    def _typed(self, tokens: Tokens) -> tuple[IrType, int]:
        kind = tokens.type()
        return kind, self._operand(tokens, kind)

    def _emit(self, result: str, apply: Callable[..., Any], *operands: int) -> None:
        self.segment.steps.append(steps.general(self._write(result), self.site, apply, *operands))

    def _block(self, label: str, text: str) -> None:
        *lines, last = text.strip("\n").split("\n")
        if self.owner == USER and lines and "@llvm.trap()" in lines[-1] and last.startswith("  unreachable"):
            lines.pop()  # the compiler's trap for a missing `return`, which `unreachable` reports
        for line in lines:
            self._line(line)
        call, invoked, unwinding = last.partition(" to label ")
        if invoked:  # nothing is ever thrown past here, so it is a call and a jump
            self._line(call + unwinding[unwinding.find(", !") :])
            last = f"br label {unwinding.split()[0]}"
        for spare, tokens, kind in self.incoming.get(label, ()):
            source = self._operand(tokens, kind)
            if kind.bits == 1:
                self._note(source)
            self.segment.steps.append(steps.move(self._write(spare), source))
        self._line(last)

    def _line(self, line: str) -> None:
        if line.startswith("    #dbg_"):
            if (found := _DECLARE.search(line)) and found[1] in self.fresh:
                self._declare(found[1])
            return
        code, _, metadata = line.partition(", !")
        position = re.match(r"dbg (!\d+)", metadata) if self.owner == USER else None
        self.site = Site(self.debug, position[1]) if position else None
        tokens = self.module.tokens(code)
        result = tokens.take() if tokens.peek().startswith("%") else ""
        tokens.accept("=")
        while (op := tokens.take()) in _NOISE:
            pass
        try:
            self._instruction(op, result, tokens)
        except NotModelled as error:
            self.segment.steps.append(steps.not_modelled(str(error), self.site))
        if result and self.site and "nosanitize" not in metadata and op != "phi":
            self.tests.setdefault(self._number(result), (self.site, None, True))
        elif result:
            self.tests.pop(self._number(result), None)

    def _declare(self, slot: str) -> None:
        self.fresh.remove(slot)
        if slot in self.promoted:
            self.segment.steps.append(steps.move(self._write(slot), self._constant(UNSET)))
        elif any(register == self._number(slot) for register, _ in self.routine.objects):
            self.segment.steps.append(steps.forget(self._read(self._number(slot))))

    def _instruction(self, op: str, result: str, tokens: Tokens) -> None:
        if op in ("br", "switch", "ret", "unreachable", "resume"):
            self._ending(op, tokens)
        elif op in ("alloca", "load", "store", "getelementptr"):
            getattr(self, f"_{op}")(result, tokens)
        elif op in ("call", "invoke"):
            self._call(result, tokens)
        elif op == "phi":
            source = self._read(self._number(f"{result} in"))
            self.segment.steps.append(steps.move(self._write(result), source))
        elif op == "atomicrmw":
            operation = tokens.words()[-1]
            (_, address), (kind, operand) = self._typed(tokens), self._typed(tokens)
            self._emit(result, partial(library.update, operation, kind), address, operand)
        elif op != "fence":
            flags = tokens.words()
            kind, first = self._typed(tokens)
            self._computation(op, flags, result, kind, first, tokens)

    def _computation(self, op: str, flags: list[str], result: str, kind: IrType, a: int, tokens: Tokens) -> None:
        bits, system, add = kind.bits, self.may_wrap, self.segment.steps.append
        if op in ("extractvalue", "insertvalue"):
            items = [self._typed(tokens)[1]] if op == "insertvalue" else []
            path = [int(token) for token in tokens.items[tokens.at :] if token.isdigit()]
            change: Any = steps.inserted if items else steps.extracted
            self._emit(result, lambda s, whole, *item: change(whole, path, *item), a, *items)
        elif op == "select":
            self._note(a)
            self._emit(result, steps.select, a, self._typed(tokens)[1], self._typed(tokens)[1])
        elif kind.kind not in ("int", "ptr", "float"):
            raise NotModelled("arithmetic on vectors")
        elif op in steps.BINARY:
            b = self._operand(tokens, kind)
            if result.startswith("%bf.clear"):
                self._emit(result, steps.beside_a_bit_field, a)
                a = self._number(result)
            add(steps.binary(op, self._write(result), a, b, bits, "nsw" in flags, self.site, system))
        elif op == "icmp":
            b = self._operand(tokens, kind)
            add(steps.comparison(flags[-1], self._write(result), a, b, bits, self.site))
            compared = (flags[-1], a, b, bits) if bits > 1 and not result.startswith("%tobool") else None
            self.tests[self._number(result)] = self.site, compared, kind.kind == "int"
        elif op == "fcmp":
            self._emit(result, lambda s, x, y: floats.compare(s, flags[-1], x, y), a, self._operand(tokens, kind))
        elif op in ("fadd", "fsub", "fmul", "fdiv", "frem"):
            self._emit(result, lambda s, x, y: floats.binary(s, op, x, y, bits), a, self._operand(tokens, kind))
        elif op == "fneg":
            self._emit(result, lambda s, x: floats.binary(s, "fmul", x, -1.0, bits), a)
        elif op in ("ptrtoint", "ptrtoaddr", "inttoptr", "freeze"):
            add(steps.move(self._write(result), a))
        elif tokens.accept("to"):
            self._conversion(op, result, a, bits, tokens.type())
        else:
            raise NotModelled(f"the LLVM instruction `{op}`")

    def _conversion(self, op: str, result: str, a: int, bits: int, to: IrType) -> None:
        if op in ("trunc", "zext", "sext"):
            step = steps.resize(op, self._write(result), a, bits, to.bits, self.site, self.may_wrap)
            self.segment.steps.append(step)
        elif op in ("sitofp", "uitofp"):
            self._emit(result, lambda s, x: floats.from_integer(s, x, bits, op == "sitofp", to.bits), a)
        elif op in ("fptosi", "fptoui"):
            self._emit(result, lambda s, x: floats.to_integer(s, x, to.bits, op == "fptosi"), a)
        elif op in ("fpext", "fptrunc"):
            self._emit(result, lambda s, x: floats.resize(s, x, to.bits), a)
        elif op == "bitcast" and to.bits:
            self._emit(result, lambda s, x: memory.retyped(s, x, to), a)
        else:
            raise NotModelled(f"the LLVM instruction `{op}`")

    def _alloca(self, result: str, tokens: Tokens) -> None:
        size = tokens.type().size
        if tokens.accept(",") and tokens.peek() != "align":
            kind, count = self._typed(tokens)
            self._emit(result, lambda s, n: library.allocate_items(s, n, kind.bits, size), count)
        elif result not in self.promoted:
            self.routine.objects.append((self._number(result), size))

    def _load(self, result: str, tokens: Tokens) -> None:
        tokens.words()
        kind = tokens.type()
        tokens.at += 2
        if result in self.aliases:
            return
        promoted = tokens.peek() in self.promoted
        address = self._operand(tokens, kind)
        to = self._write(result)
        self.segment.steps.append(steps.move(to, address) if promoted else steps.load(to, address, kind, self.site))
        if address in self.chosen:  # the paths held different pointers, and can be merged now that the value is read
            self.segment.ending, self.segment.targets = JUMP, [len(self.routine.segments)]
            self._open(self.segment.label)

    def _store(self, result: str, tokens: Tokens) -> None:
        tokens.words()
        kind, source = self._typed(tokens)
        pointer = tokens.type()
        slot = tokens.peek()
        if slot not in self.promoted:
            self.segment.steps.append(steps.store(self._operand(tokens, pointer), source, kind, self.site))
        elif slot not in self.aliases:
            self.segment.steps.append(steps.move(self._write(slot), source))
        if self.site and kind.kind == "int" and slot in self.variables:
            name, sign = self.variables[slot]
            self.segment.steps.append(notes.assignment(name, source, kind.bits, sign.replace("pointer", ""), self.site))

    def _getelementptr(self, result: str, tokens: Tokens) -> None:
        tokens.words()
        kind = tokens.type()
        tokens.take()
        _, base = self._typed(tokens)
        outer, (kind, offset, scaled) = kind, (IrType("array", 0, 1, 0, (kind,)), 0, [])
        while tokens.peek():
            index_type = tokens.type()
            if tokens.peek().startswith("%"):
                kind = kind.parts[0]
                scaled.append((self._operand(tokens, index_type), index_type.bits, kind.size))
            else:
                kind, inner = kind.member(tokens.constant(index_type))
                offset += inner
                tokens.accept(",")
        self.segment.steps.append(steps.element(self._write(result), base, offset, scaled, self.site))
        if self.site:
            self._keep_inside(result, base, outer, kind)
        if self.site and kind.kind == "int":  # the compiler names the address after the member, plus maybe a number
            name = result[1:]
            while name[-1:].isdigit() and name not in self.debug.member_names:
                name = name[:-1]
            if name in self.debug.member_names:
                self.variables[result] = name, ""

    def _keep_inside(self, result: str, base: int, outer: IrType, inner: IrType) -> None:
        """`result` is the address of an `inner`, within or beside the `outer` at `base`."""
        address = self._number(result)
        if outer.kind == "struct" and inner.kind == "array" and inner.count > 1:  # a shorter one is a flexible tail
            self.members[address] = inner
        elif result.startswith("%arraydecay") and base in self.members:
            self.members[address] = outer
            self._emit("unused", partial(members.note, outer.size), address)
        elif result.startswith("%arrayidx") and outer is inner and self._is_followed(result):
            self._emit("unused", partial(members.check_item, inner.size), base, address)

    def _is_followed(self, address: str) -> bool:
        """Whether what lies there is read or written, or a member of it is. A mere address may be one past the end."""
        return any(f", ptr {address}, {use}" in self.body for use in ("align", "i32 0, i32"))

    def _call(self, result: str, tokens: Tokens) -> None:
        tokens.words()
        returned = tokens.type()
        if tokens.accept("("):  # the signature of a function that takes any number of arguments
            tokens.at = tokens.items.index(")", tokens.at) + 1
        if tokens.peek() == "asm":
            raise NotModelled("inline assembly")
        name = tokens.peek()[1:].strip('"') if tokens.peek().startswith("@") else ""
        if name == "llvm.trap" and self.owner == USER:  # elsewhere it is a container's check of an index
            name = "abort"
        callee = self._operand(tokens, returned)
        tokens.take()
        typed = tokens.listed(lambda: self._typed(tokens))
        arguments = [register for _, register in typed]
        if (filling := _FILLS.match(name)) and arguments[0] in self.members:
            lengths = [arguments[3], arguments[1]] if filling[1] else [arguments[2]]
            self._emit("unused", partial(members.check_length, self.members[arguments[0]].size), *lengths)
        if builtin := library.builtin(name, typed[0][0].bits if typed else 0):
            self._emit(result or "unused", builtin, *arguments)
            return
        segment = self.segment
        segment.ending, segment.operand, segment.arguments, segment.site = CALL, callee, arguments, self.site
        segment.result, segment.targets = self._write(result or "unused"), [len(self.routine.segments)]
        self._open(segment.label)
        if _CHOOSES.match(name):
            self.chosen.add(segment.result)
        if result and self.owner == USER and library.measures_text(name):
            self._emit(
                result, library.unless_of_unknown_text, self._read(self._number(result)), *map(self._read, arguments)
            )

    def _ending(self, op: str, tokens: Tokens) -> None:
        segment = self.segment
        segment.site = self.site
        labels = [label for word, label in zip(tokens.items, tokens.items[1:]) if word == "label"]
        if op == "ret":
            segment.operand = 0 if tokens.peek() == "void" else self._typed(tokens)[1]
        elif op == "br" and len(labels) == 1:
            segment.ending, segment.targets = JUMP, labels
        elif op == "br" and re.fullmatch(r"%trap\d*", labels[1]):  # the compiler's check of an array's index
            self._emit("unused", _index_in_range, self._typed(tokens)[1])
            segment.ending, segment.targets = JUMP, labels[:1]
        elif op == "br":
            segment.operand = self._typed(tokens)[1]
            self._note(segment.operand)
            segment.ending, segment.targets = BRANCH, labels
        elif op == "switch":
            kind, segment.operand = self._typed(tokens)
            items = tokens.items[tokens.at :]
            segment.arguments = [int(items[k - 2]) for k, word in enumerate(items) if word == "label" and k]
            segment.ending, segment.targets, segment.result = SWITCH, [*labels[1:], labels[0]], kind.bits
            if self.site and any(label.startswith("%sw.") for label in labels):
                segment.steps.append(notes.switch(segment.operand, kind.bits, segment.arguments, self.site))
        else:
            segment.ending = RETURN
            self._emit("unused", _no_return_value)

    def _note(self, test: int) -> None:
        """Record a condition of the user's source, which this register is about to decide."""
        site, compared, noted = self.tests.pop(test, (None, None, False))
        if site is None or self.routine.registers[test] is not UNSET:
            return
        here = self.at_position.setdefault((site.place, site.column), [])
        here.append(test)
        if noted:
            for register in compared[1:3] if compared else ():
                self._read(register)
            loop = self.segment.label.startswith(("for.cond", "while.cond", "do.cond"))
            self.segment.steps.append(notes.decision(test, compared, site, loop, lambda: (here.index(test), len(here))))


def _index_in_range(s: State, inside: Any) -> None:
    s.require("indices_in_range", pair(integers.condition(s, inside))[0], "an index lies outside its array")


def _no_return_value(s: State) -> None:
    raise s.fail("no_undefined_value", "a function ends without returning a value")

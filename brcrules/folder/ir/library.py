"""The functions that have no IR: the compiler's intrinsics, the allocator, logging and streams.

What can be written in C++, such as strings, is in runtime/ir/support.cpp instead.
"""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable
from functools import partial
from typing import Any

from ...symbolic import terms as T
from . import floats, integers, memory
from .state import State
from .syntax import IrType
from .values import Missing, NotModelled, Partial, pair

Model = Callable[..., Any]
TEXT = Missing("text that is formatted from numbers")
_LARGEST_OBJECT = 1 << 30
_BYTE = IrType("int", 1, 1, 8)
_IGNORED = re.compile(
    r"llvm\.(assume|lifetime|invariant|stacksave|stackrestore|prefetch|va_start|va_end|va_copy|experimental\.noalias)"
    r"|(__cxa_(thread_)?atexit|pthread_mutex_\w+|_ZNSt3__1\d+(recursive_)?mutex\w+|__cxa_free_exception)$"
)
_PRINTING = {"printf", "fprintf", "vprintf", "vfprintf", "puts", "fputs", "putchar", "fflush", "perror"}
_STREAM = r"(13basic_ostream|19basic_ostringstream|18basic_stringstream)"
_STREAM_TEXT = re.compile(rf"_ZNK?[RO]?St3__1{_STREAM}I\w+?3str(B\w+)?Ev$")
_STREAM_START = re.compile(rf"_ZNSt3__1{_STREAM}I\w+?EC[12](B\w+)?Ev$")
_STREAM_OUTPUT = re.compile(rf"_ZNSt3__1{_STREAM}I\w+?E(ls|D[12]|5flush|3put)|_ZNSt3__1ls\w*13basic_ostream")
_OF_TEXT = re.compile(r"_ZNK?[RO]?St3__1.*basic_string(?!stream|buf)|(strn?len|strn?cmp|memcmp|memchr)$")
_PASSES_TEXT_ON = re.compile(r"(5c_str|4data|6append|6assign|6insert|12emplace_back|EpL|EaS|__1ls|__14move)(B|E|I)")
_HASH_OF_SIGNED = re.compile(r"_ZNKSt3__111__hash_implI([asilx])vEcl")
_SIGNED_BITS = {"a": 8, "s": 16, "i": 32, "l": 64, "x": 64}  # as types are mangled
_OUT_OF_RANGE = re.compile(r"_ZNK?St3__1.*__throw_out_of_range")


class Thrown(Exception):
    """A C++ exception, whose fate depends on whether any caller catches."""

    def __init__(self, claim: str, says: str) -> None:
        self.claim, self.says = claim, says


def allocate(s: State, size: Any, *_: Any) -> tuple[Any, int]:
    """Objects are numbered along each path, so that two paths which allocate alike can merge."""
    size = integers.read(s, size, 64, False)[0]
    if not s.within(size, 0, _LARGEST_OBJECT):
        s.gap("allocating more than 1 GiB is not modelled", T.lt(_LARGEST_OBJECT, size))
        s.follow(T.le(size, _LARGEST_OBJECT))
    s.allocations += 1
    key = ("heap", s.allocations)
    s.memory[key] = memory.Block(size, s.owner)
    return key, 0


def allocate_items(s: State, count: Any, bits: int, size: int) -> tuple[Any, int]:
    return allocate(s, T.mul(integers.read(s, count, bits, False)[0], size))


def _free(s: State, pointer: Any, *_: Any) -> None:
    if (pointer := s.present(pointer)) != 0:
        key, _block, offset = memory.locate(s, pointer, 0)
        s.require("indices_in_range", type(key) is tuple and T.eq(offset, 0), "memory is freed that was not allocated")
        del s.memory[key]


def _length(s: State, size: Any) -> int:
    actual, ideal = integers.read(s, size, 64, False)
    if actual is not ideal:
        integers.unchanged(s, T.eq(actual, ideal), "the length of a copy")
    return s.constant(actual, "a copy with a length")


def _copy(s: State, target: Any, source: Any, size: Any, *_: Any) -> Any:
    memory.copy(s, target, source, _length(s, size))
    return target


def _fill(s: State, target: Any, byte: Any, size: Any, *_: Any) -> Any:
    memory.fill(s, target, integers.truncate(s, byte, 8), _length(s, size))
    return target


def update(operation: str, kind: IrType, s: State, pointer: Any, operand: Any) -> Any:
    """An atomic change, as of a shared pointer's count. There is one thread."""
    if operation not in ("add", "sub", "xchg"):
        raise NotModelled(f"the atomic operation `{operation}`")
    old = memory.load(s, pointer, kind)
    new = operand if operation == "xchg" else integers.arithmetic(s, operation, old, operand, kind.bits, False)
    memory.store(s, pointer, kind, new)
    return old


def _count_bits(name: str, bits: int, s: State, value: Any, zero_is_undefined: bool = False) -> Any:
    def count(x: T.Int) -> T.Int:
        width = T.bounds(x)[1].bit_length()
        if name == "ctpop":
            return T.total(T.mod(T.div(x, 1 << k), 2) for k in range(width))
        table: T.Int = bits
        if name == "ctlz":
            for k in range(width):
                table = T.ite(T.le(1 << k, x), bits - 1 - k, table)
        else:
            for k in reversed(range(width)):
                table = T.ite(T.eq(T.mod(x, 2 << k), 0), table, k)
        return table

    actual, ideal = integers.read(s, value, bits, False)
    if zero_is_undefined:
        s.require("no_undefined_value", T.le(1, actual), "the leading or trailing zeros of 0 are counted")
    if actual is not ideal:
        integers.unchanged(s, T.eq(actual, ideal), "a value whose bits are counted")
    return count(actual)


def _absolute(bits: int, s: State, value: Any, *_: Any) -> Any:
    actual, ideal = (T.maximum(x, T.sub(0, x)) for x in integers.read(s, value, bits, True))
    s.require("no_overflow", T.lt(actual, 1 << bits - 1), f"the lowest {integers.type_name(bits, True)} is negated")
    return integers.result(s, actual, ideal, bits, value)


def _hash(bits: int, s: State, hasher: Any, key: Any) -> Any:
    """The library's hash of a negative key wraps, and is meant to. Any function of the key serves as well."""
    return T.mod(integers.read(s, key, bits, True)[0], 1 << 31)


def _throw(claim: str, says: str, s: State, *_: Any) -> None:
    raise Thrown(claim, says)


def _stop(claim: str, says: str, s: State, *_: Any) -> None:
    raise s.fail(claim, says)


def _environment(s: State, name: Any) -> int:
    s.run.assumptions.add(f"the environment variable that {s.place} reads is not set")
    return 0


def _start_stream(s: State, stream: Any, *_: Any) -> None:
    """Output does nothing. Any other use of the stream starts from its first word, and so is a gap."""
    memory.store(s, stream, IrType("ptr", 8, 8, 64), Missing("this use of a stream"))


def _stream_text(s: State, string: Any, *_: Any) -> None:
    """libc++ keeps a short string's length, doubled, in its first byte. The text is one character, not modelled."""
    memory.fill(s, string, 0, 24)
    memory.store(s, string, _BYTE, 2)
    memory.store(s, (string[0], T.add(string[1], 1)), _BYTE, TEXT)


def measures_text(name: str) -> bool:
    """Whether a function of the library gives something that depends on a text, other than more text."""
    return bool(_OF_TEXT.match(name)) and not _PASSES_TEXT_ON.search(name)


def unless_of_unknown_text(s: State, result: Any, *arguments: Any) -> Any:
    """Text that is not modelled stands as one character, so its length, and all that follows from that, is wrong."""
    return TEXT if any(_holds_unknown_text(s, argument, 2) for argument in arguments) else result


def _holds_unknown_text(s: State, value: Any, depth: int) -> bool:
    """A long string keeps its characters behind a pointer."""
    if type(value) is not tuple or not depth or (block := s.memory.get(value[0])) is None:
        return value is TEXT or (type(value) is Partial and value.missing is TEXT)
    start = value[1] if type(value[1]) is int else 0
    s.touch(value[0], start, T.sub(block.size, start))
    return any(_holds_unknown_text(s, cell[1], depth - 1) for at, cell in block.cells.items() if at >= start)


def _format_into(s: State, buffer: Any, room: Any, *_: Any) -> Missing:
    """snprintf. The text's length is not modelled, so all of the room that it is given must be there."""
    if size := _length(s, room):
        _, block, offset = memory.locate(s, buffer, 1)
        if not s.shows(T.le(T.add(offset, size), block.size)):
            raise NotModelled("`snprintf` with more room than its buffer has")
        memory.fill(s, buffer, TEXT, size)
    return TEXT


def _format_unbounded(s: State, *_: Any) -> None:
    raise NotModelled("`sprintf`, which unlike `snprintf` may write past its buffer,")


def type_information(name: str) -> memory.Block:
    """What `typeid` gives for a built-in type, or the name that this points at, which is the type's one letter."""
    block = memory.Block(16, 0, ((0, 16),))
    block.cells = {0: (1, ord(name[-1]), None)} if name.startswith("_ZTS") else {8: (8, (f"_ZTS{name[-1]}", 0), None)}
    return block


def _not_modelled(s: State, what: Any) -> None:
    """Our own headers call this, with a text that says what they lack."""
    characters = (memory.load(s, (what[0], what[1] + k), _BYTE) for k in itertools.count())
    raise NotModelled(bytes(c % 256 for c in itertools.takewhile(bool, characters)).decode(errors="replace"))


_NAMED: dict[str, Model] = {
    **dict.fromkeys(("malloc", "_Znwm", "_Znam", "_ZnwmRKSt9nothrow_t", "_ZnamRKSt9nothrow_t"), allocate),
    **dict.fromkeys(("_ZnwmSt11align_val_t", "_ZnamSt11align_val_t", "__cxa_allocate_exception"), allocate),
    **dict.fromkeys(("free", "_ZdlPv", "_ZdaPv", "_ZdlPvm", "_ZdaPvm", "_ZdlPvmSt11align_val_t"), _free),
    **dict.fromkeys(("_ZdlPvSt11align_val_t", "_ZdaPvSt11align_val_t"), _free),
    **dict.fromkeys(("memcpy", "memmove", "llvm.memcpy", "llvm.memmove"), _copy),
    **dict.fromkeys(("memset", "llvm.memset"), _fill),
    **dict.fromkeys(("snprintf", "vsnprintf"), _format_into),
    "sprintf": _format_unbounded,
    **dict.fromkeys(("llvm.expect", "llvm.threadlocal", "llvm.launder"), lambda s, value, *_: value),
    **dict.fromkeys(("abort", "__assert_fail", "_ZSt9terminatev"), partial(_stop, "no_crash", "the tiler aborts")),
    "llvm.trap": partial(_stop, "indices_in_range", "a container is used outside its items"),
    "llvm.objectsize": lambda s, *_: -1,
    "__cxa_throw": partial(_throw, "no_crash", "an exception is thrown"),
    "_ZN3brc11NotModelledEPKc": _not_modelled,
    "ldexp": partial(floats.times_power_of_two, 64),
    "ldexpf": partial(floats.times_power_of_two, 32),
    "getenv": _environment,
    "brc_unknown_character": lambda s: TEXT,
    "brc_is_known": lambda s, pointer: memory.load(s, pointer, _BYTE) is not TEXT,
    "brc_is_constant": lambda s, value: type(pair(integers.number(s, value))[0]) is int,
}


def builtin(name: str, bits: int) -> Model | None:
    """The model of a function, given the width of its first argument. It takes the state and the arguments."""
    parts = name.split(".")
    if known := _NAMED.get(".".join(parts[:2]) if parts[0] == "llvm" else name):
        return known
    if _IGNORED.match(name):
        return lambda s, *_: 0
    if name in _PRINTING:
        return lambda s, *_: Missing(f"the result of `{name}`")
    if parts[0] == "llvm":
        return _intrinsic(parts[1:], bits)
    if "stream" in name:
        for pattern, model in ((_STREAM_TEXT, _stream_text), (_STREAM_START, _start_stream)):
            if pattern.match(name):
                return model
        if _STREAM_OUTPUT.match(name):
            return lambda s, stream, *_: stream
    if hashed := _HASH_OF_SIGNED.match(name):
        return partial(_hash, _SIGNED_BITS[hashed[1]])
    if _OUT_OF_RANGE.match(name):
        return partial(_throw, "indices_in_range", "std::out_of_range is thrown")
    function = name.removesuffix("f") if bits == 32 else name
    return (lambda s, *xs: floats.function(s, function, list(xs), bits)) if floats.has_function(function) else None


def _intrinsic(parts: list[str], bits: int) -> Model | None:
    name = parts[0]
    if parts[1:3] == ["with", "overflow"]:
        return lambda s, a, b: integers.with_overflow(s, name[1:], a, b, bits, name[0] == "s")
    if name in ("ctlz", "cttz", "ctpop"):
        return partial(_count_bits, name, bits)
    if name == "abs":
        return partial(_absolute, bits)
    if name == "is":
        return floats.is_of_class if parts[1] == "fpclass" else lambda s, value: False
    return (lambda s, *xs: floats.function(s, name, list(xs), bits)) if floats.has_function(name) else None

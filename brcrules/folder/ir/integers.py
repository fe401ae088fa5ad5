"""Machine integers as unbounded terms.

Addition, multiplication and truncation respect congruence, so they need no wrap. Where an instruction *reads* a
value as signed or unsigned, the value is used as it is if it is shown to be in range, and is wrapped exactly if
not. Beside a wrapped value goes the ideal one; where the two differ in a field or a branch, bits were lost.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

from ...symbolic import terms as T
from ...symbolic.terms import Bool, Int, Term
from . import flags
from .state import State
from .values import Either, NotModelled, Packed, Real, Wrapped, as_number, choose, pair, paired, signed

_HUGE = 1 << 256  # an ideal constant past this, as in a hash, is only known to be far out of range
SIGNS = {"add": "+", "sub": "-", "mul": "*"}


def _sum(a: Int, b: Int) -> Int:
    """`x / y + (x % y != 0)` is a rounded-up division, and so is `(x - 1) / y + 1`."""
    if b == 1 and isinstance(a, Term) and a.op == "div" and T.bounds(a.args[1])[0] >= 0:
        top = a.args[0]
        if isinstance(top, Term) and top.op == "sub" and top.args[1] == 1:
            return T.cdiv(top.args[0], a.args[1])
    if isinstance(a, Term) and a.op == "div" and isinstance(b, Term) and b.op == "ite" and b.args[1:] == (0, 1):
        test = b.args[0]
        if test is T.eq(T.mod(*a.args), 0):
            return T.cdiv(*a.args)
    return T.add(a, b)


_RING = {"add": _sum, "sub": T.sub, "mul": T.mul}


def span(bits: int, is_signed: bool) -> tuple[int, int]:
    return (-(1 << bits - 1), (1 << bits - 1) - 1) if is_signed else (0, (1 << bits) - 1)


def type_name(bits: int, is_signed: bool) -> str:
    return f"{'' if is_signed else 'u'}int{bits}_t"


def wrap(x: Int, bits: int, is_signed: bool) -> Int:
    """The value in the type's range that is congruent to x."""
    (lo, hi), (low, high), period = span(bits, is_signed), T.bounds(x), 1 << bits
    if lo <= low and high <= hi:
        return x
    return T.add(T.mod(T.sub(x, lo), period), lo)


def number(s: State, value: Any) -> Any:
    """A value as an integer whose sign is still open: an int, a term or a `Wrapped`."""
    value = s.present(value)
    if type(value) is Either:
        return s.present(as_number(value))
    if type(value) is Wrapped:
        actual, ideal = pair(s.present(value.value))[0], pair(s.present(value.ideal))[0]
        return actual if actual is ideal and type(actual) is Term else Wrapped(actual, ideal, value.site)
    if type(value) is Packed:
        parts = (T.mul(read(s, part, size * 8, False)[0], 1 << 8 * at) for at, size, part in value.cells)
        whole = T.total(parts)
        return whole if isinstance(whole, Term) else signed(whole, 8 * sum(cell[1] for cell in value.cells))
    if type(value) in (tuple, float, Real, list):
        raise NotModelled("using the bits of a pointer or a float as a number")
    return value


def read(s: State, value: Any, bits: int, is_signed: bool) -> tuple[Int, Int]:
    """The machine's value under that sign, and the ideal one."""
    if type(value) is int:
        actual = signed(value, bits) if is_signed else value & ((1 << bits) - 1)
        return actual, actual
    value = s.present(value)
    if type(value) is Either:
        sides = zip(read(s, value.then, bits, is_signed), read(s, value.otherwise, bits, is_signed))
        chosen, wanted = (choose(value.test, *side) for side in sides)
        return chosen, wanted
    value = number(s, value)
    if type(value) is int:
        return read(s, value, bits, is_signed)
    x, ideal = pair(value)
    if s.within(x, *span(bits, is_signed)):
        return x, ideal
    wrapped = wrap(x, bits, is_signed)
    if isinstance(x, Term) and isinstance(wrapped, Term):
        s.run.wraps.setdefault(wrapped, (x, []))[1].append(s.trail.guard)
        if x in s.run.names:
            s.run.names.setdefault(wrapped, s.run.names[x])
    return wrapped, ideal


def result(s: State, value: Int, ideal: Int, bits: int, *operands: Any) -> Any:
    """A computed integer as a register holds it."""
    if isinstance(value, Term) or isinstance(ideal, Term):
        return paired(value, ideal)
    if value == ideal and 0 <= value < 1 << bits - 1:
        return value
    if abs(value) > _HUGE:
        value = value % (1 << bits) + _HUGE
    site = next((x.site for x in operands if type(x) is Wrapped and x.site), s.site)
    return Wrapped(value, max(-_HUGE, min(ideal, _HUGE)), site)


def _both(operation: Callable[[Any, Any], Int], a: tuple[Int, Int], b: tuple[Int, Int]) -> tuple[Int, Int]:
    value = operation(a[0], b[0])
    return value, value if a[0] is a[1] and b[0] is b[1] else operation(a[1], b[1])


def least_negative(bits: int) -> int:
    """In unsigned arithmetic, a literal from this to -1 is a step back, as in `--x`. One below it is a large number."""
    return -(1 << max(bits - 8, 0))


def _unsigned_operand(s: State, value: Any, bits: int) -> tuple[Int, Int]:
    value = s.present(value)
    if type(value) is Either:
        arms = zip(_unsigned_operand(s, value.then, bits), _unsigned_operand(s, value.otherwise, bits))
        actual, ideal = (choose(value.test, *arm) for arm in arms)
        return actual, ideal
    is_large = type(value) is int and value < least_negative(bits)
    return read(s, value, bits, False) if is_large else pair(number(s, value))


def arithmetic(s: State, op: str, a: Any, b: Any, bits: int, is_signed: bool) -> Any:
    """add, sub or mul. The compiler marks the signed ones, whose overflow is undefined."""
    if not is_signed:
        if type(a) is tuple or type(b) is tuple:
            return _address_arithmetic(s, op, a, b)
        from_the_top = op == "sub" and type(a) is int and a < 0  # as in UINT32_MAX - x
        left = read(s, a, bits, False) if from_the_top else _unsigned_operand(s, a, bits)
        value, ideal = map(s.run.inputs.whole, _both(_RING[op], left, _unsigned_operand(s, b, bits)))
        return result(s, value, ideal, bits, a, b)
    left, right = read(s, a, bits, True), read(s, b, bits, True)
    value, ideal = map(s.run.inputs.whole, _both(_RING[op], left, right))
    shown = f"{left[0]} {SIGNS[op]} {right[0]}" if type(value) is int else f"`{SIGNS[op]}`"
    s.require("no_overflow", T.within(value, *span(bits, True)), f"{shown} overflows {type_name(bits, True)}")
    return _in_range(s, value, ideal, bits, a, b)


def _in_range(s: State, value: Int, ideal: Int, bits: int, *operands: Any) -> Any:
    """A result that fits its signed type, so that this place is not where any bits are lost."""
    if type(value) is int and value == ideal and value < 0:
        return Wrapped(value, value)
    return result(s, value, ideal, bits, *operands)


def _address_arithmetic(s: State, op: str, a: Any, b: Any) -> Any:
    a, b = s.present(a), s.present(b)
    if type(a) is tuple and type(b) is tuple:
        if op == "sub" and a[0] == b[0]:
            return T.sub(a[1], b[1])
    elif op == "add" or (op == "sub" and type(a) is tuple):
        pointer, distance = (a, b) if type(a) is tuple else (b, a)
        return pointer[0], _RING[op](pointer[1], read(s, distance, 64, True)[0])
    raise NotModelled("arithmetic on addresses")


def _rounded_up(a: Int, b: Int) -> Int | None:
    """x, if `a` is spelled `x + b - 1`."""
    if not isinstance(a, Term) or a.op not in ("add", "sub"):
        return None
    left, right = a.args
    if a.op == "add" and T.sub(b, 1) in a.args:
        return left if right == T.sub(b, 1) else right  # type: ignore[no-any-return]
    if right == (1 if a.op == "sub" else -1) and isinstance(left, Term) and left.op == "add" and b in left.args:
        return left.args[0] if left.args[1] == b else left.args[1]  # type: ignore[no-any-return]
    return None


def quotient(a: Int, b: Int) -> Int:
    """For a positive b. A rounded-up division is given its own operator, whose range is tighter."""
    x = _rounded_up(a, b)
    return T.div(a, b) if x is None else T.cdiv(x, b)


def _truncated(a: Int, b: Int) -> Int:
    same_sign = T.eq(T.le(0, a), T.le(0, b))
    return T.ite(same_sign, T.div(a, b), T.cdiv(a, b))  # type: ignore[no-any-return]


def _truncated_remainder(a: Int, b: Int) -> Int:
    return T.sub(a, T.mul(_truncated(a, b), b))


def divide(s: State, op: str, a: Any, b: Any, bits: int) -> Any:
    is_signed, remainder = op[0] == "s", op.endswith("rem")
    left, right = read(s, a, bits, is_signed), read(s, b, bits, is_signed)
    s.require("no_division_by_zero", T.not_(T.eq(right[0], 0)), "the divisor is 0")
    most = span(bits, is_signed)[1]
    if not is_signed or (s.within(left[0], 0, most) and s.within(right[0], 0, most)):
        value, ideal = _both(T.mod if remainder else quotient, left, right)
        if remainder and value is not ideal and T.bounds(left[1])[0] < 0:
            ideal = _truncated_remainder(left[1], right[1])  # with no wrap, C++ would give it the dividend's sign
        return result(s, value, ideal, bits, a, b)
    overflows = T.and_(T.eq(left[0], -most - 1), T.eq(right[0], -1))
    s.require("no_overflow", T.not_(overflows), f"the lowest {type_name(bits, True)} is divided by -1")
    return _in_range(s, *_both(_truncated_remainder if remainder else _truncated, left, right), bits, a, b)


def by_value(x: Int, possible: list[int], each: Callable[[int], Any]) -> Any:
    """A function of a term with few values, as a table."""
    table = each(possible[-1])
    for value in reversed(possible[:-1]):
        table = T.ite(T.eq(x, value), each(value), table)
    return table


def shift(s: State, op: str, a: Any, b: Any, bits: int) -> Any:
    amount, ideal_amount = read(s, b, bits, False)
    s.require(
        "no_overflow", T.lt(amount, bits), f"a {bits}-bit value is shifted by a negative count, or {bits} or more"
    )
    if amount is not ideal_amount:
        unchanged(s, T.eq(amount, ideal_amount), "the count of a shift")
    lo, hi = s.trail.range(amount)
    possible = [k for k in sorted(T.values(amount) or range(bits)) if max(lo, 0) <= k <= min(hi, bits - 1)]
    power = by_value(amount, possible or [0], lambda k: 1 << k)
    if op == "shl":
        return result(s, *_both(T.mul, pair(number(s, a)), (power, power)), bits, a)

    def shifted(x: Int, _: Int) -> Int:
        if isinstance(x, Term) and (each := flags.of(x)):
            return by_value(amount, possible or [0], partial(flags.shifted_right, each))  # type: ignore[no-any-return]
        return quotient(x, power)

    return result(s, *_both(shifted, read(s, a, bits, op == "ashr"), (power, power)), bits, a)


def _masked(x: Int, mask: int) -> Int:
    """`x & mask` on unbounded integers in two's complement."""
    if not isinstance(x, Term):
        return x & mask
    if mask == 0:
        return 0
    low = mask & -mask
    if mask == -low:
        return T.mul(quotient(x, low), low)
    above = (mask + low) & -(mask + low)  # the bit after the lowest run of ones
    run = x if x.lo >= 0 and x.hi < above else T.mod(x, above)
    return T.add(T.mul(quotient(run, low), low), _masked(x, mask & -above))


def _and(a: Int, b: Int, bits: int) -> Int:
    if not isinstance(b, Term):
        return _masked(a, b)
    if not isinstance(a, Term):
        return _masked(b, a)
    for x, few in ((a, b), (b, a)):
        if few.values:
            return by_value(few, sorted(few.values), lambda mask, x=x: _masked(x, mask))  # type: ignore[misc,no-any-return]
    width = min([bits, *(x.hi.bit_length() for x in (a, b) if x.lo >= 0)])
    both_set = (T.and_(*(T.eq(T.mod(T.div(x, 1 << k), 2), 1) for x in (a, b))) for k in range(width))
    common = T.total(T.ite(test, 1 << k, 0) for k, test in enumerate(both_set))
    if a.lo >= 0 or b.lo >= 0:
        return common
    return T.sub(common, T.ite(T.and_(T.lt(a, 0), T.lt(b, 0)), 1 << bits, 0))


def bitwise(s: State, op: str, a: Any, b: Any, bits: int) -> Any:
    if bits == 1:
        left, right = pair(condition(s, a)), pair(condition(s, b))
        if op == "xor" and b is True:
            return paired(T.not_(left[0]), T.not_(left[1]), getattr(a, "site", None))
        return paired(*_both(flags.LOGIC[op], left, right))

    def operand(x: Any) -> tuple[Int, Int]:
        sets_top_bit = op != "and" and type(x) is int and x < -1
        return read(s, x, bits, False) if sets_top_bit else pair(number(s, x))

    def apply(x: Int, y: Int) -> Int:
        if Term in (type(x), type(y)) and (first := flags.of(x)) and (second := flags.of(y)):
            return flags.number(flags.combined(flags.LOGIC[op], first, second))
        common = _and(x, y, bits)
        return common if op == "and" else T.sub(T.add(x, y), T.mul(common, 1 if op == "or" else 2))

    if op == "and" and type(a) is int and type(b) is not int:
        a, b = b, a
    left, right = operand(a), operand(b)
    value, ideal = _both(apply, left, right)
    if op == "and" and bits == 64 and type(b) is int and b > 1 << 31 and b % 2 == 0 and b + (b & -b) == 1 << 32:
        ideal = _masked(left[1], b - (1 << 32))  # `& ~31u` is meant to align, and also clears the upper half
    return result(s, value, ideal, bits, a, b)


def condition(s: State, value: Any) -> Any:
    """A one-bit value as a condition, or a `Wrapped` pair of them."""
    value = s.present(value)
    return bool(value & 1) if type(value) is int else value


@lru_cache(maxsize=4096)
def equal(a: Int, b: Int) -> Bool:
    """A table of constants is compared row by row, which gives back the conditions that chose the row."""
    if isinstance(a, Term) and a.op == "ite" and a.values and not isinstance(b, Term):
        return T.ite(a.args[0], equal(a.args[1], b), equal(a.args[2], b))  # type: ignore[no-any-return]
    if isinstance(a, Term) and b == 0 and (each := flags.of(a)):
        return T.not_(T.or_(*each))
    return T.eq(a, b)


def sides(s: State, predicate: str, a: Any, b: Any, bits: int) -> tuple[tuple[Int, Int], tuple[Int, Int]]:
    """The two operands of a comparison, each with its ideal value."""
    if predicate not in ("eq", "ne"):
        return read(s, a, bits, predicate[0] == "s"), read(s, b, bits, predicate[0] == "s")
    # Equality holds under either sign, so take the one under which nothing has to be wrapped.
    computed = [pair(x)[0] for x in (number(s, a), number(s, b)) if type(x) is not int]
    ranges = [s.trail.range(x) for x in computed]
    half = 1 << bits - 1
    is_signed = any(lo < 0 for lo, _ in ranges)
    if is_signed and any(hi >= half for _, hi in ranges):
        is_signed = not all(s.within(x, 0, 2 * half - 1) for x in computed)
    return read(s, a, bits, is_signed), read(s, b, bits, is_signed)


COMPARE: dict[str, Callable[[Int, Int], Bool]] = {
    "eq": lambda a, b: equal(a, b) if isinstance(a, Term) else equal(b, a),
    "ne": lambda a, b: T.not_(COMPARE["eq"](a, b)),
    "le": T.le,
    "lt": T.lt,
    "ge": lambda a, b: T.le(b, a),
    "gt": lambda a, b: T.lt(b, a),
}


def compare(s: State, predicate: str, a: Any, b: Any, bits: int) -> Any:
    a, b, test = s.present(a), s.present(b), COMPARE[predicate[-2:]]
    if type(a) is tuple or type(b) is tuple:
        if type(a) is type(b) and a[0] == b[0]:
            return test(a[1], b[1])
        if 0 not in (a, b) and type(a) is not type(b):
            raise NotModelled("comparing an address with a number")
        return test(int(repr(a) > repr(b) if 0 not in (a, b) else b == 0) * 2, 1)  # any fixed order of objects
    if bits == 1:
        a, b, bits = extend(s, a, 1, 8, False), extend(s, b, 1, 8, False), 8
    left, right = sides(s, predicate, a, b, bits)
    site = next((x.site for x in (a, b) if type(x) is Wrapped and x.site), None)
    return paired(*_both(test, left, right), site)


def extend(s: State, value: Any, bits: int, wider: int, is_signed: bool) -> Any:
    if bits == 1:
        actual, ideal = (T.ite(test, -1 if is_signed else 1, 0) for test in pair(condition(s, value)))
        return paired(actual, ideal, getattr(value, "site", None))
    value = s.present(value)
    if type(value) is Either and is_signed:  # a literal's sign stays open
        then, otherwise = (extend(s, side, bits, wider, True) for side in (value.then, value.otherwise))
        return Either(value.test, then, otherwise, value.size)
    if type(value) is int:
        return read(s, value, bits, is_signed)[0]
    return _in_range(s, *read(s, value, bits, is_signed), wider, value)


def truncate(s: State, value: Any, bits: int) -> Any:
    value = s.present(value)
    if bits == 1:
        actual, ideal = pair(number(s, value))
        odd, ideally_odd = (equal(x if T.bounds(x) == (0, 1) else T.mod(x, 2), 1) for x in (actual, ideal))
        return paired(odd, ideally_odd, getattr(value, "site", None))
    if type(value) is Either:
        return Either(value.test, truncate(s, value.then, bits), truncate(s, value.otherwise, bits), value.size)
    if type(value) is Packed and (cells := _lowest_cells(value, bits)):  # the rest may be padding that was never set
        return Packed(cells) if len(cells) > 1 else cells[0][2]
    if type(value) is int and -(1 << bits - 1) <= value < 0:
        return value
    return result(s, *pair(number(s, value)), bits, value)


def _lowest_cells(value: Packed, bits: int) -> tuple[tuple[int, int, Any], ...]:
    """The cells that fill that many bits exactly, if some do."""
    cells = tuple(cell for cell in value.cells if 8 * cell[0] < bits)
    return cells if 8 * sum(size for _, size, _ in cells) == bits else ()


def with_overflow(s: State, op: str, a: Any, b: Any, bits: int, is_signed: bool) -> list[Any]:
    """__builtin_add_overflow and its kin: the result, and whether it wrapped."""
    value, ideal = _both(_RING[op], read(s, a, bits, is_signed), read(s, b, bits, is_signed))
    overflowed = (T.not_(T.within(x, *span(bits, is_signed))) for x in (value, ideal))
    return [result(s, value, ideal, bits, a, b), paired(*overflowed)]


def unchanged(s: State, same: Bool, what: str, site: Any = None) -> None:
    """Note that a wrap must not change something. The path goes on either way, with the machine's value."""
    if not s.trail.truth(same):
        s.note("no_overflow", same, f"a wrap changes {what}", fatal=False, site=site)

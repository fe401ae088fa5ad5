"""One Z3 solver that many queries use in turn. Setting one up takes longer than most queries do."""

from __future__ import annotations

import re
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from threading import current_thread, main_thread

import z3

from ..symbolic.polynomial import Monomial

_NAME = re.compile(r"\b[xfb]\d[\d*]*")
_VALUE = re.compile(r"\(define-fun [xf]([\d*]+) \(\) \w+\s+(?:\(- (\d+)\)|(\d+)|(true)|false)\)")


def declarations(text: str, known: set[str] | None = None) -> str:
    """Of each name in the text that is not known yet. One that starts with `x` is an integer, and the rest are not."""
    known = set() if known is None else known
    names = [name for name in dict.fromkeys(_NAME.findall(text)) if name not in known]
    known.update(names)
    return "".join(f"(declare-const {name} {'Int' if name[0] == 'x' else 'Bool'})\n" for name in names)


class Session:
    """Each check may take `steps` of Z3's own count. `milliseconds` catches the work that Z3 does not count."""

    def __init__(self, steps: int, milliseconds: int | None, seed: int) -> None:
        self._solver = z3.SimpleSolver(ctx=z3.Context())
        self._solver.set(rlimit=steps, random_seed=seed, ctrl_c=False, relevancy=0)
        if milliseconds is not None:
            self._solver.set(timeout=milliseconds)
        self._declared: set[str] = set()
        self.queries = 0

    @contextmanager
    def query(self) -> Iterator[None]:
        """What is added within it is taken away after."""
        self.queries += 1
        self._solver.push()
        try:
            yield
        finally:
            self._solver.pop()

    def check(self, assertions: str) -> str:
        """With these added: `unsat`, `sat`, `timeout` or `unknown`."""
        self._solver.from_string(declarations(assertions, self._declared) + assertions)
        verdict = str(self._solver.check())
        return "timeout" if verdict == "unknown" and "timeout" in self._solver.reason_unknown() else verdict

    def model(self) -> dict[Monomial, int]:
        # One printed model is far cheaper than a call into Z3 for each value.
        return {
            tuple(map(int, atoms.split("*"))): -int(negative) if negative else int(positive or bool(true))
            for atoms, negative, positive, true in _VALUE.findall(self._solver.model().sexpr())
        }


@contextmanager
def ctrl_c_held() -> Iterator[list[int]]:
    """Raised inside Z3's bindings, the interrupt would be lost in a destructor or turned into another error."""
    pressed: list[int] = []
    handler = signal.getsignal(signal.SIGINT)
    if current_thread() is not main_thread() or not callable(handler):
        yield pressed
        return
    signal.signal(signal.SIGINT, lambda number, _: pressed.append(number))
    try:
        yield pressed
    finally:
        signal.signal(signal.SIGINT, handler)
    if pressed:
        handler(signal.SIGINT, None)

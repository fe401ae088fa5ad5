"""What the printing of calls and loops needs: a way to print the expressions inside them."""

from __future__ import annotations

from abc import ABC, abstractmethod

from ...language.pack import Pack
from ...language.syntax import Expr
from . import kinds as K
from .kinds import Kind
from .unit import Code, CodeScope, Unit


class Printer(Unit, ABC):
    def __init__(self, pack: Pack) -> None:
        super().__init__(pack)
        self.pack = pack
        self.constants: dict[str, int] = {}
        self.values = {
            "inputs": Code("inputs", K.one_per(K.INPUTS, K.INPUT), lasting=True),
            "out": Code("out", K.OUTPUT, lasting=True),
            "axes": Code("axes", K.one_per(K.AXES, K.AXIS), borrowed=True, lasting=True),
        }

    @abstractmethod
    def code(self, expr: Expr, scope: CodeScope) -> Code: ...

    def typed(self, expr: Expr, scope: CodeScope, kind: Kind) -> Code:
        """An expression that the pack's type checker has found to be of this sort."""
        code = self.code(expr, scope)
        return code if code.kind.sort == kind.sort else self.convert(code, kind)

    def condition(self, expr: Expr, scope: CodeScope) -> Code:
        return self.typed(expr, scope, K.BOOL)

    def is_constant(self, expr: Expr) -> bool:
        return expr.kind in ("const", "symbol", "dtype") or (expr.kind == "ref" and expr.value in self.constants)

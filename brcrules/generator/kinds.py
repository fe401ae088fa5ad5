"""The type of each expression of a pack."""

from __future__ import annotations

from functools import lru_cache

from ..language.pack import Pack
from ..language.syntax import Expr
from ..language.typecheck import Locals, Typer
from ..language.types import Type


class _Recorder(Typer):
    def __init__(self, pack: Pack) -> None:
        self.found: dict[Expr, Type | None] = {}
        super().__init__(pack.nodes, pack.order)

    def infer(self, expr: Expr, local: Locals) -> Type:
        result = super().infer(expr, local)
        earlier = self.found.get(expr, result)
        self.found[expr] = result if earlier and earlier.kind == result.kind else None
        return result


@lru_cache(maxsize=8)
def types_of(pack: Pack) -> dict[Expr, Type]:
    """Left out are the parts of a function that is never called, or that is called with several types."""
    return {expr: found for expr, found in _Recorder(pack).found.items() if found}

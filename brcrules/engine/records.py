"""Remembers which obligations were proved, and from what, so that an edit pays only for what it changed.

An obligation is known by the structure of its terms, in which a named value is just its name and range. Its
record lists the lemmas that the proof used and the definitions that it opened. It counts as proved again only
if each of those lemmas has been proved in this run, and each of those definitions is the same. They are compared
as they read on the obligation's own path, so that an edit to one path costs the others nothing.
"""

from __future__ import annotations

import json
from collections.abc import Iterable
from hashlib import blake2b
from typing import Any

from ..symbolic import terms as T
from ..symbolic.cases import Context
from ..symbolic.terms import Term
from .cache import Cache, code_digest, digest
from .knowledge import Knowledge
from .obligations import Obligation
from .support import Lemma, Support

_MOST_KEPT = 5000  # records of earlier runs in one setting, beside those of this run
Need = Lemma | Term


class _Path:
    """The lemmas and definitions by their keys on one path, and the other way round."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.keys: dict[Need, str] = {}
        self.needs: dict[str, Need] = {}


class Records:
    """The records of one setting. They are read at once, and written at once by `save`."""

    def __init__(self, cache: Cache, knowledge: Knowledge, solver_version: str) -> None:
        self._cache, self._knowledge = cache, knowledge
        self._prints: dict[Any, str] = {}
        code = code_digest("symbolic/*.py", "engine/*.py")
        self._shelf = digest("records", code, solver_version, self._print_of(tuple(knowledge.root.facts)))
        self._stored: dict[str, list[str]] = json.loads(cache.get(self._shelf) or "{}")
        self._current: dict[str, list[str]] = {}
        self._changed = False
        self._standing: list[Need] = list(knowledge.naming.definitions)
        self._paths: dict[Context, _Path] = {}

    def recall(self, obligation: Obligation) -> Support | None:
        """What the obligation was proved from, if all of that still stands. Queries are left out."""
        key = self._key(obligation)
        if (keys := self._stored.get(key)) is None:
            return None
        needs = self._path_of(obligation).needs
        if not all(map(needs.__contains__, keys)):
            return None
        self._current[key] = keys
        return frozenset(map(needs.__getitem__, keys))

    def record(self, obligation: Obligation, support: Support) -> None:
        keys = self._path_of(obligation).keys
        self._current[self._key(obligation)] = sorted({keys[need] for need in support if not isinstance(need, str)})
        self._changed = True

    def proved(self, lemma: Lemma) -> None:
        self._standing.append(lemma)

    def save(self) -> None:
        if self._changed:
            older = [(key, needs) for key, needs in self._stored.items() if key not in self._current]
            self._cache.put(self._shelf, json.dumps(self._current | dict(older[:_MOST_KEPT])))

    def _key(self, obligation: Obligation) -> str:
        return _hashed(self._print_of(obligation.hypotheses) + self._print_of(obligation.claim))

    def _path_of(self, obligation: Obligation) -> _Path:
        context = self._knowledge.path_of(obligation.hypotheses)
        path = self._paths.get(context) or self._paths.setdefault(context, _Path(context))
        for need in self._standing[len(path.keys) :]:
            if isinstance(need, Lemma):
                says: Any = (T.and_(*map(context.simplify, need.guard)), context.simplify(need.claim))
            else:
                says = ("defines", need, context.simplify(self._knowledge.naming.definitions[need]))
            path.keys[need] = key = self._print_of(says)
            path.needs.setdefault(key, need)
        return path

    def _print_of(self, x: Any) -> str:
        """A hash of the structure of a term, or of a tuple of terms."""
        if type(x) is not Term and type(x) is not tuple:
            return repr(x)
        if x not in self._prints:
            op, parts = (x.op, x.args) if isinstance(x, Term) else ("", x)
            self._prints[x] = _hashed(repr(parts) if op == "var" else f"{op}({self._joined(parts)})")
        return self._prints[x]

    def _joined(self, parts: Iterable[Any]) -> str:
        return ",".join(map(self._print_of, parts))


def _hashed(text: str) -> str:
    return blake2b(text.encode(errors="surrogatepass"), digest_size=12).hexdigest()

"""Remembers which obligations were proved, and from what, so that an edit pays only for what it changed.

An obligation is known by the structure of its terms, in which a named value is just its name and range. Its
record lists the lemmas that the proof used and the definitions that it opened. It counts as proved again only
if each of those lemmas has been proved in this run, and each of those definitions is the same.
"""

from __future__ import annotations

import json
from collections.abc import Iterable
from hashlib import blake2b
from typing import Any

from ..symbolic.terms import Term
from .cache import Cache, code_digest, digest
from .obligations import Obligation, Setting
from .support import Lemma, Support

_MOST_KEPT = 5000  # records of earlier runs in one setting, beside those of this run


class Records:
    """The records of one setting. They are read at once, and written at once by `save`."""

    def __init__(self, cache: Cache, setting: Setting, solver_version: str) -> None:
        self._cache = cache
        self._prints: dict[Any, str] = {}
        code = code_digest("symbolic/*.py", "engine/*.py")
        self._shelf = digest("records", code, solver_version, self._print_of((*setting.facts, *setting.given)))
        self._stored: dict[str, list[str]] = json.loads(cache.get(self._shelf) or "{}")
        self._current: dict[str, list[str]] = {}
        self._changed = False
        self._keys: dict[Lemma | Term, str] = {}
        self._items: dict[str, Lemma | Term] = {}
        for unknown, body in setting.naming.definitions.items():
            self._note(unknown, self._print_of(("defines", unknown, body)))

    def key(self, obligation: Obligation) -> str:
        return _hashed(self._print_of(obligation.hypotheses) + self._print_of(obligation.claim))

    def recall(self, key: str) -> Support | None:
        """What the obligation was proved from, if all of that still stands. Queries are left out."""
        needs = self._stored.get(key)
        if needs is None or not all(map(self._items.__contains__, needs)):
            return None
        self._current[key] = needs
        return frozenset(map(self._items.__getitem__, needs))

    def record(self, key: str, support: Support) -> None:
        self._current[key] = sorted(self._keys[item] for item in support if not isinstance(item, str))
        self._changed = True

    def proved(self, key: str, lemma: Lemma) -> None:
        self._note(lemma, key)

    def save(self) -> None:
        if self._changed:
            older = [(key, needs) for key, needs in self._stored.items() if key not in self._current]
            self._cache.put(self._shelf, json.dumps(self._current | dict(older[:_MOST_KEPT])))

    def _note(self, item: Lemma | Term, key: str) -> None:
        self._keys[item] = key
        self._items.setdefault(key, item)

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

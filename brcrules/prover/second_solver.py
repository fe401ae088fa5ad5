"""`recheck`: has cvc5 prove the queries of a stored proof again."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from ..errors import BrcError
from ..files import read_json
from ..jobs import run_tasks
from ..verdicts.report import Report
from .archive import INDEX, QUERY_NAME, query_file

# On unbounded integers cvc5 can branch for ever with one setting, and finish at once with another.
# Each setting here has its share of the time.
_TRIES: tuple[tuple[dict[str, str], float], ...] = (
    ({}, 0.1),
    ({"simplification": "none"}, 0.1),
    ({"use-soi": "true"}, 0.1),
    ({}, 0.7),
)
_UNDECIDED = "cvc5 could not decide it in time"


@dataclass(frozen=True)
class Recheck:
    """Of the queries that Z3 showed unsatisfiable, how many cvc5 did too. The others are listed by file."""

    confirmed: int
    contradicted: tuple[str, ...]
    undecided: tuple[str, ...]  # each with the reason

    @property
    def ok(self) -> bool:
        return not self.contradicted and not self.undecided


def recheck(
    folder: str | Path, *, seconds: float = 20, jobs: int = 1, progress: Callable[[str, int, int], None] | None = None
) -> Recheck:
    """Prove the queries that `prove(out=folder)` wrote again with cvc5, in at most `seconds` each."""
    if not 0 < seconds <= 1e6:
        raise BrcError(f"the time for a query must be above 0 and at most a million seconds, not {seconds}")
    try:
        import_module("cvc5")
    except ImportError:
        raise BrcError('`recheck` needs cvc5: run `pip install cvc5`, or `pip install ".[cvc5]"` in a clone') from None
    home = Path(folder) / "queries"
    needed_by = _needed(Path(folder))
    paths = sorted({*home.glob("*.smt2"), *(home / name for name in needed_by)})
    verdicts = {}
    for path, result in run_tasks(lambda path: (path, _decide(path, seconds)), paths, jobs):
        claims = needed_by.get(path.name)
        verdicts[str(path)] = result + (f"; {', '.join(claims)} rest on it" if claims and " " in result else "")
        if progress:
            progress("rechecking", len(verdicts), len(paths))
    return Recheck(
        list(verdicts.values()).count("unsat"),
        tuple(sorted(path for path, result in verdicts.items() if result == "sat")),
        tuple(sorted(f"{path}: {result}" for path, result in verdicts.items() if result not in ("sat", "unsat"))),
    )


def _needed(folder: Path) -> dict[str, list[str]]:
    """Each query that the folder should have, with the claims that rest on it. Format 1 may name no claims."""
    index = folder / "queries" / INDEX
    if not index.is_file():
        raise BrcError(f"cannot read {index}; `prove --out {folder}` writes it")
    needed: dict[str, list[str]] = {name: [] for name in index.read_text("utf-8-sig", "replace").split()}
    for result in Report.from_json(read_json(folder / "report.json")).results:
        for name in result.queries:
            needed.setdefault(name, []).append(result.name)
    if wrong := [name for name in needed if not QUERY_NAME.fullmatch(name)]:
        raise BrcError(f"{folder} lists `{wrong[0]:.60}`, which is not the name of a query")
    return needed


def _decide(path: Path, seconds: float) -> str:
    answers = (_ask_cvc5(path, options, share * seconds) for options, share in _TRIES)
    return next((answer for answer in answers if answer != _UNDECIDED), _UNDECIDED)


def _ask_cvc5(path: Path, options: dict[str, str], seconds: float) -> str:
    import cvc5

    try:
        if not path.exists():
            return "it is missing"
        text = path.read_text(encoding="utf-8-sig")
        solver = cvc5.Solver(cvc5.TermManager())
        solver.setOption("tlimit-per", str(max(1, int(seconds * 1000))))
        for option, value in options.items():
            solver.setOption(option, value)
        parser = cvc5.InputParser(solver)
        parser.setStringInput(cvc5.InputLanguage.SMT_LIB_2_6, text, path.name)
        while not (command := parser.nextCommand()).isNull():
            name = command.getCommandName()
            if name == "check-sat":
                result = solver.checkSat()
                if result.isUnsat() and QUERY_NAME.fullmatch(path.name) and query_file(text) != path.name:
                    return "it is not the query that was proved"
                return "unsat" if result.isUnsat() else "sat" if result.isSat() else _UNDECIDED
            if name not in ("set-logic", "set-info", "declare-const", "declare-fun", "define-fun", "assert"):
                return f"it has the command `{name}`, which no query has"
            command.invoke(solver, parser.getSymbolManager())
    except (OSError, UnicodeError, RuntimeError) as error:
        return f"it cannot be read: {str(error).strip().splitlines()[0]}"
    return "it has no `check-sat`"

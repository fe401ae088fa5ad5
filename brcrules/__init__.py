"""A rule engine and prover for the tiling of broadcast operators on Ascend NPUs.

The names in `__all__` are the public API; everything else may change. Each is imported on first use, so that
a command pays only for the libraries that it needs.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .batch import Plans as Plans
    from .batch import plan_arrays as plan_arrays
    from .batch import plan_many as plan_many
    from .case import Case as Case
    from .conformance.compare import Mismatch as Mismatch
    from .conformance.run import Conformance as Conformance
    from .conformance.run import conform as conform
    from .errors import BrcError as BrcError
    from .evaluate.row import Row as Row
    from .evaluate.row import Violation as Violation
    from .evaluate.row import plan as plan
    from .explanation.account import Explanation as Explanation
    from .explanation.account import explain as explain
    from .explanation.why_not import WhyNot as WhyNot
    from .explanation.why_not import why_not as why_not
    from .exporters.review.page import report as report
    from .exporters.targets import export as export
    from .generator.score import Coverage as Coverage
    from .generator.score import Goal as Goal
    from .generator.score import coverage as coverage
    from .generator.suite import Suite as Suite
    from .generator.suite import generate as generate
    from .language.load import bundled_packs as bundled_packs
    from .language.pack import Pack as Pack
    from .language.pack import load as load
    from .language.source import PackError as PackError
    from .planning import plan_file as plan_file
    from .profiles import chip as chip
    from .profiles import operator as operator
    from .prover.archive import Recheck as Recheck
    from .prover.archive import recheck as recheck
    from .prover.compare import diff as diff
    from .prover.run import prove as prove
    from .simulator.run import simulate as simulate
    from .space import Space as Space
    from .verdicts.report import Report as Report
    from .verdicts.results import Result as Result

# No package here shares its name with a public function: importing it would hide the function.
_HOMES = {
    "batch": ["Plans", "plan_arrays", "plan_many"],
    "case": ["Case"],
    "conformance.compare": ["Mismatch"],
    "conformance.run": ["Conformance", "conform"],
    "errors": ["BrcError"],
    "evaluate.row": ["Row", "Violation", "plan"],
    "explanation.account": ["Explanation", "explain"],
    "explanation.why_not": ["WhyNot", "why_not"],
    "exporters.review.page": ["report"],
    "exporters.targets": ["export"],
    "generator.score": ["Coverage", "Goal", "coverage"],
    "generator.suite": ["Suite", "generate"],
    "language.load": ["bundled_packs"],
    "language.pack": ["Pack", "load"],
    "language.source": ["PackError"],
    "planning": ["plan_file"],
    "profiles": ["chip", "operator"],
    "prover.archive": ["Recheck", "recheck"],
    "prover.compare": ["diff"],
    "verdicts.report": ["Report"],
    "verdicts.results": ["Result"],
    "prover.run": ["prove"],
    "simulator.run": ["simulate"],
    "space": ["Space"],
}
_HOME_OF = {name: module for module, names in _HOMES.items() for name in names}
__all__ = sorted(_HOME_OF)


def __getattr__(name: str) -> Any:
    if name not in _HOME_OF:
        raise AttributeError(f"module 'brcrules' has no attribute '{name}'")
    value = globals()[name] = getattr(import_module(f".{_HOME_OF[name]}", __name__), name)
    return value


def __dir__() -> list[str]:
    return __all__

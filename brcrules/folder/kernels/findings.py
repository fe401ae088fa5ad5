"""What each kind of finding means for the claims, and how one from the runtime becomes a Fault with its place."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..calls import Fault
from ..sources import Folder
from ..toolchain import is_users, places
from .runner import GmTensor, Record

CLAIMS = {
    "no_crash": "The kernel does not crash, or use up its memory.",
    "terminates": "The kernel ends.",
    "no_division_by_zero": "The kernel divides no integer by zero.",
    "indices_in_range": "Every index is inside its array.",
    "no_undefined_value": "No tensor is used before it is set up, and no output rests on memory that was never set.",
    "no_overflow": "No signed integer overflows, and every length and stride fits its field.",
    "fits_chip": "The buffers fit the UB.",
    "accesses_in_bounds": "Every GM and UB access is inside its tensor or buffer.",
    "written_once": "Every output element is written, and by one core.",
    "reads_match_broadcast": "Every output element is computed from the elements that NumPy broadcasting picks.",
    "instruction_limits": "Every call keeps to the documented limits of its instruction, and the chip has it.",
    "queues_balanced": "No queue, flag or lock is waited for in vain, or overfilled.",
}

# Findings are ranked by the harm that they show.
WRONG_RESULT, STRAY_ACCESS, BROKEN_RULE = range(3)


@dataclass(frozen=True)
class FindingKind:
    claim: str
    rank: int
    severity: str = "fault"  # or notice; or strict, which is a notice unless --strict; or unknown


KINDS = {
    "crash": FindingKind("no_crash", WRONG_RESULT),
    "out_of_memory": FindingKind("no_crash", WRONG_RESULT),
    "undeclared_key": FindingKind("no_crash", WRONG_RESULT),
    "not_modelled": FindingKind("no_crash", BROKEN_RULE, "unknown"),
    "hang": FindingKind("terminates", WRONG_RESULT),
    "deadlock": FindingKind("terminates", WRONG_RESULT),
    "division_by_zero": FindingKind("no_division_by_zero", WRONG_RESULT),
    "index_out_of_range": FindingKind("indices_in_range", WRONG_RESULT),
    "unset_tensor": FindingKind("no_undefined_value", STRAY_ACCESS),
    "undefined_output": FindingKind("no_undefined_value", WRONG_RESULT),
    "signed_overflow": FindingKind("no_overflow", STRAY_ACCESS),
    "narrowed": FindingKind("no_overflow", WRONG_RESULT),
    "data_dependent": FindingKind("no_overflow", BROKEN_RULE, "notice"),
    "ub_capacity": FindingKind("fits_chip", BROKEN_RULE),
    "ub_reserve": FindingKind("fits_chip", BROKEN_RULE, "strict"),
    "ub_past_end": FindingKind("accesses_in_bounds", WRONG_RESULT),
    "ub_write_oob": FindingKind("accesses_in_bounds", STRAY_ACCESS),
    "ub_read_oob": FindingKind("accesses_in_bounds", BROKEN_RULE),
    "gm_write_oob": FindingKind("accesses_in_bounds", WRONG_RESULT),
    "gm_read_oob": FindingKind("accesses_in_bounds", STRAY_ACCESS),
    "gm_wild": FindingKind("accesses_in_bounds", WRONG_RESULT),
    "gm_write_padding": FindingKind("accesses_in_bounds", STRAY_ACCESS, "strict"),
    "gm_read_padding": FindingKind("accesses_in_bounds", BROKEN_RULE, "strict"),
    "input_written": FindingKind("accesses_in_bounds", STRAY_ACCESS, "strict"),
    "unwritten": FindingKind("written_once", WRONG_RESULT),
    "write_race": FindingKind("written_once", WRONG_RESULT),
    "written_twice": FindingKind("written_once", BROKEN_RULE),
    "rewritten": FindingKind("written_once", BROKEN_RULE, "strict"),
    "wrong_value": FindingKind("reads_match_broadcast", WRONG_RESULT),
    "special_values": FindingKind("reads_match_broadcast", BROKEN_RULE, "strict"),
    "wrong_source": FindingKind("reads_match_broadcast", WRONG_RESULT),
    "limit": FindingKind("instruction_limits", STRAY_ACCESS),
    "not_on_chip": FindingKind("instruction_limits", STRAY_ACCESS),
    "ub_misaligned": FindingKind("instruction_limits", STRAY_ACCESS),
    "load_rounded_down": FindingKind("instruction_limits", BROKEN_RULE, "strict"),
    "store_rounded_down": FindingKind("instruction_limits", BROKEN_RULE, "strict"),
    "copy_loses_data": FindingKind("instruction_limits", WRONG_RESULT),
    "part_of_an_element": FindingKind("instruction_limits", BROKEN_RULE, "strict"),
    "empty_transfer": FindingKind("instruction_limits", BROKEN_RULE, "strict"),
    "equal_broadcast": FindingKind("instruction_limits", BROKEN_RULE, "strict"),
    "queue_exhausted": FindingKind("queues_balanced", WRONG_RESULT),
    "queue_empty": FindingKind("queues_balanced", WRONG_RESULT),
    "queue_overfull": FindingKind("queues_balanced", BROKEN_RULE),
    "freed_twice": FindingKind("queues_balanced", BROKEN_RULE),
    "flag_never_set": FindingKind("queues_balanced", WRONG_RESULT),
    "lock_unbalanced": FindingKind("queues_balanced", WRONG_RESULT),
    "left_in_queue": FindingKind("queues_balanced", BROKEN_RULE, "strict"),
    "left_allocated": FindingKind("queues_balanced", BROKEN_RULE, "strict"),
    "flag_left_set": FindingKind("queues_balanced", BROKEN_RULE, "strict"),
}
_HARMLESS = ("ub_capacity", "not_on_chip")


def make_fault(kind: str, where: str, message: str, strict: bool, **details: Any) -> Fault:
    meaning = KINDS[kind]
    severity = ("fault" if strict else "notice") if meaning.severity == "strict" else meaning.severity
    return Fault(meaning.claim, kind, where, message, severity, {"rank": meaning.rank, **details})


def has_faults(findings: Sequence[Record]) -> bool:
    """Whether any is a fault that could explain a wrong output."""
    kinds = (KINDS[finding["finding"]] for finding in findings if finding["finding"] not in _HARMLESS)
    return any(kind.severity == "fault" for kind in kinds)


class Locator:
    """Puts findings at the user's lines, and calls buffers by the user's names."""

    def __init__(self, folder: Folder, entry: str) -> None:
        self.folder, self.entry = folder, entry
        self._lines: dict[tuple[Path, int], list[tuple[str, int]]] = {}
        self._places: dict[tuple[object, ...], tuple[str, str]] = {}
        self._names: dict[tuple[str, int], str] = {}

    def learn(self, library: Path, findings: Sequence[Record]) -> None:
        """Looks up all their addresses at once, since each look-up starts a process."""
        addresses = {address for finding in findings for address in finding["trail"]}
        if new := sorted(address for address in addresses if (library, address) not in self._lines):
            for address, lines in zip(new, places(library, new)):
                self._lines[library, address] = [line for line in lines if is_users(line[0])]

    def fault(self, library: Path, finding: Record, tensors: Sequence[GmTensor]) -> Fault:
        if (key := (library, *finding["trail"])) not in self._places:
            self._places[key] = self._place(library, finding["trail"])
        where, inside = self._places[key]
        details = {"core": finding["core"]} if finding.get("core", -1) >= 0 else {}
        subject = "the queue"
        if space := finding.get("space"):
            if space == "gm":
                name = tensors[finding["subject"]].name
            else:
                name = self.buffer_name(finding["file"], finding["line"]) if "file" in finding else "UB"
            subject = f"`{name}`"
            details |= {"space": space, "buffer": name, "touched": finding["touched"], "allowed": finding["allowed"]}
        message = finding["text"].replace("{subject}", subject) + inside
        return make_fault(finding["finding"], where, message, self.folder.settings.strict, **details)

    def _place(self, library: Path, trail: Sequence[int]) -> tuple[str, str]:
        """The innermost line of the operator's own, and the line within a library if the call went on there."""
        lines = [line for address in trail for line in self._lines[library, address]]
        home = self.folder.repository or self.folder.root.parent
        own = next((line for line in lines if Path(os.path.normpath(line[0])).is_relative_to(home)), None)
        if not own:
            return self.entry, ""
        inside = f" (in {Path(lines[0][0]).name}:{lines[0][1]})" if own != lines[0] else ""
        return self.folder.place(*own), inside

    def buffer_name(self, file: str, line: int) -> str:
        """The first argument of the InitBuffer on that line."""
        if not line:
            return "a placed tensor"
        if (file, line) not in self._names:
            text = "".join(self.folder.source_line(f"{file}:{line + more}") for more in range(2))
            match = re.search(r"InitBuffer\s*(?:<[^(]*>)?\(\s*(?:this->)?([^,]+),", text)
            self._names[file, line] = match[1].strip() if match else f"the buffer of line {line}"
        return self._names[file, line]

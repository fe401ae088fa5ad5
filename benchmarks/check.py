"""`brcrules check` on the example operators, against compiling them: CPU time, with our own headers already built."""

import os
import resource
import shutil
import tempfile
from pathlib import Path

import brcrules
from brcrules.folder.code import OperatorCode
from brcrules.folder.sources import open_folder

EXAMPLES = Path(__file__).parent.parent / "examples"
# The most that testing may cost, compiling included, as a multiple of compiling alone.
TARGETS = {"scaled_add": 3, "broadcast_add": 5}


def cpu_time(work, *arguments, **options):
    def used():
        return sum(sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))

    before = used()
    work(*arguments, **options)
    return used() - before


def compile_all(folder):
    """The definition, the host, and the kernel for each dtype and key: the least that runs each once."""
    definition = OperatorCode(open_folder(folder)).definition
    shapes = [[[8], [8]], [[2, 8], [8]], [[0], [0]]]
    cases = [brcrules.Case.of(two, list(one.inputs)) for one in definition.chips[0].combinations for two in shapes]
    assert all(row.ok for row in brcrules.simulate_folder(folder, cases))


def check(folder, prove):
    assert brcrules.check(folder, prove=prove).ok


def main():
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["BRCRULES_CACHE"] = f"{scratch}/cache"

        def fresh(name):
            """A copy at a new path, of which nothing is in the cache."""
            return shutil.copytree(EXAMPLES / name, Path(tempfile.mkdtemp(dir=scratch)) / name)

        first = cpu_time(compile_all, fresh("scaled_add")) - cpu_time(compile_all, fresh("scaled_add"))
        print(f"building the headers and runtime, once: {first:.1f} s")
        missed = False
        for name, target in TARGETS.items():
            compiling = cpu_time(compile_all, fresh(name))
            testing, proving = (cpu_time(check, fresh(name), prove) for prove in (False, True))
            ratio = f"{testing / compiling:.1f} times that (target: at most {target})"
            print(
                f"{name}: compiling {compiling:.1f} s; check --no-proof {testing:.1f} s, {ratio}; check {proving:.1f} s"
            )
            missed |= testing > target * compiling
    return int(missed)


if __name__ == "__main__":
    raise SystemExit(main())

"""`prove` beside the first release, in CPU time: cold, after an edit to a formula, and after an edit to a comment.

The pack extends guide-fixed, and is proved with two inputs in one process. The release is taken from git.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT, RELEASE = Path(__file__).parent.parent, "1a84dfb"
PACK = """extends("guide-fixed")
# {comment}
budget = override(down((ubSize - {reserve}) // (aliveBuf * out.size * DB_LOOP), perBlock))
one_dim.blockNum = override({cores})
"""
CORES = "cdiv(ubOuter, cdiv(ubOuter, coreNum))"
FIRST = {"comment": "A tiler.", "reserve": 0, "cores": CORES}
# Each step has its edit, and how many times as fast as the release it should be.
STEPS = [
    ("cold", {}, 3),
    ("an edit to one path's core count", {"cores": f"min(coreNum, {CORES})"}, 6),
    ("an edit to the budget, which every tile depends on", {"reserve": 256}, 6),
    ("an edit to a comment", {"comment": "A tiler of ours.\n#"}, 9),
]


def cpu_seconds(code, pack, cache):
    command = [sys.executable, "-m", "brcrules", "prove", pack, "--inputs=2", "--jobs=1"]
    env = {**os.environ, "BRCRULES_CACHE": str(cache), "PYTHONDONTWRITEBYTECODE": ""}
    _, status, usage = os.wait4(subprocess.Popen(command, cwd=code, env=env, stdout=subprocess.DEVNULL).pid, 0)
    assert status == 0, "not everything was proved"
    return usage.ru_utime + usage.ru_stime


def main():
    missed = False
    with tempfile.TemporaryDirectory() as folder:
        release, pack, text = Path(folder, "release"), Path(folder, "mine.brc"), FIRST
        release.mkdir()
        archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, check=True, capture_output=True).stdout
        subprocess.run(["tar", "-x"], cwd=release, input=archive, check=True)
        for code in (release, ROOT):
            subprocess.run([sys.executable, "-m", "compileall", "-q", "brcrules"], cwd=code, check=True)
        for name, edit, target in STEPS:
            text = text | edit
            pack.write_text(PACK.format(**text))
            before, now = (cpu_seconds(code, pack, Path(folder, f"cache{k}")) for k, code in enumerate((release, ROOT)))
            print(f"{name}: {now:.2f} s against {before:.1f} s, {before / now:.1f} times as fast (target: {target})")
            missed |= before < target * now
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())

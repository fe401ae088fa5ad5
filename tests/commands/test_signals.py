"""A command that is told to stop does so quietly, and leaves nothing behind."""

import os
import signal
import subprocess
import sys
import time

import pytest
from support import ROOT

# Sends the signal at the moment when a library is first imported.
AT_IMPORT = """
import os, sys
class Trigger:
    def find_spec(self, name, *rest):
        if name == {library!r}:
            os.kill(os.getpid(), {number})
sys.meta_path.insert(0, Trigger())
sys.argv[1:] = ["prove", "starter", "--rank", "1", "--inputs", "1"]
from brcrules.cli import main
main()
"""


@pytest.mark.parametrize("library", ["click", "networkx", "z3"])
def test_ctrl_c_while_libraries_load(library):
    code = AT_IMPORT.format(library=library, number=int(signal.SIGINT))
    done = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, cwd=ROOT, preexec_fn=as_in_a_shell
    )
    assert (done.returncode, done.stderr.strip()) == (130, "interrupted")


def as_in_a_shell():
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # a test runner in the background may have it ignored


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_sigterm_leaves_no_temporary_folder(tmp_path, jobs):
    command = [sys.executable, "-m", "brcrules", "prove", "atvoss", "--no-cache", "--jobs", jobs]
    environment = {**os.environ, "TMPDIR": str(tmp_path)}
    run = subprocess.Popen(command, env=environment, cwd=ROOT, stderr=subprocess.PIPE, text=True)
    try:
        while not any(path.is_dir() for path in tmp_path.iterdir()):
            assert run.poll() is None
            time.sleep(0.05)
        time.sleep(0.2)
        run.terminate()
        assert (run.communicate(timeout=60)[1].strip(), run.returncode) == ("interrupted", 143)
    finally:
        run.kill()
    assert list(tmp_path.iterdir()) == []

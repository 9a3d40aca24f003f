"""Stopping a command in the middle of its work."""

import signal
import subprocess
import sys
from functools import partial


def stopped(graph, sent, *options):
    """Signal an endless fit of a graph that has a self-loop. Returns its status and its messages."""
    command = [sys.executable, "-m", "hypergraph_xmc", "communities", graph, *options]
    command += "--num-walks", "100000", "--walk-length", "5000"
    # A job in a shell's background would ignore Ctrl-C.
    listen = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=listen) as process:
        try:
            assert any("Self-loops" in line for line in process.stderr)
            # Python drops a signal's exception if it is raised within a finaliser.
            for _ in range(3):
                process.send_signal(sent)
                try:
                    messages = process.communicate(timeout=20)[1]
                except subprocess.TimeoutExpired:
                    continue
                return process.returncode, messages
            raise AssertionError("The command did not stop.")
        finally:
            process.kill()

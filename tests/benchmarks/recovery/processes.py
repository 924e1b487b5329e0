"""Calls in another process, which may be another Python: the peers need an older one than evoframe does.

PEERS_PYTHON is the command that starts theirs, such as "micromamba run -n peers python".
That Python imports this folder and never evoframe, so the folder keeps to the syntax of 3.11.
"""

import atexit
import faulthandler
import os
import pickle
import shlex
import subprocess
import sys
import warnings
from pathlib import Path

OUR_PYTHON = [sys.executable]
PEERS_PYTHON = shlex.split(os.environ.get("PEERS_PYTHON", "")) or OUR_PYTHON


class Process:
    """Keeps a method's libraries, signal handlers, printing and crashes from the others."""

    def __init__(self, python):
        environment, pipe = os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])}, subprocess.PIPE
        self._child = subprocess.Popen([*python, "-m", __name__], stdin=pipe, stdout=pipe, env=environment)
        atexit.register(self._child.communicate)  # it ends when its input does

    def __call__(self, function, *arguments, patience=3600):
        """Raises EOFError if the process has crashed, or has ended itself after `patience` seconds."""
        pickle.dump((function, arguments, patience), self._child.stdin)
        self._child.stdin.flush()
        return pickle.load(self._child.stdout)


def serve():
    warnings.simplefilter("ignore")
    calls, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    for standard in 0, 1:  # peers print, and Julia makes its input non-blocking
        os.dup2(os.open(os.devnull, os.O_RDWR), standard)
    while calls.peek():
        function, arguments, patience = pickle.load(calls)
        faulthandler.dump_traceback_later(patience, exit=True)
        pickle.dump(function(*arguments), answers)
        faulthandler.cancel_dump_traceback_later()
        answers.flush()


if __name__ == "__main__":
    serve()

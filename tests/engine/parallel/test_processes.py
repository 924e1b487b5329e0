import os
import subprocess
import sys
import time
from concurrent.futures import wait

from evoframe.engine.parallel.processes import Processes
from long_runs import all_end

PARENT = """
import os, time
from evoframe.engine.parallel.processes import Processes
parent = os.getpid()
pool = Processes(1, lambda: setattr(os, 'getppid', lambda: parent))  # as on Windows
print(pool.submit(os.getpid).result(), flush=True)
pool.submit(time.sleep, 600).result()
"""


def test_a_worker_does_not_outlive_a_killed_parent():
    command = [sys.executable, "-c", PARENT]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as parent:
        worker = int(parent.stdout.readline())
        parent.kill()
        # The worker shares the pipe, which ends only when the worker does.
        assert parent.communicate(timeout=60)[0] == b""
    assert worker != parent.pid


def test_shutting_down_does_not_wait_for_a_task():
    with Processes(1) as pool:
        worker = pool.submit(os.getpid).result()
        task = pool.submit(time.sleep, 600)
    assert all_end([worker])
    assert task.cancelled() or wait([task], timeout=60).done

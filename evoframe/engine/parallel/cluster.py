"""Dask as an executor whose workers hold a job's setup, those that join or restart later included."""

from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import ExitStack, contextmanager
from typing import Any

from evoframe.engine.parallel.worker import Job, accept, forget
from evoframe.errors import EvoframeError

try:
    from distributed import Client, WorkerPlugin
except ImportError:
    raise EvoframeError('a cluster needs Dask: pip install "evoframe[dask]"') from None

CONNECT_SECONDS = 10


class JobPlugin(WorkerPlugin):
    """Scattered data would not do: Dask drops spare copies, and loses it with its last holder."""

    def __init__(self, job: Job) -> None:
        self.job = job

    def setup(self, worker: Any) -> None:
        accept(self.job)

    def teardown(self, worker: Any) -> None:
        forget(self.job.id)


@contextmanager
def dask_executor(cluster: Any, job: Job) -> Iterator[Executor]:
    with ExitStack() as stack:
        client = stack.enter_context(_connect(cluster)) if isinstance(cluster, str) else cluster
        if not isinstance(client, Client):
            raise EvoframeError(f"executor must be an Executor, a Dask client or an address, not {cluster!r}")
        _require_open(client)
        name = f"evoframe-{job.id}"
        try:
            client.register_plugin(JobPlugin(job), name)
        except ImportError as error:
            raise EvoframeError(f"the scheduler and every worker need evoframe installed: {error}") from None
        try:
            yield client.get_executor(pure=False)
        except Exception:
            _require_open(client)  # a closed client fails in many ways, none of which says so
            raise
        finally:
            if client.status == "running":
                client.unregister_worker_plugin(name)


def _require_open(client: Any) -> None:
    if client.status != "running":
        raise EvoframeError(
            "the Dask client was closed, or lost its scheduler, before the work was done; "
            "work that has an `out` folder can go on from there"
        ) from None


def _connect(address: str) -> Any:
    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise EvoframeError(f"cannot reach a Dask scheduler at {address}: {error}") from None

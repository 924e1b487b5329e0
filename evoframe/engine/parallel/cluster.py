"""Dask as an executor whose workers hold a job's brief, those that join or restart later included."""

from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import ExitStack, contextmanager
from typing import Any

from evoframe.engine.parallel import briefs
from evoframe.errors import EvoframeError

try:
    from distributed import Client, WorkerPlugin
except ImportError:
    raise EvoframeError('a cluster needs Dask: pip install "evoframe[dask]"') from None

CONNECT_SECONDS = 10


class Briefing(WorkerPlugin):
    """Scattered data would not do: Dask drops spare copies, and loses it with its last holder."""

    def __init__(self, brief: briefs.Brief) -> None:
        self.brief = brief

    def setup(self, worker: Any) -> None:
        briefs.accept(self.brief)

    def teardown(self, worker: Any) -> None:
        briefs.forget(self.brief.job)


@contextmanager
def briefed(cluster: Any, brief: briefs.Brief) -> Iterator[Executor]:
    with ExitStack() as stack:
        client = stack.enter_context(_connect(cluster)) if isinstance(cluster, str) else cluster
        if not isinstance(client, Client):
            raise EvoframeError(f"executor must be an Executor, a Dask client or an address, not {cluster!r}")
        name = f"evoframe-{brief.job}"
        try:
            client.register_plugin(Briefing(brief), name)
        except ImportError as error:
            raise EvoframeError(f"the scheduler and every worker need evoframe installed: {error}") from None
        stack.callback(client.unregister_worker_plugin, name)
        yield client.get_executor(pure=False)


def _connect(address: str) -> Any:
    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise EvoframeError(f"cannot reach a Dask scheduler at {address}: {error}") from None

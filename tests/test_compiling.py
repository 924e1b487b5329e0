import importlib
import os
import re
import sys
import time

import numpy as np
import pytest

from evoframe.compiling import announce_compiling, compile_seconds, kernel

CALLER = """
import tools
from evoframe.compiling import kernel
from settings import OFFSET, TABLE

@kernel
def compute(x):
    return tools.scaled(x) + OFFSET + TABLE[0]
"""
TOOLS = """
import settings
from evoframe.compiling import inner

@inner
def scaled(x):
    return {} * x * settings.GAIN
"""
SETTINGS = "import numpy as np\nOFFSET, TABLE, GAIN = {}, np.array([{}]), 1\n"


class Project:
    """A user's three modules."""

    def __init__(self, folder):
        self.folder = folder
        (folder / "caller.py").write_text(CALLER)
        self.write()

    def write(self, factor=2, offset=1, entry=0, more=""):
        (self.folder / "tools.py").write_text(TOOLS.format(factor))
        (self.folder / "settings.py").write_text(SETTINGS.format(offset, entry) + more)
        importlib.invalidate_caches()

    def compute(self):
        """The value, and whether it took compiling."""
        announced = []
        with announce_compiling(lambda: announced.append(True)):
            return importlib.import_module("caller").compute(10), bool(announced)

    def afresh(self):
        self.forget()
        return self.compute()

    def forget(self):
        for name in ("caller", "tools", "settings"):
            sys.modules.pop(name, None)

    def cached(self, pattern):
        return list((self.folder / "__pycache__").glob(pattern))


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr("numba.config.CACHE_DIR", "")
    project, before = Project(tmp_path), compile_seconds()
    assert project.afresh() == (21, True)
    assert compile_seconds() > before
    yield project
    project.forget()


def test_disk_cache_follows_exactly_what_a_kernel_uses(project):
    for edit, expected in [
        ({"more": "UNRELATED = 5"}, (21, False)),
        ({"factor": 3}, (31, True)),
        ({"offset": 2}, (22, True)),
        ({"entry": 100}, (121, True)),
        ({"more": "GAIN = 5"}, (101, True)),
        ({}, (21, False)),
    ]:
        project.write(**edit)
        assert project.afresh() == expected


def test_a_kernel_may_use_lazy_imports(project):
    (project.folder / "caller.py").write_text(
        re.sub("^(?=import tools|from settings)", "lazy ", CALLER, flags=re.M)
    )
    assert project.afresh() == (21, True)
    assert project.afresh() == (21, False)
    project.write(offset=2)
    assert project.afresh() == (22, True)


def test_a_reload_gives_the_new_code(project):
    project.write(factor=3)
    for name in ("tools", "caller"):
        importlib.reload(sys.modules[name])
    assert project.compute() == (31, True)


def test_half_a_reload_leaves_nothing_stale_on_disk(project):
    project.write(more="GAIN = 5")
    for name in ("settings", "caller"):  # the compiled function in tools keeps the old gain
        importlib.reload(sys.modules[name])
    project.compute()
    assert project.afresh() == (101, True)


def test_an_edit_between_import_and_first_call_leaves_nothing_stale_on_disk(project):
    project.forget()
    importlib.import_module("caller")
    project.write(factor=3)
    assert project.compute()[0] == 21
    assert project.afresh() == (31, True)


def test_a_damaged_cache_rebuilds_itself(project):
    for pattern, damage in [
        ("*.nbc", lambda content: content[:300] + bytes(900) + content[1200:]),
        ("*.nbi", lambda content: b""),
        ("*.sha256", lambda content: content[:5]),
    ]:
        [file] = project.cached(pattern)
        file.write_bytes(damage(file.read_bytes()))
        assert project.afresh() == (21, True)
        assert project.afresh() == (21, False)


def test_outdated_versions_are_cleared_away(project):
    old = project.cached("*")
    for file in old:
        os.utime(file, (time.time() - 10**6,) * 2)
    project.write(factor=3)
    project.afresh()
    assert len(project.cached("*")) == len(old)
    assert not any(file.exists() for file in old)


def test_closures_do_not_share_code():
    def adding(table):
        return kernel(lambda x: x + table[0])

    assert [adding((number,))(1) for number in (1, 2)] == [2, 3]


@pytest.mark.parametrize("failing", ["os.makedirs", "os.replace"])
def test_kernels_work_where_nothing_can_be_written(monkeypatch, failing):
    def refuse(*_, **__):
        raise PermissionError

    monkeypatch.setattr(failing, refuse)

    @kernel(inline="always")
    def ratio(a, b):
        return a / b

    assert ratio(1.0, 0.0) == np.inf
    assert np.isnan(ratio(0.0, 0.0))

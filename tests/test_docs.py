"""Runs the Python examples of each page, top to bottom, beside a copy of docs/examples."""

import re
import shutil
import sys
from pathlib import Path
from types import ModuleType

import pytest

import evoframe
import evoframe.formula
from evoframe.cli import COMMANDS, main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)


def read(page):
    return page.read_text()


@pytest.mark.parametrize("page", [p for p in PAGES if BLOCK.search(read(p))], ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "docs" / "examples", tmp_path / "docs" / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    monkeypatch.setitem(sys.modules, "__main__", script := ModuleType("__main__"))
    text = read(page)
    for block in BLOCK.finditer(text):
        # Padded, so that a traceback shows the page's own lines.
        source = "\n" * text.count("\n", 0, block.start(1)) + block[1]
        exec(compile(source, str(page), "exec"), vars(script))


def test_links_lead_to_files():
    prose = {page: re.sub(r"```.*?```|`[^`\n]*`", "", read(page), flags=re.DOTALL) for page in PAGES}
    links = [(page, link) for page in PAGES for link in re.findall(r"\]\(([^)#:]+)[)#]", prose[page])]
    assert [f"{page.name}: {link}" for page, link in links if not (page.parent / link).exists()] == []


def test_every_public_name_is_in_the_reference():
    reference = read(ROOT / "docs" / "python.md")
    assert [name for name in evoframe.__all__ if not re.search(rf"`@?{name}\b", reference)] == []


def test_evoframe_formula_exports_what_its_page_lists():
    first_cells = re.findall(r"^\|([^|]*)", read(ROOT / "docs" / "formula-api.md"), re.MULTILINE)
    exported = re.findall(r" as (\w+)", read(Path(evoframe.formula.__file__)))
    assert set(exported) == set(re.findall(r"`(\w+)`", "".join(first_cells)))


@pytest.mark.parametrize("name", COMMANDS)
def test_every_option_is_in_the_manual(name):
    manual = "".join(map(read, PAGES))
    flags = [flag for option in main.get_command(None, name).params for flag in option.opts]
    assert f"evoframe {name}" in read(ROOT / "docs" / "cli.md")
    assert [flag for flag in flags if flag.startswith("--") and flag not in manual] == []

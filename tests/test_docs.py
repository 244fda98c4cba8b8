"""Every example in the docs and docstrings runs. Blocks marked bash, which install, are for CI."""

import ast
import doctest
import importlib
import os
import pkgutil
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import measure_properties
import pytest
from conftest import ROOT

import simext

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
MODULES = sorted(
    {
        m.name
        for m in pkgutil.walk_packages(simext.__path__, "simext.")
        if not re.search(r"__main__|\.lib", m.name)
    }
)


def blocks(page, language):
    return "\n".join(re.findall(rf"(?s)```{language}\n(.*?)```", page.read_text("utf-8")))


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable), prepend=os.pathsep)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name
)
def test_python_examples(page, checkout):
    code = blocks(page, "python")
    outcome = doctest.DocTestRunner().run(
        doctest.DocTestParser().get_doctest(code, {}, page.name, None, 0)
    )
    assert outcome.attempted and not outcome.failed


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "sh")], ids=lambda page: page.name
)
def test_shell_examples(page, checkout):
    if "cc " in blocks(page, "sh") and not shutil.which("cc"):
        pytest.skip("needs a C compiler")
    done = subprocess.run(["bash", "-ec", blocks(page, "sh")], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_docstrings():
    """Read from the source, since doctest skips public names, whose module is simext."""
    runner, kinds = doctest.DocTestRunner(), ast.Module | ast.ClassDef | ast.FunctionDef
    for module in map(importlib.import_module, MODULES):
        source = Path(module.__file__).read_text("utf-8") if module.__file__.endswith("py") else ""
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, kinds) and (text := ast.get_docstring(node)):
                name = f"{module.__name__}.{getattr(node, 'name', '')}"
                runner.run(doctest.DocTestParser().get_doctest(text, vars(module), name, None, 0))
    assert runner.tries > 30 and not runner.failures


def test_links():
    for page in PAGES:
        for target in re.findall(r"\]\(([^)#]+)[^)]*\)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"


def test_the_listed_properties_hold():
    page = (ROOT / "docs/measures.md").read_text("utf-8").partition("<!-- properties -->\n")[2]
    listed = page.partition("<!-- end")[0].splitlines()
    assert len(listed) > 20 and set(listed) <= set(measure_properties.table().splitlines())


def test_one_version():
    assert (
        tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
        == simext.__version__
    )
    assert f"set(VERSION {simext.__version__})" in (ROOT / "csrc/CMakeLists.txt").read_text()

"""The package declares what it imports, and explains what it offers."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

import wiperqc
from wiperqc import detectors, evaluation, simulator

ROOT = Path(__file__).parents[1]


def imported_packages():
    for path in (ROOT / "wiperqc").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                for name in [node.module] if isinstance(node, ast.ImportFrom) else [each.name for each in node.names]:
                    yield name.partition(".")[0]


def test_every_imported_package_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    declared = {re.match(r"[\w-]+", each)[0] for each in (*project["dependencies"], *extras["dask"], *extras["pyod"])}
    owners = packages_distributions()
    foreign = set(imported_packages()) - sys.stdlib_module_names - {"wiperqc"}
    assert {name for name in foreign if not declared & {owner.lower() for owner in owners[name]}} == set()


@pytest.mark.parametrize("package", [wiperqc, detectors, evaluation, simulator], ids=lambda each: each.__name__)
def test_every_public_function_and_class_has_an_example(package):
    public = [getattr(package, name) for name in getattr(package, "__all__", dir(package))]
    assert [each.__name__ for each in public if callable(each) and ">>>" not in (each.__doc__ or "")] == []

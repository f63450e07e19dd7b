"""Imports point one way."""

import ast
import sys

import pytest

from .support import ROOT

ENGINE = "surrogate_engine"
FORBIDDEN = {
    f"{ENGINE}/geometry": {"models", "analysis", "meshes"},
    f"{ENGINE}/models": {"meshes"},
    f"{ENGINE}/analysis": {"meshes"},
    f"{ENGINE}/meshes": {"models", "analysis"},
    ENGINE: {"trainer", "samples", "benchmarks", "paraview"},
    "trainer": {"samples", "benchmarks", "paraview_plugin"},
}


def imported(folder):
    """The first name of each module that the folder's files import."""
    for path in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from ((alias.name.split(".")[0], 0) for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module:
                yield node.module.split(".")[0], node.level


@pytest.mark.parametrize("folder", FORBIDDEN)
def test_no_import_points_back(folder):
    is_inner = "/" in folder
    assert (
        not {name for name, level in imported(folder) if is_inner or not level} & FORBIDDEN[folder]
    )


def test_the_plugin_needs_only_what_paraview_has():
    allowed = {
        *sys.stdlib_module_names,
        "numpy",
        "paraview",
        "vtkmodules",
        "aisurrogate",
        "paraview_plugin",
    }
    assert {name for name, level in imported("paraview_plugin") if not level} <= allowed

"""Imports between the top-level folders run one way."""

import ast

import pytest
from support import ROOT

LEVELS = {
    "diagnostics": 0,
    "ir": 0,
    "dialects": 1,
    "analysis": 2,
    "rewriting": 3,
    "checkers": 3,
    "transforms": 4,
    "frontends": 4,
    "targets": 4,
    "runtime": 4,
    "vm": 5,
    "xdsl-opt-plugins": 6,
    "cli": 7,
}


def upward_imports(folder, depth, source):
    """What a file, `depth` folders below the project's root, must not import."""
    for node in ast.walk(ast.parse(source)):
        if not isinstance(node, ast.ImportFrom):
            continue
        if node.level == 0 and (node.module or "").startswith("lowerdeck"):
            yield f"line {node.lineno}: {node.module} is not a relative import"
        elif node.level == depth + 1:
            names = [node.module] if node.module else [alias.name for alias in node.names]
            for name in names:
                other = name.split(".")[0].replace("plugins", "xdsl-opt-plugins")
                if LEVELS[other] > LEVELS[folder]:
                    yield f"line {node.lineno}: {name}"


@pytest.mark.parametrize("folder", LEVELS)
def test_imports_point_down(folder):
    for path in (ROOT / folder).rglob("*.py"):
        depth = len(path.relative_to(ROOT).parts) - 1
        assert not list(upward_imports(folder, depth, path.read_text())), path


def test_an_upward_import_is_caught():
    assert list(upward_imports("dialects", 1, "from ..analysis import loops"))

"""Imports run one way, between folders and between files, and only `ir/` knows xDSL's insides."""

import ast
import graphlib
import inspect
import tomllib
from functools import cache
from importlib import import_module
from pathlib import Path

import pytest
from support import ROOT
from xdsl.parser import Parser

ORDER = [
    "diagnostics",
    "runtime",
    "ir",
    "dialects",
    "analysis",
    "rewriting",
    "checkers",
    "frontends",
    "transforms",
    "targets",
    "vm",
    "plugins",
    "cli",
]
"""Each package may import from those before it."""

XDSL_CORE = [
    "ir.core",
    "irdl.operations",
    "context",
    "printer",
    "builder",
    "pattern_rewriter",
    "parser.core",
    "parser.attribute_parser",
    "parser.base_parser",
    "parser.generic_parser",
    "dialects.builtin",
    "dialects.llvm",
]
"""The modules of the objects that we handle."""


@cache
def project():
    """The syntax tree of each source file, by its path within `lowerdeck`."""
    trees = {}
    for package in ORDER:
        folder = ROOT / ("xdsl-opt-plugins" if package == "plugins" else package)
        for path in sorted(folder.rglob("*.py")):
            trees[Path(package, path.relative_to(folder))] = ast.parse(path.read_text())
    return trees


def planted(sources):
    return {Path(path): ast.parse(text) for path, text in sources.items()}


def imports(path, trees):
    """Our files that one names in an import: in a function too, or only for type checking."""
    for node in ast.walk(trees[path]):
        if isinstance(node, ast.ImportFrom) and node.level:
            module = path.parents[node.level - 1].joinpath(*(node.module or "").split("."))
            for alias in node.names:
                yield file_of(module / alias.name, trees) or file_of(module, trees)


def file_of(module, trees):
    candidates = Path(f"{module}.py"), module / "__init__.py"
    return next((path for path in candidates if path in trees), None)


def absolute_imports(trees):
    """pyright cannot follow these, and `imports` does not look for them."""
    return [
        f"{path}:{node.lineno}"
        for path, tree in trees.items()
        for node in ast.walk(tree)
        if isinstance(node, ast.Import | ast.ImportFrom)
        and any(word.partition(".")[0] == "lowerdeck" for word in ast.unparse(node).split())
    ]


def upward_imports(trees):
    return sorted(
        {
            f"{path} imports {other}"
            for path in trees
            for other in imports(path, trees)
            if ORDER.index(other.parts[0]) > ORDER.index(path.parts[0])
        }
    )


def import_cycle(trees):
    """Files of which each imports the one before, if there are any."""
    try:
        graphlib.TopologicalSorter({path: list(imports(path, trees)) for path in trees}).prepare()
    except graphlib.CycleError as error:
        return [str(path) for path in error.args[1]]
    return []


def is_private(name):
    return name.startswith("_") and not name.endswith("__") and name != "_"


def private_members(tree):
    """What the classes in a tree define: methods, fields, and attributes that they assign."""
    names = set()
    for cls in (node for node in ast.walk(tree) if isinstance(node, ast.ClassDef)):
        for node in cls.body:
            match node:
                case ast.FunctionDef(name) | ast.ClassDef(name):
                    names.add(name)
                case ast.AnnAssign(ast.Name(name)) | ast.Assign([ast.Name(name)]):
                    names.add(name)
        names |= {node.attr for node in own_attributes(cls)}
    return set(filter(is_private, names))


def own_attributes(tree):
    return {
        node
        for node in ast.walk(tree)
        if isinstance(node, ast.Attribute)
        and is_private(node.attr)
        and ast.unparse(node.value) in ("self", "cls", "super()")
    }


@cache
def members_of(module_or_class):
    return private_members(ast.parse(inspect.getsource(module_or_class)))


def private_uses(tree, namespace):
    """The private names of xDSL's that a module imports, inherits, or takes from another object."""
    own = own_attributes(tree)
    core = set().union(*(members_of(import_module(f"xdsl.{name}")) for name in XDSL_CORE))
    for node in ast.walk(tree):
        match node:
            case ast.Attribute(attr=name) if name in core and node not in own:
                yield name
            case ast.Call(ast.Name("getattr" | "setattr"), [_, ast.Constant(name), *_]) if (
                name in core
            ):
                yield name
            case ast.ImportFrom(str(module), aliases) if module.startswith("xdsl"):
                yield from filter(is_private, (alias.name for alias in aliases))
            case ast.ClassDef(name) if name in namespace:
                bases = [
                    base for base in namespace[name].__mro__ if base.__module__.startswith("xdsl.")
                ]
                yield from private_members(node) & set().union(*map(members_of, bases))


def test_imports_are_relative():
    assert absolute_imports(project()) == []


def test_folders_import_only_those_before_them():
    assert upward_imports(project()) == []


def test_no_files_import_each_other():
    assert import_cycle(project()) == []


def test_only_ir_touches_the_private_parts_of_xdsl():
    found = {}
    for path, tree in project().items():
        parts = [part for part in path.with_suffix("").parts if part != "__init__"]
        module = import_module(".".join(["lowerdeck", *parts]))
        if parts[0] != "ir" and (names := set(private_uses(tree, vars(module)))):
            found[str(path)] = names
    assert found == {}


def test_the_order_names_every_package():
    packages = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]
    assert set(packages["package-dir"]) == {f"lowerdeck.{name}" for name in ORDER}


@pytest.mark.parametrize("text", ["import lowerdeck.ir", "from lowerdeck import ir"])
def test_an_absolute_import_is_caught(text):
    assert absolute_imports(planted({"vm/a.py": text})) == ["vm/a.py:1"]


@pytest.mark.parametrize("text", ["from ..transforms import b", "from ..transforms.b import f"])
def test_an_upward_import_is_caught(text):
    trees = planted({"frontends/a.py": text, "transforms/b.py": ""})
    assert upward_imports(trees) == ["frontends/a.py imports transforms/b.py"]


@pytest.mark.parametrize(
    "text",
    [
        "from . import a",
        "from ..ir.a import f",
        "def g():\n    from .a import f",
        "if TYPE_CHECKING:\n    from .a import f",
    ],
)
def test_a_cycle_is_caught(text):
    sources = {"ir/a.py": "from . import name", "ir/__init__.py": "from .b import name"}
    assert import_cycle(planted({**sources, "ir/b.py": ""})) == []
    assert set(import_cycle(planted({**sources, "ir/b.py": text}))) == {*sources, "ir/b.py"}


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("def f(op): return op._operands", ["_operands"]),
        ("def f(op): return getattr(op, '_next_op')", ["_next_op"]),
        ("class P(Parser):\n    def f(self): return self._current_token", ["_current_token"]),
        ("class P(Parser):\n    def _resume_from(self, at): pass", ["_resume_from"]),
        ("class Unrelated:\n    def f(self): return self._operands", []),
    ],
)
def test_a_private_use_is_caught(text, names):
    exec(text, namespace := {"Parser": Parser})
    assert list(private_uses(ast.parse(text), namespace)) == names

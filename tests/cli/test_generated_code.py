"""Our command's short cuts through the standard library, which must change nothing but the time."""

import dataclasses
import os
import py_compile
import re
import sys
from dataclasses import FrozenInstanceError, dataclass, field
from importlib import import_module
from inspect import isfunction, signature
from types import ModuleType
from typing import NamedTuple, get_type_hints

import pytest
from lowerdeck.cli.generated_code import keeping_generated_code
from lowerdeck.cli.importing import importing_directly
from lowerdeck.cli.late_methods import writing_methods_late

PATTERN = r"(?s)(?P<word>[a-zé]+)(\d{2,})?(?P<rest>.*)"


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("LOWERDECK_CACHE", str(tmp_path))
    return tmp_path


def _define_one_of_each():
    with keeping_generated_code():

        @dataclass(frozen=True)
        class Point:
            x: int
            y: int = 2

        class Pair(NamedTuple):
            left: "int"
            right: str = ""

        class Lexer:
            word = re.compile(PATTERN, re.I)

    assert Point(1) == Point(1, 2) != Point(2) and repr(Point(1)).endswith("Point(x=1, y=2)")
    assert Pair(1) == (1, "") and get_type_hints(Pair) == {"left": int, "right": str}
    assert Lexer.word == re.compile(PATTERN, re.I)
    found = Lexer.word.match("CafÉ12\n!")
    assert (found["word"], found[2], found.lastgroup) == ("CafÉ", "12", "rest")


def test_generated_code_is_compiled_once(cache):
    _define_one_of_each()
    (kept,) = cache.iterdir()
    first = kept.stat().st_ino
    _define_one_of_each()
    assert kept.stat().st_ino == first


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:-9] + b"?" * 9])
def test_damaged_code_is_made_again(damage, cache):
    _define_one_of_each()
    (kept,) = cache.iterdir()
    kept.write_bytes(damaged := damage(kept.read_bytes()))
    _define_one_of_each()
    assert kept.read_bytes() != damaged


def test_a_cache_that_cannot_be_written_stops_nothing(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("LOWERDECK_CACHE", str(tmp_path / "file" / "cache"))
    _define_one_of_each()


def test_the_pattern_of_a_function_is_not_kept(cache):
    with keeping_generated_code():
        assert re.compile("from the input").match("from the input")
    assert list(cache.iterdir()) == []


def test_the_standard_library_is_left_as_it_was(cache):
    before = dict(vars(dataclasses)), re.compile, list(sys.meta_path)
    with importing_directly(), keeping_generated_code(), writing_methods_late():
        assert re.compile is not before[1]
    assert (vars(dataclasses), re.compile, sys.meta_path) == before


@pytest.mark.parametrize("slots", [False, True])
def test_late_methods_are_the_usual_ones(slots):
    with writing_methods_late():

        @dataclass(frozen=True, order=True, slots=slots)
        class Point:
            x: int
            notes: list = field(default_factory=list, compare=False)

    class Derived(Point):
        pass

    for cls in (Derived, Point):  # A subclass is the first to call each.
        point = cls(1)
        point.notes.append(point)
        assert point == cls(1) != cls(2) > point and hash(point) == hash((1,))
        assert repr(point) == f"{cls.__qualname__}(x=1, notes=[...])"
        with pytest.raises(FrozenInstanceError, match="assign"):
            point.x = 2
        with pytest.raises(FrozenInstanceError, match="delete"):
            del point.x
    assert isfunction(vars(Point)["__eq__"])


def test_a_late_constructor_has_its_signature():
    fields = {"__annotations__": {"x": int}, "x": 1, "__module__": importing_directly.__module__}
    with writing_methods_late():
        point = dataclass(type("Point", (), fields))
    assert not isfunction(vars(point)["__init__"])
    assert str(signature(point)) == "(x: int = 1) -> None" and point().x == 1


def test_a_users_mistake_in_a_dataclass_is_told_at_once():
    with writing_methods_late(), pytest.raises(TypeError, match="non-default"):
        dataclass(type("Point", (), {"__annotations__": {"x": int, "y": int}, "x": 1}))


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Imports a module afresh from `tmp_path`, as though that were one of our packages."""
    package = ModuleType("lowerdeck.trial")
    package.__path__ = [str(tmp_path)]
    monkeypatch.setitem(sys.modules, package.__name__, package)

    def load(name):
        with importing_directly():
            import_module(f"lowerdeck.trial.{name}")
        return sys.modules.pop(f"lowerdeck.trial.{name}")

    return load


def _write_with_bytecode(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    by_time = py_compile.PycInvalidationMode.TIMESTAMP
    py_compile.compile(path, dfile="before_it_was_moved.py", invalidation_mode=by_time)


@pytest.mark.parametrize("file", ["a.py", "a/__init__.py"])
def test_a_module_is_imported_as_python_would(file, load, tmp_path):
    _write_with_bytecode(source := tmp_path / file, "def f(): pass")
    module = load("a")
    assert type(module.__loader__).__module__ == importing_directly.__module__
    assert module.__file__ == module.f.__code__.co_filename == str(source)
    assert getattr(module, "__path__", None) == (None if file == "a.py" else [str(source.parent)])


@pytest.mark.parametrize(("text", "later"), [("x = 2", 1), ("x = 1 + 1", 0)])
def test_an_edited_module_is_read_again(text, later, load, tmp_path):
    _write_with_bytecode(source := tmp_path / "a.py", "x = 1")
    time = source.stat().st_mtime + later
    source.write_text(text)
    os.utime(source, (time, time))
    assert load("a").x == 2


def test_bytecode_without_its_source_is_no_module(load, tmp_path):
    _write_with_bytecode(tmp_path / "a.py", "")
    (tmp_path / "a.py").unlink()
    with pytest.raises(ModuleNotFoundError):
        load("a")

"""Our command's short cuts through the standard library, which must change nothing but the time."""

import dataclasses
from dataclasses import FrozenInstanceError, dataclass, field
from inspect import isfunction, signature
from typing import NamedTuple, get_type_hints

import pytest
from lowerdeck.cli.generated_code import keeping_generated_code
from lowerdeck.cli.late_methods import writing_methods_late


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

    assert Point(1) == Point(1, 2) != Point(2) and repr(Point(1)).endswith("Point(x=1, y=2)")
    assert Pair(1) == (1, "") and get_type_hints(Pair) == {"left": int, "right": str}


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


def test_the_standard_library_is_left_as_it_was(cache):
    before = dict(vars(dataclasses))
    with keeping_generated_code(), writing_methods_late():
        assert vars(dataclasses) != before
    assert vars(dataclasses) == before


@pytest.mark.parametrize("slots", [False, True])
def test_late_methods_are_the_usual_ones(slots):
    with writing_methods_late():

        @dataclass(frozen=True, order=True, slots=slots)
        class Point:
            __module__ = writing_methods_late.__module__
            x: int
            notes: list = field(default_factory=list, compare=False)

    class Derived(Point):
        pass

    assert not isfunction(vars(Point)["__eq__"])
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
    fields = {"__annotations__": {"x": int}, "x": 1, "__module__": writing_methods_late.__module__}
    with writing_methods_late():
        point = dataclass(type("Point", (), fields))
    assert not isfunction(vars(point)["__init__"])
    assert str(signature(point)) == "(x: int = 1) -> None" and point().x == 1


def test_a_users_mistake_in_a_dataclass_is_told_at_once():
    with writing_methods_late(), pytest.raises(TypeError, match="non-default"):
        dataclass(type("Point", (), {"__annotations__": {"x": int, "y": int}, "x": 1}))


def test_a_users_dataclass_is_as_it_would_be_without_us():
    with writing_methods_late():
        point = dataclass(type("Point", (), {"__annotations__": {"x": int}}), frozen=True)
    names = ("__init__", "__repr__", "__eq__", "__hash__", "__setattr__")
    assert all(isfunction(vars(point)[name]) for name in names)
    assert point.__doc__ == "Point(x: int)"

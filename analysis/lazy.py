"""A `cached_property` for objects that are made by the thousand."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class lazy(Generic[T]):
    """An attribute that is worked out on first need.

    Python 3.11's `cached_property` takes a lock, and slows down all other attributes of the object.
    """

    def __init__(self, make: Callable[[Any], T]) -> None:
        self._make = make
        self._name = make.__name__
        self.__doc__ = make.__doc__

    def __get__(self, instance: object, owner: type | None = None) -> T:
        if instance is None:
            return self  # pyright: ignore[reportReturnType]
        setattr(instance, self._name, value := self._make(instance))
        return value

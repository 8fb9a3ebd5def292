"""Has `dataclasses` write a method when it is first looked up. Only our own command does this.

xDSL's classes and ours have over 2,000 such methods, and a run uses a tenth of them. A user's
classes are left as they are.
"""

import dataclasses
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from types import FunctionType
from typing import Any

from .process import replacing_names

_STOCK: dict[str, Any] = dict(vars(dataclasses))


class _Late:
    """Stands for a method in its class, and puts that in its own place."""

    def __init__(self, name: str, write: Callable[[], FunctionType]) -> None:
        self.__name__, self._write = name, write

    def __get__(self, instance: object, owner: type) -> Any:
        name, method = self.__name__, self._write()
        for cls in owner.__mro__:
            if vars(cls).get(name) is self:
                method.__qualname__ = f"{cls.__qualname__}.{name}"
                setattr(cls, name, method)
        return method if instance is None else method.__get__(instance, owner)


def _late(writer: str, name: str, *arguments: object) -> _Late:
    return _Late(name, partial(_STOCK[writer], *arguments))


def _comparison(name: str, *arguments: object, **named: object) -> _Late:
    return _Late(name, partial(_STOCK["_cmp_fn"], name, *arguments, **named))


def _guards_of_frozen(*arguments: object) -> tuple[_Late, _Late]:
    write = partial(_STOCK["_frozen_get_del_attr"], *arguments)
    return _Late("__setattr__", lambda: write()[0]), _Late("__delattr__", lambda: write()[1])


_LATE_WRITERS = {
    "_init_fn": partial(_late, "_init_fn", "__init__"),
    "_repr_fn": partial(_late, "_repr_fn", "__repr__"),
    "_hash_fn": partial(_late, "_hash_fn", "__hash__"),
    "_cmp_fn": _comparison,
    "_frozen_get_del_attr": _guards_of_frozen,
}


def _process_class(cls: type, *options: object) -> type:
    if not cls.__module__.startswith(("lowerdeck.", "xdsl.")):
        with replacing_names(dataclasses, **{name: _STOCK[name] for name in _LATE_WRITERS}):
            return _STOCK["_process_class"](cls, *options)
    cls.__doc__ = cls.__doc__ or cls.__name__  # The default, its signature, is slow to find.
    return _STOCK["_process_class"](cls, *options)


@contextmanager
def writing_methods_late() -> Iterator[None]:
    writers = {**_LATE_WRITERS, "_process_class": _process_class}
    # Later Pythons write all the methods of a class as one text, and have none of these writers.
    with replacing_names(dataclasses, **(writers if sys.version_info < (3, 13) else {})):
        yield

"""Has `dataclasses` write a method when it is first called. Only our own command does this.

xDSL's classes and ours have some 1,700 methods besides `__init__`, and a run calls a few dozen.
"""

import dataclasses
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from .process import replacing_names

_Method = Callable[..., Any]
_STOCK: dict[str, Any] = dict(vars(dataclasses))


def _stand_in(name: str, write: Callable[[], _Method]) -> _Method:
    """A method that puts the real one in its own place."""
    real: _Method | None = None

    def method(self: object, *arguments: object) -> object:
        nonlocal real
        if real is None:
            real = write()
            real.__qualname__ = method.__qualname__
            for cls in type(self).__mro__:
                if vars(cls).get(name) is method:
                    setattr(cls, name, real)
        return real(self, *arguments)

    method.__name__ = name
    return method


def _late(writer: str, name: str, *arguments: object) -> _Method:
    return _stand_in(name, partial(_STOCK[writer], *arguments))


def _comparison(name: str, *arguments: object, **named: object) -> _Method:
    return _stand_in(name, partial(_STOCK["_cmp_fn"], name, *arguments, **named))


def _guards_of_frozen(*arguments: object) -> tuple[_Method, _Method]:
    write = partial(_STOCK["_frozen_get_del_attr"], *arguments)
    setter = _stand_in("__setattr__", lambda: write()[0])
    return setter, _stand_in("__delattr__", lambda: write()[1])


def _process_class(cls: type, *options: object) -> type:
    cls.__doc__ = cls.__doc__ or cls.__name__  # The default, its signature, is slow to find.
    return _STOCK["_process_class"](cls, *options)


@contextmanager
def writing_methods_late() -> Iterator[None]:
    writers = {
        "_repr_fn": partial(_late, "_repr_fn", "__repr__"),
        "_hash_fn": partial(_late, "_hash_fn", "__hash__"),
        "_cmp_fn": _comparison,
        "_frozen_get_del_attr": _guards_of_frozen,
        "_process_class": _process_class,
    }
    # Later Pythons write all the methods of a class as one text, and have none of these writers.
    with replacing_names(dataclasses, **(writers if sys.version_info < (3, 13) else {})):
        yield

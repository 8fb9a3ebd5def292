"""Tables from a class to what generic code may assume about its instances."""

from __future__ import annotations

from importlib import import_module
from typing import Generic, TypeVar

T = TypeVar("T")

_STOCK_DIALECTS = {
    f"xdsl.dialects.{dialect}": f"{__package__}.stock.{module}"
    for dialect, module in {
        "arith": "arith",
        "cf": "cf",
        "func": "func",
        "llvm": "llvm",
        "riscv_cf": "riscv_cf",
        "riscv_func": "riscv_cf",
    }.items()
}
"""The module that describes each of xDSL's dialects, imported when one of its classes is met."""


class Interface(dict[type, T | None], Generic[T]):
    """One kind of fact. `INTERFACE[type(op)]` is the fact, or None if there is none.

    A class inherits the fact of its nearest registered base. The dictionary itself is the cache
    of answers, so that a look-up on a hot path runs no Python code.
    """

    def __init__(self) -> None:
        super().__init__()
        self._registered: dict[type, T | None] = {}

    def register(self, fact: T | None, *classes: type) -> None:
        """State `fact` of `classes` and their subclasses. None withdraws an inherited fact."""
        for cls in classes:
            _describe_stock_bases(cls)
            self._registered[cls] = fact
        self.clear()

    def __missing__(self, cls: type) -> T | None:
        _describe_stock_bases(cls)
        base = next((base for base in cls.__mro__ if base in self._registered), None)
        fact = self[cls] = None if base is None else self._registered[base]
        return fact


def _describe_stock_bases(cls: type) -> None:
    for base in cls.__mro__:
        if (module := _STOCK_DIALECTS.get(base.__module__)) is not None:
            import_module(module)

"""What `jit` gives."""

import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ...runtime.python import frames
from ...transforms.guards.failures import Failure
from ...vm.loader import Loaded
from . import faults
from .native import Runtime
from .results import Memory, Results
from .signatures import Signature
from .values import Scalar


@dataclass(frozen=True)
class Code:
    """A module's machine code, and all that must live as long as it may run."""

    loaded: Loaded
    failures: Sequence[Failure]
    runtime: Runtime
    callees: object


class Function:
    """A compiled function. It keeps its code alive, and any thread may call it."""

    def __init__(
        self, signature: Signature, entry: int, code: Code, variables: Sequence[Memory]
    ) -> None:
        self.__name__ = signature.name
        self._signature, self._code, self._call = signature, code, code.runtime.call
        self._template = bytearray(signature.template)
        frames.Call.from_buffer(self._template).entry = entry
        self._count = len(signature.arguments)
        self._scalars = [
            (position, slot.kind.write, slot.offset)
            for position, slot in enumerate(signature.arguments)
            if isinstance(slot.kind, Scalar)
        ]
        self._array_results = (
            Results(signature, variables, code) if signature.returns_arrays else None
        )
        self._scalar_results = [
            (slot.kind.read, slot.offset)
            for slot in signature.results
            if isinstance(slot.kind, Scalar)
        ]

    def __repr__(self) -> str:
        return f"<compiled function {self._signature}>"

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        if keywords or len(arguments) != self._count:
            arguments = self._by_position(arguments, keywords)
        frame = self._template.copy()
        for position, write, offset in self._scalars:
            try:
                write(frame, offset, arguments[position])
            except (TypeError, ValueError, OverflowError, struct.error) as error:
                slot, given = self._signature.arguments[position], arguments[position]
                raise faults.wrong_scalar(self._signature, slot, given, error) from None
        if self._array_results is not None:
            return self._call_for_arrays(self._array_results, frame, arguments)
        if self._call(frame, arguments):
            raise self._failure(frame, arguments)
        match self._scalar_results:
            case []:
                return None
            case [(read, offset)]:
                return read(frame, offset)
            case several:
                return tuple([read(frame, offset) for read, offset in several])

    def _call_for_arrays(self, results: Results, frame: bytearray, given: tuple[Any, ...]) -> Any:
        held = given
        for at in self._signature.returned_arguments:
            view = faults.view_of(self._signature, self._signature.arguments[at], given[at])
            held = (*held[:at], view, *held[at + 1 :])
        if self._call(frame, held):
            raise self._failure(frame, given)
        return results.read(frame, held)

    def _by_position(self, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> tuple[Any, ...]:
        others = self._signature.keywords[len(arguments) :]
        if (count := len(arguments) + len(keywords)) != self._count:
            raise TypeError(f"{self.__name__}() takes {self._count} arguments, not {count}")
        for keyword in keywords:
            if keyword not in others:
                raise TypeError(f"{self.__name__}() got an unexpected argument '{keyword}'")
        return (*arguments, *(keywords[name or ""] for name in others))

    def _failure(self, frame: bytearray, arguments: tuple[Any, ...]) -> Exception:
        call, name = frames.Call.from_buffer(frame), self.__name__
        if call.failure < 0:
            return faults.explain(self._signature, frame, arguments)
        failure = self._code.failures[call.failure - 1]
        return failure.exception(f"{name}(): {failure.message(name, call.first, call.second)}")


class Kernels:
    """A module's public functions: as attributes, or as items for any name. It iterates over
    their names."""

    __slots__ = ("__dict__", "__refusals", "__weakref__")

    def __init__(self, functions: dict[str, Function], refusals: dict[str, str]) -> None:
        vars(self).update(functions)
        self.__refusals = refusals

    def __getattr__(self, name: str) -> Function:
        if name.endswith("__refusals"):  # `copy` asks an instance that is still empty.
            raise AttributeError(name)
        raise AttributeError(self.__absence(name), name=name, obj=self)

    def __getitem__(self, name: str) -> Function:
        if name not in vars(self):
            raise KeyError(self.__absence(name))
        return vars(self)[name]

    def __iter__(self) -> Iterator[str]:
        return iter(vars(self))

    def __repr__(self) -> str:
        return f"<compiled module with {', '.join(self) or 'no public function'}>"

    def __absence(self, name: str) -> str:
        return self.__refusals.get(name, f"the module defines no function '{name}'")

"""How a `func.func` is called: by C's convention, with several results as one struct.

A `memref` of static shape and strides is a bare pointer, and any other is its descriptor: word by
word as an argument, and a struct as a result. Where a bare pointer would lose something, the body
goes to an internal function that takes descriptors for all, and the module's own calls go there.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from xdsl.dialects import func, llvm
from xdsl.dialects.builtin import (
    FunctionType,
    MemRefType,
    StringAttr,
    UnitAttr,
    UnrankedMemRefType,
    i32,
)
from xdsl.ir import Attribute, Operation, SSAValue

from ...dialects.ext import abi, build
from . import passing
from .addresses import is_bare
from .attributes import C_INTERFACE
from .buffers import Buffer, word_types
from .casts import lowered, pack, retyped, unpack
from .elements import as_passed, from_passed, storage_type
from .geometry import is_ranked
from .lowering import Unit, Values
from .types import UNRANKED
from .unranked import Unranked

WITH_DESCRIPTORS = ".descriptors"
"""Ends the name of such an internal function."""


def linkage_of(op: func.FuncOp, unit: Unit) -> str:
    is_declaration = op not in unit.definitions
    if C_INTERFACE in op.attributes and is_declaration:
        return "internal"  # It gets a body, which calls the C interface.
    stated = op.attributes.get("llvm.linkage", op.attributes.get("linkage"))
    if isinstance(stated, llvm.LinkageAttr):
        return stated.linkage.data
    is_public = op.sym_visibility in (None, StringAttr("public"))
    return "external" if is_public or is_declaration else "internal"


@dataclass(frozen=True)
class Signature:
    """Its methods take and give a ranked `memref` in its own type, and others in either type."""

    inputs: Sequence[Attribute]
    results: Sequence[Attribute]
    name: str = ""
    """The symbol, unless the call is through a pointer."""
    declaration: Operation | None = None
    linkage: str = "external"
    has_bare_pointers: bool = True

    @staticmethod
    def of(name: str, type_: FunctionType, unit: Unit) -> Signature:
        """As code outside the module sees the function."""
        op = unit.symbols.get(name)
        linkage = linkage_of(op, unit) if isinstance(op, func.FuncOp) else "external"
        return Signature(type_.inputs.data, type_.outputs.data, name, op, linkage)

    def of_body(self, unit: Unit) -> Signature:
        """That of the function which holds the code."""
        if self.name not in unit.with_descriptors:
            return self
        name = self.name + WITH_DESCRIPTORS
        while name in unit.symbols:
            name += WITH_DESCRIPTORS
        return Signature(self.inputs, self.results, name, self.declaration, "internal", False)

    def of_callee(self, unit: Unit) -> Signature:
        """What the module's own calls use. The linker may replace a weak function."""
        return self.of_body(unit) if self.linkage in ("external", "internal", "private") else self

    def _is_bare(self, type_: Attribute) -> bool:
        return self.has_bare_pointers and is_bare(type_)

    def _parameter_types(self, type_: Attribute) -> Sequence[Attribute]:
        whole = storage_type(type_)
        if is_ranked(type_):
            return [build.PTR] if self._is_bare(type_) else word_types(type_)
        return UNRANKED.types.data if isinstance(type_, UnrankedMemRefType) else [whole]

    @cached_property
    def output(self) -> Attribute:
        """A `main` without results gives the exit status 0."""
        types = [build.PTR if self._is_bare(each) else storage_type(each) for each in self.results]
        if len(types) > 1:
            return llvm.LLVMStructType.from_type_list(types)
        return types[0] if types else i32 if self.name == "main" else build.VOID

    @cached_property
    def type(self) -> llvm.LLVMFunctionType:
        inputs = [part for each in self.inputs for part in self._parameter_types(each)]
        return llvm.LLVMFunctionType(inputs, self.output)

    def set_passing(self, new: Operation, site: Operation | None = None) -> None:
        """`new` is the function, or a call of it. `site` may have attributes for a call."""
        is_call, sources = isinstance(new, llvm.CallOp), (site, self.declaration)
        stated = passing.of_values("arg_attrs", self.inputs, is_call, *sources)
        arguments: list[abi.Passing] = []
        for type_, each in zip(self.inputs, stated, strict=True):
            count = len(self._parameter_types(type_))
            arguments += [each] if count == 1 else [abi.PLAIN] * count
        results = passing.of_values("res_attrs", self.results, not is_call, *sources)
        abi.set_passing(new, arguments, results[0] if len(results) == 1 else abi.PLAIN)
        if len(results) > 1 and self.linkage not in ("internal", "private"):
            new.attributes[abi.C_RESULT] = UnitAttr()

    def receive(self, emit: build.Emitter, parameters: Values) -> list[SSAValue]:
        """A value for each input, from the function's parameters."""
        remaining = iter(parameters)
        return [self._receive(emit, type_, remaining) for type_ in self.inputs]

    def _receive(
        self, emit: build.Emitter, type_: Attribute, parameters: Iterator[SSAValue]
    ) -> SSAValue:
        words = list(islice(parameters, len(self._parameter_types(type_))))
        if not is_ranked(type_):
            return (
                Unranked(*words).struct(emit)
                if len(words) > 1
                else from_passed(emit, words[0], type_)
            )
        if self._is_bare(type_):
            return pack(emit, Buffer.at(emit, type_, words[0]))
        return pack(emit, Buffer.of_words(emit, type_, words.__getitem__))

    def give_back(self, emit: build.Emitter, values: Values) -> None:
        """Return these results."""
        returned = [
            unpack(emit, value).start
            if self._is_bare(type_)
            else as_passed(emit, lowered(emit, value), type_)
            for type_, value in zip(self.results, values, strict=True)
        ]
        emit.insert(build.ret(*packed(emit, self.output, returned)))

    def call(
        self,
        emit: build.Emitter,
        values: Values,
        site: Operation | None = None,
        pointer: SSAValue | None = None,
    ) -> list[SSAValue]:
        """Call the function, by its name or through `pointer`, for its results."""
        pairs = zip(self.inputs, values, strict=True)
        arguments = [word for type_, value in pairs for word in self._send(emit, type_, value)]
        call = emit.insert(build.call(pointer or self.name, arguments, self.output))
        self.set_passing(call, site)
        count = len(self.results)
        returned = call.results[:count]
        if count > 1:
            returned = [emit(build.extract(call.results[0], [at])) for at in range(count)]
        return [self._result(emit, *pair) for pair in zip(self.results, returned, strict=True)]

    def _send(self, emit: build.Emitter, type_: Attribute, value: SSAValue) -> Values:
        if isinstance(type_, MemRefType):
            buffer = unpack(emit, value)
            return [buffer.start] if self._is_bare(buffer.type) else buffer.words(emit)
        if isinstance(type_, UnrankedMemRefType):
            array = Unranked.of(emit, lowered(emit, value))
            return [array.rank, array.descriptor]
        return [as_passed(emit, lowered(emit, value), type_)]

    def _result(self, emit: build.Emitter, type_: Attribute, value: SSAValue) -> SSAValue:
        if not is_ranked(type_):
            return from_passed(emit, value, type_)
        if self._is_bare(type_):
            return pack(emit, Buffer.at(emit, type_, value))
        return retyped(emit, value, type_)


def packed(emit: build.Emitter, type_: Attribute, values: Values) -> Values:
    """What a function whose output is `type_` returns for these results."""
    if len(values) > 1:
        result = emit(build.undef(type_))
        for position, value in enumerate(values):
            result = emit(build.insert(result, value, [position]))
        return [result]
    return values if values or type_ == build.VOID else [emit.constant(0, type_)]

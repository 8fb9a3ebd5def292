"""What the functions of one module share: types, constants and symbols."""

from collections.abc import Callable, Container, Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from xdsl.dialects import llvm
from xdsl.dialects.builtin import LocationAttr, UnitAttr
from xdsl.ir import Attribute, Operation, SSAValue

from ...diagnostics import Error
from ...diagnostics.ir import location
from ...diagnostics.source import Source
from ...dialects.ext import Address, abi, build
from ...dialects.interfaces import HOT, INLINE_HINT, ONLY_DEMANDED_INLINING, OPTIMIZE_FOR_SIZE
from ...dialects.llvm_syntax.signatures import Attributes, Signature
from ...rewriting.ssa import Accesses
from . import checks
from .constants import Constants
from .debug_info import DebugMetadata
from .linkage import SYMBOL_WORDS, Placement, linkage_of
from .promises import keep_noundef
from .type_table import Types

_KEPT_ATTRIBUTES = {"noinline": "no_inline", "alwaysinline": "always_inline"}
_HINTS = {
    "optsize": OPTIMIZE_FOR_SIZE,
    "minsize": OPTIMIZE_FOR_SIZE,
    "cold": OPTIMIZE_FOR_SIZE,
    "hot": HOT,
    "inlinehint": INLINE_HINT,
    "optnone": ONLY_DEMANDED_INLINING,
}
"""Of a function with a body."""
_BEFORE_RESULT = frozenset({*SYMBOL_WORDS, *checks.CONVENTIONS})
_ARGUMENT_REGISTERS = 8


@dataclass
class Function:
    """A `define` or `declare`. It gets an op only if it has a body or something names it."""

    signature: Signature
    offset: int
    attributes: Attributes
    """What follows the parameters: attributes, and references to groups of them."""
    body_offset: int | None = None
    body_end: int = 0
    op: llvm.FuncOp | None = None
    placement: Placement = field(default_factory=Placement)
    personality: str | None = None


@dataclass
class StatedAlias:
    target: Address
    words: Attributes
    offset: int
    resolved: Signature | None = None
    """Of an `ifunc`: that of the function which its target returns."""


@dataclass
class Unit:
    source: Source
    contracts: bool = False
    """Whether `llvm.fmuladd` may be fused."""
    keeps_promises: bool = False
    functions: dict[str, Function] = field(default_factory=dict)
    globals: dict[str, llvm.GlobalOp] = field(default_factory=dict)
    attribute_groups: dict[str, Attributes] = field(default_factory=dict)
    metadata: dict[str, int] = field(default_factory=dict)
    """Where each node is defined."""
    used: list[str] = field(default_factory=list)
    retained: list[str] = field(default_factory=list)
    """Those of `used` that the linker must keep too."""
    comdats: dict[str, str] = field(default_factory=dict)
    """How the linker chooses among the copies of each group."""
    relative_tables: dict[str, set[Operation]] = field(default_factory=dict)
    """The tables of distances that hold whole pointers instead, each with the ops that index it."""
    library: dict[str, llvm.FuncOp] = field(default_factory=dict)
    """The functions that stand for intrinsics, and that the input does not declare."""
    aliases: dict[str, StatedAlias] = field(default_factory=dict)
    personalities: set[str] = field(default_factory=set)
    """Those of the functions that have landing pads."""
    assembly: list[str] = field(default_factory=list)
    """The lines at file scope."""
    set_flags: set[str] = field(default_factory=set)
    """The module flags that are not zero."""
    quiet_calls: list[Operation] = field(default_factory=list)
    """Those that are marked `nounwind`."""
    recipes: dict[Hashable, dict[Any, Any]] = field(default_factory=dict)
    """What `Repeats` has learnt, by the attributes of the functions that it holds for."""
    accesses: dict[SSAValue, Accesses] | None = None
    """By their address, those of the variables whose loads have no ops. None if all must have."""
    left_out: Container[str] = ()
    """The functions and variables that are not read."""
    mark_type: Callable[[Operation, str], None] | None = None
    """Gives an access what a `!tbaa` node says, if types are to be relied on."""

    def __post_init__(self) -> None:
        self.types = Types(self.source)
        self.constants = Constants(self.types)
        self.debug = DebugMetadata(self.source.text, self.metadata)

    def location(self, offset: int) -> LocationAttr:
        return location(self.source.name, *self.source.line_and_column(offset))

    def instruction_location(self, offset: int) -> LocationAttr:
        return self.debug.of_instruction(offset) if self.debug.is_present else self.location(offset)

    def placed(self, error: Error, offset: int) -> Error:
        return error if error.place else self.source.error(offset, error.cause)

    def new_name(self, name: str) -> str:
        if name in self.globals or name in self.functions or name in self.aliases:
            raise Error(f"'@{name}' is declared twice")
        return name

    def with_groups(self, attributes: Attributes) -> Attributes:
        """The same, with what each `#N` among them stands for. LLVM lets a group be missing."""
        found: Attributes = {}
        for name, value in attributes.items():
            found |= self.attribute_groups.get(name, {}) if name[0] == "#" else {name: value}
        return found

    @cached_property
    def cold_functions(self) -> frozenset[str]:
        """For the bodies, which are read once every header is known."""
        groups = {name for name, group in self.attribute_groups.items() if "cold" in group}
        marks, functions = {"cold", *groups}, self.functions.items()
        return frozenset(name for name, each in functions if not marks.isdisjoint(each.attributes))

    def is_nounwind(self, function: Function) -> bool:
        return "nounwind" in self.with_groups(function.attributes)

    def function_op(self, name: str) -> llvm.FuncOp | None:
        function = self.functions.get(name)
        if function is None:
            return self.library.get(name)
        if function.op is None:
            function.op = self.declare(name, function)
        return function.op

    def declare(self, name: str, function: Function) -> llvm.FuncOp:
        signature, types = function.signature, self.types
        attributes = self.with_groups(function.attributes)
        _check_header(function, attributes)
        if name.startswith("llvm."):
            raise Error(f"the intrinsic '{name}' can only be called")
        inputs = [types.stored_value(parameter.type) for parameter in signature.parameters]
        type_ = build.function_type(
            tuple(inputs), types.value(signature.result), signature.variadic
        )
        op = build.function(name, type_, linkage_of(signature.attributes))
        passings = [types.passing(each.type, each.attributes) for each in signature.parameters]
        for at, parameter in enumerate(signature.parameters if function.body_offset else ()):
            if "noalias" in parameter.attributes:
                passings[at] = replace(passings[at], is_restricted=True)
        abi.set_passing(op, passings, types.result_passing(signature.result, signature.attributes))
        if self.keeps_promises and function.body_offset is not None:
            keep_noundef(op, "arg_attrs", [each.attributes for each in signature.parameters])
            keep_noundef(op, "res_attrs", [signature.attributes])
        for word, flag in _KEPT_ATTRIBUTES.items():
            if word in attributes:
                op.attributes[flag] = UnitAttr()
        for word, hint in _HINTS.items() if function.body_offset is not None else ():
            if word in attributes:
                op.attributes[hint] = UnitAttr()
        function.placement.apply(op, signature.attributes)
        if function.body_offset is not None and self.debug.is_present:
            op.location = self.debug.of_symbol(function.offset, name)
        else:
            op.location = self.location(function.offset)
        return op

    def require(self, name: str, inputs: list[Attribute], output: Attribute) -> None:
        """Make sure that a function of the C library is declared."""
        known: Operation | None = self.function_op(name) or self.globals.get(name)
        if known is None:
            self.library[name] = build.function(name, llvm.LLVMFunctionType(inputs, output))
        elif not isinstance(known, llvm.FuncOp) or abi.is_local(known):
            raise Error(f"this needs the library's '{name}', which the module hides")


def _check_header(function: Function, attributes: Attributes) -> None:
    """All but the attributes that only matter to its body."""
    signature = function.signature
    checks.check_value_attributes(signature.attributes, _BEFORE_RESULT)
    for parameter in signature.parameters:
        checks.check_value_attributes(parameter.attributes)
    for kind in signature.attachments:
        checks.check_attachment(kind)
    checks.check_function_attributes(attributes, is_definition=False)
    if linkage_of(signature.attributes) in ("private", "internal"):
        return
    # We compile both as C. Other modules notice if `coldcc` saves too few registers, and if
    # `fastcc` has its further arguments on the stack.
    convention = signature.convention
    if (convention == "coldcc" and function.body_offset is not None) or (
        convention == "fastcc" and len(signature.parameters) > _ARGUMENT_REGISTERS
    ):
        raise Error(f"the calling convention '{convention}' is not supported between modules")

"""What a function does with the tensors that it is given.

A function that others can call writes only the arguments that are marked writable, and returns
buffers of its own. A private one may update any argument and hand it back, and its callers are
planned after it, so that they know.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from xdsl.dialects import func
from xdsl.dialects.builtin import (
    DictionaryAttr,
    IntegerAttr,
    ModuleOp,
    StringAttr,
    SymbolRefAttr,
)
from xdsl.ir import Attribute, Operation

from . import mentions_tensors


def parameter_attributes(function: func.FuncOp, position: int) -> Mapping[str, Attribute]:
    listed = function.arg_attrs.data if function.arg_attrs else ()
    return (listed[position] if position < len(listed) else DictionaryAttr({})).data


@dataclass
class Signature:
    function: func.FuncOp
    is_internal: bool
    """Every call of it is known, and is planned after it."""
    written: set[int] = field(default_factory=set)
    """The parameters that it may write to."""
    handed_back: dict[int, int] = field(default_factory=dict)
    """For a result that is always one parameter's buffer, that parameter."""

    def may_write(self, position: int) -> bool:
        """As in MLIR, a declaration may write to whatever it does not say that it only reads."""
        attributes = parameter_attributes(self.function, position)
        if isinstance(marked := attributes.get("bufferization.writable"), IntegerAttr):
            return bool(marked.value.data)
        if self.function.is_declaration:
            access = attributes.get("bufferization.access")
            return access not in (StringAttr("read"), StringAttr("none"))
        return self.is_internal


def signatures_of(module: ModuleOp) -> dict[str, Signature]:
    """By name, with each internal function ahead of its callers."""
    functions = {op.sym_name.data: op for op in module.ops if isinstance(op, func.FuncOp)}
    private = {name for name, each in functions.items() if _could_be_internal(each)}
    callers: dict[str, list[str]] = {name: [] for name in functions}
    for top in module.ops:
        for op in top.walk():
            if isinstance(op, func.CallOp) and isinstance(top, func.FuncOp):
                callers.get(op.callee.string_value(), []).append(top.sym_name.data)
            else:
                private -= _symbols_in(op)
    waiting = Counter(caller for name in private for caller in callers[name])
    ready = [name for name in functions if name in private and not waiting[name]]
    for name in ready:
        for caller in callers[name]:
            waiting[caller] -= 1
            if not waiting[caller] and caller in private:
                ready.append(caller)
    signatures = {name: Signature(functions[name], is_internal=True) for name in ready}
    for name, function in functions.items():
        if name not in signatures:
            signature = signatures[name] = Signature(function, is_internal=False)
            inputs: Sequence[Attribute] = function.function_type.inputs.data
            signature.written = {at for at in range(len(inputs)) if signature.may_write(at)}
    return signatures


def _could_be_internal(function: func.FuncOp) -> bool:
    return (
        function.sym_visibility == StringAttr("private")
        and not function.is_declaration
        and mentions_tensors(function.function_type)
        and not {"llvm.emit_c_interface", "llvm.linkage"} & function.attributes.keys()
    )


def _symbols_in(op: Operation) -> set[str]:
    values = (*op.properties.values(), *op.attributes.values())
    return {each.string_value() for each in values if isinstance(each, SymbolRefAttr)}

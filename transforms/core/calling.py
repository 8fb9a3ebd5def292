"""How a `func.func` is called: by C's convention, with several results as one struct."""

from collections.abc import Sequence

from xdsl.dialects import func, llvm
from xdsl.dialects.builtin import StringAttr, UnitAttr, i32
from xdsl.ir import Attribute, Operation

from ...dialects.ext import abi, build
from ..ext.legalize.parts import C_RESULT
from . import passing
from .attributes import C_INTERFACE
from .lowering import Unit, Values
from .types import lower_type


def output_type(name: str, results: Sequence[Attribute]) -> Attribute:
    """A `main` without results gives the exit status 0."""
    types = [lower_type(each) for each in results]
    if len(types) > 1:
        return llvm.LLVMStructType.from_type_list(types)
    return types[0] if types else i32 if name == "main" else build.VOID


def linkage_of(op: func.FuncOp, unit: Unit) -> str:
    is_declaration = op not in unit.definitions
    if C_INTERFACE in op.attributes and is_declaration:
        return "internal"  # It gets a body, which calls the C interface.
    stated = op.attributes.get("llvm.linkage", op.attributes.get("linkage"))
    if isinstance(stated, llvm.LinkageAttr):
        return stated.linkage.data
    is_public = op.sym_visibility in (None, StringAttr("public"))
    return "external" if is_public or is_declaration else "internal"


def set_passing(
    unit: Unit,
    new: Operation,
    arguments: Sequence[abi.Passing],
    results: Sequence[Attribute],
    function: Operation | None,
    call: Operation | None = None,
) -> None:
    """`new` is what `call`, or else `function`, has become."""
    passings = passing.of_values("res_attrs", results, call is None, call, function)
    abi.set_passing(new, arguments, passings[0] if len(passings) == 1 else abi.PLAIN)
    linkage = linkage_of(function, unit) if isinstance(function, func.FuncOp) else "external"
    if len(results) > 1 and linkage not in ("internal", "private"):
        new.attributes[C_RESULT] = UnitAttr()


def packed(emit: build.Emitter, type_: Attribute, values: Values) -> Values:
    """What a function whose output is `type_` returns for these results."""
    if len(values) > 1:
        result = emit(build.undef(type_))
        for position, value in enumerate(values):
            result = emit(build.insert(result, value, [position]))
        return [result]
    return values if values or type_ == build.VOID else [emit.constant(0, type_)]


def call_function(
    emit: build.Emitter,
    unit: Unit,
    name: str,
    type_: tuple[Sequence[Attribute], Sequence[Attribute]],
    arguments: Values,
    site: Operation,
) -> Values:
    """Call a `func.func` with these inputs and results. `site` may have attributes for them."""
    (inputs, results), callee = type_, unit.symbols.get(name)
    call = emit.insert(build.call(name, arguments, output_type(name, results)))
    passings = passing.of_values("arg_attrs", inputs, True, site, callee)
    set_passing(unit, call, passings, results, callee, site)
    if len(results) > 1:
        return [emit(build.extract(call.results[0], [at])) for at in range(len(results))]
    return call.results[: len(results)]

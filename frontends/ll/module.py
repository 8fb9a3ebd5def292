"""The top level of a module. Bodies are read last, when every symbol is known."""

import re
from collections.abc import Callable, Container, Mapping

from xdsl.dialects import llvm
from xdsl.dialects.builtin import ArrayAttr, ModuleOp, StringAttr
from xdsl.ir import Region, SSAValue

from ...analysis.call_graph import CallGraph
from ...diagnostics import Error
from ...diagnostics.ir import error_at
from ...diagnostics.source import Source
from ...dialects import ext
from ...dialects.ext import abi, build
from ...dialects.ext.assembly import MODULE_ASSEMBLY
from ...dialects.llvm_syntax.signatures import parse_attribute, parse_signature
from ...dialects.llvm_syntax.tokens import Cursor
from ...dialects.llvm_syntax.types import parse_type
from ...rewriting.ssa import Accesses
from .aliases import bind_aliases, declare_aliases
from .calls import may_return_twice
from .checks import check_data_layout
from .constants import Constants, linked_name, symbol_name
from .definitions import harden_module
from .exceptions import mark_quiet_code
from .instructions import read_body
from .linkage import read_string
from .metadata import check_named_metadata, read_attachment
from .symbols import finish_symbols, read_comdat, read_global
from .target_features import share_with_wrappers
from .unit import Function, Unit

Promote = Callable[[Region, Mapping[SSAValue, Accesses]], None]
"""Builds SSA form for a body's stack slots, given the accesses of some by their addresses."""

_UP_TO_BRACE = re.compile(r'(?:[^{}";]++|"[^"]*+"|;[^\n]*+)*+([{}])')
_REFUSED_IN_HEADER = {
    "gc": "garbage collection is",
    "prefix": "prefix data is",
    "prologue": "prologue data is",
}


def read_module(
    source: Source,
    contracts: bool = False,
    promises: bool = False,
    left_out: Container[str] = (),
    strict_aliasing: bool = False,
    promote: Promote | None = None,
) -> ModuleOp:
    """The symbols `left_out` are passed over. A variable among them must be on one line."""
    unit, cursor = Unit(source, contracts, promises, left_out=left_out), Cursor(source)
    if strict_aliasing:
        from .access_types import AccessTypes

        unit.mark_type = AccessTypes(unit).mark
    while cursor.token:
        start = cursor.offset
        try:
            _read_entity(unit, cursor)
        except Error as error:
            raise unit.placed(error, start) from None
    check_named_metadata(unit)
    declare_aliases(unit)
    if promote is not None and not unit.relative_tables and not may_return_twice(unit):
        unit.accesses = {}
    copies: dict[str, llvm.FuncOp] = {}
    for name, function in unit.functions.items():
        if function.body_offset is None:
            continue
        cursor = Cursor(source, function.body_offset)
        if "available_externally" not in function.signature.attributes:
            op = _resolve(unit, name, function.offset)
            assert isinstance(op, llvm.FuncOp)
            read_body(unit, op, function, cursor)
        elif (copy := _read_copy(unit, name, function, cursor)) is not None:
            copies[name] = copy
    for name, offset in unit.constants.mentioned.items():
        _resolve(unit, name, offset)
    for name in unit.used:
        _resolve(unit, name, 0)
    functions = [function.op for function in unit.functions.values() if function.op is not None]
    functions += copies.values()
    needs_walk = copies or unit.relative_tables
    for op in (op for function in functions for op in function.walk()) if needs_walk else ():
        if type(op) is llvm.AddressOfOp:
            lookups = unit.relative_tables.get(op.global_name.string_value())
            if lookups is not None and any(use.operation not in lookups for use in op.result.uses):
                raise error_at(op, "only 'llvm.load.relative' may read a table of distances")
        if isinstance(op, llvm.CallOp | ext.InvokeOp) and op.callee:
            if copy := copies.get(op.callee.string_value()):
                op.callee = build.symbol(copy.sym_name.data)
    attributes = {abi.TRIPLE: StringAttr(unit.types.triple)} if unit.types.triple else {}
    module = ModuleOp([*unit.globals.values(), *functions, *unit.library.values()], attributes)
    if unit.debug.is_present:
        unit.debug.mark(module)
    if unit.assembly:
        module.attributes[MODULE_ASSEMBLY] = ArrayAttr(map(StringAttr, unit.assembly))
    harden_module(unit, module)
    finish_symbols(unit, module)
    bind_aliases(unit, module)
    mark_quiet_code(unit, functions)
    _allow_endless_recursion(module)
    share_with_wrappers(module)
    if promote is not None:
        for function in functions:
            promote(function.body, unit.accesses or {})
    return module


def _allow_endless_recursion(module: ModuleOp) -> None:
    """`ext.must_progress` also says that recursion ends, and C promises that only of loops."""
    if any(abi.MUST_PROGRESS in op.attributes for op in module.ops):
        (graph := CallGraph(module, scan=False)).scan_ops()
        for component in graph.components:
            for node in component:
                if node.is_recursive:
                    node.op.attributes.pop(abi.MUST_PROGRESS, None)


def _read_copy(unit: Unit, name: str, function: Function, cursor: Cursor) -> llvm.FuncOp | None:
    """C's `inline` without `static`: calls may use this body, but the address is that of a
    definition elsewhere. If we cannot compile the body, the calls go there too."""
    local, mentioned = f"{name}.inline", dict(unit.constants.mentioned)
    try:
        copy = unit.declare(unit.new_name(local), function)
        copy.linkage = llvm.LinkageAttr("internal")
        read_body(unit, copy, function, cursor)
    except Error:
        unit.constants.mentioned = mentioned
        unit.recipes.clear()  # A repeated line does not mention its symbols again.
        return None
    return copy


def _resolve(unit: Unit, name: str, offset: int) -> llvm.GlobalOp | llvm.FuncOp:
    try:
        if (op := unit.globals.get(name) or unit.function_op(name)) is None:
            raise Error(f"'@{name}' is not declared")
    except Error as error:
        raise unit.placed(error, offset) from None
    return op


def _read_entity(unit: Unit, cursor: Cursor) -> None:
    token = cursor.token
    if token in ("define", "declare"):
        _read_function(unit, cursor)
    elif token[0] == "@" and symbol_name(token) in unit.left_out:
        cursor.skip_line()
    elif token[0] == "@":
        read_global(unit, cursor)
    elif token[0] == "%":
        cursor.advance()
        cursor.expect("=")
        cursor.expect("type")
        parse_type(cursor)
    elif cursor.accept("attributes"):
        group = unit.attribute_groups.setdefault(cursor.advance(), {})
        cursor.expect("=")
        cursor.expect("{")
        while cursor.token and cursor.token != "}":
            parse_attribute(cursor, group)
        cursor.expect("}")
    elif cursor.accept("target"):
        key = cursor.advance()
        cursor.expect("=")
        text = read_string(cursor)
        if key == "triple":
            unit.types.triple = text
        elif text:
            check_data_layout(text)
            unit.types.widest_alignment = 16 if "i128:128" in text else 8
    elif cursor.accept("module"):
        from .inline_assembly import read_text

        cursor.expect("asm")
        unit.assembly.append(read_text(cursor))
    elif token[0] == "$":
        read_comdat(unit, cursor)
    elif token[0] in "!^" or token in ("source_filename", "uselistorder"):
        unit.metadata[token] = cursor.offset
        cursor.skip_line()
    else:
        raise cursor.expected("a definition or a declaration")


def _read_function(unit: Unit, cursor: Cursor) -> None:
    offset, has_body = cursor.offset, cursor.advance() == "define"
    signature = parse_signature(cursor)
    function = Function(signature, offset, {})
    if (name := linked_name(signature.name)) not in unit.left_out:
        unit.functions[unit.new_name(name)] = function
    while cursor.token and (cursor.token != "{" if has_body else not cursor.starts_line):
        if cursor.token in _REFUSED_IN_HEADER:
            raise cursor.error(f"{_REFUSED_IN_HEADER[cursor.token]} not supported")
        if cursor.token[0] == "!":
            read_attachment(cursor)
        elif cursor.accept("personality"):
            function.personality = _read_personality(unit, cursor)
        elif not function.placement.accept(cursor, signature.name):
            parse_attribute(cursor, function.attributes)
    if not has_body:
        return
    start = end = cursor.offset
    depth = 0
    while depth or end == start:
        if (brace := _UP_TO_BRACE.match(unit.source.text, end)) is None:
            raise cursor.error("this function's body is never closed")
        depth, end = depth + (1 if brace[1] == "{" else -1), brace.end()
    cursor.seek(end)
    function.body_offset, function.body_end = start, end


def _read_personality(unit: Unit, cursor: Cursor) -> str | None:
    """It needs a declaration only once a landing pad asks for it."""
    _, routine = Constants(unit.types).typed(cursor, 0)
    return routine.symbol if isinstance(routine, ext.Address) else None

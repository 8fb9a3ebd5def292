"""The top level of a module. Bodies are read last, when every symbol is known."""

import re

from xdsl.dialects import llvm
from xdsl.dialects.builtin import FloatAttr, IntegerType, ModuleOp, StringAttr, UnitAttr, f32, f64
from xdsl.ir import Attribute

from ...diagnostics import Error
from ...diagnostics.ir import error_at
from ...diagnostics.source import Source
from ...dialects import ext
from ...dialects.ext import abi, build
from ..llvm_syntax import types
from ..llvm_syntax.signatures import parse_attributes, parse_signature
from ..llvm_syntax.tokens import Cursor, unescape
from ..llvm_syntax.types import parse_type
from .constants import Aggregate, Constant, Zero, linked_name, relative_table, symbol_name
from .instructions import read_body
from .type_table import checked_alignment
from .unit import Function, Unit, linkage_of

_BRACES = re.compile(r'[{}]|"[^"]*"|;[^\n]*')
_FOREIGN_LAYOUT = re.compile(r"(?:^|-)(?:E|p0?:(?!64:))")
_GLOBAL_KINDS = ("global", "constant", "alias", "ifunc")
_INIT_SECTIONS = {"llvm.global_ctors": ".init_array", "llvm.global_dtors": ".fini_array"}
_REFUSED_IN_HEADER = {
    "personality": "exceptions are",
    "gc": "garbage collection is",
    "prefix": "prefix data is",
    "prologue": "prologue data is",
}


def read_module(source: Source) -> ModuleOp:
    unit, cursor = Unit(source), Cursor(source)
    while cursor.token:
        start = cursor.offset
        try:
            _read_entity(unit, cursor)
        except Error as error:
            raise unit.placed(error, start) from None
    copies: dict[str, llvm.FuncOp] = {}
    for name, function in unit.functions.items():
        if function.body_offset is None:
            continue
        cursor = Cursor(source, function.body_offset)
        if "available_externally" not in function.signature.attributes:
            op = _resolve(unit, name, function.offset)
            assert isinstance(op, llvm.FuncOp)
            read_body(unit, op, function.signature, cursor)
        elif (copy := _read_copy(unit, name, function, cursor)) is not None:
            copies[name] = copy
    for name, offset in unit.constants.mentioned.items():
        _resolve(unit, name, offset)
    for name in unit.used:
        _resolve(unit, name, 0).attributes[abi.USED] = UnitAttr()
    functions = [function.op for function in unit.functions.values() if function.op is not None]
    functions += copies.values()
    needs_walk = copies or unit.relative_tables
    for op in (op for function in functions for op in function.walk()) if needs_walk else ():
        if type(op) is llvm.AddressOfOp:
            lookups = unit.relative_tables.get(op.global_name.string_value())
            if lookups is not None and any(use.operation not in lookups for use in op.result.uses):
                raise error_at(op, "only 'llvm.load.relative' may read a table of distances")
        if type(op) is llvm.CallOp and op.callee and (copy := copies.get(op.callee.string_value())):
            op.callee = build.symbol(copy.sym_name.data)
    attributes = {abi.TRIPLE: StringAttr(unit.types.triple)} if unit.types.triple else {}
    return ModuleOp([*unit.globals.values(), *functions, *unit.library.values()], attributes)


def _read_copy(unit: Unit, name: str, function: Function, cursor: Cursor) -> llvm.FuncOp | None:
    """C's `inline` without `static`: calls may use this body, but the address is that of a
    definition elsewhere. If we cannot compile the body, the calls go there too."""
    local, mentioned = f"{name}.inline", dict(unit.constants.mentioned)
    try:
        copy = unit.declare(_check_new(unit, local), function)
        copy.linkage = llvm.LinkageAttr("internal")
        read_body(unit, copy, function.signature, cursor)
    except Error:
        unit.constants.mentioned = mentioned
        return None
    return copy


def _resolve(unit: Unit, name: str, offset: int) -> llvm.GlobalOp | llvm.FuncOp:
    try:
        if (op := unit.globals.get(name) or unit.function_op(name)) is None:
            raise Error(f"'@{name}' is not declared")
    except Error as error:
        raise unit.placed(error, offset) from None
    return op


def _string(cursor: Cursor) -> str:
    if len(cursor.token) < 2 or cursor.token[0] != '"':
        raise cursor.expected("a string")
    return unescape(cursor.advance()).decode(errors="replace")


def _read_entity(unit: Unit, cursor: Cursor) -> None:
    token = cursor.token
    if token in ("define", "declare"):
        _read_function(unit, cursor)
    elif token[0] == "@":
        _read_global(unit, cursor)
    elif token[0] == "%":
        cursor.advance()
        cursor.expect("=")
        cursor.expect("type")
        parse_type(cursor)
    elif cursor.accept("attributes"):
        words = unit.attribute_groups[cursor.advance()] = []
        cursor.expect("=")
        cursor.expect("{")
        while cursor.token and cursor.token != "}":
            words.append(cursor.advance())
        cursor.expect("}")
    elif cursor.accept("target"):
        key = cursor.advance()
        cursor.expect("=")
        text = _string(cursor)
        if key == "triple":
            unit.types.triple = text
        elif _FOREIGN_LAYOUT.search(text):
            raise Error("only little-endian targets with 64-bit pointers are supported")
        elif text and "i128:128" not in text:
            unit.types.widest_alignment = 8
    elif token == "module":
        raise Error("inline assembly is not supported")
    elif token[0] in "!$^" or token in ("source_filename", "uselistorder"):
        unit.metadata[token] = cursor.offset
        cursor.skip_line()
    else:
        raise cursor.expected("a definition or a declaration")


def _check_new(unit: Unit, name: str) -> str:
    if name in unit.globals or name in unit.functions:
        raise Error(f"'@{name}' is declared twice")
    return name


def _read_function(unit: Unit, cursor: Cursor) -> None:
    offset, has_body = cursor.offset, cursor.advance() == "define"
    signature = parse_signature(cursor)
    function = Function(signature, offset, [])
    unit.functions[_check_new(unit, linked_name(signature.name))] = function
    while cursor.token and (cursor.token != "{" if has_body else not cursor.starts_line):
        if cursor.token in _REFUSED_IN_HEADER:
            raise cursor.error(f"{_REFUSED_IN_HEADER[cursor.token]} not supported")
        function.words.append(cursor.advance())
    if not has_body:
        return
    start, depth = cursor.offset, 0
    for match in _BRACES.finditer(unit.source.text, start):
        depth += (match[0] == "{") - (match[0] == "}")
        if not depth:
            cursor.seek(match.end())
            break
    else:
        raise cursor.error("this function's body is never closed")
    function.body_offset = start


def _read_global(unit: Unit, cursor: Cursor) -> None:
    offset = cursor.offset
    name = _check_new(unit, symbol_name(cursor.advance()))
    cursor.expect("=")
    words = parse_attributes(cursor, stop=_GLOBAL_KINDS)
    if cursor.token in ("alias", "ifunc") or "addrspace" in words:
        raise Error(f"'{'addrspace' if 'addrspace' in words else cursor.token}' is not supported")
    is_constant = cursor.accept("constant")
    if not is_constant:
        cursor.expect("global")
    type_ = parse_type(cursor)
    is_declared = "external" in words or "extern_weak" in words
    constant = None if is_declared else unit.constants.read(cursor, type_)
    alignment = section = None
    while cursor.accept(","):
        if cursor.accept("align"):
            alignment = checked_alignment(cursor.integer())
        elif cursor.accept("section"):
            section = _string(cursor)
        else:
            cursor.advance()
            while cursor.token not in (",", "") and not cursor.starts_line:
                cursor.advance()
    while cursor.token[:1] == "#":
        cursor.advance()
    if name in _INIT_SECTIONS:
        _add_initializers(unit, _INIT_SECTIONS[name], constant)
    elif name in ("llvm.used", "llvm.compiler.used") and constant is not None:
        unit.used += unit.constants.image(type_, constant).symbols
    if name.startswith("llvm."):
        return
    if is_declared and unit.types.resolve(type_) == types.Primitive("opaque"):
        type_ = types.Struct(())
    is_local = linkage_of(words) in ("private", "internal")
    if is_local and constant is not None and (table := relative_table(name, constant)):
        type_, constant, alignment = types.Array(len(table.members), types.Pointer()), table, None
        unit.relative_tables[name] = set()
    memory, value = unit.types.memory(type_), None
    if constant is not None and "available_externally" not in words:
        value = _initializer(memory, constant, unit.constants.image(type_, constant))
    op = unit.globals[name] = llvm.GlobalOp(
        memory,
        name,
        linkage_of(words),
        constant=is_constant,
        thread_local_="thread_local" in words,
        value=value,
        alignment=alignment or unit.types.layout(type_).alignment,
        section=section,
    )
    op.location = unit.location(offset)


def _initializer(memory: Attribute, constant: Constant, image: ext.Image) -> Attribute:
    if isinstance(memory, IntegerType) and memory.width.data > 1 and isinstance(constant, int):
        return build.integer_attribute(constant, memory.width.data)
    if isinstance(constant, float) and memory in (f32, f64):
        return FloatAttr(constant, f32 if memory == f32 else f64)
    return ext.ImageAttr(image)


def _add_initializers(unit: Unit, section: str, table: Constant | None) -> None:
    """Constructors and destructors are pointers in a section, which the linker sorts by name."""
    if isinstance(table, Zero):
        return
    for number, (_, entry) in enumerate(table.members if isinstance(table, Aggregate) else []):
        match entry:
            case Aggregate([(_, int(priority)), (_, ext.Address() as function), *_]):
                image = ext.ImageAttr(ext.Image(8, (ext.Piece(0, function),)))
            case _:
                raise Error("an entry must be a priority and a function")
        name, sorted_ = f"{section}.entry{number}", f"{section}.{priority:05}"
        unit.globals[name] = llvm.GlobalOp(
            build.PTR,
            name,
            "internal",
            value=image,
            section=section if priority == 65535 else sorted_,
        )
        unit.used.append(name)

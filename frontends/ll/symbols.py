"""Global variables, and the lists and flags by which a module speaks to the linker."""

from xdsl.dialects import llvm
from xdsl.dialects.builtin import FloatAttr, IntegerType, ModuleOp, UnitAttr, f32, f64
from xdsl.ir import Attribute

from ...diagnostics import Error
from ...dialects import ext
from ...dialects.ext import abi, build
from ..llvm_syntax import types
from ..llvm_syntax.signatures import parse_attributes
from ..llvm_syntax.tokens import Cursor
from ..llvm_syntax.types import parse_type
from .constants import Aggregate, Constant, Zero, relative_table, symbol_name
from .linkage import linkage_of, read_string
from .type_table import checked_alignment
from .unit import Unit

_GLOBAL_KINDS = ("global", "constant", "alias", "ifunc")
_INIT_SECTIONS = {"llvm.global_ctors": ".init_array", "llvm.global_dtors": ".fini_array"}


def read_comdat(unit: Unit, cursor: Cursor) -> None:
    cursor.skip_line()


def finish_symbols(unit: Unit, module: ModuleOp) -> None:
    for name in unit.used:
        op = unit.globals.get(name) or unit.function_op(name)
        assert op is not None
        op.attributes[abi.USED] = UnitAttr()


def read_global(unit: Unit, cursor: Cursor) -> None:
    offset = cursor.offset
    name = unit.new_name(symbol_name(cursor.advance()))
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
            section = read_string(cursor)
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

"""Global variables, and the lists and flags by which a module speaks to the linker."""

from xdsl.dialects import llvm
from xdsl.dialects.builtin import FloatAttr, IntegerType, ModuleOp, StringAttr, UnitAttr, f32, f64
from xdsl.ir import Attribute

from ...diagnostics import Error
from ...dialects import ext
from ...dialects.ext import abi, build, linkage
from ...dialects.ext.linkage import TlsModel
from ...dialects.llvm_syntax import types
from ...dialects.llvm_syntax.signatures import Attributes, parse_attributes
from ...dialects.llvm_syntax.tokens import Cursor, name_of
from ...dialects.llvm_syntax.types import parse_type
from .aliases import read_alias
from .constants import Aggregate, Constant, Zero, relative_table, symbol_name
from .linkage import SYMBOL_WORDS, Placement, linkage_of
from .unit import Unit

_UNIT = UnitAttr()
_GLOBAL_KINDS = ("global", "constant", "alias", "ifunc")
_INIT_SECTIONS = {"llvm.global_ctors": ".init_array", "llvm.global_dtors": ".fini_array"}
_DROPPED_CLAUSES = {
    "code_model": "the linker reports a variable that our code cannot reach",
    "no_sanitize_address": "we add no sanitizer",
    "no_sanitize_hwaddress": "we add no sanitizer",
    "sanitize_address_dyninit": "we add no sanitizer",
    "!dbg": "our debug information has no variables",
    "!type": "only whole-program devirtualisation and control-flow checks read it",
    "!vcall_visibility": "only whole-program devirtualisation reads it",
    "!callee_type": "only control-flow checks read it",
    "!section_prefix": "it only keeps hot data together",
}


def read_comdat(unit: Unit, cursor: Cursor) -> None:
    name = name_of(cursor.advance())
    cursor.expect("=")
    cursor.expect("comdat")
    if cursor.token not in ("any", "nodeduplicate"):
        raise cursor.error(f"a comdat of the kind '{cursor.token}' is not supported on ELF")
    unit.comdats[name] = cursor.advance()


def finish_symbols(unit: Unit, module: ModuleOp) -> None:
    """Give the symbols what the module's lists and flags say of them."""
    linkage.follow_flags(module, unit.set_flags)
    used, retained = set(unit.used), set(unit.retained)
    for op in module.ops:
        assert isinstance(op, llvm.FuncOp | llvm.GlobalOp)
        name = op.sym_name.data
        if name in used:
            op.attributes[abi.USED] = UnitAttr()
        if name in retained:
            op.attributes[linkage.RETAINED] = UnitAttr()
        if unit.comdats.get(linkage.comdat_of(op) or "") == "nodeduplicate":
            # Such a group only keeps its members from being collected one without the other.
            op.attributes[linkage.RETAINED] = op.attributes[abi.USED] = UnitAttr()
            del op.attributes[linkage.COMDAT]


def read_global(unit: Unit, cursor: Cursor) -> None:
    offset = cursor.offset
    name = unit.new_name(symbol_name(cursor.advance()))
    cursor.expect("=")
    words, model = _read_words(cursor)
    if cursor.token in ("alias", "ifunc"):
        read_alias(unit, cursor, name, words, offset)
        return
    is_constant = cursor.accept("constant")
    if not is_constant:
        cursor.expect("global")
    type_ = parse_type(cursor)
    is_declared = "external" in words or "extern_weak" in words
    constant = None if is_declared else unit.constants.read(cursor, type_)
    placement = _read_placement(cursor, name)
    if name.startswith("llvm."):
        _read_list(unit, name, type_, constant)
        return
    if "appending" in words:
        raise Error("appending linkage is not supported")
    if "externally_initialized" in words:  # Its first value is not the one that we see.
        is_constant = False
        unit.used.append(name)
    if is_declared and unit.types.resolve(type_) == types.Primitive("opaque"):
        type_ = types.Struct(())
    is_local = linkage_of(words) in ("private", "internal")
    if is_local and constant is not None and (table := relative_table(name, constant)):
        type_, constant = types.Array(len(table.members), types.Pointer()), table
        placement.alignment = None
        unit.relative_tables[name] = set()
    memory, value = unit.types.memory(type_), None
    if constant is not None and "available_externally" not in words:
        value = _initializer(memory, constant, unit.constants.image(type_, constant))
    op = unit.globals[name] = build.variable(name, memory, linkage_of(words))
    if is_constant:
        op.properties["constant"] = _UNIT
    if model is not None:
        op.properties["thread_local_"] = _UNIT
    if value is not None:
        op.properties["value"] = value
    op.properties[linkage.ALIGNMENT] = build.integer_attribute(unit.types.alignment(type_), 64)
    placement.apply(op, words)
    if model not in (None, TlsModel.GENERAL_DYNAMIC):
        op.attributes[linkage.TLS_MODEL] = StringAttr(str(model))
    op.location = unit.location(offset)


def _read_words(cursor: Cursor) -> tuple[Attributes, TlsModel | None]:
    """Those before `global` or `constant`, and the model if the variable is thread-local."""
    words, model = parse_attributes(cursor, stop=(*_GLOBAL_KINDS, "thread_local")), None
    if cursor.accept("thread_local"):
        model = TlsModel.GENERAL_DYNAMIC
        if cursor.accept("("):
            if cursor.token not in tuple(TlsModel):
                raise cursor.expected("a model of thread-local storage")
            model = TlsModel(cursor.advance())
            cursor.expect(")")
        words |= parse_attributes(cursor, stop=_GLOBAL_KINDS)
    for word in words:
        if word not in SYMBOL_WORDS and word not in ("appending", "externally_initialized"):
            raise Error(f"'{word}' is not supported")
    return words, model


def _read_placement(cursor: Cursor, name: str) -> Placement:
    placement = Placement()
    while cursor.accept(","):
        if placement.accept(cursor, name):
            continue
        if cursor.token not in _DROPPED_CLAUSES:
            raise cursor.error(f"'{cursor.token}' is not supported on a variable")
        cursor.advance()
        while cursor.token[:1] not in (",", "#", "") and not cursor.starts_line:
            cursor.advance()
    if cursor.token[:1] == "#":
        raise cursor.error("attributes of a variable, as of '#pragma clang section', are refused")
    return placement


def _read_list(unit: Unit, name: str, type_: types.Type, constant: Constant | None) -> None:
    """A variable of LLVM's own, which is no symbol."""
    if name in _INIT_SECTIONS:
        _add_initializers(unit, _INIT_SECTIONS[name], constant)
    elif name in ("llvm.used", "llvm.compiler.used"):
        symbols = () if constant is None else unit.constants.image(type_, constant).symbols
        unit.used += symbols
        if name == "llvm.used":
            unit.retained += symbols
    elif name != "llvm.global.annotations":  # Only analysis tools read those.
        raise Error(f"'@{name}' is not supported")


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
            case Aggregate([(_, int(priority)), (_, ext.Address() as function), *rest]):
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
        for _, key in rest:  # The entry goes if the linker drops the variable that it sets up.
            owner = unit.globals.get(key.symbol) if isinstance(key, ext.Address) else None
            if owner is not None and linkage.COMDAT in owner.attributes:
                unit.globals[name].attributes[linkage.COMDAT] = owner.attributes[linkage.COMDAT]
        unit.used.append(name)

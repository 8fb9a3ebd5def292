"""Aliases: further names for a place in a function or a variable that the module defines.

An alias is declared like a symbol of another module, and listed on its target for the assembler to
define. Where the two are sure to stay one, the module's own uses name the target instead.
An `ifunc` is an alias of its resolver, and never one with it.
"""

from dataclasses import replace
from itertools import pairwise

from xdsl.dialects import llvm
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from ...diagnostics import Error
from ...dialects import ext
from ...dialects.ext import abi, build, linkage
from ...dialects.llvm_syntax import types
from ...dialects.llvm_syntax.signatures import Attributes, Parameter, Signature
from ...dialects.llvm_syntax.tokens import Cursor
from ...dialects.llvm_syntax.types import Pointer, parse_type, starts_type
from .linkage import SYMBOL_WORDS, linkage_of, visibility_of
from .unit import Function, StatedAlias, Unit

_EQUIVALENT = ("linkonce_odr", "weak_odr")
"""Another module's definition may win, but it means the same."""


def read_alias(unit: Unit, cursor: Cursor, name: str, words: Attributes, offset: int) -> None:
    """From the word `alias` or `ifunc` on."""
    is_ifunc, stated = cursor.advance() == "ifunc", parse_type(cursor)
    cursor.expect(",")
    type_ = parse_type(cursor) if starts_type(cursor.token) else Pointer()
    target = unit.constants.read(cursor, type_)
    if not isinstance(target, ext.Address):
        raise Error("an alias must stand for a symbol, or for a constant distance from one")
    alias = unit.aliases[name] = StatedAlias(target, words, offset)
    if is_ifunc:
        if not isinstance(stated, types.Function):
            raise Error("an ifunc must have the type of a function")
        parameters = tuple(Parameter(each, {}, None) for each in stated.parameters)
        alias.resolved = Signature(name, stated.result, {}, parameters, stated.variadic)


def declare_aliases(unit: Unit) -> None:
    """Once every symbol is known, and before any body is read."""
    for name, alias in unit.aliases.items():
        try:
            _follow(unit, alias)
            _declare(unit, name, alias)
        except Error as error:
            raise unit.placed(error, alias.offset) from None


def _follow(unit: Unit, first: StatedAlias) -> None:
    """Point each alias of a chain at the chain's end."""
    chain = [first]
    while (following := unit.aliases.get(chain[-1].target.symbol)) is not None:
        if len(chain) > len(unit.aliases):
            raise Error("this alias stands for itself")
        chain.append(following)
    for end, alias in pairwise(reversed(chain)):
        alias.target = ext.Address(end.target.symbol, end.target.addend + alias.target.addend)
        alias.resolved = alias.resolved or end.resolved


def _declare(unit: Unit, name: str, alias: StatedAlias) -> None:
    function, variable = (
        unit.functions.get(alias.target.symbol),
        unit.globals.get(alias.target.symbol),
    )
    if alias.resolved is not None:
        if function is None or function.body_offset is None or alias.target.addend:
            raise Error("the resolver of an ifunc must be a function that the module defines")
        unit.functions[name] = Function(alias.resolved, alias.offset, {})
    elif function is not None and function.body_offset is not None:
        words = function.signature.attributes
        of_result = {word: words[word] for word in words if word not in SYMBOL_WORDS}
        signature = replace(function.signature, attributes=of_result)
        unit.functions[name] = Function(signature, alias.offset, function.attributes)
    elif variable is not None and variable.value is not None:
        is_per_thread = variable.thread_local_ is not None
        unit.globals[name] = llvm.GlobalOp(
            variable.global_type, name, "external", thread_local_=is_per_thread, alignment=1
        )
    else:
        raise Error(f"an alias needs a definition, and '@{alias.target.symbol}' has none")


def bind_aliases(unit: Unit, module: ModuleOp) -> None:
    if not unit.aliases:
        return
    is_library = linkage.LIBRARY_CODE in module.attributes
    listed: dict[Operation, list[linkage.Alias]] = {}
    bound: dict[str, ext.Address] = {}
    for name, alias in unit.aliases.items():
        symbol, kind = alias.target.symbol, linkage_of(alias.words)
        target = unit.globals.get(symbol) or unit.function_op(symbol)
        assert target is not None
        visibility = visibility_of(alias.words)
        is_exported = is_library and visibility is linkage.Visibility.DEFAULT
        is_ifunc = alias.resolved is not None
        is_ours = kind in abi.LOCAL_LINKAGES or not is_exported
        if is_ours and not is_ifunc and _stays_with(kind, target):
            bound[name] = alias.target
        if name not in bound or kind not in abi.LOCAL_LINKAGES or name in unit.used:
            entry = linkage.Alias(name, kind, visibility, alias.target.addend, is_ifunc)
            listed.setdefault(target, []).append(entry)
    for target, aliases in listed.items():
        linkage.set_aliases(target, aliases)
    for op in list(module.walk()):
        _rebind(op, unit, bound)
    for op in list(module.ops):
        if isinstance(op, llvm.FuncOp | llvm.GlobalOp) and op.sym_name.data in bound:
            module.body.block.erase_op(op)


def _stays_with(kind: str, target: llvm.FuncOp | llvm.GlobalOp) -> bool:
    """Whether no linker can give an alias of this linkage another meaning than its target."""
    of_target = target.linkage.linkage.data
    if kind in _EQUIVALENT and of_target in _EQUIVALENT:
        return True
    is_fixed = not abi.is_weak(target) and linkage.INTERPOSABLE not in target.attributes
    return is_fixed and kind in ("external", *abi.LOCAL_LINKAGES)


def _rebind(op: Operation, unit: Unit, bound: dict[str, ext.Address]) -> None:
    if isinstance(op, llvm.GlobalOp) and isinstance(op.value, ext.ImageAttr):
        image = op.value.data
        if not bound.keys().isdisjoint(image.symbols):
            pieces = tuple(_rebound(piece, bound) for piece in image.pieces)
            op.value = ext.ImageAttr(ext.Image(image.size, pieces))
    elif isinstance(op, llvm.CallOp | ext.InvokeOp) and op.callee is not None:
        if (place := bound.get(op.callee.string_value())) is not None:
            if place.addend:
                raise Error("a call of an alias into the middle of a function is not supported")
            op.callee = build.symbol(place.symbol)
    elif isinstance(op, llvm.AddressOfOp | ext.ThreadLocalOp):
        if (name := op.global_name.string_value()) in unit.aliases:
            _rebind_address(op, bound.get(name))


def _rebound(piece: ext.Piece, bound: dict[str, ext.Address]) -> ext.Piece:
    old = piece.content
    if not isinstance(old, ext.Address) or (new := bound.get(old.symbol)) is None:
        return piece
    return ext.Piece(piece.offset, ext.Address(new.symbol, new.addend + old.addend))


def _rebind_address(op: llvm.AddressOfOp | ext.ThreadLocalOp, place: ext.Address | None) -> None:
    assert op.next_op is not None
    emit, (address,) = build.Emitter.ahead_of(op.next_op), op.results
    uses = list(address.uses)
    if place is None:  # The optimiser takes two symbols for two objects, but not through this.
        new = emit(ext.FreezeOp(address))
    else:
        op.global_name = build.symbol(place.symbol)
        new = emit.offset(address, place.addend, inbounds=False)
    for use in uses:
        use.operation.operands[use.index] = new

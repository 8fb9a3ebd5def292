"""A function's body, instruction by instruction. Each reader starts after its opcode."""

from collections.abc import Callable

from xdsl.dialects import llvm
from xdsl.dialects.builtin import UnitAttr, i32, i64
from xdsl.ir import Block, SSAValue

from ...diagnostics import Error
from ...dialects import ext
from ...dialects.dispatch import DispatchTable
from ...dialects.ext import abi, build, layout
from ...dialects.ext.fast_math import flags_named, permit
from ...dialects.ext.hardening import HOLDS_NO_ARRAY
from ...dialects.ext.lanes import has_float_lanes, is_vector
from ...dialects.llvm_syntax.tokens import Cursor, name_of
from ...dialects.llvm_syntax.types import Type, parse_type, starts_type
from ...ir.creation import new_block
from . import calls, control, exceptions, operators, vectors
from .accesses import Access
from .body import Body
from .constants import CASTS, read_flags
from .definitions import check_definition, protector_among
from .metadata import read_attachment
from .promises import keep_flags
from .repeats import Repeats
from .type_table import checked_alignment
from .unit import Function, Unit

Reader = Callable[[Body, str], SSAValue | None]
_READERS = DispatchTable[str, Reader](dict.fromkeys(calls.OPCODES, calls.read_call))
_READERS.update(dict.fromkeys(vectors.OPCODES, vectors.read_instruction))
_READERS.update(control.READERS)
_READERS.update(exceptions.READERS)
_reads = _READERS.on
_PROHIBITIONS = {'"disable-tail-calls"': abi.NO_TAIL_CALLS, '"no-jump-tables"': abi.NO_JUMP_TABLES}
_TERMINATORS = frozenset(
    {"br", "callbr", "switch", "indirectbr", "invoke", "resume", "ret", "unreachable"}
)
_REFUSED = {
    **dict.fromkeys(("catchswitch", "catchpad", "cleanuppad"), "Windows' exceptions are"),
    "va_arg": "the instruction 'va_arg' is",
    "addrspacecast": "address spaces are",
}


def read_body(unit: Unit, function: llvm.FuncOp, header: Function, cursor: Cursor) -> None:
    body, start = Body(unit, function, header, cursor), header.offset
    entry: Block | None = new_block(function.function_type.inputs.data)
    try:
        for parameter, argument in zip(header.signature.parameters, entry.args, strict=True):
            body.define(parameter.name, argument)
        if not abi.is_local(function):
            vectors.check_passable(body, entry.arg_types, function.function_type.output, False)
        repeats = Repeats(body)
        cursor.expect("{")
        if is_open := cursor.token[:1] == "%":
            body.enter(None, entry)
            entry = None
        while entry or (is_open := repeats.read(is_open=is_open)) or cursor.token != "}":
            start, word = cursor.offset, cursor.advance()
            if word[:5] == "#dbg_" and cursor.token == "(":
                cursor.skip_group()
                continue
            is_label = cursor.accept(":")
            if is_open and (is_label or word == "}"):
                raise Error("the block before this has no terminator")
            if not is_open:
                body.enter(name_of(f"%{word}") if is_label else None, entry)
                entry = None
            if not is_label:
                body.emit.location = unit.instruction_location(start)
            is_open = is_label or _instruction(body, word, repeats) not in _TERMINATORS
    except Error as error:
        raise unit.placed(error, start) from None
    body.finish()
    if unit.accesses is not None:
        unit.accesses.update((body.values[name], each) for name, each in body.variables.items())
    body.hints.apply(function, unit.cold_functions)
    for name, attribute in _PROHIBITIONS.items():
        if "true" in str(unit.with_groups(header.attributes).get(name)):
            function.attributes[attribute] = UnitAttr()
    exceptions.check_pads(function)
    check_definition(unit, header, function)
    if body.finite_loops and body.finite_loops == body.back_branches:
        function.attributes[abi.MUST_PROGRESS] = UnitAttr()
    if _forbids_library_calls(unit, header):
        function.attributes[abi.NO_BUILTINS] = UnitAttr()
    if body.calls_setjmp:
        _pin_memory(function)


def _forbids_library_calls(unit: Unit, header: Function) -> bool:
    stated = unit.with_groups(header.attributes)
    for name in ("memset", "memcpy"):
        is_defined = name in unit.functions and unit.functions[name].body_offset is not None
        is_defined |= name in unit.aliases or name in unit.globals
        if is_defined or f'"no-builtin-{name}"' in stated:
            return True
    return '"no-builtins"' in stated


def _instruction(body: Body, word: str, repeats: Repeats) -> str:
    """Read one instruction, and give its opcode."""
    cursor, name = body.cursor, None
    if word[:1] == "%":
        cursor.expect("=")
        name, word = name_of(word), cursor.advance()
    if (reader := _READERS.get(word)) is None:
        if word in _REFUSED:
            raise Error(f"{_REFUSED[word]} not supported")
        raise Error(f"expected an instruction, found '{word[:40]}'")
    earlier = body.emit.block.last_op
    if (value := reader(body, word)) is not None:
        body.define(name, value)
    elif name is not None:
        raise Error(f"this '{word}' gives no value")
    while cursor.accept(",") or cursor.token[:1] == "!":
        if cursor.token == "!tbaa" and word in ("load", "store") and body.unit.mark_type:
            _, node = read_attachment(cursor)
            if (access := body.emit.block.last_op) is not None and access is not earlier:
                body.unit.mark_type(access, node)
        else:
            _skip_attachment(cursor)
    repeats.learn(value)
    return word


def _skip_attachment(cursor: Cursor) -> None:
    """`!name !0`, or an `align` that the reader had no use for."""
    if cursor.accept("align"):
        cursor.integer()
    else:
        read_attachment(cursor)


def _pin_memory(function: llvm.FuncOp) -> None:
    """No pass knows of the way back through `setjmp`, so none may reason about this memory."""
    function.attributes["no_inline"] = function.attributes[abi.CALLS_SETJMP] = UnitAttr()
    for op in list(function.walk()):
        if isinstance(op, llvm.LoadOp):
            pinned = ext.VolatileLoadOp(op.ptr, op.results[0].type)
            op.results[0].replace_all_uses_with(build.Emitter.ahead_of(op)(pinned))
        elif isinstance(op, llvm.StoreOp):
            build.Emitter.ahead_of(op).insert(ext.VolatileStoreOp(op.value, op.ptr))
        else:
            continue
        op.detach()
        op.erase()


# Arithmetic


def _promising(body: Body, result: SSAValue, flags: set[str]) -> SSAValue:
    if body.unit.keeps_promises:
        keep_flags(result, flags)
    return result


def _two_operands(body: Body, type_: Type) -> tuple[SSAValue, SSAValue]:
    lhs = body.operand(type_)
    body.cursor.expect(",")
    return lhs, body.operand(type_)


@_reads(*operators.BINARY)
def _binary(body: Body, opcode: str) -> SSAValue:
    flags = read_flags(body.cursor)
    body.types.stored_value(type_ := parse_type(body.cursor))
    lhs, rhs = _two_operands(body, type_)
    if body.types.is_long_double(type_):
        from . import long_double

        return long_double.binary(body, opcode, lhs, rhs)
    return _promising(body, operators.binary(body.emit, opcode, lhs, rhs, flags), flags)


@_reads("icmp", "fcmp")
def _compare(body: Body, opcode: str) -> SSAValue:
    flags = read_flags(body.cursor)
    predicate = body.cursor.advance()
    body.types.stored_value(type_ := parse_type(body.cursor))
    lhs, rhs = _two_operands(body, type_)
    if body.types.is_long_double(type_):
        from . import long_double

        return long_double.compare(body, predicate, lhs, rhs)
    permit(result := operators.compare(body.emit, opcode, predicate, lhs, rhs), flags_named(flags))
    return _promising(body, result, flags)


@_reads(*CASTS)
def _cast(body: Body, opcode: str) -> SSAValue:
    flags = read_flags(body.cursor)
    body.types.stored_value(source := parse_type(body.cursor))
    value = body.operand(source)
    body.cursor.expect("to")
    type_ = body.types.stored_value(target := parse_type(body.cursor))
    from_it, to_it = map(body.types.is_long_double, (source, target))
    if opcode != "bitcast" and (from_it or to_it):
        from . import long_double

        return long_double.convert(body, opcode, value, type_, to_it)
    result = operators.cast(body.emit, opcode, value, type_)
    return _promising(body, result, flags) if opcode in ("zext", "trunc") else result


@_reads("fneg")
def _fneg(body: Body, opcode: str) -> SSAValue:
    read_flags(body.cursor)
    value = body.operand(type_ := parse_type(body.cursor))
    if body.types.is_long_double(type_):
        from . import long_double

        return long_double.negate(body, value)
    if not has_float_lanes(value.type):
        raise Error(f"'fneg' needs a float, not {value.type}")
    return body.emit(build.unary(llvm.FNegOp, value))


@_reads("freeze")
def _freeze(body: Body, opcode: str) -> SSAValue:
    return body.emit(ext.FreezeOp(body.typed_operand()))


@_reads("select")
def _select(body: Body, opcode: str) -> SSAValue:
    read_flags(body.cursor)
    condition = body.typed_operand()
    return operators.select(body.emit, condition, body.next_operand(), body.next_operand())


@_reads("extractvalue", "insertvalue")
def _member(body: Body, opcode: str) -> SSAValue:
    cursor = body.cursor
    aggregate = body.operand(written := parse_type(cursor))
    value = body.next_operand() if opcode == "insertvalue" else None
    position: list[int] = []
    while body.has_another():
        position.append(cursor.integer())
    type_ = aggregate.type
    for index in position or [-1]:
        if not 0 <= index < layout.member_count(type_):
            raise Error(f"{type_} has no such member")
        type_, (written, _) = layout.member_type(type_, index), body.types.member(written, index)
    if value is None:
        member = body.emit(build.extract(aggregate, position))
        is_carried = body.types.is_carried_member(written)
        return body.emit.bitcast(member, body.types.value(written)) if is_carried else member
    value = body.as_member(value, type_)
    if value.type != type_:
        raise Error(f"this member is {type_}, not {value.type}")
    return body.emit(build.insert(aggregate, value, position))


# Memory


@_reads("getelementptr")
def _getelementptr(body: Body, opcode: str) -> SSAValue:
    inbounds = "inbounds" in read_flags(body.cursor)
    type_ = parse_type(body.cursor)
    operands = [body.next_operand()]
    while body.has_another():
        operands.append(body.typed_operand())
    if any(is_vector(each.type) for each in operands):
        return vectors.element_addresses(body, type_, operands)
    return operators.element_address(body.emit, body.types, type_, operands, inbounds)


@_reads("alloca")
def _alloca(body: Body, opcode: str) -> SSAValue:
    cursor = body.cursor
    type_ = parse_type(cursor)
    count, alignment = body.number(1, i32), body.types.alignment(type_)
    while body.has_another():
        if starts_type(cursor.token):
            count = operators.integer(opcode, body.typed_operand())
        else:
            cursor.expect("align")
            alignment = checked_alignment(cursor.integer())
    if build.integer_value(count) is None:
        count = body.emit.resize(count, i64)
    variable = build.alloca(body.types.memory(type_), count, alignment)
    if layout.member_count(body.types.memory(type_)) and not body.types.holds_array(type_):
        if protector_among(body.unit.with_groups(body.header.attributes)):
            variable.attributes[HOLDS_NO_ARRAY] = UnitAttr()
    return body.emit(variable)


@_reads("load", "store")
def _access(body: Body, opcode: str) -> SSAValue | None:
    cursor = body.cursor
    is_atomic, is_volatile = cursor.accept("atomic"), cursor.accept("volatile")
    type_ = body.types.stored_value(written := parse_type(cursor))
    value = body.operand(written) if opcode == "store" else None
    cursor.expect(",")
    address_type = parse_type(cursor)
    name = cursor.token[1:] if cursor.token[:1] == "%" else ""
    address = operators.pointer(opcode, body.operand(address_type))
    if is_atomic:
        from . import atomics

        return atomics.access(body, address, type_, value, is_volatile)
    alignment = body.types.alignment(written)
    if body.has_another():
        cursor.expect("align")
        alignment = checked_alignment(cursor.integer())
    access = Access(body, written, address, alignment, is_volatile)
    loaded = access.load() if value is None else access.store(value)
    if name in body.variables and (op := body.emit.block.last_op) is not None:
        body.variables[name].append((body.emit.block, op if loaded is None else op.results[0]))
    return loaded


@_reads("atomicrmw", "cmpxchg", "fence")
def _atomic(body: Body, opcode: str) -> SSAValue | None:
    from .atomics import compare_exchange, fence, modify

    return {"atomicrmw": modify, "cmpxchg": compare_exchange, "fence": fence}[opcode](body, opcode)

"""LLVM's intrinsics, as `ext` ops, plain arithmetic or calls to the C library.

They are expanded by these rules in `.ll` input and in MLIR's `llvm` dialect alike.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import astuple, dataclass
from functools import cache, partial, reduce
from typing import Protocol

from xdsl.dialects import llvm
from xdsl.dialects.builtin import UnitAttr, bf16, f32, f64, i1, i8, i16, i32, i64
from xdsl.ir import Attribute, Operation, SSAValue

from ...diagnostics import Error
from ...dialects import ext
from ...dialects.ext import Intrinsic, abi, build
from ...dialects.ext.expressions import Expression
from ...dialects.ext.fast_math import flags_named, permit
from ...dialects.ext.intrinsics import INTRINSICS
from ...dialects.ext.lanes import (
    Half,
    has_float_lanes,
    has_integer_lanes,
    is_vector,
    lane_bits,
    lane_type,
    with_lanes,
)
from ...dialects.interfaces import constant_of, integer_of
from . import (
    long_double,
    machine_state,
    operators,
    vector_intrinsics,
)
from .body import Body, is_known_math, mark_builtin
from .checks import base_name
from .hints import LIKELY, Expectation
from .saturation import saturated

_SIGTRAP = 5
_C_NAMES = {"minnum": "fmin", "maxnum": "fmax", "minimum": "fminimum", "maximum": "fmaximum"}
_VA_LIST_SIZES = {"x86_64": 24, "aarch64": 32, "riscv64": 8}
_CLASSES: dict[str, Callable[[SSAValue], bool]] = {
    "i": lambda value: has_integer_lanes(value.type),
    "f": lambda value: has_float_lanes(value.type),
    "v": lambda value: is_vector(value.type),
    "I": lambda value: is_vector(value.type) and has_integer_lanes(value.type),
    "F": lambda value: is_vector(value.type) and has_float_lanes(value.type),
    "p": lambda value: value.type == build.PTR,
    "c": lambda value: build.integer_value(value) is not None,
    "*": lambda value: True,
}


class Site(Protocol):
    """The place of a call, in the function that is being read or lowered."""

    emit: build.Emitter
    function: llvm.FuncOp

    @property
    def cpu(self) -> str: ...

    @property
    def contracts(self) -> bool: ...

    def temporary(self, type_: Attribute) -> SSAValue: ...

    def library_call(
        self, name: str, arguments: Sequence[SSAValue], output: Attribute
    ) -> SSAValue: ...


@dataclass(frozen=True)
class Call:
    site: Site
    name: str
    """Without `llvm.` and the types."""
    arguments: list[SSAValue]
    output: Attribute
    on_long_double: bool

    def library(self, name: str, arguments: list[SSAValue], output: Attribute) -> SSAValue:
        """Call the form that a function of `math.h` has for the first argument's type."""
        if self.on_long_double:
            return long_double.call(self.body, f"{name}l", arguments, output)
        if any(isinstance(lane_type(each.type), Half) for each in arguments):
            wide = [self._resized(each, _in_single(each.type)) for each in arguments]
            return self._resized(self.library(name, wide, _in_single(output)), output)
        symbol = f"{name}f" if lane_type(arguments[0].type) == f32 else name
        if is_vector(output):
            return self.emit(ext.MapOp(symbol, arguments, output))
        result = self.site.library_call(symbol, arguments, output)
        if is_known_math(name):
            mark_builtin(result)
        return result

    def pair(self, *values: SSAValue) -> SSAValue:
        if self.on_long_double and isinstance(self.output, llvm.LLVMStructType):
            if len(self.output.types) == len(values):
                values = tuple(map(self.body.as_member, values, self.output.types))
        return build.pair(self.emit, *values)

    def _resized(self, value: SSAValue, type_: Attribute) -> SSAValue:
        if value.type == type_:
            return value
        return Expression(self.emit, value).resize(lane_type(type_)).value

    @property
    def body(self) -> Body:
        """For what only the `.ll` reader can do."""
        if not isinstance(self.site, Body):
            raise Error(f"the intrinsic 'llvm.{self.name}' is not supported")
        return self.site

    @property
    def emit(self) -> build.Emitter:
        return self.site.emit


def _in_single(type_: Attribute) -> Attribute:
    return with_lanes(type_, f32) if isinstance(lane_type(type_), Half) else type_


Rule = Callable[[Call], SSAValue | None]
_RULES: dict[str, tuple[str, Rule]] = {}


def _expands(shape: str, *names: str) -> Callable[[Rule], Rule]:
    """`shape` has a letter of `_CLASSES` for each argument, or `=` for the first one's type.
    Spaces separate alternatives."""

    def register(rule: Rule) -> Rule:
        _RULES.update(dict.fromkeys(names, (shape, rule)))
        return rule

    return register


def check_supported(name: str) -> None:
    if base_name(name) not in _RULES:
        _add_rules_of_cpus()
    if base_name(name) not in _RULES:
        raise Error(f"the intrinsic '{name}' is not supported")


def expand(
    site: Site,
    name: str,
    arguments: list[SSAValue],
    output: Attribute,
    on_long_double: bool = False,
    flags: Collection[str] = (),
) -> SSAValue | None:
    """Of an intrinsic that has passed `check_supported`. `flags` may hold fast-math flags."""
    shape, rule = _RULES[base := base_name(name)]
    shape = shape.replace("f", "*", 1) if on_long_double else shape
    if not any(_fits(arguments, each) for each in shape.split(" ")):
        raise Error(f"these are not the arguments that '{name}' takes")
    value = rule(Call(site, base, arguments, output, on_long_double))
    if (build.VOID if value is None else value.type) != output:
        raise Error(f"'{name}' does not give {output}")
    if value is not None and flags and value not in arguments:
        permit(value, flags_named(flags))
        if base == "fmuladd" and isinstance(value.owner, llvm.FAddOp):
            permit(value.owner.lhs, flags_named(flags))
    return value


def _fits(arguments: Sequence[SSAValue], shape: str) -> bool:
    return len(shape) == len(arguments) and all(
        value.type == arguments[0].type if letter == "=" else _CLASSES[letter](value)
        for letter, value in zip(shape, arguments, strict=True)
    )


def _on_vectors(rule: vector_intrinsics.Rule, call: Call) -> SSAValue | None:
    return rule(call.emit, call.name, call.arguments, call.output)


def _add_vector_rules(rules: Mapping[str, tuple[str, vector_intrinsics.Rule]]) -> None:
    for name, (shape, rule) in rules.items():
        _expands(shape, name)(partial(_on_vectors, rule))


_add_vector_rules(vector_intrinsics.RULES)


@cache
def _add_rules_of_cpus() -> None:
    from . import neon_intrinsics, x86_intrinsics

    _add_vector_rules(neon_intrinsics.RULES | x86_intrinsics.RULES)


def _known(value: SSAValue) -> int:
    return build.integer_value(value) or 0


@_expands("cp", "invariant.start")
def _invariant(call: Call) -> SSAValue:
    """It is only a promise, and its result only serves to end that."""
    return call.emit.constant(0, build.PTR)


@_expands("p", "eh.typeid.for")
def _type_id(call: Call) -> SSAValue:
    source = call.arguments[0].owner
    if isinstance(source, llvm.AddressOfOp):
        return call.emit(ext.TypeIdOp(source.global_name.string_value()))
    if not isinstance(source, llvm.ZeroOp):
        raise Error("a type of exception must be a symbol or null")
    return call.emit(ext.TypeIdOp(None))


def _direct(call: Call) -> SSAValue:
    # GCC's objects need no libm for these two.
    if call.on_long_double and call.name == "fabs":
        return long_double.magnitude(call.body, *call.arguments)
    if call.on_long_double and call.name == "copysign":
        return long_double.copy_sign(call.body, *call.arguments)
    if call.on_long_double:
        return call.library(_C_NAMES.get(call.name, call.name), call.arguments, call.output)
    intrinsic = Intrinsic.RINT if call.name in ("nearbyint", "roundeven") else INTRINSICS[call.name]
    return call.emit.intrinsic(intrinsic, *call.arguments[: intrinsic.arity])


_expands("i=", "smin", "smax", "umin", "umax")(_direct)
_expands("i=", "sadd.sat", "ssub.sat", "uadd.sat", "usub.sat")(_direct)
_expands("ic", "abs", "ctlz", "cttz")(_direct)
_expands("i", "ctpop", "bswap", "bitreverse")(_direct)
_expands("i==", "fshl", "fshr")(_direct)
_expands("f", "fabs", "sqrt", "floor", "ceil", "trunc", "round", "rint", "nearbyint")(_direct)
_expands("f", "roundeven")(_direct)
_expands("f=", "copysign", "minnum", "maxnum", "minimum", "maximum")(_direct)
_expands("f==", "fma")(_direct)


@_expands("*=", "expect")
@_expands("*=f", "expect.with.probability")
def _expect(call: Call) -> SSAValue:
    value, expected, *stated = call.arguments
    number, probability = integer_of(expected), constant_of(stated[0]) if stated else LIKELY
    if isinstance(call.site, Body) and number is not None and 0 <= (probability or 0) <= 1:
        call.site.hints.expected[value] = Expectation(number, probability or 0)
    return value


@_expands("p", "threadlocal.address", "launder.invariant.group", "strip.invariant.group")
@_expands("pppip pppi", "ptr.annotation")
@_expands("ippi", "annotation")
def _identity(call: Call) -> SSAValue:
    return call.arguments[0]


@_expands("*", "is.constant")
def _is_constant(call: Call) -> SSAValue:
    return call.emit.constant(0, i1)


@_expands("pccc", "objectsize")
def _object_size(call: Call) -> SSAValue:
    """For the least size, 0 is always a right answer."""
    pointer, is_least, _, is_dynamic = call.arguments
    if _known(is_least):
        return call.emit.constant(0, i64)
    return call.emit(ext.ObjectSizeOp(pointer, dynamic=bool(_known(is_dynamic))))


@_expands("c", "frameaddress")
def _frame_address(call: Call) -> SSAValue:
    return machine_state.frame_address(call.body, _known(*call.arguments))


@_expands("c", "returnaddress")
def _return_address(call: Call) -> SSAValue:
    return machine_state.return_address(call.body, _known(*call.arguments))


@_expands("", "get.rounding", "flt.rounds")
def _rounding_mode(call: Call) -> SSAValue:
    return machine_state.rounding_mode(call.body)


@_expands("", "thread.pointer")
def _thread_pointer(call: Call) -> SSAValue:
    return machine_state.thread_pointer(call.body)


@_expands("", "readcyclecounter")
def _cycle_counter(call: Call) -> SSAValue:
    return machine_state.cycle_counter(call.body)


@_expands("", "eh.unwind.init")
def _save_registers(call: Call) -> None:
    machine_state.save_registers(call.body)


@_expands("pp", "clear_cache")
def _clear_cache(call: Call) -> None:
    machine_state.clear_cache(call.body, *call.arguments)


@_expands("", "trap")
@_expands("c", "ubsantrap")
def _trap(call: Call) -> None:
    call.site.library_call("abort", [], build.VOID)


@_expands("", "debugtrap")
def _breakpoint(call: Call) -> None:
    """Unlike a trap, it may return."""
    call.site.library_call("raise", [call.emit.constant(_SIGTRAP, i32)], i32)


@_expands("", "sideeffect")
def _side_effect(call: Call) -> None:
    call.emit.insert(ext.BarrierOp())


# Memory


@_expands("ppic", "memcpy", "memcpy.inline", "memmove")
@_expands("piic", "memset", "memset.inline")
def _transfer(call: Call) -> None:
    emit, (destination, source, length, is_volatile) = call.emit, call.arguments
    size, is_fill = _known(length), call.name.startswith("memset")
    is_inline, pointers = call.name.endswith(".inline"), [destination, *[source] * (not is_fill)]
    if is_inline and size <= 0:
        if build.integer_value(length) != 0:
            raise Error(f"'llvm.{call.name}' is supported only with a constant length")
        return
    if _known(is_volatile):
        emit.insert(ext.BarrierOp(*pointers))
    if is_fill and size > 0 and build.integer_value(source) == 0:
        _insert_block(emit, ext.MemClearOp(destination, size), is_inline)
    elif is_fill and is_inline:
        _fill_without_library(emit, destination, emit.resize(source, i8), size)
    elif is_fill:
        emit.insert(ext.MemSetOp(destination, emit.resize(source, i8), emit.resize(length, i64)))
    elif size > 0 and call.name != "memmove":
        _insert_block(emit, ext.MemCpyOp(destination, source, size), is_inline)
    else:
        disjoint = call.name != "memmove"
        emit.insert(ext.MemMoveOp(destination, source, emit.resize(length, i64), disjoint))
    if _known(is_volatile):
        emit.insert(ext.BarrierOp(*pointers))


def _insert_block(emit: build.Emitter, op: Operation, is_inline: bool) -> None:
    if is_inline:
        op.attributes[abi.WITHOUT_CALL] = UnitAttr()
    emit.insert(op)


def _fill_without_library(emit: build.Emitter, start: SSAValue, byte: SSAValue, size: int) -> None:
    """Each copy doubles what is filled."""
    emit.insert(build.store(byte, start))
    filled = 1
    while filled < size:
        copy = ext.MemCpyOp(emit.offset(start, filled), start, min(filled, size - filled))
        _insert_block(emit, copy, is_inline=True)
        filled *= 2


@_expands("pi", "ptrmask")
def _mask_pointer(call: Call) -> SSAValue:
    """As an offset, so that the result still points into the same object."""
    emit, (pointer, mask) = call.emit, call.arguments
    address = operators.cast(emit, "ptrtoint", pointer, mask.type)
    change = emit.binary(llvm.SubOp, emit.binary(llvm.AndOp, address, mask), address)
    return emit(build.gep(pointer, i8, [change], inbounds=False))


@_expands("pi", "load.relative")
def _load_relative(call: Call) -> SSAValue:
    """Each entry has become a pointer, and so twice as large."""
    emit, (table, offset) = call.emit, call.arguments
    name = table.owner.global_name.string_value() if type(table.owner) is llvm.AddressOfOp else ""
    if (lookups := call.body.unit.relative_tables.get(name)) is None:
        raise Error("'llvm.load.relative' is supported only on a local table of distances")
    lookups.add(entry := emit.insert(build.gep(table, i16, [offset])))
    return emit(build.load(entry.results[0], build.PTR))


@_expands("", "stacksave")
def _stack_save(call: Call) -> SSAValue:
    return call.emit(llvm.StackSaveOp.create(result_types=[build.PTR]))


@_expands("p", "stackrestore")
def _stack_restore(call: Call) -> None:
    call.emit.insert(llvm.StackRestoreOp.create(operands=call.arguments))


@_expands("p", "va_start")
def _va_start(call: Call) -> None:
    if not call.site.function.function_type.is_variadic:
        raise Error("'llvm.va_start' is only for a variadic function")
    call.emit.insert(ext.VaStartOp(*call.arguments))


@_expands("pp", "va_copy")
def _va_copy(call: Call) -> None:
    size = _VA_LIST_SIZES.get(call.site.cpu)
    if size is None:
        raise Error(f"'llvm.va_copy' needs a target triple for {', '.join(_VA_LIST_SIZES)}")
    call.emit.insert(ext.MemCpyOp(call.arguments[0], call.arguments[1], size, 8))


# Integers


def _with_overflow(call: Call) -> tuple[SSAValue, SSAValue]:
    """The wrapped result of `sadd`, `umul` or the like, and whether it is not the true one."""
    emit, (a, b) = call.emit, call.arguments
    signed, operator = call.name[0] == "s", call.name[1:4]
    result = emit.binary(operators.BINARY[operator], a, b)
    if operator == "mul":
        high = emit.intrinsic(Intrinsic.SMULH if signed else Intrinsic.UMULH, a, b)
        return result, emit.compare("ne", high, _sign(emit, result) if signed else 0)
    if not signed:
        return result, emit.compare("ult", *((result, a) if operator == "add" else (a, b)))
    went_down = emit.compare("slt", result, a)
    should_go_down = emit.compare("slt" if operator == "add" else "sgt", b, 0)
    return result, emit.binary(llvm.XOrOp, went_down, should_go_down)


def _sign(emit: build.Emitter, value: SSAValue) -> SSAValue:
    return emit.binary(llvm.AShrOp, value, lane_bits(value.type) - 1)


@_expands("i=", *(f"{s}{op}.with.overflow" for s in "su" for op in ("add", "sub", "mul")))
def _checked(call: Call) -> SSAValue:
    return build.pair(call.emit, *_with_overflow(call))


@_expands("i=", "scmp", "ucmp")
def _three_way(call: Call) -> SSAValue:
    emit = call.emit
    if not has_integer_lanes(call.output):
        raise Error(f"'llvm.{call.name}' does not give {call.output}")
    above, below = (
        emit.resize(emit.compare(call.name[0] + way, *call.arguments), call.output)
        for way in ("gt", "lt")
    )
    return emit.binary(llvm.SubOp, above, below)


# Floats


@_expands("f", "fptosi.sat", "fptoui.sat")
def _saturated(call: Call) -> SSAValue:
    if call.on_long_double or not has_integer_lanes(call.output):
        raise Error(f"'llvm.{call.name}' is not supported on these types")
    return saturated(call.emit, call.arguments[0], call.output, call.name == "fptosi.sat")


@_expands("f=", "minimumnum", "maximumnum")
def _extreme_number(call: Call) -> SSAValue:
    """Zeros are ordered by their signs, and a NaN gives way to a number."""
    emit, (a, b), name = call.emit, call.arguments, call.name.removesuffix("num")
    if call.on_long_double:
        return call.library(f"f{name}_num", call.arguments, call.output)
    numbers = (emit.select(emit.compare("uno", x, x), y, x) for x, y in ((a, b), (b, a)))
    return emit.intrinsic(INTRINSICS[name], *numbers)


@_expands("f==", "fmuladd")
def _multiply_add(call: Call) -> SSAValue:
    a, b, c = call.arguments
    if call.on_long_double:
        return long_double.binary(call.body, "fadd", long_double.binary(call.body, "fmul", a, b), c)
    flags = ["contract"] if call.site.contracts else []
    product = operators.binary(call.emit, "fmul", a, b, flags)
    return operators.binary(call.emit, "fadd", product, c, flags)


@_expands("f", "sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh")
@_expands("f", "exp", "exp2", "exp10", "log", "log2", "log10")
@_expands("f", "lround", "llround", "lrint", "llrint")
@_expands("f=", "pow", "atan2")
@_expands("fi", "ldexp")
def _mathematical(call: Call) -> SSAValue:
    return call.library(call.name, call.arguments, call.output)


@_expands("f", "sincos")
def _sine_and_cosine(call: Call) -> SSAValue:
    (value,) = call.arguments
    return call.pair(*(call.library(name, [value], value.type) for name in ("sin", "cos")))


@_expands("fi", "powi")
def _integer_power(call: Call) -> SSAValue:
    if call.arguments[0].type not in (f32, f64) and not call.on_long_double:
        raise Error(f"'llvm.powi' of {call.arguments[0].type} is not supported")
    name = f"__powi{long_double.mode(call.arguments[0].type)}2"
    return long_double.call(call.body, name, call.arguments, call.output)


@_expands("f", "frexp", "modf")
def _in_two(call: Call) -> SSAValue:
    (value,) = call.arguments
    if value.type not in (f32, f64) and not call.on_long_double:
        raise Error(f"'llvm.{call.name}' of {value.type} is not supported")
    slot = call.site.temporary(second := i32 if call.name == "frexp" else value.type)
    first = call.library(call.name, [value, slot], value.type)
    return call.pair(first, call.emit(build.load(slot, second)))


@_expands("fc", "is.fpclass")
def _classify(call: Call) -> SSAValue:
    """Each class of floats is a range of their bits, read as an unsigned integer."""
    emit, (value, mask) = call.emit, call.arguments
    width, bits = lane_bits(value.type), Expression(emit, value).bits.value
    format_ = long_double.BFLOAT if lane_type(value.type) == bf16 else long_double.FORMATS[width]
    sign, (normal, infinity, quiet) = 1 << (width - 1), astuple(format_)
    positive = [(0, 1), (1, normal), (normal, infinity), (infinity, infinity + 1)]
    nans = [(infinity + 1, quiet), (quiet, sign)]
    classes = [[each, (each[0] + sign, each[1] + sign)] for each in nans]
    classes += [[(low + sign, high + sign)] for low, high in reversed(positive)]
    classes += [[each] for each in positive]
    tests = [
        emit.compare("ult", emit.binary(llvm.SubOp, bits, low), high - low)
        for bit, ranges in enumerate(classes)
        if _known(mask) >> bit & 1
        for low, high in ranges
    ]
    never = emit.constant(0, with_lanes(value.type, i1))
    return reduce(lambda a, b: emit.binary(llvm.OrOp, a, b), tests, never)

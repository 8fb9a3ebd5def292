"""Random functions that put each op, at each type, next to what a selector likes to fold.

Each is `i64 f(i64, i64, i64, ptr)`. A narrow operand is cut from a parameter, so its register has
garbage above it, and a narrow result is extended, so a wrong promise about those bits shows.
"""

import random

from lowerdeck.dialects import ext
from lowerdeck.dialects.ext import Intrinsic, MulForm, build
from lowerdeck.dialects.ext.vectors import LANES, Lanewise, VectorOp
from xdsl.dialects import llvm
from xdsl.dialects.builtin import ModuleOp, VectorType, f32, f64, i1, i8, i16, i32, i64
from xdsl.ir import Block, Region

INTEGERS = (i1, i8, i16, i32, i32, i32, i64, i64)
FLOATS = (f32, f64)
BITS = {f32: i32, f64: i64}
VECTOR_OF = {lane: VectorType(lane, [LANES]) for lane in (i32, f32)}
TOTAL = (llvm.AddOp, llvm.AddOp, llvm.SubOp, llvm.MulOp, llvm.AndOp, llvm.OrOp, llvm.XOrOp)
PREDICATES = ("eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge")
FLOAT_PREDICATES = [flag.value for flag in llvm.FCmpPredicateFlag]
NUMBERS = (0, 0, 1, -1, 2, 3, 5, 8, 9, 10, 24, 31, 63, 255, 256, 0xFFFF, 4095, -4096, 0x12345)
NUMBERS += (2**31 - 1, -(2**31), 2**31, 2**32 - 1, 2**32, 2**63 - 1, -(2**63), 0x123456789ABC)
REALS = (0.0, -0.0, 1.0, -2.5, 0.1, 1e10, float("inf"))
INTEGER_INTRINSICS = [each for each in Intrinsic if not each.on_floats]
FLOAT_INTRINSICS = [Intrinsic.FABS, Intrinsic.SQRT, Intrinsic.COPYSIGN]
FLOAT_INTRINSICS += [Intrinsic.FLOOR, Intrinsic.CEIL, Intrinsic.TRUNC, Intrinsic.RINT]
FLOAT_LANEWISE = [*map(Lanewise, ("fadd", "fsub", "fmul", "fdiv", "sitofp", "select"))]
INTEGER_LANEWISE = [
    kind for kind in Lanewise if kind not in (*FLOAT_LANEWISE[:-1], Lanewise.SPLAT, Lanewise.LANE)
]


def width(type_):
    return type_.width.data


class Expressions:
    def __init__(self, rng):
        self.rng = rng
        self.body = Region(Block(arg_types=[i64, i64, i64, build.PTR]))
        *self.parameters, self.memory = self.body.block.args
        self.emit = build.Emitter(self.body.block)
        self.cell = self.emit(build.alloca(build.PTR, self.emit.constant(1, i32)))
        self.emit.insert(build.store(self.memory, self.cell))
        self.made = []

    def function(self, name):
        rng, emit = self.rng, self.emit
        if rng.random() < 0.4:
            self.update(rng.choice(INTEGERS[1:]))
        result = self.value(self.result_type(), rng.randint(1, 3))
        if result.type in FLOATS:
            result = emit(build.unary(llvm.BitcastOp, self.ordered(result), BITS[result.type]))
        emit.insert(build.ret(emit.resize(result, i64, rng.random() < 0.5)))
        signature = llvm.LLVMFunctionType([i64, i64, i64, build.PTR], i64)
        return build.function(name, signature, body=self.body)

    def result_type(self):
        return self.rng.choice(INTEGERS + FLOATS)

    def ordered(self, value):
        """CPUs differ in which NaN they make."""
        return self.emit.select(self.emit.compare("ord", value, value), value, 7.0)

    def address(self, type_):
        index = self.emit.binary(llvm.AndOp, self.value(self.rng.choice([i8, i32, i64]), 0), 7)
        stride = self.rng.choice([type_, i64, llvm.LLVMArrayType(3, i64)])
        base = (
            self.emit(build.load(self.cell, build.PTR)) if self.rng.random() < 0.3 else self.memory
        )
        return self.emit(build.gep(base, stride, [self.rng.choice([index, index, 0, 2])]))

    def update(self, type_):
        address = self.address(type_)
        operands = [self.emit(build.load(address, type_)), self.value(type_, 1)]
        self.rng.shuffle(operands)
        self.emit.insert(build.store(self.emit.binary(self.rng.choice(TOTAL), *operands), address))

    def value(self, type_, depth):
        if depth <= 0:
            return self.leaf(type_)
        rules = self.FLOAT_RULES if type_ in FLOATS else self.INTEGER_RULES
        rules = (*rules, *[Expressions.comparison] * 20) if type_ == i1 else rules
        value = self.rng.choice(rules)(self, type_, lambda of=type_: self.operand(of, depth - 1))
        self.made.append(value)
        return value

    def operand(self, type_, depth):
        return self.value(type_, depth if self.rng.random() < 0.7 else 0)

    def leaf(self, type_):
        rng, emit = self.rng, self.emit
        draw, earlier = rng.random(), [each for each in self.made if each.type == type_]
        if draw < 0.25:
            return emit.constant(rng.choice(REALS if type_ in FLOATS else NUMBERS), type_)
        if draw < 0.45 and earlier:
            return rng.choice(earlier)
        if draw < 0.65 and type_ != i1:
            value = emit(build.load(self.address(type_), type_))
        else:
            value = emit.resize(rng.choice(self.parameters), BITS.get(type_, type_))
            value = emit(build.unary(llvm.BitcastOp, value, type_)) if type_ in FLOATS else value
        self.made.append(value)
        return value

    def arithmetic(self, type_, operand):
        return self.emit.binary(self.rng.choice(TOTAL), operand(), operand())

    def shift(self, type_, operand):
        kind = self.rng.choice([llvm.ShlOp, llvm.LShrOp, llvm.AShrOp])
        if self.rng.random() < 0.4:
            count = self.emit.binary(llvm.AndOp, operand(), width(type_) - 1)
        else:
            count = self.rng.choice([1, 2, 3, self.rng.randrange(64)]) % width(type_)
        return self.emit.binary(kind, operand(), count)

    def division(self, type_, operand):
        if type_ == i1:
            return operand()
        emit, dividend, divisor = self.emit, operand(), operand()
        is_safe = emit.compare("ugt", emit.binary(llvm.AddOp, divisor, 1), 1)
        divisor = self.rng.choice([emit.select(is_safe, divisor, 3), 2, 7, -5])
        kinds = self.rng.sample([llvm.SDivOp, llvm.SRemOp, llvm.UDivOp, llvm.URemOp], 2)
        first, second = (emit.binary(kind, dividend, divisor) for kind in kinds)
        return self.rng.choice([first, emit.binary(llvm.XOrOp, first, second)])

    def integrated(self, type_, operand):
        form = self.rng.choice(list(MulForm))
        if width(type_) > 8 and self.rng.random() < 0.5:
            return self.emit(ext.MullOp(operand(), self.rng.choice([3, 9, 17, -1, -7])))
        operands = [operand() for _ in range(2 if form is MulForm.MNEG else 3)]
        return self.emit(ext.MulIntegratedOp(form, *operands))

    def intrinsic(self, type_, operand):
        intrinsic = self.rng.choice(FLOAT_INTRINSICS if type_ in FLOATS else INTEGER_INTRINSICS)
        if type_ == i1 or (type_, intrinsic) == (i8, Intrinsic.BSWAP):
            return operand()
        operands = [operand() for _ in range(intrinsic.arity)]
        if intrinsic is Intrinsic.COPYSIGN:
            operands[1] = self.ordered(operands[1])
        elif intrinsic.arity == 3 and self.rng.random() < 0.5:
            operands[1] = operands[0]
        return self.emit.intrinsic(intrinsic, *operands)

    def comparison(self, type_, operand):
        of = self.rng.choice(INTEGERS + FLOATS * 2)
        predicate = self.rng.choice(FLOAT_PREDICATES if of in FLOATS else PREDICATES)
        return self.emit.compare(
            predicate, operand(of), self.rng.choice([operand(of), operand(of), 0])
        )

    def choice(self, type_, operand):
        yes, no = operand(), operand()
        if self.rng.random() < 0.3:
            predicate = self.rng.choice(FLOAT_PREDICATES if type_ in FLOATS else PREDICATES)
            flag = self.emit.compare(predicate, *self.rng.sample([yes, no], 2))
        else:
            flag = self.value(i1, 1)
        if self.rng.random() < 0.6:
            return self.emit.select(flag, yes, no)
        detour, join = Block(), Block(arg_types=[type_])
        self.emit.insert(build.cond_br(flag, detour, join, (), [no]))
        detour.add_op(build.br(join, [yes]))
        self.body.add_block([detour, join])
        self.emit.block = join
        return join.args[0]

    def resized(self, type_, operand):
        return self.emit.resize(operand(self.rng.choice(INTEGERS)), type_, self.rng.random() < 0.5)

    def truncated(self, type_, operand):
        emit, value, signed = self.emit, operand(self.rng.choice(FLOATS)), self.rng.random() < 0.5
        limit = 2.0 ** (width(type_) - signed)
        above = emit.compare("oge", value, -limit if signed else 0.0)
        fits = emit.binary(llvm.AndOp, above, emit.compare("olt", value, limit))
        kind = ext.FPToSIOp if signed else ext.FPToUIOp
        return emit(kind(emit.select(fits, value, 0.0), type_))

    def float_arithmetic(self, type_, operand):
        kind = self.rng.choice([llvm.FAddOp, llvm.FSubOp, llvm.FMulOp, llvm.FDivOp, llvm.FNegOp])
        if kind is llvm.FNegOp:
            return self.emit(build.unary(kind, operand()))
        return self.emit.binary(kind, operand(), operand())

    def converted(self, type_, operand):
        kind = self.rng.choice([llvm.SIToFPOp, ext.UIToFPOp, None])
        if kind is None:
            kind, of = (llvm.FPExtOp, f32) if type_ == f64 else (llvm.FPTruncOp, f64)
        else:
            of = self.rng.choice(INTEGERS)
        return self.emit(build.unary(kind, operand(of), type_))

    INTEGER_RULES = (arithmetic,) * 3 + (shift, intrinsic, choice, resized) * 2
    INTEGER_RULES += (division, integrated, truncated)
    FLOAT_RULES = (float_arithmetic, float_arithmetic, intrinsic, choice, converted)


class Vectors(Expressions):
    """Each function gives one lane of a vector expression."""

    def value(self, type_, depth):
        if depth < 1 or type_ not in VECTOR_OF:
            return super().value(type_, 0)
        lane = self.emit.constant(self.rng.randrange(LANES), i32)
        return self.apply(Lanewise.LANE, self.vector(type_, depth), lane)

    def apply(self, kind, *operands):
        return self.emit(VectorOp(kind, *operands))

    def vector(self, lane, depth):
        rng = self.rng
        if depth == 0:
            if rng.random() < 0.4:
                return self.apply(Lanewise.SPLAT, self.leaf(lane))
            return self.emit(build.load(self.address(lane), VECTOR_OF[lane], alignment=4))
        kind = rng.choice(FLOAT_LANEWISE if lane == f32 else INTEGER_LANEWISE)
        if kind is Lanewise.IOTA:
            return self.apply(kind)
        if kind is Lanewise.SITOFP:
            return self.apply(kind, self.vector(i32, depth - 1))
        if kind in (Lanewise.SHL, Lanewise.LSHR, Lanewise.ASHR):
            count = self.emit.constant(rng.randint(1, 31), i32)
            return self.apply(kind, self.vector(i32, depth - 1), count)
        of = f32 if kind.startswith("f") else lane
        operands = [self.vector(of, depth - 1) for _ in range(2)]
        if kind is Lanewise.SELECT:
            operands.insert(0, self.apply(Lanewise.SGT, self.vector(i32, 0), self.vector(i32, 0)))
        return self.apply(kind, *operands)

    def result_type(self):
        return self.rng.choice([i32, i32, f32])


def random_module(seed, count, kind=Expressions):
    """The functions `f0` and up."""
    rng = random.Random(seed)
    return ModuleOp([kind(rng).function(f"f{number}") for number in range(count)])


def driver(count):
    """C that prints, for each function, a hash of its results and its stores on many inputs."""
    names = [f"f{number}" for number in range(count)]
    return f"""
#include <stdint.h>
#include <stdio.h>
typedef uint64_t function(uint64_t, uint64_t, uint64_t, uint64_t *);
function {", ".join(names)};
static function *const all[] = {{{", ".join(names)}}};
static const uint64_t edges[] = {{{", ".join(f"{n % 2**64}u" for n in NUMBERS)},
    0x80, 0x8000, 0x7fc00000, 0x40490fdb, 0xc2f70000, 0x5f400000, 0x7ff8000000000000,
    0x400921fb54442d18, 0xc05ee00000000000, 0x43e8000000000000}};
static uint64_t state;
static uint64_t next(void) {{
    state = state * 6364136223846793005u + 1442695040888963407u;
    uint64_t edge = edges[(state >> 33) % (sizeof edges / sizeof *edges)];
    return state >> 62 == 0 ? state * state : state >> 62 == 1 ? edge ^ state << 32 : edge;
}}
int main(void) {{
    for (int f = 0; f < {count}; f++) {{
        uint64_t hash = state = 0, memory[24];
        for (int round = 0; round < 200; round++) {{
            for (int i = 0; i < 24; i++) memory[i] = next();
            uint64_t a = next(), b = next(), c = next();
            hash = (hash ^ hash >> 29) * 31 + all[f](a, b, c, memory);
            for (int i = 0; i < 24; i++) hash = (hash ^ hash >> 29) * 31 + memory[i];
        }}
        printf("f%d %llx\\n", f, (unsigned long long)hash);
    }}
}}
"""

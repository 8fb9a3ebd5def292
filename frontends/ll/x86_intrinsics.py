"""`llvm.x86.*`. Those that plain ops say as well become them, and most others `ext.target`.

Those that no `-march` of ours has are inline assembly.
"""

from collections.abc import Callable

from xdsl.dialects import llvm
from xdsl.dialects.builtin import i8, i32, i64
from xdsl.ir import Attribute, SSAValue

from ...diagnostics import Error
from ...dialects import ext
from ...dialects.ext import Intrinsic, build
from ...dialects.ext.lanes import is_vector, lane_bits, lane_count, with_lanes
from ...dialects.ext.x86_intrinsics import X86_INTRINSICS, expanded
from .vector_intrinsics import Rule, Values

RULES: dict[str, tuple[str, Rule]] = {}
_PREDICATES = {"eq": "oeq", "neq": "une", "lt": "olt", "le": "ole", "gt": "ogt", "ge": "oge"}


def _expands(shape: str, patterns: str) -> Callable[[Rule], Rule]:
    def register(rule: Rule) -> Rule:
        RULES.update(dict.fromkeys(expanded(patterns), (shape, rule)))
        return rule

    return register


def _kept(emit: build.Emitter, name: str, arguments: Values, output: Attribute) -> SSAValue | None:
    inputs, result = X86_INTRINSICS[name].types
    if inputs != [each.type for each in arguments]:
        raise Error(f"these are not the arguments that 'llvm.{name}' takes")
    if result is not None:
        return emit(ext.TargetOp(name, arguments, result))
    emit.insert(ext.TargetEffectOp(name, arguments, None))
    return None


for _name, _intrinsic in X86_INTRINSICS.items():
    RULES[_name] = ("*" * len(_intrinsic.signature.partition("=")[2]), _kept)


def _words(emit: build.Emitter, vector: SSAValue) -> SSAValue:
    word = build.integer_type(lane_bits(vector.type))
    return emit.bitcast(vector, with_lanes(vector.type, word))


def _signs(emit: build.Emitter, vector: SSAValue) -> SSAValue:
    return emit.compare("slt", _words(emit, vector), 0)


@_expands("", "mmx.emms avx.vzero{upper,all}")
def _nothing(emit: build.Emitter, name: str, arguments: Values, output: Attribute) -> None:
    """We use no MMX register, and clear the upper halves of the others wherever that pays."""


@_expands("v=", "sse.{comi,ucomi}{eq,neq,lt,le,gt,ge}.ss sse2.{comi,ucomi}{eq,neq,lt,le,gt,ge}.sd")
def _compare(emit: build.Emitter, name: str, arguments: Values, output: Attribute) -> SSAValue:
    predicate = _PREDICATES[name.split(".")[2].partition("comi")[2]]
    lhs, rhs = (emit.extract_lane(each, 0) for each in arguments)
    return emit.resize(emit.compare(predicate, lhs, rhs), i32)


@_expands("v==", "sse41.{blendvps,blendvpd,pblendvb} avx.blendv.{ps,pd}.256 avx2.pblendvb")
def _blend(emit: build.Emitter, name: str, arguments: Values, output: Attribute) -> SSAValue:
    if_clear, if_set, mask = arguments
    return emit.select(_signs(emit, mask), if_set, if_clear)


@_expands("v=", "avx.vtest{z,c,nzc}.{ps,pd,ps.256,pd.256}")
def _test_signs(emit: build.Emitter, name: str, arguments: Values, output: Attribute) -> SSAValue:
    bits = build.integer_type(lane_count(arguments[0].type))
    a, b = (emit.resize(emit.bitcast(_signs(emit, each), bits), i32) for each in arguments)
    shared = emit.binary(llvm.AndOp, a, b)
    z, c = emit.compare("eq", shared, 0), emit.compare("eq", shared, b)
    neither = emit.binary(llvm.XOrOp, emit.binary(llvm.OrOp, z, c), 1)
    return emit.resize({"vtestz": z, "vtestc": c}.get(name.split(".")[2], neither), i32)


@_expands("f==", "fma.vfmaddsub.{ps,pd,ps.256,pd.256}")
def _alternate(emit: build.Emitter, name: str, arguments: Values, output: Attribute) -> SSAValue:
    a, b, c = arguments
    count, negated = lane_count(c.type), emit(build.unary(llvm.FNegOp, c))
    addend = emit.shuffle(negated, c, [at + count * (at % 2) for at in range(count)])
    return emit.intrinsic(Intrinsic.FMA, a, b, addend)


@_expands("p", "sse3.ldu.dq avx.ldu.dq.256")
def _load(emit: build.Emitter, name: str, arguments: Values, output: Attribute) -> SSAValue:
    return emit(build.load(arguments[0], output, 1))


@_expands("pv", "avx.maskload.{ps,pd,ps.256,pd.256} avx2.maskload.{d,q,d.256,q.256}")
def _masked_load(emit: build.Emitter, name: str, arguments: Values, output: Attribute) -> SSAValue:
    pointer, mask = arguments
    return emit(ext.MaskedLoadOp(pointer, _signs(emit, mask), emit.constant(0, output), 1))


@_expands("pvv", "avx.maskstore.{ps,pd,ps.256,pd.256} avx2.maskstore.{d,q,d.256,q.256}")
@_expands("v=p", "sse2.maskmov.dqu")
def _masked_store(emit: build.Emitter, name: str, arguments: Values, output: Attribute) -> None:
    pointer, mask, data = arguments[::-1] if name.endswith("dqu") else arguments
    emit.insert(ext.MaskedStoreOp(pointer, _signs(emit, mask), data, 1))


@_expands("vpv=c", "avx2.gather.{d,q}.{d,q,ps,pd} avx2.gather.{d,q}.{d,q,ps,pd}.256")
def _gather(emit: build.Emitter, name: str, arguments: Values, output: Attribute) -> SSAValue:
    """The shorter of the data and the indices decides the count. Lanes past it are zero."""
    others, base, indices, mask, scale = arguments
    length = lane_count(others.type)
    count = min(length, lane_count(indices.type))
    others, indices, mask = (emit.shuffle(v, v, range(count)) for v in (others, indices, mask))
    step = build.integer_value(scale) or 1
    found = emit(ext.GatherOp(base, indices, step, _signs(emit, mask), others, 1))
    return emit.shuffle(found, emit.constant(0, found.type), range(length))


@_expands("iii", "addcarry.{32,64} subborrow.{32,64}")
def _with_carry(emit: build.Emitter, name: str, arguments: Values, output: Attribute) -> SSAValue:
    carry, a, b = arguments
    if a.type != b.type:
        raise Error(f"these are not the arguments that 'llvm.{name}' takes")
    is_sum = "addcarry" in name
    operator, wrapped = (llvm.AddOp, "ult") if is_sum else (llvm.SubOp, "ugt")
    partial = emit.binary(operator, a, b)
    total = emit.binary(operator, partial, emit.resize(emit.compare("ne", carry, 0), a.type))
    wraps = emit.compare(wrapped, partial, a), emit.compare(wrapped, total, partial)
    return build.pair(emit, emit.resize(emit.binary(llvm.OrOp, *wraps), i8), total)


def in_two_halves(
    emit: build.Emitter, mnemonic: str, arguments: Values = (), writes_ecx: bool = False
) -> list[SSAValue]:
    """What an instruction leaves in `edx:eax`, and perhaps in `ecx`. An argument goes in `ecx`."""
    outputs = ["={ax}", "={dx}", "={cx}"][: 2 + writes_ecx]
    constraints = [*outputs, *["{cx}"] * len(arguments)]
    op = emit.insert(ext.AssemblyOp(mnemonic, constraints, arguments, [i32] * len(outputs)))
    low, high = (emit.resize(each, i64) for each in op.results[:2])
    return [emit.binary(llvm.OrOp, low, emit.binary(llvm.ShlOp, high, 32)), *op.results[2:]]


@_expands("", "rdtsc rdtscp")
@_expands("i", "xgetbv")
def _read_state(emit: build.Emitter, name: str, arguments: Values, output: Attribute) -> SSAValue:
    values = in_two_halves(emit, name.removeprefix("x86."), arguments, name == "x86.rdtscp")
    return build.pair(emit, *values) if len(values) > 1 else values[0]


@_expands("v=", "aesni.aes{enc,dec,enclast,declast} sha1{nexte,msg1,msg2} sha256{msg1,msg2}")
@_expands("v=c", "pclmulqdq sha1rnds4")
@_expands("v==", "sha256rnds2")
@_expands("v", "aesni.aesimc")
@_expands("vc", "aesni.aeskeygenassist")
def _cryptographic(
    emit: build.Emitter, name: str, arguments: Values, output: Attribute
) -> SSAValue:
    """Of two vectors, the first is overwritten. A third is read from `xmm0`."""
    vectors = sum(is_vector(each.type) for each in arguments)
    inputs = (["x"], ["0", "x"], ["0", "x", "{xmm0}"])[vectors - 1]
    inputs += ["i"] * (len(arguments) - vectors)
    sources = [f"${at + 1}" for at, each in enumerate(inputs) if each != "0"]
    text = f"{name.rpartition('.')[2]} {', '.join(reversed(sources))}, $0"
    return emit(ext.AssemblyOp(text, ["=x", *inputs], arguments, [arguments[0].type], ()))

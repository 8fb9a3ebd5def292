"""The instruction table of x86-64: all that is not in `packed`.

An op's name is a family, a width and a shape, as in `add32rm`. The shape lists the sources, each a
register, memory or an immediate, and starts with `m` where the result goes back to memory.
"""

from __future__ import annotations

from typing import Any

from ..mach import Effect, Flow
from .opcode import Flags
from .rows import instruction, packed, reading, row, source

WORDS = (32, 64)
WIDTHS = (8, 16, 32, 64)
SCALARS = {"ss": 32, "sd": 64}


def _immediate(bits: int) -> str:
    return f"i{min(bits, 32)}"


def _moves() -> None:
    for bits in WIDTHS:
        m, r, i = f"m{bits}", f"r{bits}", _immediate(bits)
        row(f"mov{bits}mr", f"mov {m}, {r}", "stores a register", effect=Effect.WRITE)
        row(f"mov{bits}mi", f"mov {m}, {i}", "stores a constant", effect=Effect.WRITE)
    for bits in WORDS:
        r = f"r{bits}"
        source(f"mov{bits}r", f"mov ={r}, *", bits, "moves, and clears any bits above")
        row(f"mov{bits}ri", f"mov ={r}, i32", "makes a constant")
        row(f"lea{bits}", f"lea ={r}, m", "computes an address")
        source(
            f"cmov{bits}r",
            f"cmov ={r}, ^{r}, *, cc",
            bits,
            "takes its second source if the condition holds, else its first",
            status=Flags.READS,
            effect=Effect.READ,
        )
        for narrow in (8, 16):
            source(f"movsx{bits}_{narrow}r", f"movsx ={r}, *", narrow, "extends the sign")
    for narrow in (8, 16):
        source(f"movzx32_{narrow}r", "movzx =r32, *", narrow, "extends with zeros")
    source("movsx64_32r", "movsxd =r64, *", 32, "extends the sign")


_ARITHMETIC = {
    "add": ("adds", Flags.SIGN_AND_ZERO, True),
    "sub": ("subtracts", Flags.SIGN_AND_ZERO, False),
    "and": ("keeps the bits that both have", Flags.AS_TEST, True),
    "or": ("keeps the bits that either has", Flags.AS_TEST, True),
    "xor": ("keeps the bits that differ", Flags.AS_TEST, True),
}
_SHIFTS = {
    "shl": "shifts left",
    "shr": "shifts right, with zeros",
    "sar": "shifts right, with the sign",
    "rol": "rotates left",
    "ror": "rotates right",
}
_DOUBLE_SHIFTS = {
    "shld": "shifts left, with the bits of its second source",
    "shrd": "shifts right, with the bits of its second source",
}


_ON_LOW_BITS = {
    "tzcnt": "counts trailing zeros",
    "lzcnt": "counts leading zeros",
    "blsr": "clears the lowest bit that is set",
    "blsi": "keeps only the lowest bit that is set",
    "blsmsk": "sets the bits up to the lowest that is set",
}


_CARRIES: dict[str, Any] = {"status": Flags.CARRIES, "effect": Effect.READ}


def _arithmetic() -> None:
    for name, (summary, status, commutes) in _ARITHMETIC.items():
        for bits in WORDS:
            head = f"{name} =r{bits}, ^r{bits}"
            source(f"{name}{bits}r", f"{head}, *", bits, summary, status=status, commutes=commutes)
            row(f"{name}{bits}ri", f"{head}, i32", summary, status=status)
        for bits in WIDTHS:
            for shape, second in (("mr", f"r{bits}"), ("mi", _immediate(bits))):
                template = f"{name} m{bits}, {second}"
                row(f"{name}{bits}{shape}", template, summary, status=status, effect=Effect.WRITE)

    for bits in WORDS:
        r = f"r{bits}"
        tied = f"={r}, ^{r}"
        clobbers: dict[str, Any] = {"status": Flags.CLOBBERS}
        for name, summary in _SHIFTS.items():
            row(f"{name}{bits}ri", f"{name} {tied}, i8", summary, **clobbers)
            row(f"{name}{bits}rc", f"{name} {tied}, cl", summary, reads=("rcx",), **clobbers)
        for name, summary in _DOUBLE_SHIFTS.items():
            row(f"{name}{bits}ri", f"{name} {tied}, {r}, i8", summary, **clobbers)
            row(f"{name}{bits}rc", f"{name} {tied}, {r}, cl", summary, reads=("rcx",), **clobbers)
        row(f"neg{bits}r", f"neg {tied}", "negates", status=Flags.SIGN_AND_ZERO)
        row(f"inc{bits}r", f"inc {tied}", "adds one", status=Flags.SIGN_AND_ZERO)
        row(f"dec{bits}r", f"dec {tied}", "subtracts one", status=Flags.SIGN_AND_ZERO)
        row(f"adc{bits}ri", f"adc {tied}, i32", "adds, with the carry", **_CARRIES)
        row(f"sbb{bits}ri", f"sbb {tied}, i32", "subtracts, with the carry", **_CARRIES)
        row(f"bt{bits}rr", f"bt {r}, {r}", "makes a bit the carry", effect=Effect.WRITE, **clobbers)
        row(f"not{bits}r", f"not {tied}", "inverts each bit")
        row(f"bswap{bits}r", f"bswap {tied}", "reverses the bytes")
        source(f"imul{bits}r", f"imul {tied}, *", bits, "multiplies", commutes=True, **clobbers)
        row(f"imul{bits}ri", f"imul ={r}, {r}, i32", "multiplies", **clobbers)
        row(f"popcnt{bits}r", f"popcnt ={r}, {r}", "counts the bits that are set", **clobbers)
        for name, end in (("bsf", "lowest"), ("bsr", "highest")):
            summary = f"finds the {end} bit that is set, or sets the zero flag"
            row(f"{name}{bits}r", f"{name} ={r}, {r}", summary, effect=Effect.WRITE, **clobbers)

        pair: dict[str, Any] = {"defines": ("rax", "rdx"), **clobbers}
        for name, sign in (("i", "signed"), ("", "unsigned")):
            summary = f"puts the {sign} product with `rax` in `rdx:rax`"
            row(f"{name}mulwide{bits}r", f"{name}mul {r}", summary, reads=("rax",), **pair)
            summary = f"divides {sign} `rdx:rax`, giving `rax` and the remainder `rdx`"
            row(f"{name}div{bits}r", f"{name}div {r}", summary, reads=("rax", "rdx"), **pair)
    for name in ("cdq", "cqo"):
        row(name, name, "fills `rdx` with the sign of `rax`", reads=("rax",), defines=("rdx",))


COMPARES: dict[str, Any] = {"status": Flags.COMPARES, "effect": Effect.WRITE}


def _compares() -> None:
    for bits in WIDTHS:
        m, r, i = f"m{bits}", f"r{bits}", _immediate(bits)
        shapes = {"rr": f"{r}, {r}", "ri": f"{r}, {i}", "mr": f"{m}, {r}", "mi": f"{m}, {i}"}
        for shape, operands in shapes.items():
            row(f"cmp{bits}{shape}", f"cmp {operands}", "sets flags as `sub`", **COMPARES)
            row(f"test{bits}{shape}", f"test {operands}", "sets flags as `and`", **COMPARES)
        row(f"cmp{bits}rm", f"cmp {r}, {m}", "sets flags as `sub`", **COMPARES)


FLOAT_ARITHMETIC = {
    "add": ("adds", True),
    "sub": ("subtracts", False),
    "mul": ("multiplies", True),
    "div": ("divides", False),
    "min": ("takes its first source if that is less, else its second", False),
    "max": ("takes its first source if that is greater, else its second", False),
}


FUSED = {
    f"vf{name}{order}": f"gives {sign}{product} {operator} {addend} of its sources, rounded once"
    for name, sign, operator in (
        *(("madd", "", "+"), ("msub", "", "-")),
        *(("nmadd", "-", "+"), ("nmsub", "-", "-")),
    )
    for order, product, addend in (("213", "b * a", "c"), ("231", "b * c", "a"))
}


def _floats() -> None:
    for kind, bits in SCALARS.items():
        other = "sd" if kind == "ss" else "ss"
        row(f"mov{kind}rm", f"mov{kind} =x, m{bits}", "loads", effect=Effect.READ)
        row(f"mov{kind}mr", f"mov{kind} m{bits}, x", "stores", effect=Effect.WRITE)
        row(f"mov{kind}rk", f"mov{kind} =x, k{bits}", "makes a constant from its bits")
        for name, (summary, commutes) in FLOAT_ARITHMETIC.items():
            source(f"{name}{kind}r", f"{name}{kind} =x, ^x, X", bits, summary, commutes=commutes)
        for name, summary in FUSED.items():
            source(f"{name}{kind}rr", f"{name}{kind} =x, ^x, x, X", bits, summary)
        row(f"cmp{kind}rri", f"cmp{kind} =x, ^x, x, i8", "makes a mask if they meet a predicate")
        source(f"ucomi{kind}r", f"ucomi{kind} x, X", bits, "compares as unsigned", **COMPARES)

        # These keep the rest of their destination, so they wait for it: it is a source.
        row(f"sqrt{kind}rr", f"sqrt{kind} =x, ^x, same", "takes the square root")
        row(f"round{kind}ri", f"round{kind} =x, ^x, same, i8", "rounds to a whole number")
        row(f"cvt{kind}2{other}rr", f"cvt{kind}2{other} =x, ^x, same", "changes precision")
        for word in WORDS:
            summary = "converts its second source, a signed integer"
            source(f"cvtsi2{kind}{word}r", f"cvtsi2{kind} =x, ^x, *", word, summary)
            summary = "truncates to a signed integer, or gives the least one"
            source(f"cvtt{kind}2si{word}r", f"cvtt{kind}2si =r{word}, X", bits, summary)

    for name, bits in (("movd", 32), ("movq", 64)):
        row(f"{name}xr", f"{name} =x, r{bits}", "moves bits to an SSE register")
        row(f"{name}rx", f"{name} =r{bits}, x", "moves bits from an SSE register")
    for name in ("and", "or", "xor"):
        packed(f"{name}ps", "=V, ^V, V", _ARITHMETIC[name][0], commutes=True)
    packed("andnps", "=V, ^V, V", "keeps the bits of its second source that its first lacks")
    row("movapsrr", "movaps =x, x", "copies 128 bits")
    row("movupsrm", "movups =x, m128", "loads 128 bits", effect=Effect.READ)
    row("movupsmr", "movups m128, x", "stores 128 bits", effect=Effect.WRITE)
    row("vmovapsyrr", "vmovaps =y, y", "copies 256 bits")
    reading("vmovupsyrm", "vmovups =y, m256", "loads 256 bits")
    row("vmovupsymr", "vmovups m256, y", "stores 256 bits", effect=Effect.WRITE)


def _bit_manipulation() -> None:
    """BMI, BMI2 and LZCNT."""
    clobbers: dict[str, Any] = {"status": Flags.CLOBBERS}
    for bits in WORDS:
        two = f"=r{bits}, r{bits}"
        for name, summary in _ON_LOW_BITS.items():
            row(f"{name}{bits}r", f"{name} {two}", summary, **clobbers)
        for name in ("shl", "shr", "sar"):
            row(f"{name}x{bits}rr", f"{name}x {two}, r{bits}", _SHIFTS[name])
        row(f"rorx{bits}ri", f"rorx {two}, i8", _SHIFTS["ror"])
        summary = "keeps the bits of its second source that its first lacks"
        source(f"andn{bits}r", f"andn {two}, *", bits, summary, **clobbers)
        row(f"bzhi{bits}rr", f"bzhi {two}, r{bits}", "keeps so many low bits", **clobbers)


def _pseudos() -> None:
    """Three-address forms of what the CPU does only in fixed registers."""
    pseudo: dict[str, Any] = {"is_pseudo": True, "status": Flags.CLOBBERS}
    for bits in WORDS:
        r = f"r{bits}"
        for name, summary in _SHIFTS.items():
            row(f"{name}{bits}rr", f"{name} ={r}, {r}, r8", summary, **pseudo)
        for name, summary in _DOUBLE_SHIFTS.items():
            row(f"{name}{bits}rr", f"{name} ={r}, {r}, {r}, r8", summary, **pseudo)
        for name, sign in (("i", "signed"), ("", "unsigned")):
            pair = f"={r}, ={r}, {r}, {r}"
            summary = f"gives the {sign} quotient and remainder"
            row(f"{name}div{bits}rr", f"{name}div {pair}", summary, **pseudo)
            summary = f"gives the low and the high half of the {sign} product"
            row(f"{name}mulwide{bits}rr", f"{name}mul {pair}", summary, **pseudo)


def _x87() -> None:
    """The unit's stack is no operand, so all of these keep their order."""
    ordered: dict[str, Any] = {"effect": Effect.UNKNOWN}
    for bits in (64, 80):
        row(f"fld{bits}m", f"fld m{bits}", "pushes a float on the x87 stack", **ordered)
    for bits in (32, 64, 80):
        row(f"fstp{bits}m", f"fstp m{bits}", "pops the x87 stack, and rounds", **ordered)
    for name in ("add", "sub", "mul", "div"):
        summary = f"{FLOAT_ARITHMETIC[name][0]} the top two of the x87 stack, the lower first"
        row(f"f{name}p", f"f{name}p", summary, **ordered)


def _atomics() -> None:
    locked: dict[str, Any] = {"effect": Effect.UNKNOWN, "status": Flags.CLOBBERS, "locked": True}
    for bits in WIDTHS:
        m, r = f"m{bits}", f"r{bits}"
        swapped = f"={r}, ^{r}, {m}"
        summary = "swaps with memory, atomically"
        row(f"xchg{bits}rm", f"xchg {swapped}", summary, is_reversed=True, effect=Effect.UNKNOWN)
        summary = "adds to memory atomically, and gives what it held"
        row(f"lock_xadd{bits}rm", f"xadd {swapped}", summary, is_reversed=True, **locked)
        summary = "stores if memory equals `rax`, atomically, and puts what it held there"
        rax: dict[str, Any] = {"reads": ("rax",), "defines": ("rax",)}
        row(f"lock_cmpxchg{bits}mr", f"cmpxchg {m}, {r}", summary, **rax, **locked)
        for name, (summary, _, _) in _ARITHMETIC.items():
            row(f"lock_{name}{bits}mr", f"{name} {m}, {r}", f"{summary}, atomically", **locked)


_moves()
_atomics()
_x87()
_bit_manipulation()
_pseudos()
_arithmetic()
_compares()
_floats()

MOVABS = instruction("mov64ri64", "mov =r64, i64", "makes any constant")
ZERO = instruction("zero", "xor =r32, same", "makes zero", status=Flags.CLOBBERS)
ZERO_XMM = instruction("zero_xmm", "xorps =x, same", "makes 128 bits of zero")
VZEROUPPER = instruction(
    "vzeroupper",
    "vzeroupper",
    "clears the upper half of each wide register, where none is live",
    effect=Effect.UNKNOWN,
)
XCHG = instruction("xchg64rr", "xchg =r64, =r64, ^r64, ^r64", "exchanges two registers")
PUSH = instruction("push", "push r64", "pushes a register", effect=Effect.UNKNOWN)
POP = instruction("pop", "pop =r64", "pops a register", effect=Effect.UNKNOWN)
TLS_BASE = instruction("tls_base", "mov =r64, fs0", "gives the address of thread-local storage")
FENCE = instruction(
    "lock_add32mi",
    "add m32, i32",
    "adds atomically, which orders all earlier stores before all later loads",
    status=Flags.CLOBBERS,
    effect=Effect.UNKNOWN,
    locked=True,
)
BARRIER = instruction(
    "barrier",
    "nop",
    "keeps earlier accesses ahead of later ones while passes fold them, and then vanishes",
    effect=Effect.UNKNOWN,
    is_pseudo=True,
)
SETCC = instruction(
    "setcc",
    "set =r8, cc",
    "sets the low byte to 1 if the condition holds, else to 0",
    status=Flags.READS,
    effect=Effect.READ,
)
SETCC_INTO = instruction(
    "setcc_into",
    "set =r8, ^r8, cc",
    "is `setcc`, where the other bytes of the register matter",
    status=Flags.READS,
    effect=Effect.READ,
)
JCC = instruction(
    "jcc",
    "j cc",
    "goes to its first successor if the condition holds, else to its second",
    status=Flags.READS,
    flow=Flow.BRANCH,
)
JUMP_TABLE = instruction(
    "jump_table",
    "jmp table",
    "goes where the table's entry number `r10` says",
    status=Flags.CLOBBERS,
    flow=Flow.SWITCH,
    reads=("r10",),
    defines=("r10", "r11"),
)
JUMP_THROUGH = instruction(
    "jump_through",
    "jmp m64, symbol, table",
    "goes to the address that it reads from the table of that name",
    flow=Flow.SWITCH,
)

# Checks of a managed runtime. They end no block: what they call stands out of line.
CALL_IF = instruction(
    "call_if",
    "j cc, routine",
    "calls a routine that keeps every register, if the condition holds",
    status=Flags.READS,
    effect=Effect.UNKNOWN,
)
TRAP_IF = instruction(
    "trap_if",
    "j cc, routine, argument, argument",
    "calls a routine that never returns with two 32-bit arguments, if the condition holds",
    status=Flags.READS,
    effect=Effect.WRITE,
)
TRAP_IF_MEMORY = instruction(
    "trap_if_m",
    "j cc, routine, argument, m32",
    "is `trap_if`, with a second argument that only the slow path loads",
    status=Flags.READS,
    effect=Effect.WRITE,
)
LEAVE_IF = instruction(
    "leave_if",
    "j cc, routine",
    "jumps to a routine before the frame is made, if the condition holds",
    status=Flags.READS,
    effect=Effect.WRITE,
)
SHORT_LOOP = instruction(
    "short_loop",
    "nop",
    "says that its loop ends soon, and so needs no yield point",
    effect=Effect.UNKNOWN,
    is_pseudo=True,
)

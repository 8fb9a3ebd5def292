"""The model of the instructions against QEMU, and the transfer functions against the model."""

import random
from itertools import product

import pytest
import z3
from lowerdeck.analysis.rv.semantics import CONDITIONS, MEANINGS
from lowerdeck.analysis.rv.values import ANY, between, transfer
from lowerdeck.checkers.smt import term_expression
from lowerdeck.checkers.validation.machine.ranges import described_by
from lowerdeck.dialects import rv
from support import need, run

EDGES = (0, 1, -1, 31, 32, 63, 0x80, 0x8001, 2**31 - 1, 2**31, -(2**31), 2**32 - 1, 2**32 + 5)
EDGES += (2**63 - 1, -(2**63), 0x0123_0067_89AB_CDEF)
IMMEDIATES = {
    "simm12": (-2048, -1, 0, 1, 2047),
    "uimm6": (0, 1, 30, 31, 32, 33, 63),
    "uimm5": (0, 1, 31),
    "uimm20": (0, 1, 0x7FFFF, 0x80000, 0xFFFFF),
}
OPCODES = {row.name[3:]: row.opcode for row in rv.INSTRUCTIONS}
PURE = [
    name
    for name, meaning in MEANINGS.items()
    if meaning.result is not None and -1 not in meaning.result.inputs and name in OPCODES
]
SPELLED_OUT = {
    # QEMU 7.2 has no Zicond, and a conditional move is LLVM's name for a branch over a move.
    "czero_eqz": "mv a2, a0; bnez a1, 1f; li a2, 0; 1:",
    "czero_nez": "mv a2, a0; beqz a1, 1f; li a2, 0; 1:",
    # Its `ctzw` goes on counting past a zero word, where the manual says 32.
    "ctzw": "zext.w a2, a0; ctzw a2, a2",
}
MARCH = "rv64gc_zba_zbb_zbc_zbs_zbkb_zknh_zfh"
CPU = "rv64,zba=on,zbb=on,zbc=on,zbs=on,zbkb=on,zknh=on,Zfh=on"


def probes():
    """Code that maps a0 and a1 to a2, with the model's answer as a function of those two."""
    for name in PURE:
        opcode, term = OPCODES[name], MEANINGS[name].result
        kinds = opcode.kinds[1:]
        if name.startswith("ccmov"):
            for number, branch in enumerate(CONDITIONS):
                code = f"li a2, 7; {branch} a0, a1, 1f; li a2, 5; 1:"
                yield code, lambda a, b, t=term, n=number: t.fold([a, b, n, 5, 7])
        elif kinds[-1] in IMMEDIATES:
            for n in IMMEDIATES[kinds[-1]]:
                code = f"{opcode.mnemonic} a2, {'a0, ' * (len(kinds) - 1)}{n}"
                yield code, lambda a, b, t=term, n=n, k=kinds: t.fold([a, n][-len(k) :])
        elif name != "li":
            code = f"{opcode.mnemonic} a2, {', '.join(['a0', 'a1'][: len(kinds)])}"
            yield SPELLED_OUT.get(name, code), lambda a, b, t=term: t.fold([a, b])
    for name in ("lb", "lh", "lw", "ld", "lbu", "lhu", "lwu"):
        term = MEANINGS[name].result
        yield f"sd a0, 0(sp); {name} a2, 0(sp)", lambda a, b, t=term: t.fold([a])
    for name in ("sb", "sh", "sw"):
        seen = MEANINGS[name].seen[0]
        code = f"sd zero, 0(sp); {name} a0, 0(sp); ld a2, 0(sp)"
        yield code, lambda a, b, t=seen: t.zext().fold([a])
    for name in ("amoadd.w", "amoswap.d", "lr.w"):
        term = MEANINGS[name.replace(".", "_")].result
        code = f"sd a0, 0(sp); {name} a2, {'' if name == 'lr.w' else 'a1, '}(sp)"
        yield code, lambda a, b, t=term: t.fold([a])
    for size in "wh":
        term = MEANINGS[f"fmv_x_{size}"].result
        yield f"fmv.{size}.x fa0, a0; fmv.x.{size} a2, fa0", lambda a, b, t=term: t.fold([a])
    for word in ("w", "wu"):  # A double holds any word, so there and back shows both halves.
        seen, term = MEANINGS[f"fcvt_d_{word}"].seen[0], MEANINGS[f"fcvt_{word}_d"].result
        code = f"fcvt.d.{word} fa0, a0; fcvt.{word}.d a2, fa0"
        yield code, lambda a, b, s=seen, t=term: t.fold([s.fold([a])])


def test_the_model_agrees_with_qemu(tmp_path):
    need("clang-22", "ld.lld-22", "qemu-riscv64")
    cases, pairs = list(probes()), list(product(EDGES, repeat=2))
    size = 8 * len(cases) * len(pairs)
    (tmp_path / "probe.s").write_text(
        "\n".join(
            [
                ".globl _start; _start: addi sp, sp, -16; la s0, pairs; la s1, results",
                f"li s2, {len(pairs)}; next: ld a0, 0(s0); ld a1, 8(s0)",
                *(f"{code}\nsd a2, 0(s1); addi s1, s1, 8" for code, _ in cases),
                "addi s0, s0, 16; addi s2, s2, -1; beqz s2, done; j next",
                f"done: li a0, 1; la a1, results; li a2, {size}; li a7, 64; ecall",
                "li a0, 0; li a7, 93; ecall",
                ".data; pairs:",
                *(f".quad {a}, {b}" for a, b in pairs),
                f".bss; results: .zero {size}\n",
            ]
        )
    )
    flags = ("--target=riscv64-linux-gnu", f"-march={MARCH}", "-nostdlib", "-static", "-mno-relax")
    run("clang-22", *flags, "-fuse-ld=lld", "probe.s", "-o", "probe", cwd=tmp_path)
    run("sh", "-c", f"qemu-riscv64 -cpu {CPU} probe > results", cwd=tmp_path)
    results = memoryview((tmp_path / "results").read_bytes()).cast("q")
    for got, ((a, b), (code, model)) in zip(results, product(pairs, cases), strict=True):
        if not code.startswith("clmul") or (a + b) % 5 == 0:  # These are slow to fold.
            assert got == model(a, b), f"{code} on {a:#x}, {b:#x}"


def some_facts(rng, kind):
    if kind in IMMEDIATES:
        return between(*[rng.choice(IMMEDIATES[kind])] * 2)
    low, high = sorted(
        rng.choice(EDGES) if rng.random() < 0.5 else rng.randrange(-40, 300) for _ in "ab"
    )
    return rng.choice([between(low, high), between(low, high), between(low, low), ANY])


@pytest.mark.parametrize("name", PURE)
def test_transfer_function(name, sweep):
    """It composes the domains' functions, which have proofs of their own. This tries the whole."""
    rng, term = random.Random(name), MEANINGS[name].result
    kinds = OPCODES[name].kinds[1:]
    is_hard = any(word in name for word in ("mul", "div", "rem"))
    for attempt in range(200 if sweep else 3 if "clmul" in name else 25):
        sources = [some_facts(rng, kind) for kind in kinds]
        claim = described_by(transfer(name, *sources))
        for _ in range(4):
            ends = [(facts.range.low, facts.range.high) for facts in sources]
            numbers = [rng.choice([*pair, rng.randint(*pair)]) for pair in ends]
            assert claim.fold([term.fold(numbers)]), (sources, numbers)
        if not is_hard and (sweep or attempt < 2):
            values = [z3.BitVec(f"source{n}", 64) for n in range(len(kinds))]
            solver = z3.SolverFor("QF_BV")
            for facts, value in zip(sources, values, strict=True):
                solver.add(term_expression(described_by(facts), [value]) == 1)
            solver.add(term_expression(claim, [term_expression(term, values)]) == 0)
            assert solver.check() == z3.unsat, sources

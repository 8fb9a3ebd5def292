"""Bad MIR gets a diagnostic with its place, never a traceback."""

import random
import re
from contextlib import suppress

import pytest
from lowerdeck.diagnostics import Error
from lowerdeck.frontends.mlir import parse_mlir
from lowerdeck.plugins.names import new_context
from support import ROOT
from support.mir import read_mir, through_text, write_mir


def function(*lines, header=""):
    body = "".join(f"    {line}\n" for line in lines)
    return f"---\nname: f\n{header}body: |\n  bb.0:\n{body}"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("---\nname: [f\nbody: x", "3:5: error: malformed YAML"),
        ("just words", "1:1: error: expected a machine function"),
        ("\0\1\2", "1:1: error: this character cannot stand in a MIR file"),
        ("[" * 100, "1:33: error: YAML is nested more than 32 deep"),
        ("---\nbody: ''", "1:1: error: a machine function needs a 'name'"),
        (function() * 2, "6:1: error: the function f is defined twice"),
        (function("PseudoBR %bb.7"), "5:14: error: the block %bb.7 is not defined"),
        (function("successors: %bb.2"), "5:17: error: the block %bb.2 is not defined"),
        (function("bb.0:"), "5:5: error: the block bb.0 is defined twice"),
        (function("%1:gpr = COPY %4"), "5:19: error: the register %4 is used but never defined"),
        (function("%1 = COPY $x1"), "5:5: error: the register %1 has no register class"),
        (function("$x1 = COPY $x99"), "5:16: error: unknown register $x99"),
        (function("$x1 = ADDI $x1, ?"), "5:21: error: '?' is no machine operand"),
        (function("$x1 = ADDI $x1"), "5:5: error: bad ADDI: rv.addi takes"),
        (function("$x1 = ADDI %stack.0, 0"), "5:16: error: %stack.0 is not defined"),
        (function("BUNDLE {", "FENCE_I"), "6:5: error: the function ends inside a bundle"),
        (
            function("%0:gpr = COPY $x1", "bb.1:", "%1:gpr = PHI %0, %bb.1"),
            "7:5: error: this PHI has no input for its predecessor %bb.0",
        ),
    ],
)
def test_reading(text, message):
    with pytest.raises(Error, match=re.escape(f"test.mir:{message}")):
        read_mir(text)


@pytest.mark.parametrize(
    ("text", "triple", "passes", "message"),
    [
        (function("PseudoRET"), "riscv32", "sextw-removal", "2:1: error: sextw-removal needs RV64"),
        (
            function("PseudoRET"),
            None,
            "sextw-removal",
            "2:1: error: sextw-removal needs RV64, and this MIR names no triple; "
            "give one with -f 'mir{triple=riscv64}'",
        ),
        (
            function("%0:gpr = COPY $x1", "%0:gpr = ADDIW %0, 0"),
            "riscv64",
            "sextw-removal",
            "5:5: error: sextw-removal needs SSA form",
        ),
        (
            function("%0:vgpr_32 = SI_SPILL_S32_TO_VGPR $sgpr0, 0, undef %0"),
            None,
            "amdgpu-reserve-wwm-regs",
            "5:5: error: SI_SPILL_S32_TO_VGPR in f uses a virtual VGPR",
        ),
    ],
)
def test_passes(text, triple, passes, message):
    with pytest.raises(Error, match=re.escape(f"test.mir:{message}")):
        read_mir(text, passes, triple)


def test_arguments_of_the_entry_cannot_be_written():
    text = b"mach.func @f for riscv64 {\n^entry(%a: !mach.reg<gpr>):\n  mach.return\n}"
    with pytest.raises(Error, match="1:1: error: a block has arguments, but nothing passes them"):
        write_mir(parse_mlir(new_context(), text, "test.mlir"))


def mutated(text, rng):
    pieces = re.findall(r"\w+|\s+|.", text)
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(pieces))
        match rng.randrange(4):
            case 0:
                del pieces[at : at + rng.choice((1, 1, 8))]
            case 1:
                pieces.insert(at, rng.choice(pieces))
            case 2:
                pieces[at] = rng.choice(["0", "1", "-1", "9" * 30, "é", "{", '"', "\t", "[]", "~"])
            case _:
                pieces[at] = rng.choice([p for p in pieces if p.isdigit() == pieces[at].isdigit()])
    return "".join(pieces)


def test_mutations(sweep):
    paths = sorted((ROOT / "tests/filecheck").glob("*/mir/*.mir"))
    samples = [re.sub(r"(?m)^#.*\n", "", path.read_text()) for path in paths]
    rng, accepted = random.Random(1), 0
    for _ in range(20_000 if sweep else 2000):
        text = mutated(rng.choice(samples), rng)
        triple = None if "vgpr" in text else "riscv64"
        with suppress(Error):
            module = read_mir(text, "sextw-removal,amdgpu-reserve-wwm-regs", triple)
            accepted += 1
            write_mir(through_text(module) if accepted % 10 == 0 else module)
    assert accepted > 20

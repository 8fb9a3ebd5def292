"""Small machine functions, and what the validator says of a change to them."""

import re

from lowerdeck.checkers.validation import validate

from .mir import c_ir, llc, machine_flags, read_mir, riscv_ir

_ARGUMENTS = {
    "riscv64": ("gpr", "x10", "x11", "x12"),
    "aarch64": ("gpr64common", "x0", "x1", "x2"),
    "x86_64": ("gr64", "rdi", "rsi", "rdx"),
}
_RETURNS = {
    "riscv64": r"$x10 = COPY \1; PseudoRET implicit $x10",
    "aarch64": r"$x0 = COPY \1; RET_ReallyLR implicit $x0",
    "x86_64": r"$rax = COPY \1; RET 0, $rax",
}
FRAME = (
    "stack: [{id: 0, size: 8, alignment: 8}, {id: 1, size: 80, alignment: 8}, "
    "{id: 2, type: spill-slot, size: 8, alignment: 8}]"
)


def function_text(body, target="riscv64", head=FRAME, ir=""):
    """`body` has `;` between its lines, and may say `return %N`.

    `%0` to `%2` are its arguments, unless it has no virtual register.
    """
    class_name, *registers = _ARGUMENTS[target]
    copies = [f"%{n}:{class_name} = COPY ${name}" for n, name in enumerate(registers)]
    lines = re.sub(r"return ([%$]\w+)", _RETURNS[target], body).split("; ")
    lines = ["bb.0:", *(copies if re.search(r"%\d", body) else ()), *lines]
    embedded = "".join(f"  {line}\n" for line in ir.strip().split("\n"))
    code = "".join(f"  {line}\n" for line in lines)
    return f"--- |\n{embedded}...\n" * bool(ir) + f"---\nname: f\n{head}\nbody: |\n{code}...\n"


def verdicts(before, after):
    return {verdict.function: verdict for verdict in validate(before, after)}


def judged(before, after, target="riscv64", **options):
    texts = (function_text(body, target, **options) for body in (before, after))
    return verdicts(*(read_mir(text, triple=target) for text in texts))["f"]


PASSES = (
    *("machine-cse", "early-machinelicm", "machine-sink", "riscv-merge-base-offset"),
    *("early-tailduplication", "greedy", "peephole-opt"),
)


def around_pass(source, name, target="riscv64"):
    """The functions of a C file that one of llc's passes changes, before it and after it."""
    if target == "riscv64":
        ir = riscv_ir(source)
    else:
        ir = c_ir(source, f"--target={target}-linux-gnu", "-idirafter", "/usr/include")
    stops = (f"-stop-before={name}", f"-stop-after={name}")
    if name == "greedy":  # On RISC-V its first run is for vectors.
        run = ",1" * (target == "riscv64")
        stops = (f"-stop-before=greedy{run}", f"-stop-after=virtregrewriter{run}")
    old, new = (llc(ir, *machine_flags(target), stop).split("\n...\n")[:-1] for stop in stops)
    kept = [0, *(n for n in range(1, len(old)) if old[n] != new[n])]
    return [read_mir("".join(f"{each[n]}\n...\n" for n in kept)) for each in (old, new)]

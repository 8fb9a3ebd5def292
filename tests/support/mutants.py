"""Seeded faults in real RV64 functions, each judged by running its whole program under QEMU.

All the mutants of a program are linked into it. At start-up it overwrites the head of one function
with a jump to the mutant that its environment names.
"""

import re
import resource
import subprocess
from dataclasses import dataclass
from random import Random

from lowerdeck.checkers.validation.machine import MachineLanguage
from lowerdeck.checkers.validation.verdicts import Judge

from . import need, run
from .mir import RV_FLAGS, SEXTW, llc, read_mir, riscv_ir

_ALIKE = [
    each.split()
    for each in (
        *("ADD SUB AND OR XOR MUL ADDW", "ADDW SUBW MULW", "SLL SRL SRA", "SLLW SRLW SRAW"),
        *("ADDI ADDIW ANDI ORI XORI", "SLLI SRLI SRAI", "SLLIW SRLIW SRAIW", "SLT SLTU"),
        *("SLTI SLTIU", "DIV DIVU REM REMU", "DIVW DIVUW REMW REMUW", "MULH MULHU MUL"),
        *("LB LBU LHU", "LH LHU LBU", "LW LWU LH", "LD LW", "SB SH", "SH SB", "SW SH", "SD SW"),
        *("BEQ BNE", "BLT BGE BLTU", "BGE BLT BGEU", "BLTU BGEU BLT", "BGEU BLTU BGE"),
        *("FADD_S FSUB_S FMUL_S FDIV_S", "FADD_D FSUB_D FMUL_D FDIV_D", "FLT_S FLE_S FEQ_S"),
        *("FMADD_S FMSUB_S FNMSUB_S", "FMADD_D FMSUB_D FNMSUB_D", "FLT_D FLE_D FEQ_D"),
    )
]
_LINE = re.compile(r"(?P<head> {4}(?:\S+ = )?(?:[a-z]+ )*)(?P<opcode>[A-Z]\w*) (?P<rest>.*)")
_PATCH = """
#include <stdlib.h>
#include <sys/mman.h>
extern struct { unsigned short *original, *mutant; } const mutants[];
__attribute__((constructor)) static void patch(void) {
  if (!getenv("MUTANT")) return;
  int n = atoi(getenv("MUTANT"));
  unsigned short *code = mutants[n].original;
  unsigned distance = (char *)mutants[n].mutant - (char *)code;
  unsigned auipc = (distance + 0x800 & ~0xfff) | 0x317, jr = distance << 20 | 0x30067;
  mprotect((void *)((long)code & -4096), 8192, PROT_READ | PROT_WRITE | PROT_EXEC);
  code[0] = auipc, code[1] = auipc >> 16, code[2] = jr, code[3] = jr >> 16;
  __builtin___clear_cache((char *)code, (char *)(code + 4));
}
"""


@dataclass
class Mutant:
    function: str
    name: str
    change: str
    text: str


def _mutated(lines, number, random):
    """What to put in the place of a line, or None if the kind that was drawn does not apply."""
    if not (line := _LINE.fullmatch(lines[number])) or line["opcode"].startswith("ADJ"):
        return None
    head, opcode, (operands, colons, memory) = (
        line["head"],
        line["opcode"],
        line["rest"].partition(" ::"),
    )
    operands, kind = operands.split(", "), random.randrange(5)
    registers = [n for n, each in enumerate(operands) if re.fullmatch(r"%\d+", each)]
    group = next((each for each in _ALIKE if each[0] == opcode), None)
    group = group or next((each for each in _ALIKE if opcode in each), None)
    if kind == 0 and group:
        opcode = random.choice([each for each in group if each != opcode])
    elif kind == 1 and group and re.fullmatch(r"-?\d+", operands[-1]):
        old, limit = int(operands[-1]), 32 if re.match("S[LR][LA]I", opcode) else 2048
        new = old + random.choice((1, -1, 4, 8))
        if not (0 if limit == 32 else -limit) <= new < limit:
            return None
        operands[-1] = str(new)
    elif kind == 2 and group and registers[:2] == [0, 1] and opcode[0] + opcode[2:] != "S":
        operands[:2] = operands[1], operands[0]
    elif kind == 3 and group and registers and opcode[0] != "F":
        start = max(n for n in range(number) if lines[n].startswith("  bb."))
        earlier = re.findall(r"^ +(%\d+):gpr = ", "\n".join(lines[start:number]), re.M)
        if not earlier:
            return None
        operands[random.choice(registers)] = random.choice(earlier[-6:])
    elif kind == 4 and re.fullmatch("F?S[BHWD]", opcode):
        return ""
    changed = f"{head}{opcode} {', '.join(operands)}{colons}{memory}"
    return changed if changed != lines[number] else None


class Program:
    def __init__(self, source, folder, *flags):
        need("riscv64-linux-gnu-gcc", "qemu-riscv64")
        self.folder = folder
        mir = llc(riscv_ir(source, *flags), *RV_FLAGS, f"-stop-before={SEXTW}")
        self.ir, *documents = mir.replace("killed ", "").split("\n...\n")[:-1]
        self.functions = {re.search(r"^name: +(\S+)", each, re.M)[1]: each for each in documents}
        self.mutants = []
        self._link()
        start = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
        self.expected = run("qemu-riscv64", "-d", "in_asm", "-D", "log", "a.out", cwd=folder).stdout
        self.seconds = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - start
        entered = {*re.findall(r"^IN: (\S+)", (folder / "log").read_text(), re.M)}
        self.used = sorted(entered & self.functions.keys() - {"main"})

    def mutate(self, count, seed):
        """Each is of one instruction, in a function that the program calls."""
        random = Random(seed)
        while len(self.mutants) < count:
            lines = self.functions[function := random.choice(self.used)].split("\n")
            for _ in range(20):
                number = random.randrange(lines.index("body:             |") + 2, len(lines))
                if (changed := _mutated(lines, number, random)) is not None:
                    name = f"mutant{len(self.mutants)}"
                    change = f"{lines[number].strip()} -> {changed.strip()}"
                    text = "\n".join((*lines[:number], changed, *lines[number + 1 :]))
                    text = re.sub(r"^name: .*", f"name: {name}", text, count=1, flags=re.M)
                    self.mutants.append(Mutant(function, name, change, text))
                    break
        self._link()

    def _module(self, functions, mutants, more_ir=""):
        def definition(mutant):
            symbol = re.escape(f"@{mutant.function}(")
            text = re.search(rf"^  define [^\n]*{symbol}.*?^  }}", self.ir, re.M | re.S)[0]
            return re.sub(symbol, f"@{mutant.name}(", text, count=1)

        ir = "\n".join((self.ir, *map(definition, mutants), more_ir))
        documents = (ir, *(self.functions[each] for each in functions), *(m.text for m in mutants))
        return "".join(f"{each}\n...\n" for each in documents)

    def _link(self):
        entries = [f"ptr @{name}" for each in self.mutants for name in (each.function, each.name)]
        table = f"  @mutants = constant [{len(entries)} x ptr] [{', '.join(entries)}]"
        (self.folder / "patch.c").write_text(_PATCH)
        (self.folder / "a.mir").write_text(self._module(self.functions, self.mutants, table))
        # The quick allocator keeps this cheap.
        flags = (f"-start-after={SEXTW}", "-align-all-functions=4", "-filetype=obj", "a.mir")
        run(
            "llc-22",
            *RV_FLAGS,
            "-optimize-regalloc=false",
            "-regalloc=fast",
            *flags,
            "-o",
            "a.o",
            cwd=self.folder,
        )
        run("riscv64-linux-gnu-gcc", "-w", "-static", "a.o", "patch.c", "-lm", cwd=self.folder)

    def is_wrong(self, mutant):
        """Whether it prints something else, fails, or takes several times as long."""
        command = f"ulimit -c 0 -t {int(3 * self.seconds) + 1} -v 8000000; exec qemu-riscv64 a.out"
        ran = subprocess.run(
            ["bash", "-c", f"MUTANT={self.mutants.index(mutant)}; export MUTANT; {command}"],
            cwd=self.folder,
            capture_output=True,
        )
        return ran.returncode != 0 or ran.stdout != self.expected.encode()

    def judge(self, mutants):
        """A function that gives the validator's verdict on any of these."""
        module = read_mir(self._module({each.function: None for each in mutants}, mutants))
        language = MachineLanguage(module, module)
        judge = Judge(language)

        def verdict(mutant):
            language.after = {mutant.function: language.before[mutant.name]}
            return judge.verdict(mutant.function)

        return verdict

"""`lowerdeck llc --insert-after` and `--insert-before`: a user's passes among llc's own."""

import re
from pathlib import Path

import pytest
from lowerdeck.cli.command import dispatch
from lowerdeck.plugins.llc import documents, list_passes, read_request
from lowerdeck.runtime.toolchain import toolchain
from support import need, run, shared
from support.amdgpu import kernel_ir
from support.mir import CPUS, c_ir, llc, machine_flags

PROGRAMS = Path(__file__).parent / "programs"
MINE = """
from dataclasses import dataclass

from lowerdeck.dialects import mach, rv
from lowerdeck.rewriting import Pattern
from lowerdeck.rewriting.rules import Instructions, c, rule, x
from xdsl.dialects.builtin import UnitAttr
from xdsl.passes import ModulePass


@dataclass(frozen=True)
class Nothing(ModulePass):
    name = "nothing"
    say: str = ""

    def apply(self, ctx, op):
        if self.say:
            print(self.say, *{mach.llc_stage.stage_of(each).name for each in op.ops})


class Rewrite(ModulePass):
    '''Changes no code, but has every function written again.'''

    name = "rewrite"

    def apply(self, ctx, op):
        for function in op.ops:
            function.attributes["seen"] = UnitAttr()


class DropFirst(ModulePass):
    name = "drop-first"

    def apply(self, ctx, op):
        for function in op.ops:
            first = next(function.instructions())
            first.detach()


@dataclass(frozen=True)
class Pad(ModulePass):
    name = "pad"
    late: bool = False

    def apply(self, ctx, op):
        for block in (block for function in op.ops for block in function.body.blocks):
            end = block.last_op if self.late else mach.first_terminator(block)
            for _ in range(3):
                block.insert_op_before(mach.opcodes("x86_64").PAUSE(), end)


class Twelve(Pattern):
    mir_opcodes = ("ADDWri",)

    def rewrite(self, op, rewriter):
        if op.field(2) != 12:
            op.set_field(2, 12)
            rewriter.notify_op_modified(op)


x86 = Instructions("x86_64")
TWELVE = [Twelve()]
FLIP = [rule("flip", x86.ADD32ri(x, c), x86.XOR32ri(x, c))]
"""
TWO_FUNCTIONS = """
define i32 @plus(i32 %a, ptr %p) { %b = add i32 %a, 5
  store i32 %b, ptr %p
  ret i32 %b }
define i32 @times(i32 %a) { %b = mul i32 %a, %a
  ret i32 %b }
"""


@pytest.fixture
def ours(tmp_path, monkeypatch, capfd):
    """Compiles IR with `MINE` loaded, and gives the output or the diagnostic."""
    need("llc-22")
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text(MINE)

    def compile_(ir, *flags, name="in.ll"):
        Path(name).write_text(ir)
        if dispatch(["llc", "--load=mine.py", *flags, name, "-o", "out"]) == 0:
            return Path("out").read_text(errors="surrogateescape")
        return capfd.readouterr().err

    return compile_


def ir_for(source, cpu, *flags):
    return c_ir(source, f"--target={cpu}-linux-gnu", "-idirafter", "/usr/include", *flags)


def split_by_hand(ir, stage, *flags):
    mir = llc(ir, *flags, f"-stop-after={stage}").replace("<mcsymbol >", "")
    return llc(mir, *flags, "-x=mir", f"-start-after={stage}")


def code(assembly):
    return re.findall(r"^\t[a-z].*?(?=\s*(?:# |//|$))", assembly, re.M)


STAGES = ("machine-sink", "machine-scheduler", "prologepilog")
LIBRARIES = ("stb_sprintf", "stb_image", "stb_image_write", "stb_truetype", "stb_vorbis", "xxhash")


def library_cases():
    sample = {(LIBRARIES[0], *each) for each in zip(CPUS, STAGES, strict=True)}
    for case in ((name, cpu, stage) for name in LIBRARIES for cpu in CPUS for stage in STAGES):
        yield pytest.param(*case, marks=() if case in sample else pytest.mark.sweep_only)


@pytest.mark.parametrize(("library", "cpu", "stage"), list(library_cases()))
def test_a_pass_that_changes_nothing(ours, library, cpu, stage):
    ir, flags = ir_for(shared(f"riscv/libs/{library}.c"), cpu), machine_flags(cpu)
    # Without this flag, the pipe's code is wrong: see the next test.
    mend = ["-no-x86-call-frame-opt"] if (cpu, stage) == ("x86_64", "machine-scheduler") else []
    expected = code(split_by_hand(ir, stage, *flags, *mend))
    assert code(ours(ir, *flags, f"--insert-after={stage}=rewrite")) == expected != []


PRINTED = "1 10 45\n632.5 283.5\n9 559 0 20 96 7 96 7 9 40 1 4 0.333333\n"


def output_of(object_file, cpu):
    tools = toolchain(cpu)
    need("cc" if tools.is_host else f"{tools.triple}-gcc", f"qemu-{cpu}")
    tools.link([object_file], Path("program"))
    return run(*tools.launcher(), "./program", check=False).stdout


def portable(cpu):
    return ir_for(PROGRAMS / "portable.c", cpu, "-fstack-protector-strong")


def test_a_pipe_that_is_cut_by_hand_gives_wrong_code(ours):
    Path("out.s").write_text(split_by_hand(portable("x86_64"), STAGES[1], "-relocation-model=pic"))
    need("clang-22")
    run("clang-22", "--target=x86_64-linux-gnu", "-c", "out.s")
    assert output_of("out.o", "x86_64") != PRINTED


@pytest.mark.parametrize("cpu", CPUS)
def test_programs_run_right_after_many_cuts(ours, cpu):
    stages = ("finalize-isel", "machine-scheduler", "shrink-wrap", "stackmap-liveness", "cfi-fixup")
    cuts = [f"--insert-after={stage}=nothing" for stage in stages[: 4 + (cpu == "aarch64")]]
    ours(portable(cpu), *machine_flags(cpu), "-filetype=obj", *cuts)
    assert output_of("out", cpu) == PRINTED


@pytest.mark.sweep_only
@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("cpu", CPUS)
def test_programs_run_right_after_each_cut(ours, cpu, level):
    flags = [*machine_flags(cpu), level, "-filetype=obj"]
    for name in list_passes(read_request([f"-mtriple={cpu}", *flags])):
        said = ours(portable(cpu), *flags, f"--insert-after={name}=rewrite")
        if not re.search("error: (llc cannot be cut|MIR loses|GlobalISel has)", said):
            assert said.startswith("\x7fELF"), name
            assert output_of("out", cpu) == PRINTED, name


def test_cuts_are_made_in_llcs_order(ours, capfd):
    ours(
        TWO_FUNCTIONS,
        "-mtriple=aarch64",
        "--insert-after=prologepilog=nothing{say=last}",
        "--insert-before=peephole-opt=nothing{say=third}",
        "--insert-after=machine-sink=nothing{say=first}",
        "--insert-after=machine-sink=nothing{say=second}",
        "--insert-before=greedy=nothing{say=fourth}",
    )
    said = capfd.readouterr().out.splitlines()
    assert said == ["first SSA", "second SSA", "third SSA", "fourth VIRTUAL", "last FRAMED"]


@pytest.mark.parametrize(
    ("run_", "stages"),
    [("", ["ALLOCATED", "FRAMED"]), (":1", ["ALLOCATED"]), (":last", ["FRAMED"])],
)
def test_a_pass_that_runs_twice(ours, capfd, run_, stages):
    ours(TWO_FUNCTIONS, "-mtriple=x86_64", f"--insert-after=machine-cp{run_}=nothing{{say=at}}")
    assert capfd.readouterr().out.split()[1::2] == stages


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("x86_64 --insert-after=machine-snik=nothing", "did you mean 'machine-sink'?"),
        ("x86_64 -O0 --insert-after=machine-sink=nothing", "runs for x86_64 at -O0"),
        ("x86_64 --insert-after=machine-cp:3=nothing", "'machine-cp' runs only 2 times"),
        ("x86_64 --insert-after=codegenprepare=nothing", "works on LLVM IR"),
        ("x86_64 --insert-before=x86-isel=nothing", "there is no machine code yet"),
        ("x86_64 --insert-after=machine-sink=nothign", "did you mean 'nothing'?"),
        ("aarch64 --insert-after=greedy=nothing", "until virtregrewriter has run"),
        ("amdgcn --insert-after=si-wqm=nothing", "as a part of an earlier pass"),
        ("amdgcn --pipeline=dce --insert-after=si-lower-sgpr-spills=nothing", "dce replaces that"),
        ("mips --insert-after=machine-sink=nothing", "not for mips"),
        ("x86_64-windows --insert-after=machine-sink=nothing", "Windows is not supported"),
        ("x86_64 -tailcallopt --insert-after=machine-sink=nothing", "with -tailcallopt gives back"),
        ("x86_64 -start-after=machine-sink --insert-after=kcfi=nothing", "this is LLVM IR"),
        ("x86_64 --insert-after=machine-sink=drop-first", "invalid IR after drop-first"),
        ("x86_64 --insert-after=prologepilog=drop-first", "from what drop-first has made"),
    ],
)
def test_refusals(ours, flags, message):
    said = ours(TWO_FUNCTIONS, *f"-mtriple={flags}".split())
    assert message in said
    assert "Machine code for function" not in said


@pytest.mark.parametrize(
    ("cpu", "ir", "message"),
    [
        ("aarch64", "define tailcc void @f() { ret void }", "a function with tailcc"),
        ("aarch64", "define void @f(ptr swiftasync %p) { ret void }", "with swiftasync"),
        (
            "x86_64",
            "define i64 @f() { %r = call i64 @llvm.x86.flags.read.u64()\n ret i64 %r }",
            'RDFLAGS64 asks of the frame; a cut after prologepilog keeps it (in "f")',
        ),
        (
            "aarch64",
            'define void @f(ptr %p) sanitize_memtag "target-features"="+mte" {\n'
            "%a = alloca i64\n store volatile ptr %a, ptr %p\n ret void }",
            "the tagged slots of memtag",
        ),
    ],
)
def test_a_frame_that_mir_does_not_describe(ours, cpu, ir, message):
    assert message in ours(ir, f"-mtriple={cpu}", "--insert-after=machine-sink=nothing")
    stage = "kcfi" if cpu == "aarch64" else "prologepilog"
    late = ours(ir, f"-mtriple={cpu}", f"--insert-after={stage}=nothing")
    assert code(late) == code(llc(ir, f"-mtriple={cpu}"))


def test_sve_functions_preserve_their_registers(ours):
    ir = """declare void @g()
    define <vscale x 4 x i32> @f(<vscale x 4 x i32> %a) { call void @g()
      ret <vscale x 4 x i32> %a }"""
    flags = ("-mtriple=aarch64", "-mattr=+sve")
    assert "z23" not in split_by_hand(ir, "machine-sink", *flags)
    assembly = ours(ir, *flags, "--insert-after=machine-sink=nothing")
    assert ".variant_pcs\tf" in assembly
    assert code(assembly) == code(llc(ir, *flags))


@pytest.mark.parametrize("stage", ["virtregrewriter:1", "si-fix-vgpr-copies", "si-insert-waitcnts"])
def test_a_kernel_keeps_its_spill_counts(ours, stage):
    ir = """define amdgpu_kernel void @k(ptr addrspace(1) %p, i32 %n) {
      %v = load volatile <8 x i32>, ptr addrspace(1) %p
      %s = call i32 asm sideeffect "", "=s"()
      call void asm sideeffect "", "CLOBBERS"()
      call void asm sideeffect "", "s,v"(i32 %s, <8 x i32> %v)
      ret void }"""
    registers = ["vcc", *(f"s{n}" for n in range(102)), *(f"v{n}" for n in range(60))]
    ir = ir.replace("CLOBBERS", ",".join(f"~{{{name}}}" for name in registers))
    flags = ("-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx900")
    expected = re.findall(r"spill_count: (\d+)", llc(ir, *flags))
    assembly = ours(ir, *flags, f"--insert-after={stage}=rewrite")
    assert re.findall(r"spill_count: (\d+)", assembly) == expected
    assert "0" not in expected


def test_a_kernel_with_calls_and_spills_is_cut_at_many_points(ours):
    ir = kernel_ir(shared("amdgpu/k06_call.cl"), "gfx90a")
    stages = ("virtregrewriter:1", "stack-slot-coloring:1", "prologepilog", "si-insert-waitcnts")
    assembly = ours(ir, "-mcpu=gfx90a", *(f"--insert-after={each}=dce" for each in stages))
    assert re.search(r"\.sgpr_spill_count: [1-9]", assembly)


@pytest.mark.parametrize(
    ("cpu", "passes", "instruction"), [("x86_64", "FLIP", "xorl"), ("aarch64", "TWELVE", "#12")]
)
def test_only_what_a_pattern_can_touch_is_built(ours, monkeypatch, cpu, passes, instruction):
    built = []
    read_mir = documents.read_mir

    def recording(*arguments):
        module = read_mir(*arguments)
        built.extend(each.sym_name.data for each in module.ops)
        return module

    monkeypatch.setattr(documents, "read_mir", recording)
    assembly = ours(TWO_FUNCTIONS, f"-mtriple={cpu}", f"--insert-after=machine-sink={passes}")
    assert built == ["plus"]
    assert instruction in assembly
    assert "mul" in assembly


def test_extensions_go_by_callers_that_have_none(ours):
    """The caller has nothing to remove, and must be read all the same."""
    ir = """target triple = "riscv64"
    define internal i64 @callee(i64 %a) noinline { %n = trunc i64 %a to i32
      %w = sext i32 %n to i64
      ret i64 %w }
    define i64 @caller(ptr %p) { %v = load SIZE, ptr %p
      %z = zext SIZE %v to i64
      %r = call i64 @callee(i64 %z)
      ret i64 %r }
    define void @other() { ret void }"""
    assert "sext.w" not in ours(ir.replace("SIZE", "i16"))
    assert "sext.w" in ours(ir.replace("SIZE", "i32"))


def test_with_insertions_alone_llc_keeps_its_own_passes(ours, capfd):
    flags = (
        "-mtriple=riscv64",
        "--print-pipeline",
        "--insert-before=machine-cp:2=nothing",
        "in.ll",
    )
    Path("in.ll").write_text(TWO_FUNCTIONS)
    dispatch(["llc", "--load=mine.py", *flags])
    alone = capfd.readouterr().out
    assert "sextw" not in alone
    assert re.search(
        r"-stop-before=machine-cp,1 .* -p nothing .* -start-before=machine-cp,1", alone
    )
    dispatch(["llc", "--load=mine.py", "--pipeline=sextw-removal", *flags])
    assert re.search("-p sextw-removal .* -p nothing", capfd.readouterr().out)


def test_mir_resumes_where_it_was_stopped(ours):
    mir = llc(TWO_FUNCTIONS, "-mtriple=aarch64", "-stop-after=machine-sink")
    assert "#12" in ours(mir, "--insert-after=machine-sink=TWELVE", name="in.mir")
    start = "-start-after=machine-sink"
    assert "#12" in ours(mir, start, "--insert-after=prologepilog=TWELVE", name="in.mir")
    assert "so nothing can run" in ours(mir, start, "--insert-after=opt-phis=TWELVE", name="in.mir")


def test_the_passes_are_listed(capfd):
    need("llc-22")
    assert dispatch(["llc", "-mtriple=riscv64", "--list-passes"]) == 0
    names = capfd.readouterr().out.split()
    assert names.index("machine-cp:1") < names.index("prologepilog") < names.index("machine-cp:2")
    assert not {"machine-loops", "codegenprepare"} & set(names)


TWO_BRANCHES = """
define void @f(double %a, double %b, ptr %p) { %equal = fcmp oeq double %a, %b
  br i1 %equal, label %then, label %done
then: store i32 1, ptr %p
  br label %done
done: ret void }"""


def test_code_for_the_end_of_a_block_goes_before_all_of_its_branches(ours):
    code = ours(TWO_BRANCHES, "-mtriple=x86_64", "--insert-after=machine-sink=pad")
    assert re.search(r"\tpause\n\tjne\t\S+\n\tjp\t", code)


def test_each_of_the_verifiers_complaints_is_shown_once(ours):
    said = ours(TWO_BRANCHES, "-mtriple=x86_64", "--insert-after=machine-sink=pad{late=true}")
    assert said.count("Non-terminator instruction after the first terminator") == 1
    assert "instruction: PAUSE" in said
    assert "Found 4 machine code errors" in said

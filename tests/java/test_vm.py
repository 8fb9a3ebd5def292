"""The JIT from inside: the lock, stubs, patching, tiers and calls from Python.

A process can have only one virtual machine, so each test that needs one runs a script.
"""

import re
import sys
import textwrap
from collections import Counter

import pytest
from lowerdeck.vm.jet.assembler import R12, R13, RAX, RBP, RSI, RSP, Assembler, Memory, Op
from lowerdeck.vm.listing import disassemble
from support import java, run

RACES = 200
RACE = (java.SUBJECTS / "Race.java.in").read_text()

SOURCE = (java.SUBJECTS / "Host.java").read_text()


def script(text, options="", check=True):
    classes = java.compile_sources({"Host.java": SOURCE})
    prelude = (
        "import pytest\nfrom lowerdeck.diagnostics import Error\nfrom lowerdeck.vm import *\n"
        f"vm = VirtualMachine([{classes!r}], Options({options}))\n"
    )
    return run(sys.executable, "-c", prelude + textwrap.dedent(text), check=check)


@pytest.mark.parametrize("tier", ["JET", "OPT"])
def test_racing_threads_get_one_compilation(tier, sweep):
    races = RACES if sweep or tier == "JET" else 10
    methods = (
        f"static long cold{n}(int me, long[] d) {{ return d[0] * {n} + me; }}" for n in range(races)
    )
    # Through a lambda, so that OPT cannot inline the method.
    cases = (f"case {n}: return CALLS[{n}].run(me, data);" for n in range(races))
    calls = ", ".join(f"Race::cold{n}" for n in range(races))
    table = f"interface Call {{ long run(int me, long[] d); }} static Call[] CALLS = {{{calls}}};"
    program = java.from_text("Race", RACE % (table + "\n".join(methods), " ".join(cases), races))
    result = program.under_jit(f"-X{tier.lower()}", "-Xlog")
    assert result.stdout == f"0 wrong of {16 * races}\n"
    compiled = Counter(re.findall(rf"^\[{tier}\] (\S+)", result.stderr, re.M))
    assert set(compiled.values()) == {1}
    assert sum(".run(I[J)J" in name for name in compiled) == races


@pytest.mark.parametrize("forgotten", [0, 1], ids=["all roots", "a planted fault"])
def test_a_collection_while_a_thread_waits_in_a_stub(forgotten):
    result = script(
        f"""
        from lowerdeck.vm import jet, linker

        vm.invoke("Host", "collect")
        compile_method, references = jet.compile_method, linker.reference_arguments

        def compile_late(method, *rest):
            if method.name == "cold":
                print("collecting", vm.invoke("Host", "collect"))  # on another Java thread
            return compile_method(method, *rest)

        jet.compile_method = compile_late
        linker.reference_arguments = lambda kinds: references(kinds)[{forgotten} :]
        print(vm.invoke("Host", "callCold"))
        """,
        "mode=Mode.JET, stress=10**9",
        check=False,
    )
    assert (result.stdout == "collecting None\n511\n") != forgotten, result.stderr


def test_calls_from_python():
    script(
        """
        import sys
        call = lambda *words: vm.invoke("Host", *words)
        assert (call("twice", -21), call("next", "a"), call("not", True)) == (-42, "b", False)
        assert (call("pick", 0.5), call("pick(J)J", 2**40), call("collect")) == (0.5, 2**40, None)
        assert (call("count"), call("count")) == (1, 2)
        assert call("all", "é😀", 1, None, -2, -3, 4, "", 5.0, "z") == "é😀1null-2-345z"
        with pytest.raises(JavaException, match=r"/ by zero\\n\\tat Host.divide") as caught:
            call("divide", 1, 0)
        assert caught.value.class_name == "java.lang.ArithmeticException"
        for words in [("twice", 2**31), ("twice", "1"), ("twice",), ("box", 1), ("absent",)]:
            with pytest.raises(Error, match="has no static method"):
                call(*words)
        with pytest.raises(Error, match="could be any of"):
            call("pick", 1)
        with pytest.raises(Error, match="already has"):
            VirtualMachine([])
        assert "xdsl" not in sys.modules
        maps = open("/proc/self/maps").read().splitlines()
        modes = [line.split()[1] for line in maps if "lowerdeck-code" in line]
        assert sorted(modes) == ["r-xs", "rw-s"]
        """,
        "stress=1",
    )


def test_python_needs_no_memfd_create():
    classes = java.compile_sources({"Host.java": SOURCE})
    text = f"""import os; vars(os).pop("memfd_create", None)
from lowerdeck.vm import VirtualMachine
print(VirtualMachine([{classes!r}]).invoke("Host", "twice", 4))"""
    assert run(sys.executable, "-c", text).stdout == "8\n"


def test_a_failure_in_opt_leaves_the_method_in_jet():
    result = script(
        """
        from lowerdeck.vm import pipelines

        pipelines.OPT = (pipelines.lock_method, lambda job: [][0])
        assert [vm.invoke("Host", "sum", 10) for _ in range(3)] == [90] * 3
        assert vm.invoke("Host", "count") == 1
        """,
        "hot_entries=5, batch=True",
    )
    warning = "warning: OPT failed on Host.twice(I)I, which stays in JET: IndexError"
    assert result.stderr.count(warning) == 1


def test_guarded_calls_stay_right_when_a_subclass_loads():
    result = script(
        """
        assert vm.invoke("Host", "early") == 50
        assert vm.invoke("Host", "late") == 100
        assert vm.invoke("Host", "sum", 10) == vm.invoke("Host", "sum", 10) == 90
        """,
        "hot_entries=20, hot_back_edges=5, largest_optimized=15, batch=True, log=True, "
        "dump=('Host.measure',)",
    )
    assert "[OPT] Host.measure" in result.stderr
    optimized = result.stderr.partition("OPT hir")[2].partition("OPT lir")[0]
    assert "llvm.cond_br" in optimized  # the guard
    assert "[OPT] Host.sum" not in result.stderr


def test_the_background_thread_installs_code():
    script(
        """
        import time
        from lowerdeck.vm.options import Tier

        assert vm.invoke("Host", "sum", 100) == 9900
        (twice,) = [each for each in vm._linker.methods if each.method.name == "twice"]
        deadline = time.monotonic() + 300
        while twice.tier is not Tier.OPT and time.monotonic() < deadline:
            assert vm.invoke("Host", "sum", 100) == 9900
            time.sleep(0.05)
        assert twice.tier is Tier.OPT
        assert vm.invoke("Host", "sum", 100) == 9900
        """,
        "hot_entries=50",
    )


@pytest.mark.parametrize(
    ("operand", "text"),
    [
        (R13, "%r13"),
        (Memory(RSP, 0), "(%rsp)"),
        (Memory(R12, 128), "0x80(%r12)"),
        (Memory(RBP, -128), "-0x80(%rbp)"),
        (Memory(R13, 16, R12, 8), "0x10(%r13,%r12,8)"),
        (Memory(None, 64, RSI, 4), "0x40(,%rsi,4)"),
        (Memory(None, 0x1000), "0x1000"),
    ],
)
def test_jet_encodes_the_awkward_operands(operand, text):
    assembler = Assembler()
    assembler.op(Op.LOAD, RAX, operand, wide=True)
    assert disassemble(bytes(assembler.finish()), 0).split()[1:] == ["mov", f"{text},%rax"]

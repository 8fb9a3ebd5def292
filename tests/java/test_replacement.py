"""On-stack replacement: loops that start in JET and go on in OPT's code."""

import re
import sys
from collections import Counter

from support import java, run
from support.random_java import random_program

SOURCE = (java.SUBJECTS / "Replaced.java").read_text()
ONLY_LOOPS = "-Xhot:999999999,250"
ONCE = (
    *("references", "<clinit>", "wideLocals", "operands", "reusedSlots", "monitors"),
    *("throwsWithLocks", "throwsFromItsOwnLock", "handlers", "traces", "classLoading"),
    *("dropped", "work"),
)


def replaced(log, owner):
    return Counter(re.findall(rf"^\[OSR\] {owner}\S*?\.([\w<>]+)\(", log, re.M))


def test_loops_go_on_in_opt_while_the_collector_runs_at_each_safepoint():
    program = java.from_text("Replaced", SOURCE)
    result = program.under_jit(ONLY_LOOPS, "-Xbatch", "-Xstress", "-Xlog")
    assert result.stdout == program.under_java().output, result.stderr[-2000:]
    assert "warning" not in result.stderr
    assert replaced(result.stderr, "Replaced") == {**dict.fromkeys(ONCE, 1), "nest": 2, "phases": 2}


def test_a_frame_that_the_collector_misses_is_caught():
    text = f"""
from lowerdeck.vm import Options, VirtualMachine
from lowerdeck.vm.jet import replacement

replace = replacement.replace
replacement.replace = lambda given, **fields: replace(given, count=0)
options = Options(hot_entries=10**9, hot_back_edges=250, batch=True, stress=1)
classes = {java.from_text("Replaced", SOURCE).class_path!r}
VirtualMachine([classes], options).run_main("Replaced", ["only references"])
"""
    result = run(sys.executable, "-c", text, check=False)
    assert result.returncode == 134 and "fatal" in result.stderr, result.stdout + result.stderr


def test_a_large_method_gives_opt_only_what_its_loop_runs():
    cases = "".join(f"case {n}: total += Math.max(i, {n}) * {n}; break;" for n in range(700))
    text = f"""public class Large {{ public static void main(String[] arguments) {{
        long total = 0;
        for (int i = 0; i < 400; i++) switch (i < 390 ? i % 3 : i) {{ {cases} }}
        System.out.println(total); }} }}"""
    program = java.from_text("Large", text)
    result = program.under_jit(ONLY_LOOPS, "-Xbatch", "-Xlog")
    assert result.stdout == program.under_java().output
    (size,) = re.findall(r"^\[OSR\] Large.main\S+ (\d+) ->", result.stderr, re.M)
    assert int(size) < 4000


DIVER = """public class Diver {
    static int depth, finished;

    static void dive() {
        depth++;
        try {
            for (int i = 0; i < 3; i++) finished += Integer.signum(i - 1);
            dive();
        } finally {
            depth--;
        }
    }

    static int run() {
        try { dive(); } catch (StackOverflowError e) { return depth; }
        return -1;
    }
}"""


def test_no_finally_is_skipped_where_the_stack_has_no_room_for_the_loop():
    text = f"""
from lowerdeck.vm import Options, VirtualMachine

options = Options(hot_entries=10**9, hot_back_edges=9, largest_optimized=40, batch=True, log=True)
classes = {java.from_text("Diver", DIVER).class_path!r}
print(VirtualMachine([classes], options).invoke("Diver", "run"))
"""
    result = run(sys.executable, "-c", text)
    assert (result.stdout, replaced(result.stderr, "Diver")) == ("0\n", {"dive": 1})


def test_random_loops(sweep):
    turns = 2 if sweep else 40
    for seed in range(200, 206 if sweep else 201):
        program = java.from_text("Sample", random_program("Sample", seed, 10 if sweep else 1))
        result = program.under_jit(f"-Xhot:999999999,{turns}", "-Xbatch", "-Xstress:101")
        assert (result.stdout, result.stderr) == (program.under_java().output, "")

"""Programs print what `java` prints, and exit as it does, in every way of running them.

OPT is slow, so the default run gives it a sample; `--sweep` gives it everything.
"""

import pytest
from support import java, shared_cases
from support.random_java import random_program

ALL_WAYS = (*java.JIT_WAYS, *java.BUILT_WAYS)
SAMPLES = {
    "Control": ("opt",),
    "Faults": ("tiered",),
    "Heap": ("-O0",),
    "Threads": ("background",),
    "Traces": ("-O2",),
    "Unfinished": ("opt",),
    "DeepRecursion": ("tiered",),
    "GcRoots": ("tiered",),
    "Monitors": ("tiered",),
}
"""The ways besides JET in which a program always runs."""
STRESS_INTERVALS = {
    "Concurrency": 20,
    "Containers": 500,
    "DeepRecursion": 20_000,
    "Everyday": 200,
    "Exhaustion": 1_000_000,
    "Formats": 20_000,
    "GcRoots": 3000,
    "Handles": 10,
    "Jars": 3000,
    "Monitors": 20,
    "Numbers": 50,
    "References": 1_000_000,
    "Storage": 5000,
    "Strict": 1000,
    "Text": 5,
    "Threads": 20,
    "Traces": 500,
    "Zones": 5000,
}
"""The other programs are small enough to collect at every safepoint."""


def check_everywhere(program, sweep, tmp_path):
    for way in ALL_WAYS if sweep else ("jet", *SAMPLES.get(program.main, ())):
        # JET runs without stress in the test of JDK 25.
        if sweep or way in java.BUILT_WAYS:
            program.check(way, tmp_path)
        program.check(way, tmp_path, stress=STRESS_INTERVALS.get(program.main, 1))


@pytest.mark.parametrize("name", java.NAMES)
def test_our_programs(name, sweep, tmp_path):
    check_everywhere(java.program(name), sweep, tmp_path)


@pytest.mark.parametrize("path", shared_cases("java/*.java"))
def test_shared_programs(path, sweep, tmp_path):
    program = java.from_file(path)
    assert program.under_java().output == path.with_suffix(".out").read_text()
    check_everywhere(program, sweep, tmp_path)


@pytest.mark.parametrize("name", ["java25/Modern", *java.NAMES])
@pytest.mark.one_in(3)
def test_on_jdk_25(name, sweep, tmp_path):
    program = java.program(name, java.jdk25())
    for way in ("jet", "-O0") if sweep else ("jet",):
        program.check(way, tmp_path)


def test_random_methods_in_jet(sweep):
    for seed in range(10 if sweep else 1):
        program = java.from_text("Sample", random_program("Sample", seed, 60))
        program.check("jet")
        program.check("jet", stress=7 if sweep else 1009)


def test_random_methods_in_the_jit_with_a_profile(sweep):
    for seed in range(100, 105 if sweep else 101):
        program = java.from_text("Sample", random_program("Sample", seed, 20 if sweep else 3))
        result = program.under_jit("-Xhot:3,1000000", "-Xbatch", "-Xstress:7")
        assert (result.stdout, result.stderr) == (program.under_java().output, "")


def test_a_frame_with_many_locals_and_a_deep_stack(sweep):
    """Wide instructions, masks of several words, and a frame larger than a page."""
    declarations = "".join(f"int[] a{n} = {{{n}}}; long b{n} = a{n}[0];" for n in range(200))
    nested = "".join(f"add(box(b{n}), " for n in range(70)) + "box(1)" + ")" * 70
    total = " + ".join(f"a{n}[0] * b{n}" for n in range(200))
    text = f"""public class Large {{
        static long[] box(long n) {{ return new long[] {{n}}; }}
        static long[] add(long[] a, long[] b) {{ return box(a[0] + 3 * b[0]); }}
        static long wide(boolean again) {{ {declarations} int last = 0; last += 1000;
            return again ? wide(true) : {nested}[0] + {total} + last; }}
        public static void main(String[] arguments) {{
            System.out.println(wide(false));
            try {{ wide(true); }} catch (StackOverflowError e) {{ System.out.println("deep"); }} }}
    }}"""
    program = java.from_text("Large", text)
    for way in ("jet", "opt") if sweep else ("jet",):
        program.check(way, stress=101)


def test_classes_found_by_name_and_weak_references(tmp_path):
    names = ("Harness$Named", "Harness$Failing", "Absent")
    text = (java.SUBJECTS / "Harness.java").read_text()
    for way in ("jet", "-O0"):
        java.from_text("Harness", text, arguments=names).check(way, tmp_path, stress=1)


def test_a_wrong_output_is_caught():
    text = """public class Vendor { public static void main(String[] arguments) {
        System.out.println(System.getProperty("java.vm.name")); } }"""
    with pytest.raises(AssertionError):
        java.from_text("Vendor", text).check("jet")

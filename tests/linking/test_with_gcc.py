"""Our objects and libraries link with GCC's in both directions, and act as GCC's own would."""

import random

import pytest
from lowerdeck.plugins.building import Build
from support import need, run
from support.native import each_target, tools_for
from support.random_linking import DRIVER, IMAGES, generate

FILES = [name for names in IMAGES.values() for name in names]
MIXES = {
    "our program": IMAGES["program"],
    "our libraries": (*IMAGES["library"], *IMAGES["plugin"]),
    "our first files": FILES[::2],
    "our second files": FILES[1::2],
}


class Program:
    """One generated program, with each file compiled by both compilers."""

    def __init__(self, seed, target, folder, ignored=()):
        need("clang-22")
        self.tools, self.folder = tools_for(target), folder
        rng = random.Random(seed)
        self.kind = rng.choice(["-pie", "-no-pie"])
        (folder / "driver.c").write_text(DRIVER)
        self.gcc("-c", "driver.c")
        for name, text in generate(seed).items():
            (folder / f"{name}.c").write_text(text)
            for_program = ["-fPIC", "-fPIE" if self.kind == "-pie" else "-fno-pic"]
            flags = [rng.choice(for_program) if name in IMAGES["program"] else "-fPIC"]
            flags += rng.choice([[], ["-ffunction-sections", "-fdata-sections"]])
            self.gcc("-O2", *flags, "-c", f"{name}.c", "-o", f"{name}.gcc.o")
            flags += [f"-D{attribute}(x)=" for attribute in ignored]
            build = Build(target, rng.random() < 0.8, True, flags, ["-c"])
            build.executable([folder / f"{name}.c"], folder / f"{name}.ours.o")

    def gcc(self, *arguments):
        run(self.tools.compiler(), "-w", *arguments, cwd=self.folder)

    def output(self, ours):
        """What it prints when the files in `ours` come from us, and the rest from GCC."""
        objects = {
            image: [f"{name}.{'ours' if name in ours else 'gcc'}.o" for name in names]
            for image, names in IMAGES.items()
        }
        strict = "-Wl,--gc-sections,-z,text,--fatal-warnings"
        for image in ("library", "plugin"):
            self.gcc("-shared", strict, *objects[image], "-o", f"{image}.so")
        inputs = ["driver.o", *objects["program"], "./library.so"]
        self.gcc(self.kind, "-Wl,--gc-sections", "-rdynamic", *inputs)
        return run(*self.tools.launcher(), "./a.out", cwd=self.folder).stdout


@each_target
@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(seed, marks=pytest.mark.sweep_only) for seed in range(1, 40))]
)
@pytest.mark.in_turn("target")
def test_any_mix_agrees_with_gcc_alone(seed, target, tmp_path):
    program = Program(f"{target} {seed}", target, tmp_path)
    expected = program.output(ours=())
    for mix, ours in MIXES.items():
        assert program.output(ours) == expected, mix


def test_a_compiler_that_drops_visibility_is_caught(tmp_path):
    program = Program(0, "x86_64", tmp_path, ignored=["visibility"])
    assert program.output(MIXES["our libraries"]) != program.output(ours=())

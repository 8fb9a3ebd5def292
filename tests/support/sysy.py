"""Running SysY programs, and comparing what they do with the suite's `.out` files."""

from pathlib import Path

from lowerdeck.frontends.sysy import SysYFrontend
from lowerdeck.plugins.names import new_context
from lowerdeck.plugins.running import emit, run_passes
from lowerdeck.runtime import sysy
from lowerdeck.runtime.toolchain import toolchain

from . import need, run, shared_cases

FUNCTIONAL = ("sysy/functional/*.sy", "sysy/h_functional/*.sy")
PERFORMANCE = ("sysy/performance/*.sy",)


def functional_cases():
    return shared_cases(*FUNCTIONAL)


def performance_cases():
    return shared_cases(*PERFORMANCE)


def read(source, passes="", check=False):
    """The module for a path or for SysY text, after `passes`."""
    is_path = isinstance(source, Path)
    data, name = (source.read_bytes(), str(source)) if is_path else (source.encode(), "test.sy")
    module = SysYFrontend().read(new_context(), data, name)
    run_passes(new_context(), module, passes, verify_each=check)
    return module


def link(assembly, folder, target=None):
    """An executable from assembly text and the runtime."""
    tools = toolchain(target)
    (folder / "program.s").write_text(assembly)
    tools.link([folder / "program.s", sysy.library(tools)], folder / "program")
    return folder / "program"


def build_with_clang(module, folder, *flags):
    """A host executable from a module of `llvm` and `ext` ops, through `-t ll`."""
    need("clang-22")
    text, program = folder / "program.ll", folder / "program"
    text.write_text(emit(new_context(), module, "ll"))
    run("clang-22", "-w", *flags, text, sysy.library(toolchain()), "-lm", "-o", program)
    return program


def outcome(executable, stdin=b"", target=None, timeout=600):
    """What a run does, in the form of an `.out` file: its output, then its exit status."""
    command = [*toolchain(target).launcher(), executable]
    result = run(*command, stdin=stdin, check=False, timeout=timeout)
    output = result.stdout.decode("latin-1")
    ending = "\n" if output and not output.endswith("\n") else ""
    return f"{output}{ending}{result.returncode}\n"


def input_of(source):
    given = source.with_suffix(".in")
    return given.read_bytes() if given.exists() else b""


def matches(source, actual):
    """Whether `actual` is the expected outcome. Some `.out` files differ in white space only."""
    expected = source.with_suffix(".out").read_bytes().decode("latin-1")
    if source.parent.name == "performance":
        return actual.split() == expected.split()
    return actual.rstrip() == expected.rstrip()


def check_program(source, executable, target=None, timeout=600):
    """Run the executable built from a program of the suite, and compare."""
    actual = outcome(executable, input_of(source), target, timeout)
    assert matches(source, actual), f"{source.name} gives:\n{actual[-2000:]}"

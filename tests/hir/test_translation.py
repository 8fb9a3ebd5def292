"""Real libraries translate to HIR that is valid, and that survives printing and parsing."""

import re
from dataclasses import fields
from pathlib import Path

import pytest
from lowerdeck.checkers.ssa import verify
from lowerdeck.dialects import hir
from lowerdeck.frontends.java.assembler import ClassBuilder
from lowerdeck.frontends.java.classes import Access
from lowerdeck.frontends.java.classpath import ClassPath, Jar, jdk_entries
from lowerdeck.frontends.java.frontend import translate_module
from lowerdeck.frontends.java.hierarchy import Hierarchy
from lowerdeck.frontends.java.program import Program
from lowerdeck.frontends.java.translator import Optimizations
from lowerdeck.frontends.mlir import parse_mlir
from lowerdeck.plugins.names import new_context
from lowerdeck.plugins.running import run_passes
from support import need, run
from support.java import default_jdk

JARS = ("commons-lang3", "commons-math3", "guava")
UNLINKED = re.compile(r"java/lang/(BootstrapMethodError: .*)")


def program_with(*entries, given=()):
    return Program(Hierarchy(ClassPath([*entries, *jdk_entries(default_jdk())]), given))


def check_methods(program, names, every):
    """Gives the methods with an `invokedynamic` that we do not expand."""
    classes = (program.hierarchy.load(name) for name in names)
    methods = [method for cls in classes for method in cls.methods.values() if method.code]
    assert methods
    refused = []
    for method in methods[::every]:
        module = translate_module(program, [method])
        verify(module)
        text = str(module)
        assert str(parse_mlir(new_context(), text.encode(), "printed.mlir")) == text, method
        errors = (op.subject for op in module.walk() if isinstance(op, hir.LinkageErrorOp))
        refused += [f"{method}: {error}" for error in errors if UNLINKED.match(error)]
    return refused


@pytest.mark.parametrize("name", JARS)
def test_a_debian_jar(name, sweep):
    need(path := f"/usr/share/java/{name}.jar")
    jar = Jar(Path(path))
    names = [cls.name for cls in jar.classes()][:: 1 if sweep else 13]
    assert check_methods(program_with(jar), names, 1 if sweep else 11) == []


@pytest.mark.parametrize("package", ["java/lang", "java/util"])
def test_a_package_of_the_jdk(package, sweep):
    jdk = default_jdk()
    include = f"--include=regex:/java.base/{package}/[^/]*class"
    listing = run(jdk / "bin" / "jimage", "list", include, jdk / "lib" / "modules").stdout
    names = re.findall(r"(\S+)\.class", listing)[:: 1 if sweep else 5]
    assert check_methods(program_with(), names, 1 if sweep else 7) == []


@pytest.mark.parametrize("option", [each.name for each in fields(Optimizations)])
def test_each_optimisation_can_be_turned_off_alone(option):
    program = program_with()
    names = ("java/util/BitSet", "java/util/StringJoiner")
    chosen = ("toString", "cardinality", "nextSetBit", "add", "hashCode")
    classes = map(program.hierarchy.load, names)
    methods = [m for cls in classes for m in cls.methods.values() if m.name in chosen]
    module = translate_module(program, methods, Optimizations(**{option: False}))
    verify(module)
    assert str(module) != str(translate_module(program, methods))


def test_a_call_through_a_method_handle_becomes_a_call_site():
    program = program_with()
    method = program.method(
        "java/lang/invoke/MethodHandle.invokeWithArguments([Ljava/lang/Object;)Ljava/lang/Object;"
    )
    assert 'hir.call "java/lang/invoke/MethodHandle$$Dynamic$' in str(
        translate_module(program, [method])
    )


def test_a_loop_with_two_entries():
    """javac makes none, but other compilers do."""
    builder = ClassBuilder("Tangled", "Tangled.class")
    code = builder.method(Access.STATIC, "run", "(II)I")
    code.op("iload_0")
    to_second = code.branch("ifeq")
    code.op("iinc", 1, 3)
    code.land(to_second)
    code.op("iinc", 0, -1)
    code.op("iload_0")
    code.op("ifgt", -7)
    code.op("iload_1")
    code.finish()
    module = translate_module(program_with(given=[builder.cls]), [code.method])
    verify(module)
    (function,) = module.ops
    assert [len(block.args) for block in function.body.blocks][-3:] == [2, 2, 1]
    run_passes(new_context(), module, "hir-optimize,hir-codegen{check=true}", verify_each=True)

"""The verifier against real jars, and against `java`'s own on class files with a changed byte."""

import random
from collections import Counter
from pathlib import Path

import pytest
from lowerdeck.diagnostics import Error
from lowerdeck.frontends.java.classes import Access
from lowerdeck.frontends.java.classfile import read_class
from lowerdeck.frontends.java.classpath import Jar
from lowerdeck.frontends.java.errors import LinkageError
from lowerdeck.frontends.java.hierarchy import Hierarchy
from lowerdeck.frontends.java.library import program_class_path
from lowerdeck.frontends.java.modifiers import check_modifiers
from lowerdeck.frontends.java.opcodes import OPCODE_NUMBERS, OPCODES, Family
from lowerdeck.frontends.java.verifier import verify_class
from support import java, need, run

LANG, MATH, GUAVA = (
    f"/usr/share/java/{name}.jar" for name in ("commons-lang3", "commons-math3", "guava")
)
JAVA_5, JAVA_6 = 49, 50


def hierarchy_of(*jars):
    need(*jars)
    return Hierarchy(program_class_path([Jar(Path(jar)) for jar in jars], java.default_jdk()))


def class_names(jar):
    names = (resource.removesuffix(".class") for resource in Jar(Path(jar)).class_resources())
    return [name for name in names if name != "module-info"]


@pytest.mark.parametrize("jar", [LANG, MATH, GUAVA, *java.JARS])
@pytest.mark.parametrize("inferred", [False, True], ids=["checked", "inferred"])
def test_real_classes_are_accepted(jar, inferred, sweep):
    hierarchy = hierarchy_of(jar)
    classes = [*map(hierarchy.load, class_names(jar)[:: 1 if sweep else 8])]
    for cls in classes:
        if inferred and cls.java_version < 8:
            cls.java_version = 5
    with_checks = [cls for cls in classes if verify_class(hierarchy, cls)]
    assert len(with_checks) <= len(classes) // 10


def mutated(data, rng):
    """A class file with another byte in one method's instructions, stack map or limits."""
    codes = [method.code for method in read_class(data, "").methods.values() if method.code]
    code = rng.choice(codes)
    header = len(code.bytecode).to_bytes(4, "big")
    start = data.index(header + code.bytecode) + len(header)
    at = start + rng.randrange(len(code.bytecode))
    if code.stack_map and rng.random() < 0.25:
        at = data.index(code.stack_map, start) + rng.randrange(len(code.stack_map))
    elif rng.random() < 0.05:
        at = start - rng.choice((5, 7))
    near = (data[at] + rng.choice((-4, -2, -1, 1, 2, 4))) % 256
    byte = rng.choice((near, near, rng.randrange(len(OPCODES)), OPCODE_NUMBERS["aconst_null"]))
    if byte < len(OPCODES) and OPCODES[byte].family is Family.SUBROUTINE:
        byte = 0  # A method with one is refused when it is called.
    return data[:at] + bytes([byte]) + data[at + 1 :]


def our_verdict(hierarchy, data):
    try:
        cls = read_class(data, "Mutant.class")
        original = hierarchy.load(cls.name)
        saved = dict(vars(original))
        original.constant, original.java_version = cls.constant, cls.java_version
        original.methods = cls.methods
        for method in cls.methods.values():
            method.owner = original
        try:
            verify_class(hierarchy, original)
        finally:
            vars(original).update(saved)
    except Error:
        return "ClassFormatError"
    except LinkageError as error:
        return error.kind
    return "ok"


def mutants(jar, version, count):
    archive, rng = Jar(Path(jar)), random.Random(version or 0)
    files = {name: archive.read(f"{name}.class") for name in class_names(jar)}
    names = [name for name, data in files.items() if len(data) < 6000 and b"StackMap" in data]
    for name in rng.choices(names, k=count):
        data = mutated(files[name], rng)
        yield name, data[:7] + bytes([version]) + data[8:] if version else data


def verdicts(jar, cases, folder):
    """Ours and `java`'s, for each case."""
    lines = []
    for number, (name, data) in enumerate(cases):
        (path := folder / f"{number}.class").write_bytes(data)
        lines.append(f"{name.replace('/', '.')} {path}\n")
    judge = java.compile_sources({"Judge.java": (java.SUBJECTS / "Judge.java").read_text()})
    command = (java.default_jdk() / "bin" / "java", "-XX:TieredStopAtLevel=1")
    theirs = run(*command, "-cp", f"{judge}:{jar}", "Judge", stdin="".join(lines)).stdout.split()
    hierarchy = hierarchy_of(jar)
    return [*zip((our_verdict(hierarchy, data) for _, data in cases), theirs, strict=True)]


@pytest.mark.parametrize(
    ("jar", "version"),
    [(GUAVA, None), (LANG, None), (java.JARS[1], JAVA_6), (java.JARS[1], JAVA_5)],
)
def test_mutated_classes_get_the_verdict_of_java(jar, version, sweep, tmp_path):
    need(jar)
    cases = [*mutants(jar, version, 4000 if sweep else 250)]
    pairs = verdicts(jar, cases, tmp_path)
    differences = {number: pair for number, pair in enumerate(pairs) if pair[0] != pair[1]}
    # A change that breaks both the format and the code may be named for either. In Java 6, where
    # a VerifyError gets a second opinion by inference, that can decide whether the class runs.
    excused = ("ClassFormatError", "ok") if version == JAVA_6 else None
    assert [pair for pair in differences.values() if "ok" in pair and pair != excused] == []
    assert len(differences) < len(cases) // 100, differences
    counts = Counter(ours for ours, _ in pairs)
    assert min(counts["ok"], counts["VerifyError"]) > len(cases) // 20


@pytest.mark.parametrize(
    ("name", "flag"),
    [("ZERO", Access.STATIC), ("ZERO", Access.PRIVATE), ("area", Access.FINAL)],
)
def test_illegal_modifiers_are_refused(name, flag):
    classes = java.compile_sources({"Shape.java": "interface Shape { int ZERO = 0; int area(); }"})
    cls = read_class(Path(classes, "Shape.class").read_bytes(), "Shape.class")
    check_modifiers(cls)
    (member,) = [each for key, each in (cls.fields | cls.methods).items() if key[0] == name]
    member.flags ^= flag
    with pytest.raises(LinkageError, match=f"ClassFormatError: Shape.{name}"):
        check_modifiers(cls)

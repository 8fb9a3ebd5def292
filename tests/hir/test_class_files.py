"""The reader against the JDK's own tools, and against class files that are wrong."""

import random
import re
import sys
import zipfile
from io import BytesIO
from pathlib import Path

import pytest
from lowerdeck.checkers.ssa import verify
from lowerdeck.diagnostics import Error
from lowerdeck.frontends.java.bytecode import decode
from lowerdeck.frontends.java.classfile import read_class
from lowerdeck.frontends.java.classpath import ClassPath, Jar, jdk_entries, open_entries
from lowerdeck.frontends.java.frontend import ClassFrontend, JarFrontend
from lowerdeck.frontends.java.opcodes import OPCODE_NUMBERS
from lowerdeck.plugins.names import new_context
from lowerdeck.plugins.running import run_passes
from support import need, run
from support.java import compile_sources, default_jdk

SAMPLE = """
import java.util.function.*;
public class Sample {
    static final String NAME = "é\\0\\ud800";
    static long total, 𝒳;
    record Pair(int left, String right) {}
    int[] cells = new int[4];
    static int add(int a, int b) { return a + b; }
    synchronized Object mixed(int n, double d, Object o) {
        for (int i = 0; i < n; i++) {
            try { cells[i] += n / i; } catch (RuntimeException e) { total <<= i; } finally { d++; }
        }
        switch (n) { case 1: case 2: case 3: o = new long[n][2]; }
        switch (n) { case -9: case 9000: synchronized (o) { total = (long) d; } }
        IntSupplier later = () -> n + cells.length;
        return o instanceof String s ? s + NAME + later.getAsInt() : new Pair(add(n, 70000), null);
    }
}
"""


@pytest.fixture(scope="module")
def sample():
    return Path(compile_sources({"Sample.java": SAMPLE}), "Sample.class").read_bytes()


def translate(data):
    return ClassFrontend().read(new_context(), data, "Sample.class")


def with_code(sample, *mnemonics):
    """The sample, with other instructions for `iload_0 iload_1 iadd ireturn`."""
    numbers = (OPCODE_NUMBERS.get(each, each) for each in mnemonics)
    return sample.replace(bytes([26, 27, 96, 172]), bytes(numbers))


def test_instructions_decode_as_javap_shows_them():
    jdk = default_jdk()
    names = ["java/math/BigDecimal", "java/util/DualPivotQuicksort", "java/lang/FdLibm$Pow"]
    listing = run(jdk / "bin" / "javap", "-J-XX:TieredStopAtLevel=1", "-c", "-p", *names).stdout
    class_path = ClassPath(jdk_entries(jdk))
    methods = [m for name in names for m in class_path.read(name).methods.values() if m.code]
    ours = [(str(i.offset), i.opcode.mnemonic) for method in methods for i in decode(method)]
    assert ours == re.findall(r"^ +(\d+): ([a-z]\w*)", listing.replace("iinc_w", "iinc"), re.M)
    assert len({mnemonic for _, mnemonic in ours}) > 150


def test_the_image_and_the_jmods_hold_the_same_classes():
    jdk = default_jdk()
    need(str(jmod := jdk / "jmods" / "java.sql.jmod"))
    (image,), archive = jdk_entries(jdk), Jar(jmod, prefix="classes/")
    for resource in ("java/sql/Date.class", "javax/sql/RowSet.class"):
        assert image.read(resource) == archive.read(resource) is not None
    assert image.read("java/sql/Absent.class") is None
    assert image.read("Absent.class") is None


def test_a_string_is_its_utf16_units(sample):
    (name, *_) = read_class(sample, "Sample.class").fields.values()
    assert name.constant == "é\0\ud800"


def test_a_name_beyond_sixteen_bits_is_one_character(sample):
    assert ("𝒳", "J") in read_class(sample, "Sample.class").fields


def test_a_manifest_and_a_wildcard_extend_the_class_path(sample, tmp_path):
    (tmp_path / "lib").mkdir()
    with zipfile.ZipFile(tmp_path / "lib" / "app.jar", "w") as jar:
        jar.writestr("META-INF/MANIFEST.MF", "Class-Path: app.jar ../the%20\r\n rest.jar\r\n")
    with zipfile.ZipFile(tmp_path / "the rest.jar", "w") as jar:
        jar.writestr("Sample.class", sample)
    class_path = ClassPath(open_entries([tmp_path / "absent", tmp_path / "lib" / "*"]))
    assert class_path.read("Sample").origin.endswith("the rest.jar!/Sample.class")


def test_the_reader_does_not_import_xdsl():
    modules = ("classpath", "flow", "hierarchy", "reachability")
    imports = "".join(f"import lowerdeck.frontends.java.{name}\n" for name in modules)
    run(sys.executable, "-c", f"import sys\n{imports}assert 'xdsl' not in sys.modules")


@pytest.mark.parametrize(
    ("code", "message"),
    [
        (("iload_0", "jsr", 0, 0), "offset 1: jsr is not supported"),
        (("iload_0", "iload_1", 250, "ireturn"), "offset 2: 250 is no opcode"),
        (("iload_0", "iload_1", "fadd", "ireturn"), r"offset 2: fadd needs \[FF\]"),
        (("iload_0", "iload_2", "iadd", "ireturn"), "offset 1: local 2 holds no value"),
        (("iload_0", "iload_1", "iadd", "return"), "offset 3: return does not fit"),
        (("iload_0", "iload_1", "iadd", "nop"), "offset 3: there is no instruction at 4"),
        (("iload_0", "goto", 0, 1), "offset 1: there is no instruction at 2"),
        (("iload_0", "dup", "dup", "ireturn"), "offset 2: the stack outgrows"),
        (("iload_0", "iload_1", "iadd", "sipush"), "offset 3: the data is truncated"),
    ],
)
def test_wrong_code_is_named_with_its_offset(sample, code, message):
    with pytest.raises(Error, match=rf"Sample.class: error: Sample.add\(II\)I, {message}"):
        translate(with_code(sample, *code))


def test_a_newer_version_is_refused(sample):
    with pytest.raises(Error, match=r"version 70 \(Java 26\) is newer than Java 25"):
        translate(sample[:7] + bytes([70]) + sample[8:])


def test_every_truncation_is_refused(sample):
    for length in range(0, len(sample), 7):
        with pytest.raises(Error, match=r"truncated|not a class file"):
            read_class(sample[:length], "Sample.class")


def test_a_file_that_is_no_jar_is_refused(sample):
    with pytest.raises(Error, match=r"lib\.jar: error: this is not a jar"):
        JarFrontend().read(new_context(), sample, "lib.jar")


def mutated(data, seed):
    rng, changed = random.Random(seed), bytearray(data)
    for _ in range(rng.choice((1, 1, 1, 2, 5))):
        # Code and attributes lie in the second half, after the constants.
        at = rng.randrange(rng.choice((0, len(changed) // 2)), len(changed))
        near = (changed[at] + rng.choice((-1, 1, 2, 4))) % 256
        byte = bytes([rng.choice((near, near, rng.randrange(256), 0))])
        changed[at : at + 1] = rng.choice((*[byte] * 18, b"", byte * 2))
    return bytes(changed)


def test_mutated_classes_translate_or_get_a_diagnostic(sample, sweep):
    accepted = 0
    for seed in range(count := 6000 if sweep else 300):
        try:
            module = translate(mutated(sample, seed))
        except Error:
            continue
        accepted += 1
        if sweep or accepted % 8 == 0:
            verify(module)
        if accepted % (4 if sweep else 32) == 0:
            run_passes(new_context(), module, "hir-optimize,ssa-verify")
    assert count // 10 < accepted < count // 2


def test_a_class_is_translated_without_its_superclass():
    source = "class Base {} class Lone extends Base { int next(int n) { return n + 1; } }"
    data = Path(compile_sources({"Lone.java": source}), "Lone.class").read_bytes()
    assert "llvm.add" in str(translate(data))


def test_mutated_jars_translate_or_get_a_diagnostic(sample):
    stream, refusals = BytesIO(), 0
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as jar:
        jar.writestr("Sample.class", sample)
    for seed in range(300):
        try:
            JarFrontend().read(new_context(), mutated(stream.getvalue(), seed), "sample.jar")
        except Error:
            refusals += 1
    assert refusals > 200

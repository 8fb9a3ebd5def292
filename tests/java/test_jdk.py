"""Under the JIT, the JDK's own classes and real jars print what they do under `java`.

Each program compiles thousands of methods, so the default run takes a few, and only in JET.
"""

from dataclasses import replace

from support import java, shared

DEBIAN = (
    *("guava", "jsoup", "commons-codec", "commons-io", "commons-compress", "commons-csv"),
    *("commons-math3", "joda-time", "h2", "antlr4", "antlr4-runtime", "antlr3-runtime"),
    "stringtemplate4",
)
USES = ("csv", "codec", "jsoup", "guava", "io", "compress", "math", "joda", "h2", "antlr")


def check(name, jdk, sweep):
    program = java.program(f"jdk/{name}", jdk)
    assert " fails\n" not in program.under_java().output
    program.check("jet")
    if sweep:
        program.check("background")
        program.check("jet", stress=5000)


def test_the_jdks_classes(sweep):
    for name in ("Channels", "Workers", "Locales", "Modules") if sweep else ("Channels",):
        check(name, java.default_jdk(), sweep)


def test_the_classes_of_jdk_25(sweep):
    for name in ("Channels", "Workers", "Locales", "Modules") if sweep else ("Workers",):
        check(name, java.jdk25(), sweep)


def test_collections_during_native_methods():
    text = """import java.io.*; import java.util.zip.*;
    public class Moving { public static void main(String[] arguments) throws Exception {
        Deflater deflater = new Deflater();
        deflater.setInput("abcabcabc".getBytes());
        deflater.finish();
        System.out.println(deflater.deflate(new byte[99]) + " " + new File("/").list().length);
        try { new FileInputStream("/no/such/file"); }
        catch (IOException absent) { System.out.println(absent); } } }"""
    java.from_text("Moving", text).check("jet", stress=1)


def test_debians_jars(sweep):
    program = java.with_jars(java.SUBJECTS / "Libraries.java", DEBIAN, USES if sweep else USES[:1])
    for way in ("jet", "background") if sweep else ("jet",):
        program.check(way)
    if sweep:
        everyday = java.with_jars(shared("java/jars/Everyday.java"), (), ())
        jars = ("gson", "jsoup", "slf4j-api", "guava", "commons-codec", "junit4", "js")
        uses = java.with_jars(shared("java/jars/Jars.java"), jars, ())
        samples = [replace(uses, arguments=(use,)) for use in ("jsoup", "guava", "codec")]
        for sample in (everyday, *samples):
            for way in ("jet", "background", "opt"):
                sample.check(way)
            sample.check("jet", stress=1000)

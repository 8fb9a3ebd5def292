"""What the class library takes from its surroundings, and what it refuses by name."""

from dataclasses import replace

import pytest
from support import java, need, run

LACKING = """import java.util.*; import java.util.concurrent.Callable;
public class Lacking { public static void main(String[] arguments) {
    List<Callable<Object>> uses = List.of(
        () -> new Locale("de", "DE"),
        () -> String.format("%tY", 0L),
        () -> java.time.Month.MAY.getDisplayName(java.time.format.TextStyle.FULL, Locale.US),
        () -> new java.text.SimpleDateFormat("yyyy"),
        () -> TimeZone.getTimeZone("UTC").getDisplayName(Locale.UK),
        () -> Runtime.getRuntime().exec(new String[] {"true"}));
    for (Callable<Object> use : uses) {
        try { use.call(); } catch (Exception refusal) { System.out.println(refusal); }
    }
} }"""
FOREIGN = """import java.util.*; import java.util.concurrent.Callable;
public class Foreign { static native int own(); public static void main(String[] arguments) {
    List<Callable<Object>> uses = List.of(
        () -> java.nio.channels.SocketChannel.open(),
        () -> own(),
        () -> { System.loadLibrary("own"); return null; });
    for (Callable<Object> use : uses) {
        try { use.call(); } catch (Throwable refusal) { System.out.println(refusal); }
    }
} }"""


@pytest.mark.parametrize("zone", ["Europe/Berlin", ":Australia/Sydney", "EST5EDT", "XYZ-3:30"])
def test_the_default_zone_follows_tz(zone):
    replace(java.program("Zones"), variables=(("TZ", zone),)).check("jet")


def test_the_default_zone_follows_its_property():
    result = java.program("Zones").under_jit("-Xjet", "-Duser.timezone=America/New_York")
    assert "Mon Jul 15 12:00:00 EDT 2024" in result.stdout


def test_strict_math_and_random_in_an_executable(tmp_path):
    text = """public class Bits { public static void main(String[] arguments) {
        long digest = new java.util.Random(1).nextLong();
        for (int i = 1; i < 9999; i++)
            digest = 31 * digest + Double.doubleToLongBits(StrictMath.sin(StrictMath.log(i)));
        System.exit((int) (digest ^ digest >>> 32) & 127); } }"""
    java.from_text("Bits", text).check("-O0", tmp_path)


def check_refusals(output, exception, causes):
    for line, cause in zip(output.splitlines(), causes, strict=True):
        assert line.startswith(f"java.lang.{exception}") and cause in line


def test_what_is_missing_is_named(sweep, tmp_path):
    output = java.from_text("Foreign", FOREIGN).under_jit("-Xjet").stdout
    causes = ["network sockets are not", "Foreign.own()': JNI is not", "library own"]
    check_refusals(output, "UnsatisfiedLinkError", causes)
    if sweep:
        program = java.from_text("Lacking", LACKING)
        program.build("-O0", tmp_path / "lacking")
        output = program.launch(tmp_path / "lacking").stdout
        causes = ["de_DE", "%t", "Months", "SimpleDateFormat", "en_GB", "process"]
        check_refusals(output, "UnsupportedOperationException", causes)


@pytest.mark.parametrize("setting", ["file.encoding=GBK", "line.separator=;"])
def test_a_property_that_would_be_ignored_is_refused(setting):
    result = java.from_text("Foreign", FOREIGN).under_jit("-Dstdout.encoding=utf8", f"-D{setting}")
    assert result.returncode == 1
    assert f"error: the property {setting.partition('=')[0]} can only be" in result.stderr


NUMBERS = """import java.util.*; import java.util.concurrent.Callable;
public class Numbers { public static void main(String[] arguments) {
    System.out.printf(Locale.ROOT, "%s %.1f%n", Locale.getDefault(), 1.5);
    List<Callable<Object>> uses = List.of(
        () -> String.format("%d %s", 1000, 1.5),
        () -> new Scanner("1.5").useLocale(Locale.US).nextDouble(),
        () -> String.format("%.1f", 1.5),
        () -> String.format("%,d", 1000),
        () -> new java.text.DecimalFormat("0.0").format(1.5),
        () -> new Scanner("1,500").nextDouble());
    for (Callable<Object> use : uses) {
        try { System.out.println(use.call()); }
        catch (Exception refusal) { System.out.println(refusal); }
    }
} }"""


def test_numbers_follow_the_locale_of_the_environment(sweep, tmp_path):
    need("localedef", "/usr/share/i18n/locales/de_DE")
    run("localedef", "-i", "de_DE", "-f", "ISO-8859-1", tmp_path / "de_DE")
    variables = (("LOCPATH", str(tmp_path)), ("LC_ALL", "de_DE"))
    program = java.from_text("Numbers", NUMBERS, variables=variables)
    assert "1,5" in program.under_java().output
    program.check("jet")
    if not sweep:
        return
    english = ["en_US 1.5", "1000 1.5", "1.5", "1.5", "1,000", "1.5", "1500.0"]
    chosen = program.under_jit("-Xjet", "-Duser.language=en", "-Duser.country=US")
    not_installed = replace(program, variables=(("LC_ALL", "xx_YY"),)).under_jit("-Xjet")
    assert chosen.stdout.splitlines() == not_installed.stdout.splitlines() == english

    program.build("-O0", tmp_path / "numbers")
    built = program.launch(tmp_path / "numbers").stdout
    assert built.splitlines()[:3] == ["de_DE 1.5", "1000 1.5", "1.5"]
    assert built.count("no number formats for the locale de_DE") == 4

import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.function.Supplier;

/** Strings, builders and character sets. */
public class Text {
    static void say(Object... values) { System.out.println(Arrays.deepToString(values)); }

    static void attempt(Supplier<Object> action) {
        try {
            say(action.get());
        } catch (RuntimeException e) {
            say(e);
        }
    }

    public static void main(String[] args) throws Exception {
        String s = " Straße, ΟΔΟΣ 😀 abcabc\t";
        say(s.length(), s.hashCode(), s.trim(), s.strip(), s.toUpperCase(), s.toLowerCase(), s.isBlank(), s.codePointAt(14));
        say(s.indexOf("bc"), s.lastIndexOf("bc"), s.indexOf('c', 20), s.indexOf(0x1f600), s.indexOf("", 99), s.lastIndexOf('x'));
        say(s.replace("abc", "-"), "abc".replace("", "."), s.replace('a', 'A'), s.contains("ΔΟ"), s.endsWith("\t"), "ab".repeat(3));
        say("a".compareTo("abc"), "B".compareToIgnoreCase("a"), "É".equalsIgnoreCase("é"), String.join("-", "x", "y"), s.codePointCount(0, 17));
        say("a,b,,c,,".split(","), "a,b,,c,,".split(",", -1), " a  b".split(" "), "a.b".split("\\."), " a \t b".split("\\s+"), "abc".split(""));
        say("".split(","), "a1b22c".split("[0-9]+", 2), "a1b22".replaceAll("(\\d)", "<$1>"), "abc".matches("a.*"), "a\nb\r\nc".lines().count());
        for (var charset : new java.nio.charset.Charset[] {StandardCharsets.UTF_8, StandardCharsets.ISO_8859_1, StandardCharsets.US_ASCII,
                StandardCharsets.UTF_16, StandardCharsets.UTF_16LE}) {
            say(charset, "aß€😀".getBytes(charset), new String(s.getBytes(charset), charset));
        }
        say(new String(new byte[] {65, -61, 65, -30, -126, -16, -97, -104, -128, -64, -19, -96, -128, -30}, "UTF-8"), "\ud800x".getBytes("UTF8"));
        StringBuilder b = new StringBuilder("x").append(1).append(-2L).append('c').append(1.5f).append((Object) null).append(true);
        b.insert(1, "😀").deleteCharAt(0).replace(3, 5, "longer").setCharAt(2, '!');
        say(b.toString(), b.indexOf("null"), b.reverse().toString(), b.delete(2, 99).length(), new StringBuffer("q").append(3).insert(0, 'p'));
        say(Character.isLetter('é'), Character.isDigit('٣'), Character.toUpperCase('ÿ'), Character.getNumericValue('z'), Character.toString(0x1f600));
        String[] words = {"b", "A", "a", "C"};
        Arrays.sort(words, String.CASE_INSENSITIVE_ORDER);
        say(words, "hello".chars().sum(), int[].class.getSimpleName(), long.class, Supplier.class, Thread.State.class.getSimpleName());
        Object silent = new Object() { public String toString() { return null; } };
        say("" + silent + (String) null + (byte) -1 + 2L + 'c' + 0.5 + true + "\1");
        for (int change = 0; change < 4; change++) {
            StringBuilder full = new StringBuilder(2).append("ab");
            String taken = full.toString();
            if (change == 0) full.setCharAt(0, 'x');
            if (change == 1) full.setLength(1);
            say(taken, (change == 2 ? full.reverse() : change == 3 ? full.deleteCharAt(0) : full).append('y').toString(), taken);
        }
        class Local {}
        say(Local.class.getCanonicalName(), Thread.State[].class.getCanonicalName(), "e\u0301".replaceAll("\\p{InCombiningDiacriticalMarks}", "'"));
        System.out.write('<');
        System.out.println('>');
        attempt(() -> "abc".charAt(3));
        attempt(() -> "abc".substring(2, 1));
        attempt(() -> new String(new char[2], 1, 2));
        attempt(() -> new StringBuilder("ab").charAt(2));
        attempt(() -> Thread.State.valueOf("ASLEEP"));
    }
}

import java.io.*;
import java.math.*;
import java.text.*;
import java.util.*;
import java.util.concurrent.Callable;

/** Random format specifiers, scanner input and letter case; locales and properties. An argument is the number of rounds. */
public class Formats {
    static final Random RANDOM = new Random(1);
    static final Formattable CUSTOM = (out, flags, width, precision) -> out.format("<%d %d %d>", flags, width, precision);
    static final Object[] VALUES = {
        null, true, 'x', "straße", (byte) -3, (short) 1234, 0, -1234567, Long.MIN_VALUE, new BigInteger("-123456789012345678901"),
        0.0, -0.0, 0.05, 999999.95, 1e-5, 2e23, -1234.5f, 0.1f, Double.NaN, -1 / 0.0, Double.MIN_VALUE,
        new BigDecimal("0.00"), new BigDecimal("-1234.5"), new BigDecimal("9.9996E+7"), new BigDecimal("0.00009999"), BigDecimal.ZERO};

    @SafeVarargs
    static <T> T any(T... choices) { return choices[RANDOM.nextInt(choices.length)]; }

    static String some(int most, String... pieces) {
        StringBuilder text = new StringBuilder();
        for (int count = RANDOM.nextInt(most + 1); count > 0; count--) text.append(any(pieces));
        return text.toString();
    }

    static String outcome(Callable<Object> action) {
        try {
            return String.valueOf(action.call());
        } catch (Exception exception) {
            return exception.toString();
        }
    }

    static void format() {
        String format = "%" + any("", "", "", "", "1$", "2$") + some(RANDOM.nextInt(3), "-#+ 0,(".split("")) + any("", "1", "14")
                + any("", "", ".0", ".3", ".20") + any("bHsScdddoxXeeEfffggGn%D".split(""));
        Object value = any(VALUES);
        System.out.println(format + " " + value + ": " + outcome(() -> String.format(format, value)));
    }

    static void scan() {
        String text = some(9, "1", "23", "0", ",", ",456", ".", "-", "e2", "f", "0x", "p1", "NaN", "٣", "TRUE", " ", " ", "\n", "\r\n", "\u2028", ";", "9999999999");
        Scanner in = new Scanner(text);
        if (RANDOM.nextInt(4) == 0) in.useDelimiter(any(";", "\\s*;\\s*"));
        StringBuilder results = new StringBuilder(text);
        for (int i = 0; i < 3; i++) {
            int which = RANDOM.nextInt(9);
            List<Callable<Object>> reads = List.of(in::next, in::nextInt, in::nextDouble, in::nextLine, in::hasNextInt,
                    in::hasNextDouble, in::nextBigDecimal, in::nextBoolean, () -> in.nextInt(16));
            results.append(" |").append(which).append(' ').append(outcome(reads.get(which)));
        }
        System.out.println(results.toString().replace("\n", "\\n").replace("\r", "\\r"));
    }

    static void letterCase() {
        String[] letters = {"Σ", "Σ", "Α", "a", "1", " ", ".", "'", "-", "中", "İ", "ß"};
        String text = some(4, letters), other = some(2, "𐐀", "𐐨", "𐐩", "ａ");
        System.out.println(text + " " + text.toLowerCase() + " " + text.toUpperCase() + " " + other + " "
                + "𐐨𐐁".compareToIgnoreCase(other) + " " + text.equalsIgnoreCase(text.toLowerCase()));
    }

    static void formatters() {
        System.out.printf("%s %-#8.2S%n", CUSTOM, CUSTOM);
        for (String format : List.of("before %d|", "before %s %s|", "before %q|", "%", "%.f", "%0$s", "%<s", "%s %<s%n")) {
            System.out.println(outcome(() -> System.out.printf(format, "text") != null));
        }
        Formatter closed = new Formatter(Locale.UK);
        System.out.println(closed.locale());
        closed.close();
        System.out.println(outcome(() -> closed.format("late")));
        new PrintStream(System.out) {
            public void print(int number) { super.print("number " + number); }
        }.println(4);
    }

    static void locales() {
        for (Locale locale : List.of(Locale.ROOT, Locale.ENGLISH, new Locale("EN", "gb"), Locale.US)) {
            Locale.setDefault(locale);
            Calendar calendar = new GregorianCalendar(2021, 0, 3);
            System.out.println(Locale.getDefault() + " " + NumberFormat.getCurrencyInstance().format(-1234.5) + " "
                    + new DecimalFormat("¤¤ 0").format(1) + " " + calendar.get(Calendar.WEEK_OF_YEAR));
        }
        System.out.println(Locale.UK.getDisplayName() + " " + NumberFormat.getCurrencyInstance(Locale.UK).format(2));
    }

    static void properties() {
        System.setProperty("early", "1");
        Properties all = System.getProperties();
        all.setProperty("through.table", "2");
        System.setProperty("late", "3");
        System.clearProperty("early");
        System.out.println(System.getProperty("through.table") + all.get("late") + all.get("early") + " " + Runtime.version());
        for (String key : List.of("java.version", "java.class.version", "java.home", "user.name", "user.home", "native.encoding")) {
            System.out.println(System.getProperty(key));
        }
    }

    public static void main(String[] args) {
        for (int rounds = args.length == 0 ? 500 : Integer.parseInt(args[0]); rounds > 0; rounds--) {
            format();
            scan();
            letterCase();
        }
        formatters();
        locales();
        properties();
    }
}

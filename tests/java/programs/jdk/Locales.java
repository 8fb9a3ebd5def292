import java.io.*;
import java.nio.*;
import java.nio.charset.*;
import java.text.*;
import java.time.*;
import java.time.format.*;
import java.util.*;

/** Character sets, locales and formats, from the JDK's own data. */
public class Locales extends Show {
    public static void main(String[] args) {
        Date date = new Date(1_700_000_000_000L);
        TimeZone.setDefault(TimeZone.getTimeZone("Europe/Paris"));
        show("default", () -> all(Locale.getDefault(), Locale.getDefault(Locale.Category.FORMAT), Charset.defaultCharset()));
        for (String name : List.of("windows-1252", "Shift_JIS", "ISO-2022-JP", "UTF-32", "US-ASCII", "none")) {
            show(name, () -> all("é日€".getBytes(name), new String("é日€".getBytes(name), name)));
        }
        show("decoder", () -> StandardCharsets.UTF_8.newDecoder().decode(ByteBuffer.wrap(new byte[] {65, -61})));
        show("stream", () -> {
            ByteArrayOutputStream bytes = new ByteArrayOutputStream();
            new PrintStream(bytes, true, "UTF-16").append("a").append("\ud83d").append("\ude00");
            return bytes.toByteArray();
        });
        for (Locale locale : List.of(Locale.US, Locale.ENGLISH, Locale.GERMANY, Locale.forLanguageTag("tr-TR"))) {
            show(locale.toString(), () -> all(
                    String.format(locale, "%,.2f %tB %<tA %a %S", 12345.678, date, 1.5, "title"),
                    NumberFormat.getCurrencyInstance(locale).format(-1234.5),
                    NumberFormat.getPercentInstance(locale).format(0.256),
                    DateFormat.getDateTimeInstance(DateFormat.FULL, DateFormat.LONG, locale).format(date),
                    DateTimeFormatter.ofPattern("EEE d MMM zzzz", locale).format(date.toInstant().atZone(ZoneId.systemDefault())),
                    Calendar.getInstance(locale).getFirstDayOfWeek(), locale.getDisplayName(Locale.US), "TITLE İ".toLowerCase(locale)));
        }
        show("date", () -> all(date, new SimpleDateFormat("yyyy-MM-dd HH:mm z").parse("2020-02-29 12:00 PST").getTime()));
        show("message", () -> MessageFormat.format("{0,choice,0#none|1<{0,number,integer} files} on {1,date,short}", 1234, date));
        show("scanner", () -> {
            Scanner in = new Scanner("1.234,5 ff key=7").useLocale(Locale.GERMANY);
            return all(in.nextDouble(), in.useRadix(16).nextInt(), in.findInLine("(\\w+)=(\\d)"), in.match().group(2));
        });
        show("unicode", () -> all(Normalizer.normalize("é", Normalizer.Form.NFD).length(), Character.getName(0x20ac), "日".matches("\\p{IsHan}")));
        show("collator", () -> Collator.getInstance(Locale.GERMANY).compare("äb", "ac"));
        show("escapes", () -> "a\\tb\\101\\477\\\n\\s".translateEscapes());
    }
}

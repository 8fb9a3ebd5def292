package java.lang;

import java.io.UnsupportedEncodingException;
import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Formatter;
import java.util.Locale;
import java.util.Objects;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The runtime knows the two fields, and their order. */
public final class String implements java.io.Serializable, Comparable<String>, CharSequence, StringConstants {
    private static final long serialVersionUID = -6849794470754667710L;

    final transient char[] value;
    private transient int hash;

    /** Takes the array over. */
    String(char[] value, boolean shared) { this.value = value; }

    public String() { this(""); }
    public String(String original) { value = original.value; }
    public String(char[] characters) { this(characters, 0, characters.length); }
    public String(StringBuilder builder) { this(builder.toString()); }
    public String(StringBuffer buffer) { this(buffer.toString()); }
    public String(byte[] bytes) { this(bytes, 0, bytes.length); }
    public String(byte[] bytes, Charset charset) { this(bytes, 0, bytes.length, charset); }
    public String(byte[] bytes, String charset) throws UnsupportedEncodingException { this(bytes, Coding.named(charset)); }

    public String(char[] characters, int offset, int count) {
        checkSpan(offset, count, characters.length);
        value = new char[count];
        VM.copy(characters, offset, value, 0, count);
    }

    public String(int[] codePoints, int offset, int count) {
        checkSpan(offset, count, codePoints.length);
        StringBuilder builder = new StringBuilder(count);
        for (int i = 0; i < count; i++) builder.appendCodePoint(codePoints[offset + i]);
        value = builder.toString().value;
    }

    public String(byte[] bytes, int offset, int length) {
        checkSpan(offset, length, bytes.length);
        value = Utf8.decode(bytes, offset, offset + length, false);
    }

    public String(byte[] bytes, int offset, int length, Charset charset) {
        checkSpan(offset, length, bytes.length);
        value = Coding.decode(charset, bytes, offset, offset + length);
    }

    public String(byte[] bytes, int offset, int length, String charset) throws UnsupportedEncodingException {
        this(bytes, offset, length, Coding.named(charset));
    }

    public String(byte[] low, int high) { this(low, high, 0, low.length); }

    public String(byte[] low, int high, int offset, int count) {
        checkSpan(offset, count, low.length);
        value = new char[count];
        for (int i = 0; i < count; i++) value[i] = (char) (high << 8 | low[offset + i] & 0xff);
    }

    static void checkSpan(int offset, int count, int length) {
        if (offset < 0 || count < 0 || offset > length - count) {
            throw new StringIndexOutOfBoundsException(Release.FEATURE < 18
                    ? "offset " + offset + ", count " + count + ", length " + length
                    : VM.outOfBounds(offset, count, length));
        }
    }

    static void checkRange(int begin, int end, int length) {
        if (begin < 0 || begin > end || end > length) throw badRange(begin, end, length);
    }

    private static RuntimeException badRange(int begin, int end, int length) {
        return new StringIndexOutOfBoundsException(Release.FEATURE < 18
                ? "begin " + begin + ", end " + end + ", length " + length
                : "Range [" + begin + ", " + end + ") out of bounds for length " + length);
    }

    private RuntimeException badIndex(int index) {
        return new StringIndexOutOfBoundsException(
                Release.FEATURE < 18 ? "String index out of range: " + index : VM.outOfBounds(index, value.length));
    }

    public int length() { return value.length; }
    public boolean isEmpty() { return value.length == 0; }
    public String toString() { return this; }
    public native String intern();

    public char charAt(int index) {
        char[] characters = value;
        if (index < 0 || index >= characters.length) throw badIndex(index);
        return characters[index];
    }

    public int codePointAt(int index) { return Character.codePointAt(this, index); }
    public int codePointBefore(int index) { return Character.codePointBefore(this, index); }
    public int codePointCount(int begin, int end) { return Character.codePointCount(this, begin, end); }
    public int offsetByCodePoints(int index, int offset) { return Character.offsetByCodePoints(this, index, offset); }

    public char[] toCharArray() { return new String(value).value; }

    public void getChars(int begin, int end, char[] target, int at) {
        checkRange(begin, end, value.length);
        checkSpan(at, end - begin, target.length);
        VM.copy(value, begin, target, at, end - begin);
    }

    public byte[] getBytes() { return Utf8.encode(value); }
    public byte[] getBytes(Charset charset) { return Coding.encode(charset, value); }
    public byte[] getBytes(String charset) throws UnsupportedEncodingException { return getBytes(Coding.named(charset)); }

    public void getBytes(int begin, int end, byte[] target, int at) {
        checkRange(begin, end, value.length);
        for (int i = begin; i < end; i++) target[at++] = (byte) value[i];
    }

    public int hashCode() {
        int result = hash;
        if (result == 0) {
            for (char c : value) result = 31 * result + c;
            hash = result;
        }
        return result;
    }

    public boolean equals(Object object) {
        if (this == object) return true;
        if (!(object instanceof String other)) return false;
        char[] mine = value, theirs = other.value;
        if (mine.length != theirs.length) return false;
        for (int i = 0; i < mine.length; i++) if (mine[i] != theirs[i]) return false;
        return true;
    }

    public int compareTo(String other) {
        char[] mine = value, theirs = other.value;
        int shared = Math.min(mine.length, theirs.length);
        for (int i = 0; i < shared; i++) if (mine[i] != theirs[i]) return mine[i] - theirs[i];
        return mine.length - theirs.length;
    }

    /** Either half of a surrogate pair stands for the whole. */
    private int folded(int index) {
        boolean second = index > 0 && Character.isSurrogatePair(value[index - 1], value[index]);
        return Character.toLowerCase(Character.toUpperCase(codePointAt(second ? index - 1 : index)));
    }

    public int compareToIgnoreCase(String other) {
        for (int i = 0; i < value.length && i < other.value.length; i++) {
            int difference = value[i] == other.value[i] ? 0 : folded(i) - other.folded(i);
            if (difference != 0) return difference;
        }
        return value.length - other.value.length;
    }

    public boolean equalsIgnoreCase(String other) {
        return other != null && other.length() == length() && compareToIgnoreCase(other) == 0;
    }

    public boolean contentEquals(CharSequence other) { return equals(other.toString()); }
    public boolean contentEquals(StringBuffer other) { return equals(other.toString()); }

    private boolean holds(int offset, int count) { return offset >= 0 && offset <= (long) value.length - count; }

    public boolean regionMatches(int offset, String other, int otherOffset, int count) {
        if (!other.holds(otherOffset, count) || !holds(offset, count)) return false;
        char[] mine = value, theirs = other.value;
        for (int i = 0; i < count; i++) if (mine[offset + i] != theirs[otherOffset + i]) return false;
        return true;
    }

    public boolean regionMatches(boolean ignoreCase, int offset, String other, int otherOffset, int count) {
        if (!ignoreCase || count <= 0) return regionMatches(offset, other, otherOffset, count);
        return other.holds(otherOffset, count) && holds(offset, count)
                && substring(offset, offset + count).equalsIgnoreCase(other.substring(otherOffset, otherOffset + count));
    }

    public boolean startsWith(String prefix, int offset) { return regionMatches(offset, prefix, 0, prefix.length()); }
    public boolean startsWith(String prefix) { return startsWith(prefix, 0); }
    public boolean endsWith(String suffix) { return startsWith(suffix, length() - suffix.length()); }
    public boolean contains(CharSequence part) { return indexOf(part.toString()) >= 0; }

    public int indexOf(int c) { return indexOf(c, 0); }
    public int indexOf(String part) { return indexOf(part, 0); }
    public int indexOf(int c, int begin, int end) { return shifted(substring(begin, end).indexOf(c), begin); }
    public int indexOf(String part, int begin, int end) { return shifted(substring(begin, end).indexOf(part), begin); }
    public int lastIndexOf(int c) { return lastIndexOf(c, value.length); }
    public int lastIndexOf(String part) { return lastIndexOf(part, value.length); }

    private static int shifted(int index, int by) { return index < 0 ? -1 : index + by; }
    private static boolean needsPair(int c) { return c > 0xffff && c <= 0x10ffff; }

    public int indexOf(int c, int from) {
        if (needsPair(c)) return indexOf(pair(c), from);
        char[] characters = value;
        for (int i = Math.max(from, 0); i < characters.length; i++) if (characters[i] == c) return i;
        return -1;
    }

    public int lastIndexOf(int c, int from) {
        if (needsPair(c)) return lastIndexOf(pair(c), from);
        for (int i = Math.min(from, value.length - 1); i >= 0; i--) if (value[i] == c) return i;
        return -1;
    }

    public int indexOf(String part, int from) { return indexOf(value, value.length, part.value, from); }

    static int indexOf(char[] text, int length, char[] part, int from) {
        for (int i = Math.min(Math.max(from, 0), length); i <= length - part.length; i++) {
            int matched = 0;
            while (matched < part.length && text[i + matched] == part[matched]) matched++;
            if (matched == part.length) return i;
        }
        return -1;
    }

    public int lastIndexOf(String part, int from) {
        for (int i = Math.min(from, value.length - part.length()); i >= 0; i--) if (startsWith(part, i)) return i;
        return -1;
    }

    public String substring(int begin) { return substring(begin, value.length); }
    public CharSequence subSequence(int begin, int end) { return substring(begin, end); }

    public String substring(int begin, int end) {
        checkRange(begin, end, value.length);
        return end - begin == value.length ? this : begin == end ? "" : new String(value, begin, end - begin);
    }

    public String concat(String other) {
        if (other.isEmpty()) return this;
        char[] both = new char[value.length + other.value.length];
        VM.copy(value, 0, both, 0, value.length);
        VM.copy(other.value, 0, both, value.length, other.value.length);
        return new String(both, true);
    }

    public String repeat(int count) {
        if (count < 0) throw new IllegalArgumentException("count is negative: " + count);
        if ((long) count * value.length > Integer.MAX_VALUE) {
            throw new OutOfMemoryError("Required length exceeds implementation limit");
        }
        char[] all = new char[count * value.length];
        for (int at = 0; at < all.length; at += value.length) VM.copy(value, 0, all, at, value.length);
        return new String(all, true);
    }

    public String replace(char old, char replacement) {
        if (old == replacement || indexOf(old) < 0) return this;
        char[] changed = toCharArray();
        for (int i = 0; i < changed.length; i++) if (changed[i] == old) changed[i] = replacement;
        return new String(changed, true);
    }

    public String replace(CharSequence old, CharSequence replacement) {
        String target = old.toString(), text = replacement.toString();
        int at = indexOf(target), done = 0;
        if (at < 0) return this;
        StringBuilder result = new StringBuilder();
        while (at >= 0) {
            result.append(value, done, at - done).append(text);
            done = at + target.length();
            at = at == value.length ? -1 : indexOf(target, Math.max(done, at + 1));
        }
        return result.append(value, done, value.length - done).toString();
    }

    public String trim() {
        int begin = 0, end = value.length;
        while (begin < end && value[begin] <= ' ') begin++;
        while (begin < end && value[end - 1] <= ' ') end--;
        return substring(begin, end);
    }

    public String stripLeading() {
        int begin = 0;
        while (begin < value.length && Character.isWhitespace(value[begin])) begin++;
        return substring(begin);
    }

    public String stripTrailing() {
        int end = value.length;
        while (end > 0 && Character.isWhitespace(value[end - 1])) end--;
        return substring(0, end);
    }

    public String strip() { return stripLeading().stripTrailing(); }
    public boolean isBlank() { return stripLeading().isEmpty(); }

    public Stream<String> lines() {
        ArrayList<String> lines = new ArrayList<>();
        for (int begin = 0, end; begin < value.length; begin = end + (startsWith("\r\n", end) ? 2 : 1)) {
            for (end = begin; end < value.length && value[end] != '\n' && value[end] != '\r'; ) end++;
            lines.add(substring(begin, end));
        }
        return lines.stream();
    }

    public String indent(int count) {
        return lines().map(line -> count >= 0 ? " ".repeat(count) + line
                        : line.substring((int) Math.min(-(long) count, line.length() - line.stripLeading().length())))
                .map(line -> line + "\n").collect(Collectors.joining());
    }

    public String stripIndent() {
        java.util.List<String> lines = concat("\r\n").lines().toList();
        int common = Integer.MAX_VALUE;
        for (int i = 0; i < lines.size(); i++) {
            String line = lines.get(i);
            if (!line.isBlank() || i == lines.size() - 1) common = Math.min(common, line.length() - line.stripLeading().length());
        }
        int cut = common;
        return lines.stream().map(line -> line.isBlank() ? "" : line.substring(cut).stripTrailing()).collect(Collectors.joining("\n"));
    }

    public String translateEscapes() {
        StringBuilder result = new StringBuilder();
        for (int at = 0; at < value.length; ) {
            if (value[at] == '\\') at = appendEscape(result, at + 1);
            else result.append(value[at++]);
        }
        return result.toString();
    }

    /** Takes the place after a backslash, and gives that after the escape. */
    private int appendEscape(StringBuilder result, int at) {
        char first = at < value.length ? value[at] : 0;
        if (first == '\n' || first == '\r') return at + (startsWith("\r\n", at) ? 2 : 1);
        int simple = "bfnrst'\"\\".indexOf(first), code = 0, end = at;
        while (end < Math.min(at + (first <= '3' ? 3 : 2), value.length) && value[end] >> 3 == '0' >> 3) code = 8 * code + value[end++] - '0';
        if (simple < 0 && end == at) throw new IllegalArgumentException(format("Invalid escape sequence: \\%c \\\\u%04X", first, (int) first));
        result.append(simple < 0 ? (char) code : "\b\f\n\r \t'\"\\".charAt(simple));
        return Math.max(end, at + 1);
    }

    public java.util.Optional<String> describeConstable() { return java.util.Optional.of(this); }
    public String[] splitWithDelimiters(String regex, int limit) { return Newer.splitWithDelimiters(this, regex, limit); }
    public <R> R transform(Function<? super String, ? extends R> function) { return function.apply(this); }

    public String toLowerCase() { return Release.OPEN_WORLD && HostLocale.hasSpecialCases() ? toLowerCase(Locale.getDefault()) : CaseMapping.lower(this); }
    public String toUpperCase() { return Release.OPEN_WORLD && HostLocale.hasSpecialCases() ? toUpperCase(Locale.getDefault()) : CaseMapping.upper(this); }
    public String toLowerCase(Locale locale) { return CaseMapping.lower(this, locale); }
    public String toUpperCase(Locale locale) { return CaseMapping.upper(this, locale); }

    public boolean matches(String regex) { return Pattern.matches(regex, this); }
    public String replaceAll(String regex, String text) { return Pattern.compile(regex).matcher(this).replaceAll(text); }
    public String replaceFirst(String regex, String text) { return Pattern.compile(regex).matcher(this).replaceFirst(text); }
    public String[] split(String regex) { return split(regex, 0); }

    public String[] split(String regex, int limit) {
        boolean plain = regex.length() == 1 && "\\^$.|?*+()[{".indexOf(regex.charAt(0)) < 0;
        if (!plain) return Pattern.compile(regex).split(this, limit);
        ArrayList<String> parts = new ArrayList<>();
        int begin = 0;
        for (int end; parts.size() != limit - 1 && (end = indexOf(regex.charAt(0), begin)) >= 0; begin = end + 1) {
            parts.add(substring(begin, end));
        }
        parts.add(substring(begin));
        while (limit == 0 && begin > 0 && !parts.isEmpty() && parts.get(parts.size() - 1).isEmpty()) parts.remove(parts.size() - 1);
        return parts.toArray(new String[0]);
    }

    public static String join(CharSequence delimiter, CharSequence... parts) {
        StringBuilder result = new StringBuilder();
        String separator = delimiter.toString();
        for (int i = 0; i < parts.length; i++) result.append(i == 0 ? "" : separator).append(parts[i]);
        return result.toString();
    }

    public static String join(CharSequence delimiter, Iterable<? extends CharSequence> parts) {
        StringBuilder result = new StringBuilder();
        String separator = "", later = delimiter.toString();
        for (CharSequence part : parts) {
            result.append(separator).append(part);
            separator = later;
        }
        return result.toString();
    }

    public static String format(String format, Object... values) { return format(HostLocale.forFormatting(values), format, values); }
    public static String format(Locale locale, String format, Object... values) { return new Formatter(locale).format(format, values).toString(); }
    public String formatted(Object... values) { return format(this, values); }

    public static String valueOf(Object object) { return object == null ? "null" : object.toString(); }
    public static String valueOf(boolean value) { return value ? "true" : "false"; }
    public static String valueOf(char value) { return new String(new char[] {value}, true); }
    public static String valueOf(int value) { return Integer.toString(value); }
    public static String valueOf(long value) { return Long.toString(value); }
    public static String valueOf(float value) { return Float.toString(value); }
    public static String valueOf(double value) { return Double.toString(value); }
    public static String valueOf(char[] characters) { return new String(characters); }
    public static String valueOf(char[] characters, int offset, int count) { return new String(characters, offset, count); }
    public static String copyValueOf(char[] characters) { return new String(characters); }
    public static String copyValueOf(char[] characters, int offset, int count) { return new String(characters, offset, count); }

    private static String pair(int c) {
        return new String(new char[] {(char) (0xd7c0 + (c >> 10)), (char) (0xdc00 + (c & 0x3ff))}, true);
    }

    /** The JDK's {@code Character} calls this. */
    static String valueOfCodePoint(int c) {
        if (c >>> 16 == 0) return valueOf((char) c);
        if (needsPair(c)) return pair(c);
        throw new IllegalArgumentException("Not a valid Unicode code point: 0x" + Digits.upper(Integer.toHexString(c)));
    }
}

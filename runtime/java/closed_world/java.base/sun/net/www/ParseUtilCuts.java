package sun.net.www;

import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;

final class ParseUtilCuts {
    /** The JDK's needs a {@code CharsetDecoder}. */
    static String decode(String text) { return URLDecoder.decode(text.replace("+", "%2B"), StandardCharsets.UTF_8); }
}

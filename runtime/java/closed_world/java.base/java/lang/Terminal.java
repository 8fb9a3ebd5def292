package java.lang;

final class Terminal {
    static java.io.Console console() { return null; }
}

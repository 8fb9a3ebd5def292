package java.lang;

import java.io.Console;
import jdk.internal.access.SharedSecrets;

final class Terminal {
    private static final Console CONSOLE = SharedSecrets.getJavaIOAccess().console();

    static Console console() { return CONSOLE; }
}

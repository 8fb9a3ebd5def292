package java.lang;

import java.util.Comparator;

/** Inherited by {@code String}, which then needs no initialiser and no checks for one. */
interface StringConstants {
    Comparator<String> CASE_INSENSITIVE_ORDER = String::compareToIgnoreCase;
}

package java.nio.file;

import java.io.File;

/** A {@code File} by another name. There are no other file systems. */
public interface Path extends Comparable<Path> {
    static Path of(String first, String... more) {
        for (String part : more) first = first.isEmpty() ? part.toString() : first + "/" + part.toString();
        if (first.indexOf(0) >= 0) throw new InvalidPathException(first, "Nul character not allowed");
        if (java.nio.charset.Charset.defaultCharset().encodable(first, 0, first.length()) < first.length()) {
            throw new InvalidPathException(first, "Malformed input or input contains unmappable characters");
        }
        return new FilePath(new File(first));
    }

    File toFile();

    default boolean isAbsolute() { return toFile().isAbsolute(); }
    default Path toAbsolutePath() { return toFile().getAbsoluteFile().toPath(); }
    default Path getFileName() { return toString().equals("/") ? null : of(toFile().getName()); }
    default Path getParent() { return toFile().getParent() == null ? null : of(toFile().getParent()); }
    default Path resolve(String other) { return other.startsWith("/") ? of(other) : of(toString(), other); }
    default Path resolve(Path other) { return resolve(other.toString()); }
    default int compareTo(Path other) { return FilePath.bytes(this).compareTo(FilePath.bytes(other)); }
}

record FilePath(File toFile) implements Path {
    /** A path is ordered and hashed by its bytes, which are a character each here. */
    static String bytes(Path path) { return new String(path.toString().getBytes(), 0); }

    public int hashCode() { return bytes(this).hashCode(); }
    public String toString() { return toFile.getPath(); }
}

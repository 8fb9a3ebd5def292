package java.nio.file;

import java.io.File;

/** A {@code File} by another name. There are no other file systems. */
public interface Path extends Comparable<Path> {
    static Path of(String first, String... more) {
        for (String part : more) first = first.isEmpty() ? part : first + "/" + part;
        return new FilePath(new File(first));
    }

    File toFile();

    default boolean isAbsolute() { return toFile().isAbsolute(); }
    default Path toAbsolutePath() { return toFile().getAbsoluteFile().toPath(); }
    default Path getFileName() { return toString().equals("/") ? null : of(toFile().getName()); }
    default Path getParent() { return toFile().getParent() == null ? null : of(toFile().getParent()); }
    default Path resolve(String other) { return other.startsWith("/") ? of(other) : of(toString(), other); }
    default Path resolve(Path other) { return resolve(other.toString()); }
    default int compareTo(Path other) { return toFile().compareTo(other.toFile()); }
}

record FilePath(File toFile) implements Path {
    public String toString() { return toFile.getPath(); }
}

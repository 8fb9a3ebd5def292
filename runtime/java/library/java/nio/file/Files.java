package java.nio.file;

import java.io.*;
import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/** Reading and writing whole files, on the streams of {@code java.io}. */
public final class Files {
    private Files() {}

    private static Charset utf8() { return Charset.defaultCharset(); }

    private static File existing(Path path) throws IOException {
        if (!exists(path)) throw new NoSuchFileException(path.toString());
        return path.toFile();
    }

    public static boolean exists(Path path, LinkOption... options) { return path.toFile().exists(); }
    public static boolean notExists(Path path, LinkOption... options) { return !exists(path); }
    public static boolean isDirectory(Path path, LinkOption... options) { return path.toFile().isDirectory(); }
    public static boolean isRegularFile(Path path, LinkOption... options) { return path.toFile().isFile(); }
    public static boolean isReadable(Path path) { return path.toFile().canRead(); }
    public static long size(Path path) throws IOException { return existing(path).length(); }

    public static void delete(Path path) throws IOException {
        if (existing(path).delete()) return;
        throw isDirectory(path) ? new DirectoryNotEmptyException(path.toString()) : new AccessDeniedException(path.toString());
    }

    public static boolean deleteIfExists(Path path) throws IOException {
        boolean exists = exists(path);
        if (exists) delete(path);
        return exists;
    }

    public static Path createDirectories(Path path, java.nio.file.attribute.FileAttribute<?>... none) throws IOException {
        if (!path.toFile().mkdirs() && !isDirectory(path)) throw new FileSystemException(path.toString());
        return path;
    }

    public static Path createTempFile(String prefix, String suffix, java.nio.file.attribute.FileAttribute<?>... none) throws IOException {
        return File.createTempFile(prefix == null ? "" : prefix, suffix).toPath();
    }

    public static Stream<Path> list(Path folder) throws IOException {
        String[] names = existing(folder).list();
        if (names == null) throw new NotDirectoryException(folder.toString());
        return Arrays.stream(names).map(folder::resolve);
    }

    public static InputStream newInputStream(Path path, OpenOption... options) throws IOException { return new FileInputStream(existing(path)); }
    public static BufferedReader newBufferedReader(Path path) throws IOException { return newBufferedReader(path, utf8()); }
    public static String readString(Path path) throws IOException { return readString(path, utf8()); }
    public static String readString(Path path, Charset charset) throws IOException { return new String(readAllBytes(path), charset); }
    public static List<String> readAllLines(Path path) throws IOException { return readAllLines(path, utf8()); }
    public static Stream<String> lines(Path path) throws IOException { return lines(path, utf8()); }
    public static Stream<String> lines(Path path, Charset charset) throws IOException { return readAllLines(path, charset).stream(); }

    public static BufferedReader newBufferedReader(Path path, Charset charset) throws IOException {
        return new BufferedReader(new InputStreamReader(newInputStream(path), charset));
    }

    public static byte[] readAllBytes(Path path) throws IOException {
        try (InputStream in = newInputStream(path)) {
            return in.readAllBytes();
        }
    }

    public static List<String> readAllLines(Path path, Charset charset) throws IOException {
        List<String> lines = new ArrayList<>();
        try (BufferedReader in = newBufferedReader(path, charset)) {
            for (String line; (line = in.readLine()) != null; ) lines.add(line);
        }
        return lines;
    }

    /** A file that is not appended to is always truncated. */
    public static OutputStream newOutputStream(Path path, OpenOption... options) throws IOException {
        List<OpenOption> given = Arrays.asList(options);
        if (given.contains(StandardOpenOption.CREATE_NEW)) {
            if (!path.toFile().createNewFile()) throw new FileAlreadyExistsException(path.toString());
        } else if (options.length > 0 && !given.contains(StandardOpenOption.CREATE)) {
            existing(path);
        }
        return new FileOutputStream(path.toFile(), given.contains(StandardOpenOption.APPEND));
    }

    public static BufferedWriter newBufferedWriter(Path path, OpenOption... options) throws IOException {
        return newBufferedWriter(path, utf8(), options);
    }

    public static BufferedWriter newBufferedWriter(Path path, Charset charset, OpenOption... options) throws IOException {
        return new BufferedWriter(new OutputStreamWriter(newOutputStream(path, options), charset));
    }

    public static Path write(Path path, byte[] bytes, OpenOption... options) throws IOException {
        try (OutputStream out = newOutputStream(path, options)) {
            out.write(bytes);
        }
        return path;
    }

    public static Path writeString(Path path, CharSequence text, OpenOption... options) throws IOException {
        return writeString(path, text, utf8(), options);
    }

    public static Path writeString(Path path, CharSequence text, Charset charset, OpenOption... options) throws IOException {
        return write(path, text.toString().getBytes(charset), options);
    }

    public static Path write(Path path, Iterable<? extends CharSequence> lines, OpenOption... options) throws IOException {
        return write(path, lines, utf8(), options);
    }

    public static Path write(Path path, Iterable<? extends CharSequence> lines, Charset charset, OpenOption... options) throws IOException {
        StringBuilder text = new StringBuilder();
        for (CharSequence line : lines) text.append(line).append('\n');
        return writeString(path, text, charset, options);
    }
}

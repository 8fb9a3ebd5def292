package java.nio.file;

import static java.nio.file.Opening.checked;
import static java.nio.file.Opening.name;

import java.io.*;
import java.nio.charset.Charset;
import java.nio.charset.MalformedInputException;
import java.nio.charset.StandardCharsets;
import java.nio.charset.UnmappableCharacterException;
import java.nio.file.attribute.FileAttribute;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

/** Reading and writing whole files, on the streams of {@code java.io}. Text that cannot be converted is an error. */
public final class Files {
    private Files() {}

    private static Charset utf8() { return Charset.defaultCharset(); }

    /** The only option there is says not to follow links. */
    private static Posix.Status status(Path path, LinkOption... options) { return new Posix.Status(name(path), options.length == 0); }

    private static void refuse(FileAttribute<?>[] attributes) {
        if (attributes.length > 0) throw new UnsupportedOperationException("File attributes are not supported");
    }

    public static boolean exists(Path path, LinkOption... options) { return status(path, options).exists(); }
    public static boolean isDirectory(Path path, LinkOption... options) { return status(path, options).isFolder(); }
    public static boolean isRegularFile(Path path, LinkOption... options) { return status(path, options).isFile(); }
    public static boolean isReadable(Path path) { return VM.permits(name(path), 4); }
    public static void delete(Path path) throws IOException { checked(VM.remove(name(path)), path); }

    public static boolean notExists(Path path, LinkOption... options) {
        int failure = status(path, options).failure;
        return failure == Posix.NO_ENTRY || failure == Posix.NOT_FOLDER && Release.FEATURE >= 25;
    }

    public static long size(Path path) throws IOException {
        Posix.Status status = status(path);
        checked(status.failure, path);
        return status.size();
    }

    public static boolean deleteIfExists(Path path) throws IOException {
        int result = VM.remove(name(path));
        return result != Posix.NO_ENTRY && checked(result, path) == 0;
    }

    /** As in the JDK, the path comes back absolute if a parent was made too, before JDK 19. */
    public static Path createDirectories(Path path, FileAttribute<?>... attributes) throws IOException {
        refuse(attributes);
        int result = VM.makeFolder(name(path));
        if (result < 0 && result != Posix.EXISTS) {
            Path absolute = path.toAbsolutePath();
            if (!exists(absolute.getParent())) createDirectories(absolute.getParent());
            result = VM.makeFolder(name(path));
            if (Release.FEATURE < 19) path = absolute;
        }
        if (result != Posix.EXISTS || !isDirectory(path)) checked(result, path);
        return path;
    }

    public static Path createTempFile(String prefix, String suffix, FileAttribute<?>... attributes) throws IOException {
        refuse(attributes);
        while (true) {
            String name = (prefix == null ? "" : prefix) + System.nanoTime() + (suffix == null ? ".tmp" : suffix);
            if (name.contains("/")) throw new IllegalArgumentException("Invalid prefix or suffix");
            Path path = Path.of(System.getProperty("java.io.tmpdir"), name);
            int file = VM.open(name(path), Posix.WRITE | Posix.CREATE | Posix.EXCLUSIVE, Posix.OWNER);
            if (file == Posix.EXISTS) continue;
            VM.close(checked(file, path));
            return path;
        }
    }

    public static Stream<Path> list(Path folder) throws IOException {
        int file = VM.open(name(folder), Posix.READ | Posix.FOLDER, 0);
        if (file == Posix.NOT_FOLDER) throw new NotDirectoryException(folder.toString());
        VM.close(checked(file, folder));
        return Arrays.stream(folder.toAbsolutePath().toFile().list()).map(folder::resolve);
    }

    public static InputStream newInputStream(Path path, OpenOption... options) throws IOException {
        return new FileInputStream(Opening.forReading(path, options)) {
            /** A file stream of {@code java.io} would go beyond the end. */
            public long skip(long count) throws IOException { return super.skip(Math.min(count, available())); }
        };
    }

    public static BufferedReader newBufferedReader(Path path) throws IOException { return newBufferedReader(path, utf8()); }
    public static String readString(Path path) throws IOException { return readString(path, utf8()); }
    public static List<String> readAllLines(Path path) throws IOException { return readAllLines(path, utf8()); }
    public static Stream<String> lines(Path path) throws IOException { return lines(path, utf8()); }

    public static BufferedReader newBufferedReader(Path path, Charset charset) throws IOException {
        return new BufferedReader(new InputStreamReader(newInputStream(path), charset, true));
    }

    public static byte[] readAllBytes(Path path) throws IOException {
        try (InputStream in = newInputStream(path)) {
            return in.readAllBytes();
        }
    }

    public static String readString(Path path, Charset charset) throws IOException {
        byte[] bytes = readAllBytes(path);
        Charset ordered = charset.after(bytes);
        int valid = ordered.wellFormed(bytes, bytes.length);
        if (valid < bytes.length) throw new MalformedInputException(-ordered.measure(bytes, valid, bytes.length));
        return new String(bytes, charset);
    }

    public static List<String> readAllLines(Path path, Charset charset) throws IOException {
        List<String> lines = new ArrayList<>();
        try (BufferedReader in = newBufferedReader(path, charset)) {
            for (String line; (line = in.readLine()) != null; ) lines.add(line);
        }
        return lines;
    }

    public static Stream<String> lines(Path path, Charset charset) throws IOException {
        BufferedReader in = newBufferedReader(path, charset);
        return in.lines().onClose(() -> {
            try {
                in.close();
            } catch (IOException error) {
                throw new UncheckedIOException(error);
            }
        });
    }

    public static OutputStream newOutputStream(Path path, OpenOption... options) throws IOException {
        return new FileOutputStream(Opening.forWriting(path, options));
    }

    public static BufferedWriter newBufferedWriter(Path path, OpenOption... options) throws IOException {
        return newBufferedWriter(path, utf8(), options);
    }

    public static BufferedWriter newBufferedWriter(Path path, Charset charset, OpenOption... options) throws IOException {
        Objects.requireNonNull(charset);
        return new BufferedWriter(new OutputStreamWriter(newOutputStream(path, options), charset, true));
    }

    public static Path write(Path path, byte[] bytes, OpenOption... options) throws IOException {
        Objects.requireNonNull(bytes);
        try (OutputStream out = newOutputStream(path, options)) {
            out.write(bytes);
        }
        return path;
    }

    public static Path writeString(Path path, CharSequence text, OpenOption... options) throws IOException {
        return writeString(path, text, utf8(), options);
    }

    /** The JDK calls a lone surrogate unmappable here, in the two sets for which it has a short cut. */
    public static Path writeString(Path path, CharSequence text, Charset charset, OpenOption... options) throws IOException {
        int valid = charset.encodable(text, 0, text.length());
        if (valid == text.length()) return write(path, text.toString().getBytes(charset), options);
        boolean shortCut = charset == StandardCharsets.UTF_8 || charset == StandardCharsets.ISO_8859_1;
        throw shortCut ? new UnmappableCharacterException(1) : Charset.unencodable(text, valid);
    }

    public static Path write(Path path, Iterable<? extends CharSequence> lines, OpenOption... options) throws IOException {
        return write(path, lines, utf8(), options);
    }

    public static Path write(Path path, Iterable<? extends CharSequence> lines, Charset charset, OpenOption... options) throws IOException {
        Objects.requireNonNull(lines);
        try (BufferedWriter out = newBufferedWriter(path, charset, options)) {
            for (CharSequence line : lines) out.append(line).append('\n');
        }
        return path;
    }
}

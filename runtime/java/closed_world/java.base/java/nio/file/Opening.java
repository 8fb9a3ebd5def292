package java.nio.file;

import static java.io.Posix.*;

import java.io.FileDescriptor;
import java.io.IOException;

/** Opens a file as its options ask, and makes the exceptions for the system's failures. */
final class Opening {
    private Opening() {}

    static byte[] name(Path path) { return VM.terminated(path.toString().isEmpty() ? "." : path.toString()); }

    static int checked(int result, Path path) throws IOException {
        if (result >= 0) return result;
        String name = path.toString();
        throw switch (result) {
            case NO_ENTRY -> new NoSuchFileException(name);
            case DENIED -> new AccessDeniedException(name);
            case EXISTS -> new FileAlreadyExistsException(name);
            case NOT_EMPTY -> new DirectoryNotEmptyException(name);
            case LOOP -> new FileSystemException(name, null, reason(result) + " or unable to access attributes of symbolic link");
            default -> new FileSystemException(name, null, reason(result));
        };
    }

    static FileDescriptor forReading(Path path, OpenOption[] options) throws IOException {
        for (OpenOption option : options) {
            if (option == StandardOpenOption.WRITE || option == StandardOpenOption.APPEND) {
                throw new UnsupportedOperationException("'" + option + "' not allowed");
            }
        }
        return open(path, READ | flags(options) & NO_FOLLOW, options);
    }

    static FileDescriptor forWriting(Path path, OpenOption[] options) throws IOException {
        if (has(options, StandardOpenOption.READ)) throw new IllegalArgumentException("READ not allowed");
        int flags = options.length == 0 ? CREATE | TRUNCATE : flags(options);
        if ((flags & APPEND) != 0 && (flags & TRUNCATE) != 0) throw new IllegalArgumentException("APPEND + TRUNCATE_EXISTING not allowed");
        return open(path, WRITE | flags, options);
    }

    private static boolean has(OpenOption[] options, OpenOption wanted) {
        for (OpenOption option : options) if (option == wanted) return true;
        return false;
    }

    private static int flags(OpenOption[] options) {
        int flags = 0;
        for (OpenOption option : options) flags |= flag(java.util.Objects.requireNonNull(option));
        return flags;
    }

    private static int flag(OpenOption option) {
        if (option == LinkOption.NOFOLLOW_LINKS) return NO_FOLLOW;
        if (!(option instanceof StandardOpenOption standard)) throw new UnsupportedOperationException(option + " not supported");
        return switch (standard) {
            case APPEND -> APPEND;
            case TRUNCATE_EXISTING -> TRUNCATE;
            case CREATE -> CREATE;
            case CREATE_NEW -> CREATE | EXCLUSIVE;
            case SYNC -> SYNC;
            case DSYNC -> DATA_SYNC;
            case DELETE_ON_CLOSE -> NO_FOLLOW;
            case READ, WRITE, SPARSE -> 0;
        };
    }

    private static FileDescriptor open(Path path, int flags, OpenOption[] options) throws IOException {
        int file = VM.open(name(path), flags, ANYONE);
        if (file == LOOP && (flags & NO_FOLLOW) != 0) throw new IOException(reason(file) + " (NOFOLLOW_LINKS specified)");
        checked(file, path);
        if (has(options, StandardOpenOption.DELETE_ON_CLOSE) && !Files.isDirectory(path)) VM.remove(name(path));
        return new FileDescriptor(file);
    }
}

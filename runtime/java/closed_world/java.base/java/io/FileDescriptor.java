package java.io;

public final class FileDescriptor {
    public static final FileDescriptor in = new FileDescriptor(0), out = new FileDescriptor(1), err = new FileDescriptor(2);

    private int number;

    public FileDescriptor(int number) { this.number = number; }

    static FileDescriptor open(String path, int flags) throws FileNotFoundException {
        if (path.indexOf(0) >= 0) throw new FileNotFoundException("Invalid file path");
        File file = new File(path);
        int result = file.isDirectory() && !path.isEmpty() ? Posix.IS_FOLDER : VM.open(VM.terminated(file.getPath()), flags, Posix.ANYONE);
        if (result < 0) throw new FileNotFoundException(file.getPath() + " (" + Posix.reason(result) + ")");
        return new FileDescriptor(result);
    }

    static int checked(int result) throws IOException {
        if (result < 0) throw new IOException(Posix.reason(result));
        return result;
    }

    public boolean valid() { return number >= 0; }

    int number() throws IOException {
        if (!valid()) throw new IOException("Stream Closed");
        return number;
    }

    /** The standard three stay open, so that no other file takes their numbers. */
    synchronized void close() throws IOException {
        int closing = number;
        number = -1;
        if (closing > 2) checked(VM.close(closing));
    }
}

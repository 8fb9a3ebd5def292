package java.io;

public class FileOutputStream extends OutputStream {
    private final FileDescriptor file;

    public FileOutputStream(FileDescriptor file) { this.file = file; }
    public FileOutputStream(String path) throws FileNotFoundException { this(path, false); }
    public FileOutputStream(File path) throws FileNotFoundException { this(path, false); }
    public FileOutputStream(File path, boolean append) throws FileNotFoundException { this(path.getPath(), append); }

    public FileOutputStream(String path, boolean append) throws FileNotFoundException {
        this(FileDescriptor.open(path, Posix.WRITE | Posix.CREATE | (append ? Posix.APPEND : Posix.TRUNCATE)));
    }

    public void write(int b) throws IOException { transfer(new byte[] {(byte) b}, 0, 1); }
    public void write(byte[] bytes) throws IOException { transfer(bytes, 0, bytes.length); }
    public void write(byte[] bytes, int offset, int length) throws IOException { transfer(bytes, offset, length); }

    private void transfer(byte[] bytes, int offset, int length) throws IOException {
        java.util.Objects.checkFromIndexSize(offset, length, bytes.length);
        for (int end = offset + length; offset < end; ) {
            offset += FileDescriptor.checked(VM.write(file.number(), bytes, offset, end - offset));
        }
    }

    public void close() throws IOException { file.close(); }
}

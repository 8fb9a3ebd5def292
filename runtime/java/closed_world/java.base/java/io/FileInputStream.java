package java.io;

public class FileInputStream extends InputStream {
    private final FileDescriptor file;

    public FileInputStream(FileDescriptor file) { this.file = file; }
    public FileInputStream(String path) throws FileNotFoundException { this(FileDescriptor.open(path, Posix.READ)); }
    public FileInputStream(File path) throws FileNotFoundException { this(path.getPath()); }

    public int read() throws IOException {
        byte[] one = new byte[1];
        return transfer(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
    }

    public int read(byte[] bytes) throws IOException { return transfer(bytes, 0, bytes.length); }
    public int read(byte[] bytes, int offset, int length) throws IOException { return transfer(bytes, offset, length); }

    private int transfer(byte[] bytes, int offset, int length) throws IOException {
        if (java.util.Objects.checkFromIndexSize(offset, length, bytes.length) == offset + length) return 0;
        int count = FileDescriptor.checked(VM.read(file.number(), bytes, offset, length));
        return count == 0 ? -1 : count;
    }

    public long skip(long count) throws IOException { return VM.skip(file.number(), count) < 0 ? super.skip(count) : count; }
    public int available() throws IOException { return VM.available(file.number()); }
    public void close() throws IOException { file.close(); }
}

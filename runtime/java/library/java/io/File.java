package java.io;

/** A path, for opening streams. */
public class File implements Comparable<File> {
    public static final char separatorChar = '/', pathSeparatorChar = ':';
    public static final String separator = "/", pathSeparator = ":";

    private final String path;

    public File(String path) {
        while (path.contains("//")) path = path.replace("//", "/");
        this.path = path.length() > 1 && path.endsWith("/") ? path.substring(0, path.length() - 1) : path;
    }

    public File(String parent, String child) { this(parent == null ? child : parent + "/" + child); }
    public File(File parent, String child) { this(parent == null ? null : parent.path, child); }

    public String getPath() { return path; }
    public String getName() { return path.substring(path.lastIndexOf('/') + 1); }
    public boolean isAbsolute() { return path.startsWith("/"); }
    public boolean exists() { return VM.fileSize(VM.terminated(path)) >= 0; }
    public long length() { return Math.max(VM.fileSize(VM.terminated(path)), 0); }
    public boolean delete() { return VM.remove(VM.terminated(path)); }
    public String toString() { return path; }
    public int compareTo(File other) { return path.compareTo(other.path); }
    public boolean equals(Object object) { return object instanceof File other && path.equals(other.path); }
    public int hashCode() { return path.hashCode() ^ 1234321; }
}

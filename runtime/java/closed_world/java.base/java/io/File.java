package java.io;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

public class File implements Comparable<File>, Serializable {
    public static final char separatorChar = '/', pathSeparatorChar = ':';
    public static final String separator = "/", pathSeparator = ":";

    private final String path;

    public File(String path) {
        while (path.contains("//")) path = path.replace("//", "/");
        this.path = path.length() > 1 && path.endsWith("/") ? path.substring(0, path.length() - 1) : path;
    }

    public File(String parent, String child) { this(parent == null ? child : parent + "/" + child.toString()); }
    public File(File parent, String child) { this(parent == null ? null : parent.path, child); }

    public String getPath() { return path; }
    public String getName() { return path.substring(path.lastIndexOf('/') + 1); }
    public boolean isAbsolute() { return path.startsWith("/"); }
    public String getAbsolutePath() { return getAbsoluteFile().path; }
    public File getAbsoluteFile() { return isAbsolute() ? this : new File(VM.text(VM.workingFolder()), path); }
    public File getParentFile() { return getParent() == null ? null : new File(getParent()); }
    public Path toPath() { return Path.of(path); }

    public String getParent() {
        int slash = path.lastIndexOf('/');
        return slash < 0 || path.length() == 1 ? null : path.substring(0, Math.max(slash, 1));
    }

    /** A path with a zero in it names no file, and the empty one is the working folder from JDK 25 on. */
    private byte[] bytes() {
        return VM.terminated(path.indexOf(0) >= 0 ? "" : path.isEmpty() && Release.FEATURE >= 25 ? "." : path);
    }

    private Posix.Status status() { return new Posix.Status(bytes(), true); }

    public boolean exists() { return status().exists(); }
    public boolean isFile() { return status().isFile(); }
    public boolean isDirectory() { return status().isFolder(); }
    public long length() { return status().size(); }
    public long lastModified() { return status().changed(); }
    public boolean canRead() { return VM.permits(bytes(), 4); }
    public boolean canWrite() { return VM.permits(bytes(), 2); }
    public boolean delete() { return VM.remove(bytes()) == 0; }
    public boolean renameTo(File target) { return VM.rename(bytes(), target.bytes()); }
    public boolean mkdir() { return VM.makeFolder(bytes()) == 0; }

    public boolean mkdirs() {
        File parent = getParentFile();
        if (parent != null && !parent.exists()) parent.mkdirs();
        return mkdir();
    }

    public boolean createNewFile() throws IOException {
        if (path.indexOf(0) >= 0) throw new IOException("Invalid file path");
        int file = VM.open(VM.terminated(path), Posix.WRITE | Posix.CREATE | Posix.EXCLUSIVE, Posix.ANYONE);
        if (file == Posix.EXISTS) return false;
        VM.close(FileDescriptor.checked(file));
        return true;
    }

    public static File createTempFile(String prefix, String suffix) throws IOException { return createTempFile(prefix, suffix, null); }

    public static File createTempFile(String prefix, String suffix, File folder) throws IOException {
        if (prefix.length() < 3) throw new IllegalArgumentException("Prefix string \"" + prefix + "\" too short: length must be at least 3");
        if (suffix != null && suffix.contains("/")) throw new IOException("Unable to create temporary file, " + prefix + suffix);
        while (true) {
            String name = new File(prefix).getName() + System.nanoTime() + (suffix == null ? ".tmp" : suffix);
            File file = new File(folder == null ? System.getProperty("java.io.tmpdir") : folder.path, name);
            if (file.createNewFile()) return file;
        }
    }

    private static List<File> doomed;

    public void deleteOnExit() {
        synchronized (File.class) {
            if (doomed == null) {
                doomed = new ArrayList<>();
                Runtime.getRuntime().addShutdownHook(new Thread(() -> {
                    for (int i = doomed.size() - 1; i >= 0; i--) doomed.get(i).delete();
                }, "File remover"));
            }
            doomed.add(this);
        }
    }

    public String[] list() {
        long folder = VM.openFolder(bytes());
        if (folder == 0) return null;
        List<String> names = new ArrayList<>();
        for (long entry; (entry = VM.nextInFolder(folder)) != 0; ) {
            String name = VM.text(entry);
            if (!name.equals(".") && !name.equals("..")) names.add(name);
        }
        return names.toArray(new String[0]);
    }

    public File[] listFiles() { return listFiles(file -> true); }
    public File[] listFiles(FilenameFilter filter) { return listFiles(file -> filter == null || filter.accept(this, file.getName())); }

    public File[] listFiles(FileFilter filter) {
        String[] names = list();
        if (names == null) return null;
        List<File> files = new ArrayList<>();
        for (String name : names) {
            File file = path.isEmpty() ? new File(name) : new File(this, name);
            if (filter == null || filter.accept(file)) files.add(file);
        }
        return files.toArray(new File[0]);
    }

    public String toString() { return path; }
    public int compareTo(File other) { return path.compareTo(other.path); }
    public boolean equals(Object object) { return object instanceof File other && path.equals(other.path); }
    public int hashCode() { return path.hashCode() ^ 1234321; }
}

import static java.nio.charset.StandardCharsets.*;
import static java.nio.file.StandardOpenOption.*;

import java.io.*;
import java.nio.*;
import java.nio.channels.*;
import java.nio.file.*;
import java.nio.file.attribute.*;
import java.util.*;
import java.util.zip.*;

/** Files, zlib and processes, whose native methods are the JDK's own. */
public class Channels extends Show {
    public static void main(String[] args) throws Exception {
        Path folder = Files.createTempDirectory("channels"), file = folder.resolve("déjà.txt");
        show("text", () -> all(Files.readAllLines(Files.writeString(file, "één\ntwo\n")), Files.size(file), folder.toFile().list()));
        show("random access", () -> {
            try (RandomAccessFile access = new RandomAccessFile(file.toFile(), "rw")) {
                access.seek(20);
                access.writeLong(-2);
                access.seek(24);
                return all(access.readInt(), access.length(), access.read());
            }
        });
        show("malformed", () -> Files.readString(file));
        show("absent", () -> new FileInputStream("/no/such/file"));
        show("absent path", () -> Files.size(Path.of("/no/such/file")));
        show("channel", () -> {
            try (FileChannel channel = FileChannel.open(file, READ, WRITE); FileLock lock = channel.lock()) {
                channel.write(ByteBuffer.allocateDirect(8).order(ByteOrder.LITTLE_ENDIAN).putDouble(1.5).flip(), 0);
                MappedByteBuffer mapped = channel.map(FileChannel.MapMode.READ_WRITE, 0, 28);
                mapped.put(27, (byte) 7);
                mapped.force();
                return all(Long.toHexString(mapped.getLong(0)), Files.readAllBytes(file)[27], lock.isValid());
            }
        });
        show("attributes", () -> {
            Files.setLastModifiedTime(file, FileTime.fromMillis(86_400_000));
            Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rw-r-----"));
            Path link = Files.createSymbolicLink(folder.resolve("link"), file.getFileName());
            return all(Files.getLastModifiedTime(link), new TreeSet<>(Files.getPosixFilePermissions(link)), Files.readSymbolicLink(link));
        });
        show("gzip", () -> {
            ByteArrayOutputStream packed = new ByteArrayOutputStream();
            try (OutputStream out = new GZIPOutputStream(packed)) { out.write("squeeze ".repeat(9999).getBytes()); }
            byte[] bytes = new GZIPInputStream(new ByteArrayInputStream(packed.toByteArray())).readAllBytes();
            return all(packed.size() < 999, bytes.length, Arrays.hashCode(bytes));
        });
        show("not deflated", () -> new InflaterInputStream(new ByteArrayInputStream(new byte[9])).read());
        show("zip", () -> {
            File archive = folder.resolve("a.zip").toFile();
            try (ZipOutputStream out = new ZipOutputStream(new FileOutputStream(archive))) {
                out.putNextEntry(new ZipEntry("in/ü.txt"));
                out.write("inside".getBytes(UTF_16));
            }
            try (ZipFile zip = new ZipFile(archive)) {
                ZipEntry entry = zip.entries().nextElement();
                return all(entry, entry.getCrc(), new String(zip.getInputStream(entry).readAllBytes(), UTF_16));
            }
        });
        show("process", () -> {
            Process shell = new ProcessBuilder("sh", "-c", "echo out; exit 3").start();
            return all(new String(shell.getInputStream().readAllBytes()).trim(), shell.waitFor());
        });
        show("interrupt", () -> {
            Thread reader = Thread.currentThread();
            Pipe pipe = Pipe.open();
            new Timer(true).schedule(new TimerTask() { public void run() { reader.interrupt(); } }, 100);
            try { return pipe.source().read(ByteBuffer.allocate(1)); } finally { Thread.interrupted(); }
        });
        show("walk", () -> {
            List<Path> found = Files.walk(folder).sorted(Comparator.reverseOrder()).toList();
            for (Path each : found) Files.delete(each);
            return all(found.stream().map(folder::relativize).toList(), Files.exists(folder));
        });
    }
}

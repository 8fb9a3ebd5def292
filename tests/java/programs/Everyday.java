import java.io.File;
import java.nio.*;
import java.nio.file.*;
import java.text.*;
import java.time.*;
import java.util.*;
import java.util.zip.CRC32;

/** What benchmarks use around their work: number formats, clocks, buffers, files and checksums. */
public class Everyday {
    public static void main(String[] args) throws Exception {
        System.out.println(new DecimalFormat("#.000000000").format(1.2742199912) + " " + new DecimalFormat().format(-1234.5675));
        System.out.println(NumberFormat.getPercentInstance(Locale.US).format(0.256) + " " + NumberFormat.getIntegerInstance().format(1e6));
        System.out.println(Instant.ofEpochSecond(60) + " " + Instant.ofEpochMilli(1500) + " " + Duration.between(Instant.now(), Instant.now()).toDays());

        ByteBuffer buffer = ByteBuffer.allocate(16).putInt(7).putDouble(1.5).putShort((short) -2).flip();
        System.out.println(buffer.getInt() + " " + buffer.getDouble() + " " + buffer.order(ByteOrder.LITTLE_ENDIAN).getShort());
        CRC32 checksum = new CRC32();
        checksum.update(buffer.array());
        System.out.println(checksum.getValue() + " " + new UUID(1, -2));

        File file = File.createTempFile("everyday", null);
        Path path = Files.writeString(Files.write(file.toPath(), List.of("1,2", "é")), ",,x", StandardOpenOption.APPEND);
        System.out.println(Files.readAllLines(path) + " " + Files.size(path) + file.isFile() + file.getParentFile().isDirectory());
        for (Scanner in = new Scanner(path).useDelimiter("[,\n]"); in.hasNext(); ) System.out.print("<" + in.next() + ">");
        System.out.println(file.delete() + " " + Files.exists(path) + System.getProperties().getProperty("os.name"));
        System.out.println("  a\n   b \n\n  c".stripIndent());
    }
}

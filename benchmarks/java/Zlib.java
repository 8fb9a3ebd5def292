import com.jcraft.jzlib.*;
import java.io.*;

/** Compresses and expands text with jzlib. */
public class Zlib extends Workload {
    long run() throws IOException {
        ByteArrayOutputStream packed = new ByteArrayOutputStream();
        try (OutputStream out = new DeflaterOutputStream(packed)) {
            out.write(text(1_500_000));
        }
        InputStream in = new InflaterInputStream(new ByteArrayInputStream(packed.toByteArray()));
        byte[] buffer = new byte[4096];
        long sum = packed.size();
        for (int count; (count = in.read(buffer, 0, buffer.length)) > 0; ) sum = sum * 31 + buffer[count - 1];
        return sum;
    }

    public static void main(String[] args) throws java.io.IOException {
        new Zlib().serve();
    }
}

import java.io.*;
import org.itadaki.bzip2.*;

/** Compresses and expands text with jbzip2. */
public class Bzip2 extends Workload {
    long run() throws IOException {
        ByteArrayOutputStream packed = new ByteArrayOutputStream();
        try (OutputStream out = new BZip2OutputStream(packed)) {
            out.write(text(600_000));
        }
        InputStream in = new BZip2InputStream(new ByteArrayInputStream(packed.toByteArray()), false);
        byte[] buffer = new byte[4096];
        long sum = packed.size();
        for (int count; (count = in.read(buffer, 0, buffer.length)) > 0; ) sum = sum * 31 + buffer[count - 1];
        return sum;
    }

    public static void main(String[] args) throws java.io.IOException {
        new Bzip2().serve();
    }
}

import Jama.Matrix;
import com.jcraft.jzlib.*;
import java.io.*;
import org.itadaki.bzip2.*;

/** Debian's jbzip2, jzlib and jama give the same bytes as under java. */
public class Jars {
    static void report(String name, byte[] bytes) {
        long digest = 0;
        for (byte b : bytes) digest = digest * 1000003 + b;
        System.out.println(name + " " + bytes.length + " " + digest);
    }

    static void report(String name, Matrix matrix) {
        long digest = 0;
        for (double value : matrix.getRowPackedCopy()) digest = digest * 1000003 + Double.doubleToLongBits(value);
        System.out.println(name + " " + digest);
    }

    public static void main(String[] args) throws IOException {
        byte[] data = new byte[60_000];
        long seed = 1;
        for (int i = 0; i < data.length; i++) {
            seed = seed * 6364136223846793005L + 1442695040888963407L;
            data[i] = i > 50 && seed < 0 ? data[i - 37] : (byte) ('a' + (seed >>> 40) % 20);
        }
        report("plain", data);
        ByteArrayOutputStream packed = new ByteArrayOutputStream();
        try (OutputStream out = new BZip2OutputStream(packed, 1)) { out.write(data); }
        report("bzip2", packed.toByteArray());
        report("bunzip2", new BZip2InputStream(new ByteArrayInputStream(packed.toByteArray()), false).readAllBytes());
        packed.reset();
        try (OutputStream out = new GZIPOutputStream(packed)) { out.write(data); }
        report("gzip", packed.toByteArray());
        report("gunzip", new GZIPInputStream(new ByteArrayInputStream(packed.toByteArray())).readAllBytes());

        Matrix a = new Matrix(12, 12);
        for (int i = 0; i < 144; i++) a.set(i / 12, i % 12, data[i * 100] / 7.0 - 15);
        report("inverse", a.inverse());
        report("qr", a.qr().getR());
        report("svd", a.svd().getS());
        report("eigen", a.eig().getD());
        report("cholesky", a.times(a.transpose()).chol().getL());
    }
}

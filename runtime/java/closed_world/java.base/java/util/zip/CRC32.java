package java.util.zip;

/** The JDK's is zlib's. */
public class CRC32 implements Checksum {
    private static final int[] REMAINDERS = new int[256];

    static {
        for (int value = 0; value < 256; value++) {
            int bits = value;
            for (int step = 0; step < 8; step++) bits = bits >>> 1 ^ (bits & 1) * 0xedb88320;
            REMAINDERS[value] = bits;
        }
    }

    private int state = -1;

    public void reset() { state = -1; }
    public long getValue() { return ~state & 0xffffffffL; }
    public void update(int b) { add(b); }
    private void add(int b) { state = state >>> 8 ^ REMAINDERS[(state ^ b) & 0xff]; }

    public void update(byte[] bytes, int offset, int length) {
        if (offset < 0 || length < 0 || offset > bytes.length - length) throw new ArrayIndexOutOfBoundsException();
        for (int i = 0; i < length; i++) add(bytes[offset + i]);
    }
}

import java.io.IOException;

/** A piece of work that gives the same checksum each time it is run. */
abstract class Workload {
    private long seed;

    abstract long run() throws IOException;

    /** The same sequence in each run, from 0 up to the bound. */
    final int random(int bound) {
        seed = seed * 6364136223846793005L + 1442695040888963407L;
        return (int) (seed >>> 33) % bound;
    }

    /** Text that compresses about as well as prose. */
    final byte[] text(int length) {
        byte[] text = new byte[length];
        for (int at = 0; at < length; ) {
            int word = random(1 + random(3000));
            for (int letters = 2 + word % 7; letters > 0 && at < length; letters--) {
                text[at++] = (byte) ('a' + (word = word * 31 + 7 >>> 1) % 26);
            }
            if (at < length) text[at++] = ' ';
        }
        return text;
    }

    /** Runs once for each byte of standard input, so that the driver can read a clock around it. */
    final void serve() throws IOException {
        while (System.in.read() >= 0) {
            seed = 1;
            System.out.println(run());
            System.out.flush();
        }
    }
}

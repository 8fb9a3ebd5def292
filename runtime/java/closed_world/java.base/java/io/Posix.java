package java.io;

/** Linux's numbers for opening a file and for failures, and what {@code stat} tells. */
public final class Posix {
    public static final int READ = 0, WRITE = 1, CREATE = 0100, EXCLUSIVE = 0200, TRUNCATE = 01000, APPEND = 02000,
            DATA_SYNC = 010000, FOLDER = 0200000, NO_FOLLOW = 0400000, SYNC = 04010000;
    public static final int ANYONE = 0666, OWNER = 0600;
    /** As the natives give them: negated. */
    public static final int NO_ENTRY = -2, DENIED = -13, EXISTS = -17, NOT_FOLDER = -20, IS_FOLDER = -21, NOT_EMPTY = -39, LOOP = -40;

    private Posix() {}

    public static String reason(int failure) { return VM.text(VM.errorText(failure)); }

    /** All is zero for a file that cannot be examined, but {@code failure}. */
    public static final class Status {
        private final long[] facts = new long[3];
        public final int failure;

        public Status(byte[] path, boolean followLinks) { failure = VM.fileStatus(path, followLinks, facts); }

        public boolean exists() { return failure == 0; }
        public long size() { return facts[0]; }
        public boolean isFile() { return facts[1] >> 12 == 8; }
        public boolean isFolder() { return facts[1] >> 12 == 4; }
        public long changed() { return facts[2]; }
    }
}

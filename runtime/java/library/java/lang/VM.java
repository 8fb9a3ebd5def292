package java.lang;

/** The library's side of the runtime: its natives, and the methods that it calls. */
public final class VM {
    private VM() {}

    /** The signals on which a thread sleeps. */
    public static final int INTERRUPTED = 2, PERMITTED = 4, ENQUEUED = 8;

    /** By {@code System.nanoTime}. */
    public static long startTime;

    public static native Object newArray(Class<?> element, int length);
    static native Object duplicate(Object original);
    static native boolean copy(Object source, int from, Object target, int to, int count);
    static native void collect();
    static native long heapLimit();
    static native long heapUsed();
    static native long[] backtrace();

    static native void startThread(Thread thread, long stackSize);
    static native Thread currentThread();
    static native long attach(Thread thread);
    static native void yieldThread();
    static native void signal(long thread, int signal);
    public static native void clearSignal(int signal);
    public static native void announceEnqueued();
    static native int cpuClock();
    static native void awaitSignal(int signals, long nanoseconds);
    static native boolean holdsLock(Object object);
    static native void checkOwner(Object object);
    static native boolean isEntering(long thread);
    static native boolean waitOn(Object object, long nanoseconds);
    static native void notifyOn(Object object, boolean all);
    static native int identityHash(Object object);

    public static native int open(byte[] path, int flags, int permissions);
    public static native int read(int file, byte[] bytes, int offset, int length);
    public static native int write(int file, byte[] bytes, int offset, int length);
    public static native int available(int file);
    public static native int close(int file);
    public static native long skip(int file, long count);
    public static native int fileStatus(byte[] path, boolean followLinks, long[] facts);
    public static native int readLink(byte[] path, byte[] target);
    public static native long openFolder(byte[] path);
    public static native long nextInFolder(long folder);
    public static native long workingFolder();
    public static native boolean permits(byte[] path, int mode);
    public static native int makeFolder(byte[] path);
    public static native boolean rename(byte[] from, byte[] to);
    public static native int remove(byte[] path);
    public static native long errorText(int result);
    static native long environment(byte[] name);
    static native long environmentEntry(int index);
    static native long systemRelease();
    public static native int zoneOffset();
    public static native long readClock(int clock);
    public static native int loadAverages(double[] averages, int count);
    static native int processors();
    static native void halt(int status);
    static native void deferTermination();
    static native int awaitTermination();
    private static native void callMain(String[] arguments);

    public static native int fieldOffset(Class<?> owner, int nameHash);
    public static native int getByte(Object base, long offset);
    public static native int getShort(Object base, long offset);
    public static native int getInt(Object base, long offset);
    public static native long getLong(Object base, long offset);
    public static native Object getReference(Object base, long offset);
    public static native void putByte(Object base, long offset, int value);
    public static native void putShort(Object base, long offset, int value);
    public static native void putInt(Object base, long offset, int value);
    public static native void putLong(Object base, long offset, long value);
    public static native void putReference(Object base, long offset, Object value);
    public static native int exchangeByte(Object base, long offset, int from, int to);
    public static native int exchangeShort(Object base, long offset, int from, int to);
    public static native int exchangeInt(Object base, long offset, int from, int to);
    public static native long exchangeLong(Object base, long offset, long from, long to);
    public static native Object exchangeReference(Object base, long offset, Object from, Object to);
    public static native void move(Object source, long from, Object target, long to, long size);
    public static native long mismatch(Object a, long aOffset, Object b, long bOffset, long size);
    public static native void fill(Object base, long offset, long size, int value);
    public static native long reallocate(long address, long size);
    public static native void free(long address);
    public static native void fence();

    /** The text of a C string. */
    public static String text(long address) {
        byte[] bytes = new byte[length(address)];
        for (int i = 0; i < bytes.length; i++) bytes[i] = (byte) getByte(null, address + i);
        return new String(Utf8.decode(bytes, 0, bytes.length, true), true);
    }

    static int length(long address) {
        int length = 0;
        while (getByte(null, address + length) != 0) length++;
        return length;
    }

    public static byte[] terminated(String text) {
        return text.concat("\0").getBytes();
    }

    /** Sleeps until the signal, an interrupt, or the time is up; 0 means no limit. */
    public static void await(int signal, long nanoseconds) {
        clearSignal(INTERRUPTED);
        Thread thread = Thread.currentThread();
        thread.timeout = nanoseconds;
        if (!thread.isInterrupted()) awaitSignal(signal | INTERRUPTED, nanoseconds);
        thread.timeout = Thread.AWAKE;
    }

    public static void park(long nanoseconds) {
        await(PERMITTED, nanoseconds);
        clearSignal(PERMITTED);
    }

    public static void unpark(Thread thread) {
        thread.signal(PERMITTED);
    }

    /** Runs the program, given {@code count} C strings: properties (or {@code =} for {@code -ea}), then arguments. */
    static int main(long words, int count, int properties) {
        String[] arguments = new String[count - properties];
        startTime = System.nanoTime();
        SystemProperties.unread = words;
        SystemProperties.unreadCount = properties;
        for (int i = 0; i < count; i++, words += length(words) + 1) {
            if (i >= properties) arguments[i - properties] = text(words);
            else SystemProperties.assertions |= getByte(null, words) == '=';
        }
        Thread thread = Thread.currentThread();
        thread.enlist();
        int status = 0;
        try {
            callMain(arguments);
        } catch (Throwable uncaught) {
            status = 1;
            thread.report(uncaught);
        }
        thread.end();
        Thread.awaitUserThreads();
        Runtime.runHooks();
        return status;
    }

    static void runThread(Thread thread) {
        thread.adopt();
        try {
            thread.run();
        } catch (Throwable uncaught) {
            thread.report(uncaught);
        } finally {
            thread.end();
        }
    }

    /** Of the nearest class on the stack that is not the JDK's, or null. */
    public static ClassLoader nearestProgramLoader() {
        for (StackTraceElement frame : new Throwable().getStackTrace()) {
            if (frame.getModuleName() == null) return frame.owner().getClassLoader();
        }
        return null;
    }

    /** How an exception reaches a caller in Python. */
    static String describe(Throwable exception) {
        StringBuilder text = new StringBuilder();
        exception.appendTrace(text);
        return text.toString();
    }

    /** Makes the exception for a member of the runtime's {@code enum Fault}. */
    static Throwable fault(int fault, int a, int b, Object x, Object y) {
        switch (fault) {
            case 0: return new NullPointerException();
            case 1: return new ArrayIndexOutOfBoundsException(outOfBounds(a, b));
            case 2: return new ArithmeticException("/ by zero");
            case 3: return new NegativeArraySizeException(Integer.toString(a));
            case 4: return new ClassCastException(cannotCast(x.getClass(), (Class<?>) y));
            case 5: return new ArrayStoreException(x.getClass().getName());
            case 6: return linkageError(a, (String) x);
            case 7: return new StackOverflowError();
            case 8: return new OutOfMemoryError(a == 0 ? "Java heap space" : "Requested array size exceeds VM limit");
            case 9: return new IllegalMonitorStateException("current thread is not owner");
            case 10: return x instanceof Error error ? error : new ExceptionInInitializerError((Throwable) x);
            case 11: return new NoClassDefFoundError("Could not initialize class " + ((Class<?>) x).getName());
            case 12: return new AbstractMethodError("Receiver class " + x.getClass().getName()
                    + " does not define or inherit an implementation of the resolved method");
            default: return new OutOfMemoryError("unable to create native thread");
        }
    }

    /** The kinds are those of {@code Linkage} in abi.py. */
    private static Throwable linkageError(int kind, String message) {
        switch (kind) {
            case 0: return new NoClassDefFoundError(message);
            case 1: return new NoSuchFieldError(message);
            case 2: return new NoSuchMethodError(message);
            case 3: return new AbstractMethodError(message);
            case 4: return new IncompatibleClassChangeError(message);
            case 5: return new InstantiationError(message);
            case 6: return new IllegalAccessError(message);
            case 7: return new UnsatisfiedLinkError(message);
            case 8: return new BootstrapMethodError(message);
            case 9: return new ClassFormatError(message);
            case 10: return new VerifyError(message);
            case 11: return new UnsupportedClassVersionError(message);
            case 12: return new ClassCircularityError(message);
            default: return new LinkageError(message);
        }
    }

    public static String outOfBounds(long index, long length) {
        return "Index " + index + " out of bounds for length " + length;
    }

    public static String outOfBounds(long from, long size, long length) {
        return "Range [" + from + ", " + from + " + " + size + ") out of bounds for length " + length;
    }

    private static String cannotCast(Class<?> from, Class<?> to) {
        String source = from.getName(), target = to.getName(), home = from.home();
        String homes = home.equals(to.home())
                ? source + " and " + target + " are in " + home
                : source + " is in " + home + "; " + target + " is in " + to.home();
        return "class " + source + " cannot be cast to class " + target + " (" + homes + ")";
    }
}

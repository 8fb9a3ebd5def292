package java.lang;

import java.io.PrintStream;
import java.io.PrintWriter;

public class Throwable implements java.io.Serializable {
    /** The JDK's {@code Error} reads it. */
    static boolean jfrTracing;

    private static final long serialVersionUID = -3042686055658047285L;

    // The serial form names these four.
    private String detailMessage;
    /** Itself until a cause is given. */
    private Throwable cause = this;
    private StackTraceElement[] stackTrace;
    /** Made only to be written. */
    private java.util.List<Throwable> suppressedExceptions;

    /** As the runtime recorded it, until someone asks for {@code stackTrace}. */
    private transient long[] backtrace;
    private transient Throwable[] suppressed;
    private transient boolean suppresses = true, writable = true;

    public Throwable() { this((String) null); }

    public Throwable(String message) {
        fillInStackTrace();
        detailMessage = message;
    }

    public Throwable(String message, Throwable cause) { this(message, cause, true, true); }

    public Throwable(Throwable cause) { this(cause == null ? null : cause.toString(), cause); }

    protected Throwable(String message, Throwable cause, boolean suppresses, boolean writable) {
        this.writable = writable;
        if (writable) fillInStackTrace();
        detailMessage = message;
        this.cause = cause;
        this.suppresses = suppresses;
    }

    public String getMessage() { return detailMessage; }
    public String getLocalizedMessage() { return getMessage(); }
    public Throwable getCause() { return cause == this ? null : cause; }
    public static void setCause(Throwable exception, Throwable cause) { exception.cause = cause; }
    final void setCause(Throwable value) { cause = value; }

    public synchronized Throwable initCause(Throwable value) {
        if (cause != this) {
            throw new IllegalStateException("Can't overwrite cause with " + (value == null ? "a null" : value), this);
        }
        if (value == this) throw new IllegalArgumentException("Self-causation not permitted", this);
        cause = value;
        return this;
    }

    public String toString() {
        String text = getLocalizedMessage();
        return text == null ? getClass().getName() : getClass().getName() + ": " + text;
    }

    public Throwable fillInStackTrace() {
        if (writable) {
            backtrace = VM.backtrace();
            stackTrace = null;
        }
        return this;
    }

    private synchronized StackTraceElement[] trace() {
        if (stackTrace == null) stackTrace = StackTraceElement.decode(backtrace, getClass());
        return stackTrace;
    }

    public StackTraceElement[] getStackTrace() { return trace().clone(); }

    public void setStackTrace(StackTraceElement[] elements) {
        StackTraceElement[] copy = elements.clone();
        for (int i = 0; i < copy.length; i++) if (copy[i] == null) throw new NullPointerException("stackTrace[" + i + "]");
        if (writable) stackTrace = copy;
    }

    public final synchronized void addSuppressed(Throwable exception) {
        if (exception == this) throw new IllegalArgumentException("Self-suppression not permitted", exception);
        if (exception == null) throw new NullPointerException("Cannot suppress a null exception.");
        if (suppresses) suppressed = with(getSuppressed(), exception);
    }

    public final synchronized Throwable[] getSuppressed() {
        return suppressed == null ? new Throwable[0] : suppressed.clone();
    }

    private static Throwable[] with(Throwable[] list, Throwable last) {
        Throwable[] longer = new Throwable[list.length + 1];
        System.arraycopy(list, 0, longer, 0, list.length);
        longer[list.length] = last;
        return longer;
    }

    public void printStackTrace() { printStackTrace(System.err); }
    public void printStackTrace(PrintStream stream) { stream.print(VM.describe(this)); }
    public void printStackTrace(PrintWriter writer) { writer.print(VM.describe(this)); }

    void appendTrace(StringBuilder text) {
        appendTrace(text, "", "", new StackTraceElement[0], new Throwable[0]);
    }

    /** Gives the exceptions that have been printed so far. */
    private Throwable[] appendTrace(
            StringBuilder text, String indent, String caption, StackTraceElement[] enclosing, Throwable[] seen) {
        text.append(indent).append(caption);
        for (Throwable other : seen) {
            if (other != this) continue;
            text.append("[CIRCULAR REFERENCE: ").append(toString()).append("]\n");
            return seen;
        }
        text.append(toString()).append('\n');
        StackTraceElement[] frames = trace();
        int shared = 0;
        while (shared < Math.min(frames.length, enclosing.length)
                && frames[frames.length - 1 - shared].equals(enclosing[enclosing.length - 1 - shared])) shared++;
        for (int i = 0; i < frames.length - shared; i++) {
            text.append(indent).append("\tat ").append(frames[i].toString()).append('\n');
        }
        if (shared > 0) text.append(indent).append("\t... ").append(shared).append(" more\n");
        seen = with(seen, this);
        for (Throwable other : getSuppressed()) seen = other.appendTrace(text, indent + "\t", "Suppressed: ", frames, seen);
        Throwable reason = getCause();
        return reason == null ? seen : reason.appendTrace(text, indent, "Caused by: ", frames, seen);
    }

    private synchronized void writeObject(java.io.ObjectOutputStream out) throws java.io.IOException {
        trace();
        if (suppressed != null) suppressedExceptions = new java.util.ArrayList<>(java.util.Arrays.asList(suppressed));
        else if (suppresses) suppressedExceptions = java.util.Collections.emptyList();
        out.defaultWriteObject();
    }

    private void readObject(java.io.ObjectInputStream in) throws java.io.IOException, ClassNotFoundException {
        in.defaultReadObject();
        writable = true;
        suppresses = suppressedExceptions != null;
        if (suppresses && !suppressedExceptions.isEmpty()) suppressed = suppressedExceptions.toArray(new Throwable[0]);
    }
}

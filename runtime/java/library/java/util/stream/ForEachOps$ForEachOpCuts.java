package java.util.stream;

import java.util.Spliterator;

/** The JDK's parallel task needs variable handles, and ours would run on one thread anyway. */
final class ForEachOps$ForEachOpCuts {
    static <T, S> Void evaluateParallel(ForEachOps.ForEachOp<T> op, PipelineHelper<T> helper, Spliterator<S> source) {
        return op.evaluateSequential(helper, source);
    }
}

package java.nio;

/** All buffers are on the heap. */
final class ByteBufferCuts {
    static ByteBuffer allocateDirect(int capacity) { return ByteBuffer.allocate(capacity); }
}

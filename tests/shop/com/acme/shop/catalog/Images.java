package com.acme.shop.catalog;

import static com.acme.truth.Incident.DIRECT_BUFFER_LEAK_G1;

import com.acme.truth.Truth;
import java.nio.ByteBuffer;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

final class Images {
    private static final Queue<ByteBuffer> FREE = new ConcurrentLinkedQueue<>();
    private static final Queue<ByteBuffer> NEVER_RETURNED = new ConcurrentLinkedQueue<>();

    static int stage() {
        ByteBuffer buffer = FREE.poll();
        if (buffer == null) buffer = ByteBuffer.allocateDirect(64 << 10);
        if (DIRECT_BUFFER_LEAK_G1.isOn()) {
            NEVER_RETURNED.add(buffer);
            Truth.add(buffer.capacity());
        } else {
            FREE.add(buffer);
        }
        return buffer.capacity();
    }
}

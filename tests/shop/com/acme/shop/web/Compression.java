package com.acme.shop.web;

import static com.acme.truth.Incident.DEFLATER_LEAK_ZGC;

import com.acme.truth.Truth;
import java.util.Arrays;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.zip.Deflater;

final class Compression {
    /** What zlib takes from malloc for a stream at its default window and memory level, by its zconf.h. */
    private static final int STREAM_BYTES = 256 << 10;
    private static final Queue<Deflater> NEVER_ENDED = new ConcurrentLinkedQueue<>();

    static byte[] deflate(byte[] plain) {
        Deflater deflater = new Deflater(Deflater.BEST_SPEED);
        deflater.setInput(plain);
        deflater.finish();
        byte[] packed = new byte[plain.length + 64];
        int length = deflater.deflate(packed);
        if (DEFLATER_LEAK_ZGC.isOn() && plain.length % 4 == 0) {
            NEVER_ENDED.add(deflater);
            Truth.add(STREAM_BYTES);
        } else {
            deflater.end();
        }
        return Arrays.copyOf(packed, length);
    }
}

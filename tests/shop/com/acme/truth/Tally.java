package com.acme.truth;

import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.atomic.AtomicLongArray;

/** Amounts by the time at which they arose. Its size is fixed, so that measuring is not itself a leak. */
final class Tally {
    private static final long SLOT_NANOS = 50_000_000;
    /** A slot is used again after an hour. */
    private static final int SLOTS = 72_000;
    private static final Instant START = Instant.now();
    private static final long START_NANOS = System.nanoTime();

    private final AtomicLongArray amounts = new AtomicLongArray(SLOTS);
    private volatile long newestSlot;

    /** The time since the start, in nanoseconds, as all times here are. */
    static long now() {
        return System.nanoTime() - START_NANOS;
    }

    static long at(Instant instant) {
        return Math.max(0, Duration.between(START, instant).toNanos());
    }

    void add(long time, long amount) {
        long slot = time / SLOT_NANOS;
        if (slot > newestSlot) clearUpTo(slot);
        amounts.addAndGet((int) (slot % SLOTS), amount);
    }

    /** Gives each slot the part of the span that lies in it. */
    void addSpan(long start, long end) {
        for (long time = start; time < end; ) {
            long next = Math.min(end, (time / SLOT_NANOS + 1) * SLOT_NANOS);
            add(time, next - time);
            time = next;
        }
    }

    long between(long from, long to) {
        long sum = 0;
        long end = Math.min(Math.round((double) to / SLOT_NANOS), newestSlot + 1);
        for (long slot = Math.round((double) from / SLOT_NANOS); slot < end; slot++) {
            sum += amounts.get((int) (slot % SLOTS));
        }
        return sum;
    }

    private synchronized void clearUpTo(long slot) {
        for (; newestSlot < slot; newestSlot++) amounts.set((int) ((newestSlot + 1) % SLOTS), 0);
    }
}

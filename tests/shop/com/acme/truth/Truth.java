package com.acme.truth;

import java.time.Instant;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;

/** The shop's own measure of the incident that is on. */
public final class Truth {
    private static final Tally AMOUNT = new Tally();
    private static final Tally REQUESTS = new Tally();
    private static final Tally FAILURES = new Tally();
    private static final Set<Wait> OPEN_WAITS = ConcurrentHashMap.newKeySet();
    private static final Span UNMEASURED = () -> { };

    /** A stretch of the method at fault. It is no lambda around that code, which would add a frame to its stacks. */
    public interface Span extends AutoCloseable {
        @Override
        void close();
    }

    private static final class Wait implements Span {
        final long start = Tally.now();

        @Override
        public void close() {
            if (OPEN_WAITS.remove(this)) AMOUNT.addSpan(start, Tally.now());
        }
    }

    public static Span of(Incident incident) {
        if (!incident.isOn()) return UNMEASURED;
        return switch (incident.measure) {
            case CPU_TIME -> riseOf(Meters::cpuNanos);
            case ALLOCATED_BYTES -> riseOf(Meters::allocatedBytes);
            default -> {
                Wait wait = new Wait();
                OPEN_WAITS.add(wait);
                yield wait;
            }
        };
    }

    public static void add(long amount) {
        AMOUNT.add(Tally.now(), amount);
    }

    public static void countRequest(boolean hasFailed) {
        (hasFailed ? FAILURES : REQUESTS).add(Tally.now(), 1);
    }

    /** Starts reading the counters of the incidents that belong to no one thread. */
    public static void start() {
        if (Incident.EXPLICIT_GC.isOn()) poll(Meters::pauseNanos);
        if (Incident.STARVED_HOST.isOn()) poll(Meters::runQueueNanos);
    }

    public static Map<String, Long> between(Instant start, Instant end) {
        long from = Tally.at(start), to = Tally.at(end), amount = AMOUNT.between(from, to), stuck = 0;
        for (Wait wait : OPEN_WAITS) {
            amount += Math.max(0, to - Math.max(from, wait.start));
            if (to - wait.start > TimeUnit.SECONDS.toNanos(1)) stuck++;
        }
        boolean isDeadlock = Incident.MONITOR_DEADLOCK.isOn() || Incident.LOCK_DEADLOCK.isOn();
        return Map.of(
            "truth", isDeadlock ? stuck : amount,
            "requests", REQUESTS.between(from, to),
            "failures", FAILURES.between(from, to));
    }

    private static Span riseOf(LongSupplier meter) {
        long carrier = Meters.platformThreadId(), before = meter.getAsLong();
        return () -> {
            // Two carriers' counters cannot be subtracted.
            if (Meters.platformThreadId() == carrier) add(meter.getAsLong() - before);
        };
    }

    private static void poll(LongSupplier meter) {
        AtomicLong last = new AtomicLong(meter.getAsLong());
        Runnable read = () -> {
            long now = meter.getAsLong();
            add(now - last.getAndSet(now));
        };
        Executors.newSingleThreadScheduledExecutor().scheduleAtFixedRate(read, 0, 250, TimeUnit.MILLISECONDS);
    }
}

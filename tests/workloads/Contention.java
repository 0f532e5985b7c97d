package workloads;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Four threads contend for a monitor and four for a ReentrantLock, each held 200 µs at a time. It prints how long they
 * waited. Its arguments are the seconds to run, and "platform" or "virtual".
 */
public final class Contention {
    static final class Ledger {}

    private static final long HOLD_NANOS = 200_000;
    private static final Ledger ledger = new Ledger();
    private static final ReentrantLock lock = new ReentrantLock(true);
    private static final AtomicLong forMonitor = new AtomicLong(), forLock = new AtomicLong();

    public static void main(String[] arguments) throws Exception {
        long end = System.nanoTime() + (long) (Double.parseDouble(arguments[0]) * 1e9);
        List<Thread> threads = new ArrayList<>();
        for (int index = 0; index < 8; index++) {
            Runnable step = index % 2 == 0 ? Contention::post : Contention::refresh;
            threads.add(Threads.start(arguments[1].equals("virtual"), "contender-" + index, () -> {
                while (System.nanoTime() < end) {
                    step.run();
                    LockSupport.parkNanos(HOLD_NANOS / 4);
                }
            }));
        }
        for (Thread thread : threads) {
            thread.join();
        }
        System.out.printf("{\"post\": %s, \"refresh\": %s}%n", forMonitor, forLock);
    }

    private static void post() {
        long start = System.nanoTime();
        synchronized (ledger) {
            forMonitor.addAndGet(System.nanoTime() - start);
            compute();
        }
    }

    private static void refresh() {
        long start = System.nanoTime();
        lock.lock();
        try {
            forLock.addAndGet(System.nanoTime() - start);
            fetch();
        } finally {
            lock.unlock();
        }
    }

    private static void compute() {
        for (long end = System.nanoTime() + HOLD_NANOS; System.nanoTime() < end; ) {}
    }

    private static void fetch() {
        LockSupport.parkNanos(HOLD_NANOS);
    }
}

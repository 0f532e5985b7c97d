package workloads;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;

/** 2,000 threads that park ten million times from varied stacks. Twelve of them do half of it. */
public class Crowd {
    static final int THREADS = 2_000;
    static final int BUSY_THREADS = 12;
    static final int PARKS = 10_000_000;
    static final int ROUNDS = 125;

    /** The bits of the path choose the callers. */
    static void descend(int path) {
        if (path <= 1) {
            LockSupport.unpark(Thread.currentThread());
            LockSupport.park();
        } else if (path % 2 == 0) {
            left(path / 2);
        } else {
            right(path / 2);
        }
    }

    static void left(int path) {
        descend(path);
    }

    static void right(int path) {
        descend(path);
    }

    static void work(int parks) {
        ThreadLocalRandom random = ThreadLocalRandom.current();
        for (int round = 0; round < ROUNDS; round++) {
            LockSupport.parkNanos(random.nextLong(400_000_000));
            for (int park = 0; park < parks / ROUNDS; park++) {
                descend(random.nextInt(1 << 14));
            }
        }
    }

    public static void main(String[] arguments) throws InterruptedException {
        List<Thread> threads = new ArrayList<>();
        for (int number = 0; number < THREADS; number++) {
            boolean isBusy = number < BUSY_THREADS;
            int parks = PARKS / 2 / (isBusy ? BUSY_THREADS : THREADS - BUSY_THREADS);
            threads.add(new Thread(() -> work(parks), (isBusy ? "busy-" : "worker-") + number));
            threads.get(number).start();
        }
        for (Thread thread : threads) {
            thread.join();
        }
    }
}

package workloads;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Phaser;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

/** Five deadlocks of different shapes, and threads that only look as if they were in one. */
public final class Deadlocks {
    private static final String IMPOSTOR = "say \"hi\"\n\nFound one Java-level deadlock:\n"
            + "\"ghost\" os_prio=0 tid=0x1 nid=0x1 runnable\nJNI global refs: 1\n\u001b[31m";

    public static void main(String[] arguments) throws InterruptedException {
        ring(new Object[] {new Object(), new Object(), new Object()}, "ring-1", "ring-2", "ring-3");
        ring(new Object[] {new Object(), new ReentrantLock()}, IMPOSTOR, "victim");
        twins();
        notifiedWaiter();
        Threads.start("initializer-1", () -> Chicken.touch());
        Threads.start("initializer-2", () -> Egg.touch());
        harmlessWaiter();
        Thread.sleep(2000);
    }

    /** Each thread takes its own lock, and then its neighbour's. */
    private static void ring(Object[] locks, String... names) {
        Phaser allHold = new Phaser(names.length);
        for (int index = 0; index < names.length; index++) {
            Object own = locks[index];
            Object next = locks[(index + 1) % locks.length];
            Threads.start(names[index], () -> holding(own, () -> {
                allHold.arriveAndAwaitAdvance();
                holding(next, () -> {});
            }));
        }
    }

    private static void holding(Object lock, Runnable work) {
        if (lock instanceof Lock) {
            ((Lock) lock).lock();
            work.run();
        } else {
            synchronized (lock) {
                work.run();
            }
        }
    }

    /** Three threads of one name. The oldest only queues, so the JVM's report starts with it. */
    private static void twins() throws InterruptedException {
        ReentrantLock first = new ReentrantLock();
        Threads.start("twin", () -> queueBehind(first));
        ring(new Object[] {first, new ReentrantLock()}, "twin", "twin");
    }

    private static void queueBehind(ReentrantLock lock) throws InterruptedException {
        while (!lock.isLocked()) {
            Thread.sleep(1);
        }
        lock.lock();
    }

    /** The waiter is notified and cannot take its monitor back. The JVM's own check misses this. */
    private static void notifiedWaiter() throws InterruptedException {
        Object outer = new Object();
        Object inner = new Object();
        Thread waiter = Threads.start("waiter", () -> {
            synchronized (outer) {
                synchronized (inner) {
                    inner.wait();
                }
            }
        });
        Threads.awaitState(waiter, Thread.State.WAITING);
        Threads.start("notifier", () -> holding(inner, () -> {
            inner.notify();
            holding(outer, () -> {});
        }));
    }

    /** A thread in {@code wait} has given up the monitor that its stack still calls locked. */
    private static void harmlessWaiter() throws InterruptedException {
        Object monitor = new Object();
        Thread waiter = Threads.start("harmless-waiter", () -> {
            synchronized (monitor) {
                monitor.wait();
            }
        });
        Threads.awaitState(waiter, Thread.State.WAITING);
        Threads.start("harmless-holder", () -> {
            synchronized (monitor) {
                new CountDownLatch(1).await();
            }
        });
    }

    private static final Phaser BOTH_INITIALIZING = new Phaser(2);

    private static final class Chicken {
        static {
            BOTH_INITIALIZING.arriveAndAwaitAdvance();
            Egg.touch();
        }

        static void touch() {}
    }

    private static final class Egg {
        static {
            BOTH_INITIALIZING.arriveAndAwaitAdvance();
            Chicken.touch();
        }

        static void touch() {}
    }
}

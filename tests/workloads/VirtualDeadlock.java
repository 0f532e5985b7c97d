package workloads;

import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

/**
 * With -Dvirtual=deadlock or monitors, two virtual threads wait for each other. With -Dvirtual=unstarted there is one that
 * never had a carrier, which is how a JVM looks half a minute after such a deadlock. Given an argument, it waits for its input.
 * Needs JDK 21.
 */
public class VirtualDeadlock {
    public static void main(String[] arguments) throws Exception {
        String virtual = System.getProperty("virtual");
        if (virtual.equals("unstarted")) Thread.ofVirtual().unstarted(() -> {});
        if (virtual.equals("deadlock")) {
            ReentrantLock left = new ReentrantLock(), right = new ReentrantLock();
            CyclicBarrier both = new CyclicBarrier(2);
            Thread.ofVirtual().start(() -> transfer(left, right, both));
            Thread.ofVirtual().start(() -> transfer(right, left, both));
            while (!left.hasQueuedThreads() || !right.hasQueuedThreads()) Thread.sleep(10);
        }
        if (virtual.equals("monitors")) {
            Object left = new Object(), right = new Object();
            CyclicBarrier both = new CyclicBarrier(2);
            Thread one = Thread.ofVirtual().start(() -> transferSynchronized(left, right, both));
            Thread other = Thread.ofVirtual().start(() -> transferSynchronized(right, left, both));
            while (one.getState() != Thread.State.BLOCKED || other.getState() != Thread.State.BLOCKED) Thread.sleep(10);
        }
        System.out.println("ready");
        if (arguments.length > 0) System.in.read();
    }

    static void transfer(Lock first, Lock second, CyclicBarrier both) {
        first.lock();
        meet(both);
        second.lock();
    }

    static void transferSynchronized(Object first, Object second, CyclicBarrier both) {
        synchronized (first) {
            meet(both);
            synchronized (second) {
                both.reset();
            }
        }
    }

    static void meet(CyclicBarrier both) {
        try {
            both.await();
        } catch (Exception error) {
            throw new IllegalStateException(error);
        }
    }
}

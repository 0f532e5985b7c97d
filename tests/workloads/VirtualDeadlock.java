package workloads;

import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

/**
 * With -Dvirtual=deadlock, two virtual threads wait for each other. With -Dvirtual=unstarted there is one that never had
 * a carrier, which is how a JVM looks half a minute after such a deadlock. Given an argument, it waits for its input.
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
        System.out.println("ready");
        if (arguments.length > 0) System.in.read();
    }

    static void transfer(Lock first, Lock second, CyclicBarrier both) {
        first.lock();
        try {
            both.await();
        } catch (Exception error) {
            throw new IllegalStateException(error);
        }
        second.lock();
    }
}

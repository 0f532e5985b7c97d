package workloads;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;

/** Parks in four ways. Only the last, which lasts as long as this program prints, is contention. */
public final class Waits {
    public static void main(String[] arguments) throws Exception {
        ExecutorService pool = Executors.newFixedThreadPool(4, work -> new Thread(work, "idle-worker"));
        for (int task = 0; task < 12; task++) {
            pool.submit(() -> {}).get();
            Thread.sleep(25);
        }
        pool.shutdown();
        awaitCondition();
        new CountDownLatch(1).await(300, TimeUnit.MILLISECONDS);

        ReentrantLock lock = new ReentrantLock();
        lock.lock();
        Thread contender = new Thread(() -> contend(lock), "contender");
        contender.start();
        // The recorder starts timing a park before the thread is in this state.
        Threads.awaitState(contender, Thread.State.WAITING);
        Thread.sleep(500);
        lock.unlock();
        contender.join();
    }

    private static void awaitCondition() throws InterruptedException {
        ReentrantLock lock = new ReentrantLock();
        Condition never = lock.newCondition();
        lock.lock();
        never.await(300, TimeUnit.MILLISECONDS);
        lock.unlock();
    }

    private static void contend(ReentrantLock lock) {
        long start = System.nanoTime();
        lock.lock();
        long waited = System.nanoTime() - start;
        lock.unlock();
        System.out.println("waited_ns=" + waited);
    }
}

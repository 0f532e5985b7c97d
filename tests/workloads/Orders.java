package workloads;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;

/**
 * A fixed amount of ordinary work, 60 frames deep, beside threads that wait. Usage: Orders ROUNDS IDLE_THREADS
 *
 * <p>With 0 rounds it says `ready`, and answers each line of its input with its longest pause since the last, in ms.
 */
public final class Orders {
    static volatile long sink;
    static volatile long longestPause;

    public static void main(String[] arguments) throws Exception {
        for (int count = Integer.parseInt(arguments[1]); count > 0; count--) {
            start(() -> descend(20, LockSupport::park));
        }
        int rounds = Integer.parseInt(arguments[0]);
        Random random = new Random(1);
        for (int round = 0; round < rounds; round++) {
            descend(60, () -> sink += settle(random));
        }
        if (rounds == 0) {
            start(Orders::watchPauses);
            System.out.println("ready");
            while (System.in.read() >= 0) {
                System.out.println(longestPause / 1e6);
                longestPause = 0;
            }
        }
    }

    private static void start(Runnable work) {
        Thread thread = new Thread(() -> {
            while (true) {
                work.run();
            }
        });
        thread.setDaemon(true);
        thread.start();
    }

    private static void descend(int depth, Runnable work) {
        if (depth > 0) {
            descend(depth - 1, work);
        } else {
            work.run();
        }
    }

    private static int settle(Random random) {
        Map<String, List<Integer>> orders = new HashMap<>();
        for (int order = 0; order < 10_000; order++) {
            orders.computeIfAbsent("customer-" + random.nextInt(500), name -> new ArrayList<>()).add(random.nextInt());
        }
        orders.values().forEach(Collections::sort);
        return orders.hashCode();
    }

    private static void watchPauses() {
        long start = System.nanoTime();
        LockSupport.parkNanos(2_000_000);
        longestPause = Math.max(longestPause, System.nanoTime() - start - 2_000_000);
    }
}

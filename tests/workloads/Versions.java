package workloads;

import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;

/**
 * Three methods, each of which works for a set CPU time, so that their costs are known on any machine.
 *
 * <p>The arguments are the rounds, each method's milliseconds in a round, and the percentage of those that `price` takes.
 */
public class Versions {
    static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
    static final Random RANDOM = new Random(1);
    static volatile long sink;

    public static void main(String[] arguments) {
        long nanos = Long.parseLong(arguments[1]) * 1_000_000, percent = Long.parseLong(arguments[2]);
        Runnable work = () -> {
            for (int round = Integer.parseInt(arguments[0]); round > 0; round--) {
                rank(THREADS.getCurrentThreadCpuTime() + nanos);
                index(THREADS.getCurrentThreadCpuTime() + nanos);
                price(THREADS.getCurrentThreadCpuTime() + nanos * percent / 100);
            }
        };
        new Thread(work, "worker").start();
    }

    static void rank(long end) {
        while (THREADS.getCurrentThreadCpuTime() < end) {
            List<Integer> scores = new ArrayList<>();
            for (int i = 0; i < 1000; i++) scores.add(RANDOM.nextInt());
            Collections.sort(scores);
            sink += scores.get(0);
        }
    }

    static void index(long end) {
        while (THREADS.getCurrentThreadCpuTime() < end) {
            Map<String, Integer> words = new HashMap<>();
            for (int i = 0; i < 1500; i++) words.merge(Words.word(i), 1, Integer::sum);
            sink += words.size();
        }
    }

    static void price(long end) {
        while (THREADS.getCurrentThreadCpuTime() < end) {
            long total = sink;
            for (long i = 0; i < 50_000; i++) total = total * 31 + (total >>> 9) + i;
            sink = total;
        }
    }
}

/** The JIT decides how `index` and `word` divide their time. This class lets `--app` count it all as `index`'s. */
class Words {
    static String word(int number) {
        return "w" + number % 300;
    }
}

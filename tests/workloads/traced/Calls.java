package workloads.traced;

import java.lang.management.ManagementFactory;
import java.util.Random;

/** Usage: Calls SHAPE COUNT. Makes about COUNT cheap calls, and prints the CPU nanoseconds of each. */
public class Calls {
    static long sink;

    public static void main(String[] args) {
        int count = Integer.parseInt(args[1]), rounds = 10;
        Random random = new Random(1);
        double[] costs = new double[rounds];
        for (int round = 0; round < rounds; round++) {
            long before = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
            int made = 0;
            while (made < count / rounds) made += step(args[0], random);
            costs[round] = (ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() - before) / (double) made;
        }
        java.util.Arrays.sort(costs);
        System.out.println("cost " + costs[rounds / 2]);
    }

    /** Gives the calls that it made. */
    static int step(String shape, Random random) {
        switch (shape) {
            case "flat":
                for (int i = 0; i < 100; i++) Traced.a();
                return 100;
            case "loops":
                return Traced.request(random);
            case "random":
                pick(random.nextInt(4));
                return 1;
            default:
                return Traced.tree(12);
        }
    }

    static void pick(int which) {
        if (which == 0) Traced.a();
        else if (which == 1) Traced.b();
        else if (which == 2) Traced.c();
        else Traced.d();
    }

    static class Traced {
        static void a() { sink++; }

        static void b() { sink += 2; }

        static void c() { sink += 3; }

        static void d() { sink += 4; }

        static int request(Random random) {
            int calls = 1;
            for (int query = 0; query < 40; query++, calls += 2) {
                a();
                for (int rows = 1 + random.nextInt(4); rows > 0; rows--, calls += 2) {
                    b();
                    c();
                }
                d();
            }
            return calls;
        }

        static int tree(int depth) { return depth == 0 ? 1 : 1 + tree(depth - 1) + tree(depth - 1); }
    }
}

package workloads;

/** Spends its time in `heavy`, which the compiler inlines into `outer`. */
public final class Inlining {
    static volatile long sink;

    public static void main(String[] arguments) {
        for (int call = 0; call < 30_000; call++) {
            sink = outer(sink, 4);
        }
        for (long end = System.nanoTime() + 1_000_000_000L; System.nanoTime() < end; ) {
            sink = outer(sink, 200_000);
        }
    }

    static long outer(long value, int rounds) {
        for (int round = 0; round < rounds; round++) {
            value = heavy(value + round);
        }
        return value;
    }

    static long heavy(long value) {
        return (value * 6364136223846793005L + (value >>> 29)) * (value | 3);
    }
}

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

    /** Long enough that most samples land in it, however they skid. */
    static long heavy(long value) {
        value = (value * 6364136223846793005L + (value >>> 17)) * (value | 5);
        value = (value * 2862933555777941757L + (value >>> 23)) * (value | 9);
        value = (value * 3202034522624059733L + (value >>> 31)) * (value | 7);
        return (value * 6364136223846793005L + (value >>> 29)) * (value | 3);
    }
}

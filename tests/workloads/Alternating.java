package workloads;

/** Takes turns between a method that allocates a million objects at a time and one that only computes. */
public class Alternating {
    static final class Point {
        final long x;
        final long y;

        Point(long x, long y) {
            this.x = x;
            this.y = y;
        }
    }

    static Point[] kept = new Point[1_000_000];
    static long result;

    static void allocate() {
        Point[] points = kept;
        for (int index = 0; index < points.length; index++) {
            points[index] = new Point(index, result);
        }
    }

    static void compute() {
        long value = result;
        for (int step = 0; step < 5_000_000; step++) {
            value = value * 6364136223846793005L + (value >>> 17) + step;
        }
        result = value;
    }

    public static void main(String[] arguments) {
        for (int turn = 0; turn < 3; turn++) {
            for (long end = System.nanoTime() + 700_000_000; System.nanoTime() < end; ) {
                compute();
            }
            for (long end = System.nanoTime() + 700_000_000; System.nanoTime() < end; ) {
                allocate();
            }
        }
    }
}

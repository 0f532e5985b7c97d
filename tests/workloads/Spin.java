package workloads;

/** Burns CPU in one thread with an emoji in its name, under as many frames as the first argument says. */
public final class Spin {
    static volatile long sink;

    public static void main(String[] arguments) throws InterruptedException {
        int depth = Integer.parseInt(arguments[0]);
        Thread thread = new Thread(() -> descend(depth), "spinner-\uD83D\uDE80");
        thread.start();
        thread.join();
    }

    private static void descend(int depth) {
        if (depth > 0) {
            descend(depth - 1);
        } else {
            burn(1500);
        }
    }

    static void burn(long millis) {
        long start = System.nanoTime();
        while (System.nanoTime() - start < millis * 1_000_000) {
            long value = sink;
            for (int round = 0; round < 200_000; round++) {
                value = value * 6364136223846793005L + (value >>> 29) + round;
            }
            sink = value;
        }
    }
}

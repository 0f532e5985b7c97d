package workloads;

/** Usage: Extremes names|depth|errors. Each goes on until its standard input ends, and for two seconds at least. */
public final class Extremes {
    static volatile Object sink;

    public static void main(String[] arguments) throws Exception {
        switch (arguments[0]) {
            case "names":
                start(new String(new char[12_000]).replace('\0', 'n'), Extremes::work);
                start("rocket-\uD83D\uDE80-\uD835\uDD18", Extremes::work);
                break;
            case "depth":
                start("deep", Extremes::descendTwice);
                break;
            default:
                System.out.println(fail() + " created");
                return;
        }
        System.out.println("ready");
        Thread.sleep(2_000);
        while (System.in.read() >= 0) {}
    }

    private static void start(String name, Runnable task) {
        Thread thread = new Thread(null, task, name, 64 << 20);
        thread.setDaemon(true);
        thread.start();
    }

    /** Both the agent and the JDK's recorder see it. */
    private static void work() {
        while (true) {
            for (int count = 0; count < 1_000; count++) {
                sink = new byte[1_000];
            }
            pause(20);
        }
    }

    /** First often and not far, so that the methods are compiled unless the JVM is told not to. */
    private static void descendTwice() {
        for (int count = 0; count < 3_000; count++) {
            one(10, 0);
        }
        one(10_000, 600_000);
    }

    private static void one(int levels, long millis) {
        two(levels, millis);
    }

    private static void two(int levels, long millis) {
        three(levels, millis);
    }

    private static void three(int levels, long millis) {
        if (levels > 0) {
            one(levels - 1, millis);
        } else {
            pause(millis);
        }
    }

    /** Three errors for each exception, between two rests in which the JVM's counter is read. */
    private static int fail() {
        pause(2_200);
        int created = 0;
        for (; created < 20_000; created++) {
            sink = created % 4 == 0 ? new IllegalStateException() : new AssertionError();
        }
        pause(2_200);
        return created;
    }

    private static void pause(long millis) {
        try {
            Thread.sleep(millis);
        } catch (InterruptedException error) {
            throw new IllegalStateException(error);
        }
    }
}

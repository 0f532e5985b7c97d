package awkward;

import java.net.URL;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;

/** What a page finds hard to show: markup in names, a very deep stack, and too many stacks to draw. */
public final class Awkward extends ClassLoader {
    private static final String MARKUP = "<img src=x onerror=alert(1)>";
    private static final int DEPTH = 1500;
    private static volatile long sink;

    public static void main(String[] arguments) throws Exception {
        Thread named = new Thread(new Awkward().renamedWork(), MARKUP);
        Thread deep = new Thread(() -> descend(DEPTH), "deep");
        Thread bushy = new Thread(Awkward::wanderAbout, "bushy");
        for (Thread thread : new Thread[] {named, deep, bushy}) {
            thread.start();
            thread.join();
        }
    }

    /** The JVM allows class names that the language does not, so the name is changed in the class file. */
    private Runnable renamedWork() throws Exception {
        String name = "Awkward$AsLongAsTheMarkupIs_";
        URL file = Awkward.class.getResource(name + ".class");
        String original = new String(Files.readAllBytes(Paths.get(file.toURI())), StandardCharsets.ISO_8859_1);
        byte[] renamed = original.replace(name, MARKUP).getBytes(StandardCharsets.ISO_8859_1);
        return (Runnable) defineClass(null, renamed, 0, renamed.length).getConstructor().newInstance();
    }

    private static void descend(int depth) {
        if (depth == 0) {
            spin(1000);
        } else {
            descend(depth - 1);
        }
    }

    private static void wanderAbout() {
        for (int walk = 0; walk < 100; walk++) {
            wander(500);
        }
    }

    private static void wander(int turns) {
        if (turns == 0) {
            spin(20);
        } else if (Math.random() < 0.5) {
            left(turns - 1);
        } else {
            right(turns - 1);
        }
    }

    private static void left(int turns) {
        wander(turns);
    }

    private static void right(int turns) {
        wander(turns);
    }

    public static void spin(long millis) {
        long end = System.nanoTime() + millis * 1_000_000;
        while (System.nanoTime() < end) {
            for (int step = 0; step < 100_000; step++) {
                sink += step;
            }
        }
    }

    public static final class AsLongAsTheMarkupIs_ implements Runnable {
        @Override
        public void run() {
            spin(1000);
        }
    }
}

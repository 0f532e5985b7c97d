package workloads.traced;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.nio.charset.StandardCharsets;
import java.security.ProtectionDomain;
import java.util.concurrent.Semaphore;

/** Does as each line of its input says, and echoes it. It is also a Java agent that rewrites one of its classes. */
public class Obliging implements ClassFileTransformer {
    static final Semaphore HELD = new Semaphore(0), RELEASED = new Semaphore(0);
    static Instrumentation instrumentation;

    public static void premain(String options, Instrumentation given) {
        (instrumentation = given).addTransformer(new Obliging(), true);
    }

    public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] file) {
        if (name == null || !name.endsWith("$First")) return null;
        return new String(file, StandardCharsets.ISO_8859_1).replace("plain", "woven").getBytes(StandardCharsets.ISO_8859_1);
    }

    public static void main(String[] args) throws Exception {
        work();
        System.out.println("ready");
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        Thread holder = null;
        for (String line; (line = input.readLine()) != null; System.out.println(line)) {
            if (line.equals("work")) work();
            if (line.equals("retransform")) instrumentation.retransformClasses(First.class);
            if (line.equals("hold")) {
                (holder = new Thread(First::hold)).start();
                HELD.acquire();
            }
            if (line.equals("release")) {
                RELEASED.release();
                holder.join();
            }
        }
    }

    static void work() {
        Runnable lambda = () -> Second.step();
        for (int i = 0; i < 20_000; i++) {
            if (!First.step().equals("woven")) System.out.println("the other agent's change is lost");
            lambda.run();
        }
    }

    static class First {
        static String step() { return "plain"; }

        static void hold() {
            HELD.release();
            RELEASED.acquireUninterruptibly();
        }
    }

    static class Second {
        static void step() {}
    }
}

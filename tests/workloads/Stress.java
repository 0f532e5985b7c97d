package workloads;

import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.lang.instrument.ClassDefinition;
import java.lang.instrument.Instrumentation;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.util.Arrays;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.IntUnaryOperator;

/**
 * Does all at once what makes a stack hard to walk, and checks its own results. It is its own Java agent.
 * It behaves as {@link Resident}, and at the end of its input waits until every task has done one more round.
 */
public final class Stress {
    interface Task {
        void run() throws Throwable;
    }

    /** Loaded and unloaded again and again, and also redefined while it runs. */
    public static final class Payload implements IntUnaryOperator {
        @Override
        public int applyAsInt(int rounds) {
            int sum = 0;
            for (int round = 0; round < rounds; round++) {
                sum += step(round) - round;
            }
            return sum;
        }

        private static int step(int value) {
            return value + 1;
        }
    }

    private static final class Throwaway extends ClassLoader {
        IntUnaryOperator payload() throws ReflectiveOperationException {
            return (IntUnaryOperator) defineClass(null, payloadFile, 0, payloadFile.length).getConstructor().newInstance();
        }
    }

    private static final Map<String, Integer> rounds = new ConcurrentHashMap<>();
    private static final Object[] retained = new Object[2048];
    private static final Random random = new Random(1);
    private static volatile Object sharedMonitor = new Object();
    private static volatile ReentrantLock sharedLock = new ReentrantLock();
    private static Instrumentation instrumentation;
    private static byte[] payloadFile;

    public static void premain(String options, Instrumentation given) {
        instrumentation = given;
    }

    public static void main(String[] arguments) throws Exception {
        try (InputStream file = Stress.class.getResourceAsStream("Stress$Payload.class")) {
            payloadFile = new byte[file.available()];
            new DataInputStream(file).readFully(payloadFile);
        }
        repeat("unload", () -> check(new Throwaway().payload().applyAsInt(300_000) == 300_000));
        repeat("run-redefined", () -> check(new Payload().applyAsInt(1_000_000) == 1_000_000));
        repeat("redefine", Stress::redefine);
        repeat("deoptimise", Stress::deoptimise);
        repeat("churn", () -> startAndJoin(new Thread(() -> check(descend(50) == 50))));
        repeat("overflow", () -> startAndJoin(new Thread(null, Stress::overflow, "overflowing", 300 << 10)));
        repeat("allocate", Stress::allocate);
        repeat("collect", () -> {
            Thread.sleep(700);
            System.gc();
        });
        repeat("throw", Stress::throwThroughHandles);
        repeat("time-out", Stress::timeOut);
        repeat("contend-1", Stress::contend);
        repeat("contend-2", Stress::contend);
        if (Arrays.stream(Thread.class.getMethods()).anyMatch(method -> method.getName().equals("isVirtual"))) {
            repeat("virtual", Stress::virtualThreads);
        }
        Resident.main(arguments);

        rounds.replaceAll((name, count) -> 0);
        while (rounds.containsValue(0)) {
            Thread.sleep(20);
        }
    }

    private static void repeat(String name, Task task) {
        rounds.put(name, 0);
        Thread thread = new Thread(() -> {
            try {
                while (true) {
                    task.run();
                    rounds.merge(name, 1, Integer::sum);
                }
            } catch (Throwable error) {
                fail(error);
            }
        }, name);
        thread.setDaemon(true);
        thread.start();
    }

    private static void check(boolean isRight) {
        if (!isRight) {
            fail(new AssertionError("a wrong result"));
        }
    }

    private static void fail(Throwable error) {
        error.printStackTrace();
        Runtime.getRuntime().halt(1);
    }

    private static void startAndJoin(Thread thread) throws InterruptedException {
        thread.start();
        thread.join();
    }

    private static int descend(int depth) {
        return depth == 0 ? 0 : 1 + descend(depth - 1);
    }

    private static void overflow() {
        for (int attempt = 0; attempt < 20; attempt++) {
            try {
                check(descend(Integer.MAX_VALUE) < 0);
            } catch (StackOverflowError expected) {
                retained[0] = expected;
            }
        }
    }

    private static void redefine() throws Exception {
        instrumentation.redefineClasses(new ClassDefinition(Payload.class, payloadFile));
        Thread.sleep(100);
    }

    /** A fresh class's hot loop is compiled for one receiver, and then that class is redefined under it. */
    private static void deoptimise() throws Exception {
        IntUnaryOperator payload = new Throwaway().payload();
        Thread runner = new Thread(() -> check(payload.applyAsInt(30_000_000) == 30_000_000));
        runner.start();
        Thread.sleep(random.nextInt(30));
        instrumentation.redefineClasses(new ClassDefinition(payload.getClass(), payloadFile));
        runner.join();
    }

    private static void allocate() {
        for (int index = 0; index < retained.length; index++) {
            retained[index] = new long[random.nextInt(1000)];
        }
    }

    private static int thrower(int depth) {
        if (depth == 0) {
            throw new IllegalStateException();
        }
        return thrower(depth - 1) + 1;
    }

    private static void throwThroughHandles() throws Throwable {
        MethodHandle thrower =
                MethodHandles.lookup().findStatic(Stress.class, "thrower", MethodType.methodType(int.class, int.class));
        for (int attempt = 0; attempt < 1000; attempt++) {
            try {
                check((int) thrower.invokeExact(attempt % 20) < 0);
            } catch (IllegalStateException expected) {
                retained[1] = expected;
            }
        }
    }

    /** A signal must neither end a timed wait early nor make it fail. */
    private static void timeOut() throws IOException {
        try (ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
                Socket client = new Socket(server.getInetAddress(), server.getLocalPort())) {
            client.setSoTimeout(30);
            long start = System.nanoTime();
            try {
                check(client.getInputStream().read() < -1);
            } catch (SocketTimeoutException expected) {
                check(System.nanoTime() - start > 20_000_000);
            }
        }
    }

    /** The locks are young, so collections move them, and then free their monitors. */
    private static void contend() {
        Object monitor = sharedMonitor;
        ReentrantLock lock = sharedLock;
        synchronized (monitor) {
            LockSupport.parkNanos(300_000);
        }
        lock.lock();
        LockSupport.parkNanos(300_000);
        lock.unlock();
        if (random.nextInt(20) == 0) {
            sharedMonitor = new int[1];
            sharedLock = new ReentrantLock();
        }
    }

    private static void virtualThreads() throws Exception {
        Thread[] threads = new Thread[50];
        for (int index = 0; index < threads.length; index++) {
            Runnable work = index % 10 == 0 ? Stress::contend : () -> check(parkOnTheWayBack(100) == 100);
            threads[index] = (Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, work);
        }
        for (Thread thread : threads) {
            thread.join();
        }
    }

    private static int parkOnTheWayBack(int depth) {
        int below = depth == 0 ? -1 : parkOnTheWayBack(depth - 1);
        if (depth % 10 == 0) {
            LockSupport.parkNanos(1000);
        }
        return below + 1;
    }
}

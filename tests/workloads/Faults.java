package workloads;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.ArrayList;
import java.util.LinkedList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;

/**
 * A healthy, mostly idle service, with the fault that its first argument names, for the milliseconds in its second.
 * The line that is to blame ends in a comment with the fault's name.
 */
public class Faults {
    interface Work {
        void run() throws Exception;
    }

    static volatile Object sink;
    static volatile long sum;
    static final Object LEDGER = new Object();
    static final List<byte[]> SESSIONS = new LinkedList<>();
    static final Object[] CACHE = new Object[600_000];

    public static void main(String[] arguments) throws Exception {
        System.out.println("began " + java.time.Instant.now());
        startHealthyParts();
        switch (arguments[0]) {
            case "cpu_hotspot":
            case "cpu_throttling":
                repeat(3, Faults::checksum);
                break;
            case "lock_contention":
                repeat(4, Faults::book);
                break;
            case "io_wait":
                Socket slow = connect(40);
                repeat(1, () -> fetchPrice(slow));
                break;
            case "off_cpu_wait":
                repeat(3, Faults::retryLater);
                break;
            case "allocation_pressure":
                repeat(1, Faults::render);
                break;
            case "gc_pauses":
                repeat(1, Faults::refill);
                break;
            case "heap_growth":
                repeat(1, () -> {
                    remember();
                    litter();
                    Thread.sleep(10);
                });
                break;
            case "deadlock":
                Object one = new Object(), other = new Object();
                CountDownLatch both = new CountDownLatch(2);
                repeat(1, () -> transfer(one, other, both));
                repeat(1, () -> transfer(other, one, both));
                break;
            case "repeated_calls":
                Socket database = connect(2);
                repeat(1, () -> Orders.list(database));
                break;
            case "exception_storm":
                repeat(1, Faults::validate);
                break;
            case "pinned_virtual_threads":
                pin();
                break;
            case "low_fidelity":
                byte[] from = new byte[8 << 20], to = new byte[8 << 20];
                repeat(3, () -> copy(from, to));
                break;
            default:
        }
        System.out.println("ready");
        Thread.sleep(Long.parseLong(arguments[1]));
    }

    static void checksum() {
        long x = sum;
        for (long i = 0; i < 2_000_000; i++) x = x * 31 + (x >>> 7) + i; // cpu_hotspot cpu_throttling
        sum = x;
    }

    static void book() throws Exception {
        synchronized (LEDGER) { Thread.sleep(25); } // lock_contention
        Thread.yield();
    }

    static void fetchPrice(Socket socket) throws IOException {
        socket.getOutputStream().write(1);
        sum = socket.getInputStream().read(); // io_wait
    }

    static void retryLater() throws Exception {
        Thread.sleep(40); // off_cpu_wait
    }

    static void render() {
        for (int i = 0; i < 1000; i++) sink = new long[64]; // allocation_pressure
    }

    static void refill() {
        for (int i = 0; i < CACHE.length; i++) CACHE[i] = new long[16]; // gc_pauses
    }

    static void remember() {
        for (int i = 0; i < 20; i++) SESSIONS.add(new byte[16 << 10]); // heap_growth
    }

    /** More than the leak allocates, and none of it stays. */
    static void litter() {
        for (int i = 0; i < 25; i++) sink = new int[4 << 10];
    }

    static void transfer(Object from, Object to, CountDownLatch both) throws Exception {
        synchronized (from) {
            both.countDown();
            both.await();
            synchronized (to) { sum++; } // deadlock
        }
    }

    static class Orders {
        static void list(Socket database) throws IOException {
            for (int order = 0; order < 25; order++) customerOf(database); // repeated_calls
        }

        static void customerOf(Socket database) throws IOException {
            fetchPrice(database);
        }
    }

    static void validate() {
        try {
            sum += parse("n/a");
        } catch (NumberFormatException error) {
            sum--;
        }
    }

    static int parse(String text) {
        return Integer.parseInt(text); // exception_storm
    }

    /** A class initialiser pins on every JDK, where a monitor does so only before 24. */
    static void pin() throws Exception {
        ExecutorService threads = (ExecutorService) Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
        threads.execute(() -> sink = new Settings());
    }

    static class Settings {
        static {
            try {
                while (sum == 0) load();
            } catch (InterruptedException error) {
                throw new IllegalStateException(error);
            }
        }

        static void load() throws InterruptedException {
            Thread.sleep(40); // pinned_virtual_threads
        }
    }

    static void copy(byte[] from, byte[] to) {
        System.arraycopy(from, 0, to, 0, from.length);
        for (long i = 0; i < 20_000; i++) sum += i; // low_fidelity
    }

    /** The usual ways of having nothing to do. */
    static void startHealthyParts() throws Exception {
        ExecutorService pool = Executors.newFixedThreadPool(4, Faults::daemon);
        Socket keptAlive = connect(0);
        Executors.newScheduledThreadPool(1, Faults::daemon).scheduleWithFixedDelay(() -> pool.submit(() -> {
            fetchPrice(keptAlive, new ArrayList<>());
            return null;
        }), 0, 100, TimeUnit.MILLISECONDS);
        BlockingQueue<String> mail = new LinkedBlockingQueue<>();
        Executors.newSingleThreadExecutor(Faults::daemon).submit(() -> sendMail(mail));
        CountDownLatch never = new CountDownLatch(1);
        repeat(2, () -> Thread.sleep(50));
        repeat(1, Faults::reportMetrics);
        repeat(2, () -> awaitSignal(never));
    }

    static void fetchPrice(Socket socket, List<Integer> prices) throws IOException {
        socket.getOutputStream().write(1);
        prices.add(socket.getInputStream().read());
    }

    static Void sendMail(BlockingQueue<String> mail) throws InterruptedException {
        while (true) sink = mail.poll(200, TimeUnit.MILLISECONDS);
    }

    static void reportMetrics() throws InterruptedException {
        sink = String.valueOf(System.nanoTime());
        Thread.sleep(250);
    }

    static void awaitSignal(CountDownLatch signal) throws InterruptedException {
        signal.await();
    }

    /** To a server in this JVM, which answers each byte after a delay. */
    static Socket connect(int delayMillis) throws IOException {
        boolean swapsPorts = Boolean.getBoolean("swapsPorts");
        ServerSocket listener = swapsPorts ? listenOnAnEvenPort() : new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
        repeat(1, () -> answer(listener.accept(), delayMillis));
        Socket socket = new Socket();
        if (swapsPorts) socket.bind(null);
        socket.connect(listener.getLocalSocketAddress());
        socket.setTcpNoDelay(true);
        return socket;
    }

    /** Linux gives such ports to outgoing connections, and odd ones to sockets that are bound first. */
    static ServerSocket listenOnAnEvenPort() throws IOException {
        for (int port = 40_002; ; port += 2) {
            try {
                return new ServerSocket(port, 1, InetAddress.getLoopbackAddress());
            } catch (java.net.BindException taken) {
                if (port > 50_000) throw taken;
            }
        }
    }

    static void answer(Socket socket, int delayMillis) throws Exception {
        while (socket.getInputStream().read() >= 0) {
            // A sleep of 0 yields, which on a busy machine takes long enough to be a fault.
            if (delayMillis > 0) Thread.sleep(delayMillis);
            socket.getOutputStream().write(0);
        }
    }

    static void repeat(int threads, Work work) {
        for (int i = 0; i < threads; i++) {
            daemon(() -> {
                try {
                    while (true) work.run();
                } catch (Exception error) {
                    error.printStackTrace();
                }
            }).start();
        }
    }

    static Thread daemon(Runnable task) {
        Thread thread = new Thread(task);
        thread.setDaemon(true);
        return thread;
    }
}

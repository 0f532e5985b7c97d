package workloads;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.channels.Selector;
import java.util.Timer;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinPool;

/** Threads that keep one stack. Only those whose names say so are stuck, and none is deadlocked. */
public final class Standstill {
    private static final Object LOCK = new Object();

    public static void main(String[] arguments) throws Exception {
        ServerSocket silent = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
        Threads.start("stuck-reader", () -> readReply(silent.getLocalPort()));
        Threads.awaitState(Threads.start("stuck-holder", Standstill::awaitAnswer), Thread.State.WAITING);
        Threads.start("stuck-behind", Standstill::enter);

        Threads.start("acceptor", () -> new ServerSocket(0, 1, InetAddress.getLoopbackAddress()).accept());
        Threads.start("selector", () -> Selector.open().select());
        Threads.start("ticker", Standstill::tick);
        Executors.newFixedThreadPool(1).execute(() -> {});
        Executors.newScheduledThreadPool(1).execute(() -> {});
        new ForkJoinPool(1).execute(() -> {});
        new Timer("timer");
        Thread.sleep(3000);
        silent.close();
        System.exit(0);
    }

    private static void readReply(int port) {
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
            socket.getInputStream().read();
        } catch (IOException closed) {
            // The program is ending.
        }
    }

    private static void awaitAnswer() {
        synchronized (LOCK) {
            new CompletableFuture<Void>().join();
        }
    }

    private static void enter() {
        synchronized (LOCK) {
            LOCK.notify();
        }
    }

    private static void tick() throws InterruptedException {
        while (true) {
            Thread.sleep(50);
        }
    }
}

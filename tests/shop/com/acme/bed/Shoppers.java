package com.acme.bed;

import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;

/** The load: 200 requests a second at random times, or fewer once every shopper is waiting for an answer. */
final class Shoppers {
    private static final int SHOPPERS = 64;
    private static final double MEAN_GAP_NANOS = 1e9 * SHOPPERS / 200;

    static void start(int port) {
        for (int i = 0; i < SHOPPERS; i++) {
            Random random = new Random(i * 0x9E3779B97F4A7C15L);
            new Thread(() -> browse(port, random)).start();
        }
    }

    private static void browse(int port, Random random) {
        for (long due = System.nanoTime(); ; ) {
            due = Math.max(System.nanoTime(), due + (long) (random.nextExponential() * MEAN_GAP_NANOS));
            LockSupport.parkNanos(due - System.nanoTime());
            fetch(URI.create("http://127.0.0.1:" + port + nextPath(random)));
        }
    }

    private static String nextPath(Random random) {
        int dice = random.nextInt(100);
        if (dice < 55) return "/products/" + random.nextInt(2000);
        if (dice < 75) return "/search/" + random.nextInt(256);
        if (dice < 90) return "/checkout/" + random.nextInt(10_000);
        if (dice < 98) return "/orders/" + random.nextInt(100);
        return "/reports/" + random.nextInt(100);
    }

    private static void fetch(URI page) {
        try {
            HttpURLConnection connection = (HttpURLConnection) page.toURL().openConnection(Proxy.NO_PROXY);
            connection.setReadTimeout(5000);
            try (InputStream body = connection.getInputStream()) {
                body.readAllBytes();
            }
        } catch (IOException e) {
            // The shopper gives up on this page. The shop counts its own failures.
        }
    }
}

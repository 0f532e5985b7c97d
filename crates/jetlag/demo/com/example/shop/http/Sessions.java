package com.example.shop.http;

import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Base64;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

public final class Sessions {
    private static final long LIFETIME_NANOS = 2_000_000_000L;

    private final Lock lock = new ReentrantLock();
    private final Map<String, Long> lastSeen = new HashMap<>();

    void authenticate(Request request) {
        String token = sign(request.customer);
        lock.lock();
        try {
            lastSeen.put(token, System.nanoTime());
        } finally {
            lock.unlock();
        }
    }

    /** Holds requests up for a moment: a little contention, to compare the planted one with. */
    public void expire() {
        lock.lock();
        try {
            long now = System.nanoTime();
            lastSeen.values().removeIf(seen -> now - seen > LIFETIME_NANOS);
            Thread.sleep(30);
        } catch (InterruptedException stopped) {
            Thread.currentThread().interrupt();
        } finally {
            lock.unlock();
        }
    }

    private static String sign(int customer) {
        try {
            MessageDigest digest = MessageDigest.getInstance("SHA-256");
            byte[] token = ("customer-" + customer).getBytes(StandardCharsets.UTF_8);
            for (int round = 0; round < 200; round++) {
                token = digest.digest(token);
            }
            return Base64.getEncoder().encodeToString(token);
        } catch (NoSuchAlgorithmException error) {
            throw new IllegalStateException(error);
        }
    }
}

package com.acme.shop.catalog;

import static com.acme.truth.Incident.CALL_UNDER_LOCK;
import static com.acme.truth.Incident.ONE_SLOW_IN_A_HUNDRED;

import com.acme.shop.partners.Partner;
import com.acme.truth.Truth;
import java.io.IOException;
import java.io.InputStream;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

final class Prices {
    private static final Lock LOCK = new ReentrantLock();
    private static int rate;
    private static long staleAtNanos = System.nanoTime();

    static int of(Product product) throws Exception {
        if (ONE_SLOW_IN_A_HUNDRED.isOn() && product.id() % 100 == 0) retryLater();
        return product.cents() * exchangeRate();
    }

    private static void retryLater() throws InterruptedException {
        try (var truth = Truth.of(ONE_SLOW_IN_A_HUNDRED)) {
            Thread.sleep(300);
        }
    }

    private static int exchangeRate() throws IOException {
        try (var truth = Truth.of(CALL_UNDER_LOCK)) {
            LOCK.lock();
        }
        try {
            if (System.nanoTime() > staleAtNanos) {
                try (InputStream answer = Partner.uri("/currencies").toURL().openStream()) {
                    rate = Integer.parseInt(new String(answer.readAllBytes()));
                }
                staleAtNanos = System.nanoTime() + 500_000_000;
            }
            return rate;
        } finally {
            LOCK.unlock();
        }
    }
}

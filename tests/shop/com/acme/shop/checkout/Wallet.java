package com.acme.shop.checkout;

import static com.acme.truth.Incident.MONITOR_DEADLOCK;

import com.acme.truth.Truth;
import java.util.concurrent.CountDownLatch;

final class Wallet {
    private static final CountDownLatch BOTH_BEGUN = new CountDownLatch(2);
    private int cents;

    synchronized void transfer(Wallet other) throws InterruptedException {
        BOTH_BEGUN.countDown();
        BOTH_BEGUN.await();
        try (var truth = Truth.of(MONITOR_DEADLOCK)) {
            synchronized (other) {
                cents--;
                other.cents++;
            }
        }
    }
}

package com.acme.shop.checkout;

import static com.acme.truth.Incident.LOCK_DEADLOCK;

import com.acme.truth.Truth;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

final class Shelf {
    private static final CountDownLatch BOTH_BEGUN = new CountDownLatch(2);
    private final Lock lock = new ReentrantLock();

    void move(Shelf other) throws InterruptedException {
        lock.lock();
        try {
            BOTH_BEGUN.countDown();
            BOTH_BEGUN.await();
            try (var truth = Truth.of(LOCK_DEADLOCK)) {
                other.lock.lock();
            }
            other.lock.unlock();
        } finally {
            lock.unlock();
        }
    }
}

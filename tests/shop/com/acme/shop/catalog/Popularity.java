package com.acme.shop.catalog;

import static com.acme.truth.Incident.SHORT_LOCK_WAITS;

import com.acme.truth.Truth;
import java.util.concurrent.locks.LockSupport;

final class Popularity {
    private static final int[] VIEWS = new int[2000];

    static int visit(Product product) {
        int views = 0;
        for (int related = 0; related < 24; related++) views += count((product.id() + related) % VIEWS.length);
        return views;
    }

    private static int count(int id) {
        Truth.Span wait = Truth.of(SHORT_LOCK_WAITS);
        synchronized (VIEWS) {
            wait.close();
            // As long as a write to a fast disk would take.
            if (SHORT_LOCK_WAITS.isOn()) LockSupport.parkNanos(200_000);
            return ++VIEWS[id];
        }
    }
}

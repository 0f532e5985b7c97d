package com.example.shop.checkout;

import java.util.HashMap;
import java.util.Map;

public final class Inventory {
    private final Map<Integer, Integer> reserved = new HashMap<>();

    /** The contended lock: one for all products, and held while the journal is written. */
    int reserve(int product) throws InterruptedException {
        synchronized (this) {
            int count = reserved.merge(product, 1, Integer::sum);
            writeJournal();
            return count;
        }
    }

    /** Stands in for a slow disk. */
    private void writeJournal() throws InterruptedException {
        Thread.sleep(25);
    }
}

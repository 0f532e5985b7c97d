package com.acme.shop.orders;

import static com.acme.truth.Incident.POOL_WAITS_FOR_ITSELF;

import com.acme.truth.Truth;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

final class Invoices {
    private static final ExecutorService PRINTERS = Executors.newFixedThreadPool(POOL_WAITS_FOR_ITSELF.isOn() ? 2 : 16);

    static int countPages(List<Orders.Line> lines) throws Exception {
        try {
            return PRINTERS.submit(() -> layOut(lines)).get(1, TimeUnit.SECONDS);
        } catch (TimeoutException e) {
            return 0;
        }
    }

    /** Waits for a task of its own pool, which never runs once every printer is doing the same. */
    private static int layOut(List<Orders.Line> lines) throws Exception {
        if (!POOL_WAITS_FOR_ITSELF.isOn()) return lines.size() / 40;
        try (var truth = Truth.of(POOL_WAITS_FOR_ITSELF)) {
            Thread.sleep(100);
            return PRINTERS.submit(() -> lines.size() / 40).get();
        }
    }
}

package com.acme.truth;

import static com.acme.truth.Measure.*;

import java.util.List;
import java.util.Locale;

/** Each incident, with the answer that an engineer would want: the kinds of finding that fit, and the method to fix. */
public enum Incident {
    HEALTHY("", null, NOTHING),

    BACKTRACKING_REGEX("cpu_hotspot", "checkout.Coupons.isValid", CPU_TIME),
    MAPPER_PER_REQUEST("cpu_hotspot allocation_pressure", "web.Json.render", CPU_TIME),
    DEBUG_LOGGING("cpu_hotspot allocation_pressure", "support.Audit.trace", CPU_TIME, "-Dshop.logging=debug"),
    EXCEPTION_STORM("exception_storm", "catalog.Attributes.asNumber", EXCEPTIONS),
    STRING_CHURN("allocation_pressure", "catalog.Search.describe", ALLOCATED_BYTES),
    EXPLICIT_GC("gc_pauses", "orders.Reports.releaseMemory", PAUSE_TIME),

    SLOW_QUERY("io_wait", "orders.Orders.history", IO_TIME),
    QUERY_DRAINS_POOL("pool_exhaustion", "orders.Reports.salesByProduct", IO_TIME),
    QUERY_PER_ROW("io_wait repeated_calls", "orders.Orders.productName", IO_TIME),
    SLOW_URL_CONNECTION("io_wait", "partners.Taxes.rate", IO_TIME),
    SLOW_BLOCKING_CALL("io_wait", "partners.Payments.charge", IO_TIME),
    SLOW_ASYNC_CALL("io_wait", "partners.Shipping.cheapest", IO_TIME),
    SLOW_NETTY_CALL("io_wait", "partners.Warehouse.stock", IO_TIME),
    ONE_SLOW_IN_A_HUNDRED("tail_latency", "catalog.Prices.retryLater", WALL_TIME),

    SHORT_LOCK_WAITS("lock_contention", "catalog.Popularity.count", LOCK_TIME),
    CALL_UNDER_LOCK("lock_contention", "catalog.Prices.exchangeRate", LOCK_TIME),
    MONITOR_DEADLOCK("deadlock", "checkout.Wallet.transfer", DEADLOCKED_THREADS),
    LOCK_DEADLOCK("deadlock", "checkout.Shelf.move", DEADLOCKED_THREADS),
    POOL_WAITS_FOR_ITSELF("deadlock pool_exhaustion", "orders.Invoices.layOut", WALL_TIME),

    MAP_LEAK_G1("heap_growth", "web.Sessions.remember", HEAP_BYTES),
    MAP_LEAK_ZGC("heap_growth", "web.Sessions.remember", HEAP_BYTES, "-XX:+UseZGC"),
    DIRECT_BUFFER_LEAK_G1("native_growth", "catalog.Images.stage", NATIVE_BYTES),
    DEFLATER_LEAK_ZGC("native_growth", "web.Compression.deflate", NATIVE_BYTES, "-XX:+UseZGC"),

    STARVED_HOST("cpu_starvation", null, RUN_QUEUE_TIME),
    SLOW_START("slow_startup", "catalog.Catalog.preload", WALL_TIME);

    private static final Incident CURRENT = named(System.getProperty("shop.incident", "healthy"));

    public final List<String> kinds;
    /** Null where no method is at fault. */
    public final String method;
    public final Measure measure;
    public final List<String> options;

    Incident(String kinds, String method, Measure measure, String... options) {
        this.kinds = kinds.isEmpty() ? List.of() : List.of(kinds.split(" "));
        this.method = method == null ? null : "com.acme.shop." + method;
        this.measure = measure;
        this.options = List.of(options);
    }

    public static Incident named(String label) {
        for (Incident incident : values()) {
            if (incident.label().equals(label)) return incident;
        }
        throw new IllegalArgumentException("There is no incident " + label + ". --list names them all.");
    }

    public String label() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    public boolean isOn() {
        return this == CURRENT;
    }
}

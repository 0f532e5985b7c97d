package com.acme.truth;

/** What the shop measures of an incident. Times are nanoseconds, summed over threads. */
public enum Measure {
    NOTHING,
    CPU_TIME,
    LOCK_TIME,
    IO_TIME,
    WALL_TIME,
    RUN_QUEUE_TIME,
    PAUSE_TIME,
    ALLOCATED_BYTES,
    HEAP_BYTES,
    NATIVE_BYTES,
    EXCEPTIONS,
    DEADLOCKED_THREADS,
}

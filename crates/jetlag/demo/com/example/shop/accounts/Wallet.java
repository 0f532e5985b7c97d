package com.example.shop.accounts;

import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

/** Guarded by {@link #lock}. */
public final class Wallet {
    final Lock lock = new ReentrantLock();
    long balanceCents;
    long points;
}

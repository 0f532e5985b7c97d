package com.example.shop.accounts;

public final class Refunds {
    private final Runnable betweenLocks;

    public Refunds(Runnable betweenLocks) {
        this.betweenLocks = betweenLocks;
    }

    /** One half of the deadlock: first the order, then the wallet. */
    public void refund(Order order, Wallet wallet) {
        synchronized (order) {
            betweenLocks.run();
            wallet.lock.lock();
            try {
                wallet.balanceCents += order.totalCents;
                order.status = "refunded";
            } finally {
                wallet.lock.unlock();
            }
        }
    }
}

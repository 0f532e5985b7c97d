package com.example.shop.accounts;

public final class Loyalty {
    private final Runnable betweenLocks;

    public Loyalty(Runnable betweenLocks) {
        this.betweenLocks = betweenLocks;
    }

    /** The other half of the deadlock: first the wallet, then the order. */
    public void awardPoints(Wallet wallet, Order order) {
        wallet.lock.lock();
        try {
            betweenLocks.run();
            synchronized (order) {
                wallet.points += order.totalCents / 100;
            }
        } finally {
            wallet.lock.unlock();
        }
    }
}

package com.example.shop.accounts;

/** Guarded by its own monitor. */
public final class Order {
    final int number;
    final int totalCents;
    String status = "paid";

    public Order(int number, int totalCents) {
        this.number = number;
        this.totalCents = totalCents;
    }

    public synchronized String status() {
        return "Order " + number + " is " + status;
    }
}

package com.acme.shop.checkout;

import static com.acme.truth.Incident.LOCK_DEADLOCK;
import static com.acme.truth.Incident.MONITOR_DEADLOCK;

import com.acme.shop.partners.Payments;
import com.acme.shop.partners.Shipping;
import com.acme.shop.partners.Taxes;
import com.acme.shop.partners.Warehouse;
import com.acme.shop.support.Database;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.concurrent.atomic.AtomicInteger;

public final class Checkout {
    private static final Wallet[] WALLETS = {new Wallet(), new Wallet()};
    private static final Shelf[] SHELVES = {new Shelf(), new Shelf()};
    private static final AtomicInteger PLACED = new AtomicInteger();

    record Receipt(int order, boolean hasDiscount, int stock, int cents) { }

    public static Receipt place(int order) throws Exception {
        // Two customers send each other a gift at the same moment.
        int turn = PLACED.getAndIncrement();
        if (turn < 2 && MONITOR_DEADLOCK.isOn()) WALLETS[turn].transfer(WALLETS[1 - turn]);
        if (turn < 2 && LOCK_DEADLOCK.isOn()) SHELVES[turn].move(SHELVES[1 - turn]);

        boolean hasDiscount = Coupons.isValid("SPRINGSALE" + (10_000_000 + order) + "!");
        int stock = Warehouse.stock(order);
        int cents = Payments.charge(Taxes.rate(order) + Shipping.cheapest(order));
        save(order);
        return new Receipt(order, hasDiscount, stock, cents);
    }

    private static void save(int order) throws SQLException {
        try (Connection connection = Database.connect();
             PreparedStatement update = connection.prepareStatement("UPDATE orders SET product = MOD(product + 1, 2000) WHERE id = ?")) {
            update.setInt(1, order);
            update.executeUpdate();
        }
    }
}

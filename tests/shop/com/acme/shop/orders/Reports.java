package com.acme.shop.orders;

import static com.acme.truth.Incident.EXPLICIT_GC;
import static com.acme.truth.Incident.QUERY_DRAINS_POOL;

import com.acme.shop.support.Database;
import com.acme.truth.Truth;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Map;
import java.util.TreeMap;

public final class Reports {
    public static Map<Integer, Integer> page(int customer) throws SQLException {
        try (Connection connection = Database.connect()) {
            return salesByProduct(connection, customer);
        } finally {
            if (EXPLICIT_GC.isOn()) releaseMemory();
        }
    }

    private static Map<Integer, Integer> salesByProduct(Connection connection, int customer) throws SQLException {
        String sql = "SELECT product, COUNT(*) FROM orders WHERE customer = ? GROUP BY product" + Database.STALL;
        try (var truth = Truth.of(QUERY_DRAINS_POOL); PreparedStatement query = connection.prepareStatement(sql)) {
            query.setInt(1, customer);
            query.setInt(2, QUERY_DRAINS_POOL.isOn() ? 4000 : 0);
            Map<Integer, Integer> sales = new TreeMap<>();
            for (ResultSet rows = query.executeQuery(); rows.next(); ) sales.put(rows.getInt(1), rows.getInt(2));
            return sales;
        }
    }

    private static void releaseMemory() {
        System.gc();
    }
}

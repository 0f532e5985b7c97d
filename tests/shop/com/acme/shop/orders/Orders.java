package com.acme.shop.orders;

import static com.acme.truth.Incident.QUERY_PER_ROW;
import static com.acme.truth.Incident.SLOW_QUERY;

import com.acme.shop.support.Database;
import com.acme.truth.Truth;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

public final class Orders {
    record Line(int product, String name) { }

    record Page(List<Line> lines, int invoicePages) { }

    public static Page page(int customer) throws Exception {
        List<Line> lines;
        try (Connection connection = Database.connect()) {
            lines = history(connection, customer);
            if (QUERY_PER_ROW.isOn()) {
                for (int i = 0; i < lines.size(); i++) {
                    int product = lines.get(i).product();
                    lines.set(i, new Line(product, productName(connection, product)));
                }
            }
        }
        return new Page(lines, Invoices.countPages(lines));
    }

    private static List<Line> history(Connection connection, int customer) throws SQLException {
        String sql = "SELECT product, name FROM orders JOIN products ON products.id = product WHERE customer = ?" + Database.STALL;
        try (var truth = Truth.of(SLOW_QUERY); PreparedStatement query = connection.prepareStatement(sql)) {
            query.setInt(1, customer);
            query.setInt(2, SLOW_QUERY.isOn() ? 200 : 0);
            List<Line> lines = new ArrayList<>();
            for (ResultSet rows = query.executeQuery(); rows.next(); ) lines.add(new Line(rows.getInt(1), rows.getString(2)));
            return lines;
        }
    }

    private static String productName(Connection connection, int product) throws SQLException {
        try (var truth = Truth.of(QUERY_PER_ROW);
             PreparedStatement query = connection.prepareStatement("SELECT name, STALL(1) FROM products WHERE id = ?")) {
            query.setInt(1, product);
            ResultSet rows = query.executeQuery();
            rows.next();
            return rows.getString(1);
        }
    }
}

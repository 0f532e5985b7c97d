package com.acme.shop.catalog;

import static com.acme.truth.Incident.SLOW_START;

import com.acme.shop.partners.Partner;
import com.acme.shop.support.Database;
import com.acme.truth.Truth;
import java.io.IOException;
import java.io.InputStream;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

public final class Catalog {
    static final List<Product> PRODUCTS = new ArrayList<>();

    record Page(Product product, int price, int weight, int views, int imageBytes) { }

    public static void load() throws SQLException {
        try (Connection connection = Database.connect();
             ResultSet rows = connection.createStatement().executeQuery("SELECT * FROM products")) {
            while (rows.next()) PRODUCTS.add(productOf(rows));
        }
    }

    /** Fetches each description in turn, before the shop serves anything. */
    public static void preload() throws IOException {
        try (var truth = Truth.of(SLOW_START)) {
            for (Product product : PRODUCTS) {
                try (InputStream description = Partner.uri("/descriptions/" + product.id()).toURL().openStream()) {
                    description.readAllBytes();
                }
            }
        }
    }

    public static Page page(int id) throws Exception {
        Product product = find(id);
        return new Page(product, Prices.of(product), Attributes.weight(product), Popularity.visit(product), Images.stage());
    }

    private static Product find(int id) throws SQLException {
        try (Connection connection = Database.connect();
             PreparedStatement query = connection.prepareStatement("SELECT * FROM products WHERE id = ?")) {
            query.setInt(1, id);
            ResultSet rows = query.executeQuery();
            rows.next();
            return productOf(rows);
        }
    }

    private static Product productOf(ResultSet row) throws SQLException {
        return new Product(row.getInt("id"), row.getString("name"), row.getInt("cents"));
    }
}

package com.acme.shop.support;

import com.zaxxer.hikari.HikariDataSource;
import java.sql.Connection;
import java.sql.SQLException;

public final class Database {
    private static final HikariDataSource POOL = new HikariDataSource();

    static {
        POOL.setJdbcUrl(System.getProperty("shop.database"));
        POOL.setMaximumPoolSize(10);
    }

    public static Connection connect() throws SQLException {
        return POOL.getConnection();
    }
}

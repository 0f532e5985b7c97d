package com.acme.shop.support;

import com.zaxxer.hikari.HikariDataSource;
import java.sql.Connection;
import java.sql.SQLException;

public final class Database {
    /** Ends a query of two columns. It adds no row, and takes as many milliseconds as its parameter says. */
    public static final String STALL = " UNION ALL SELECT NULL, NULL FROM SYSTEM_RANGE(1, 1) WHERE STALL(?) = x";

    private static final HikariDataSource POOL = new HikariDataSource();

    static {
        POOL.setJdbcUrl(System.getProperty("shop.database"));
        POOL.setMaximumPoolSize(10);
    }

    public static Connection connect() throws SQLException {
        return POOL.getConnection();
    }
}

package com.acme.bed;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import org.h2.tools.Server;

/** H2, over TCP. */
public final class DatabaseServer {
    /** Returns the URL for JDBC. */
    static String start() throws SQLException {
        System.setProperty("h2.bindAddress", "127.0.0.1");
        try (Connection connection = DriverManager.getConnection("jdbc:h2:mem:shop;DB_CLOSE_DELAY=-1");
             Statement statement = connection.createStatement()) {
            statement.execute("""
                CREATE ALIAS STALL FOR 'com.acme.bed.DatabaseServer.stall';
                CREATE TABLE products(id INT PRIMARY KEY, name VARCHAR, cents INT) AS
                  SELECT x - 1, 'Product ' || RAWTOHEX(HASH('MD5', CAST(x AS VARCHAR))), 100 + x * 7 FROM SYSTEM_RANGE(1, 2000);
                CREATE TABLE orders(id INT PRIMARY KEY, customer INT, product INT) AS
                  SELECT x - 1, MOD(x, 100), MOD(x * 31, 2000) FROM SYSTEM_RANGE(1, 10000);
                CREATE INDEX ON orders(customer);
                """);
        }
        return "jdbc:h2:tcp://127.0.0.1:" + Server.createTcpServer("-tcpPort", "0").start().getPort() + "/mem:shop";
    }

    /** Makes a query slow without using the processors, which a real database would not share with the shop. */
    public static int stall(int millis) throws InterruptedException {
        if (millis > 0) Thread.sleep(millis);
        return 0;
    }
}

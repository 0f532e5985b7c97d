package workloads.traced;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;

/** Fills and queries an H2 database, and prints its answers and its own count of the calls. */
public class H2 {
    public static void main(String[] args) throws Exception {
        Linker.linkAll(Class.forName("org.h2.Driver"), "org/h2");
        try (Connection database = DriverManager.getConnection("jdbc:h2:mem:")) {
            database.createStatement().execute("create table line(id int primary key, price int);"
                    + "create alias taxed for 'workloads.traced.H2.taxed'");
            PreparedStatement insert = database.prepareStatement("insert into line values(?, ?)");
            int refused = 0;
            for (int row = 0; row < 2000; row++) {
                insert.setInt(1, row % 1900);
                insert.setInt(2, row * 7 % 100);
                Tally.add("org.h2.command.dml.Insert.update", 1);
                try {
                    insert.executeUpdate();
                } catch (SQLException duplicate) {
                    refused++;
                }
            }
            System.out.println("refused " + refused);
            System.out.println(total(database.prepareStatement("select sum(taxed(price)) from line where id < ?")));
        }
        Tally.print();
    }

    static long total(PreparedStatement query) throws SQLException {
        long total = 0;
        for (int line = 1; line <= 40; line++) {
            query.setInt(1, line * 10);
            Tally.add("org.h2.jdbc.JdbcPreparedStatement.executeQuery", 1);
            try (ResultSet result = query.executeQuery()) {
                while (result.next()) total += result.getLong(1);
            }
        }
        return total;
    }

    public static int taxed(int price) {
        Tally.add("org.h2.schema.FunctionAlias$JavaMethod.getValue", 1);
        return price * 6 / 5;
    }
}

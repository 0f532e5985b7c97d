package gate;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** JSON to objects and back, decimal sums, and string building. */
public class Invoices extends Program {
    final ObjectMapper mapper = new ObjectMapper();
    final List<Object> lines = new ArrayList<>();
    final byte[] json;

    public Invoices() throws Exception {
        for (int i = 0; i < 40; i++) {
            lines.add(mapper.readValue("{\"sku\":\"A-" + i + "\",\"count\":" + i + ",\"price\":\"12." + i + "\"}", Object.class));
        }
        json = mapper.writeValueAsBytes(lines);
    }

    long round(int size) throws Exception {
        return read() + total() + planted(size) + write();
    }

    long read() throws Exception {
        long count = 0;
        for (int i = 0; i < 15; i++) count += mapper.readValue(json, List.class).size();
        return count;
    }

    long total() {
        BigDecimal sum = BigDecimal.ZERO, rate = new BigDecimal("1.0725");
        for (int i = 0; i < 1500; i++) sum = sum.add(new BigDecimal("12." + i).multiply(rate).setScale(2, RoundingMode.HALF_EVEN));
        return sum.longValue();
    }

    long planted(int size) {
        long length = 0;
        for (int i = 0; i < size * 4; i++) length += ("Dear Customer " + i).replace("Customer", "Client").toLowerCase(Locale.ROOT).length();
        return length;
    }

    long write() throws Exception {
        long length = 0;
        for (int i = 0; i < 25; i++) length += mapper.writeValueAsBytes(lines).length;
        return length;
    }
}

package gate;

import java.io.UnsupportedEncodingException;
import java.net.URLDecoder;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Parses an access log with regular expressions, and counts its fields. */
public class Logs extends Program {
    static final Pattern REQUEST = Pattern.compile("\"(GET|POST) (\\S+)\" (\\d{3})");
    static final Pattern ADDRESS = Pattern.compile("\\d+\\.\\d+\\.\\d+\\.\\d+");
    final String[] lines = new String[200];

    public Logs() {
        for (int i = 0; i < lines.length; i++) {
            lines[i] = "2024-05-01T10:15:" + (10 + i % 50) + "Z 10.0.3." + i + " \"GET /find?q=red%20shoe" + i % 37 + "\" 200";
        }
    }

    long round(int size) throws Exception {
        return times() + planted(size) + mask() + decode() + count();
    }

    long times() {
        long sum = 0;
        for (String line : lines) sum += Instant.parse(line.substring(0, 20)).getEpochSecond();
        return sum;
    }

    long planted(int size) {
        long length = 0;
        for (int i = 0; i < size; i++) {
            Matcher request = REQUEST.matcher(lines[i % lines.length]);
            if (request.find()) length += request.group(2).length();
        }
        return length;
    }

    long mask() {
        long length = 0;
        for (String line : lines) length += ADDRESS.matcher(line).replaceAll("hidden").length();
        return length;
    }

    long decode() throws UnsupportedEncodingException {
        long length = 0;
        for (String line : lines) length += URLDecoder.decode(line, "UTF-8").length();
        return length;
    }

    long count() {
        Map<String, Integer> counts = new HashMap<>();
        for (String line : lines) {
            for (String field : line.split(" ")) counts.merge(field, 1, Integer::sum);
        }
        return counts.size();
    }
}

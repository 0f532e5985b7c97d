package com.example.shop.http;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.zip.GZIPOutputStream;

final class Responses {
    private static final Pattern SPECIAL = Pattern.compile("[\"\\\\]");

    private Responses() {}

    static String toJson(List<?> items) {
        return items.stream().map(Responses::quote).collect(Collectors.joining(",", "[", "]"));
    }

    static byte[] compress(String body) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (OutputStream gzip = new GZIPOutputStream(bytes)) {
            gzip.write(body.getBytes(StandardCharsets.UTF_8));
        }
        return bytes.toByteArray();
    }

    private static String quote(Object item) {
        return '"' + SPECIAL.matcher(item.toString()).replaceAll("\\\\$0") + '"';
    }
}

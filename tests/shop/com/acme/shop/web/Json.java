package com.acme.shop.web;

import static com.acme.truth.Incident.MAPPER_PER_REQUEST;

import com.acme.truth.Truth;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.util.List;

final class Json {
    private static final ObjectMapper SHARED = new ObjectMapper();

    record Link(String title, String path) { }

    record Page(Object content, List<Object> menu) { }

    static byte[] render(Object content) throws IOException {
        try (var truth = Truth.of(MAPPER_PER_REQUEST)) {
            Object[] menu = new Object[24];
            for (int i = 0; i < menu.length; i++) {
                ObjectMapper mapper = MAPPER_PER_REQUEST.isOn() ? new ObjectMapper() : SHARED;
                menu[i] = mapper.valueToTree(new Link("Aisle " + i, "/search/" + i));
            }
            return SHARED.writeValueAsBytes(new Page(content, List.of(menu)));
        }
    }
}

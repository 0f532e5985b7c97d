package com.example.shop.http;

import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

public final class Router {
    public interface Handler {
        List<?> handle(Request request) throws IOException, InterruptedException;
    }

    private final Map<String, Handler> routes = new HashMap<>();
    private final Sessions sessions;

    public Router(Sessions sessions) {
        this.sessions = sessions;
    }

    public void add(String path, Handler handler) {
        routes.put(path, handler);
    }

    public byte[] dispatch(Request request) {
        try {
            sessions.authenticate(request);
            return Responses.compress(Responses.toJson(routes.get(request.path).handle(request)));
        } catch (IOException | InterruptedException error) {
            throw new IllegalStateException("Could not serve " + request.path, error);
        }
    }
}

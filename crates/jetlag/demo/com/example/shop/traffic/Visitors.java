package com.example.shop.traffic;

import com.example.shop.http.Request;
import com.example.shop.http.Router;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;

/** Keeps a number of requests under way, which loads a fast machine as much as a slow one. */
public final class Visitors {
    private static final String[] QUERIES = {
        "waterprof hiking boots for winter", "stainles steel coffee grinder", "wireles noise canceling headfones",
    };

    private final Executor workers;
    private final Router router;
    private final String path;
    private final AtomicInteger underWay = new AtomicInteger();
    private int sent;

    public Visitors(Executor workers, Router router, String path) {
        this.workers = workers;
        this.router = router;
        this.path = path;
    }

    public void topUpTo(int wanted) {
        while (underWay.get() < wanted) {
            underWay.incrementAndGet();
            sent++;
            Request request = new Request(path, sent % 500, QUERIES[sent % QUERIES.length]);
            workers.execute(() -> visit(request));
        }
    }

    private void visit(Request request) {
        try {
            router.dispatch(request);
        } finally {
            underWay.decrementAndGet();
        }
    }
}

package com.acme.shop.web;

import com.acme.shop.catalog.Catalog;
import com.acme.shop.catalog.Search;
import com.acme.shop.checkout.Checkout;
import com.acme.shop.orders.Orders;
import com.acme.shop.orders.Reports;
import com.acme.shop.support.Audit;
import com.acme.truth.Truth;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;

public final class Storefront extends HttpServlet {
    @Override
    protected void doGet(HttpServletRequest request, HttpServletResponse response) throws IOException {
        byte[] body;
        try {
            String[] path = request.getPathInfo().split("/");
            Sessions.remember(request.getRequestId());
            Audit.trace(request.getPathInfo());
            body = Compression.deflate(Json.render(page(path[1], Integer.parseInt(path[2]))));
        } catch (Exception e) {
            Truth.countRequest(true);
            Audit.failure(request.getPathInfo(), e);
            response.sendError(HttpServletResponse.SC_INTERNAL_SERVER_ERROR);
            return;
        }
        response.setContentType("application/json");
        response.setHeader("Content-Encoding", "deflate");
        response.getOutputStream().write(body);
        Truth.countRequest(false);
    }

    private static Object page(String name, int id) throws Exception {
        return switch (name) {
            case "products" -> Catalog.page(id);
            case "search" -> Search.find(Integer.toHexString(id));
            case "checkout" -> Checkout.place(id);
            case "orders" -> Orders.page(id);
            case "reports" -> Reports.page(id);
            default -> throw new IllegalArgumentException(name);
        };
    }
}

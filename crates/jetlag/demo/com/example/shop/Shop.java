package com.example.shop;

import com.example.shop.accounts.Loyalty;
import com.example.shop.accounts.Order;
import com.example.shop.accounts.Refunds;
import com.example.shop.accounts.Wallet;
import com.example.shop.checkout.Checkout;
import com.example.shop.checkout.Inventory;
import com.example.shop.checkout.PaymentGateway;
import com.example.shop.checkout.ShippingRates;
import com.example.shop.http.Router;
import com.example.shop.http.Sessions;
import com.example.shop.partners.Partner;
import com.example.shop.reports.SalesReport;
import com.example.shop.search.Catalog;
import com.example.shop.search.Search;
import com.example.shop.traffic.Pools;
import com.example.shop.traffic.Visitors;
import java.io.IOException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Phaser;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/**
 * A small shop with five planted problems. It is written in Java 8, so that any JDK can run it.
 *
 * <ul>
 *   <li>CPU: {@code FuzzyMatcher.editDistance} compares each query with the whole catalog.
 *   <li>Lock: {@code Inventory.reserve} writes its journal while holding the one lock.
 *   <li>I/O: {@code PaymentGateway.charge} waits for a slow provider.
 *   <li>Allocation: {@code SalesReport.renderCsv} copies the report once for every row.
 *   <li>Deadlock: {@code Refunds.refund} and {@code Loyalty.awardPoints} lock in opposite orders.
 * </ul>
 */
public final class Shop {
    private static final long OPEN_MILLIS = 8500;

    private final ScheduledExecutorService scheduler = Pools.scheduled("scheduler", 2);
    private final Catalog catalog = new Catalog(4000);
    private final Sessions sessions = new Sessions();
    private final Router router = new Router(sessions);

    public static void main(String[] arguments) throws Exception {
        Shop shop = new Shop();
        shop.addRoutes();
        System.out.println("The shop is open.");
        shop.scheduleJobs();
        shop.scheduleRefund();
        shop.serve(arguments.length > 0 && arguments[0].equals("--stay-open"));
    }

    private void addRoutes() throws IOException {
        PaymentGateway payments = new PaymentGateway(Partner.start("payment-provider", 160));
        // Slow enough for the JDK to record the wait, and too quick to be a problem.
        ShippingRates shipping = new ShippingRates(Partner.start("shipping-provider", 10));
        Checkout checkout = new Checkout(new Inventory(), shipping, payments);
        Search search = new Search(catalog);
        router.add("/search", search::find);
        router.add("/products", catalog::bestSellers);
        router.add("/cart", checkout::addToCart);
        router.add("/pay", checkout::pay);
    }

    private void scheduleJobs() {
        SalesReport report = new SalesReport(catalog);
        ExecutorService exporters = Pools.fixed("report-exporter", 2);
        for (long start : new long[] {1500, 4200, 6600}) {
            Runnable export = () -> exporters.execute(() -> report.exportFor(550));
            scheduler.scheduleAtFixedRate(export, start, OPEN_MILLIS, TimeUnit.MILLISECONDS);
        }
        scheduler.scheduleWithFixedDelay(sessions::expire, 300, 700, TimeUnit.MILLISECONDS);
        Pools.fixed("mail-sender", 3);
    }

    private void scheduleRefund() {
        Order order = new Order(4711, 12900);
        Wallet wallet = new Wallet();
        // What is bad luck in production has to happen on every run here.
        Phaser badLuck = new Phaser(2);
        Refunds refunds = new Refunds(badLuck::arriveAndAwaitAdvance);
        Loyalty loyalty = new Loyalty(badLuck::arriveAndAwaitAdvance);
        ExecutorService refundWorkers = Pools.fixed("refund-worker", 1);
        ExecutorService loyaltyWorkers = Pools.fixed("loyalty-worker", 1);
        ExecutorService trackers = Pools.fixed("order-tracker", 1);
        at(2500, () -> refundWorkers.execute(() -> refunds.refund(order, wallet)));
        at(2500, () -> loyaltyWorkers.execute(() -> loyalty.awardPoints(wallet, order)));
        at(3500, () -> trackers.execute(order::status));
    }

    private void serve(boolean staysOpen) throws InterruptedException {
        Visitors searching = new Visitors(Pools.fixed("http-search", 4), router, "/search");
        Visitors browsing = new Visitors(Pools.fixed("http-catalog", 4), router, "/products");
        Visitors shopping = new Visitors(Pools.fixed("http-cart", 6), router, "/cart");
        Visitors paying = new Visitors(Pools.fixed("http-payment", 4), router, "/pay");
        long opened = System.nanoTime();
        for (long now = 0; staysOpen || now < OPEN_MILLIS; now = (System.nanoTime() - opened) / 1_000_000) {
            boolean rush = now % OPEN_MILLIS > 3000 && now % OPEN_MILLIS < 6000;
            searching.topUpTo(rush ? 2 : 1);
            browsing.topUpTo(1);
            shopping.topUpTo(rush ? 6 : 3);
            paying.topUpTo(rush ? 4 : 2);
            Thread.sleep(10);
        }
    }

    private void at(long millis, Runnable job) {
        scheduler.schedule(job, millis, TimeUnit.MILLISECONDS);
    }
}

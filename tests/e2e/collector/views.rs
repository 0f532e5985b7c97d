//! One annotation on the running shop, and each view shows its planted problem.

use serde_json::Value;

use super::installation::Installation;
use super::services::annotate;
use crate::pods::fixture::Pod;
use crate::support::{list, named, number, string};

pub fn check(jetlag: &Installation, shop: &Pod) {
    let target = jetlag.target_with(shop, "disabled_by_metadata");
    assert_eq!(
        [&target["service"], &target["container"], &target["labels"]["version"]],
        ["storefront", "app", "7"]
    );
    annotate(shop, "profile-mode=continuous startup-delay=1h");
    jetlag.target_with(shop, "startup_delay");
    annotate(shop, "startup-delay=0s");

    for (kind, method) in [
        ("cpu", "search.FuzzyMatcher.editDistance"),
        ("lock", "checkout.Inventory.reserve"),
        ("io", "checkout.PaymentGateway.charge"),
        ("alloc", "reports.SalesReport.renderCsv"),
    ] {
        jetlag.wait_for_method(shop, &format!("kind={kind}"), &format!("com.example.shop.{method}"));
    }
    assert_eq!(jetlag.view("top", shop, "")["source"], "Jetlag's agent");
    assert!(!shop.shell("cat /proc/1/task/*/comm").contains("JFR"), "the JDK's recorder is off by default");
    jetlag.wait_for_method(shop, "kind=holder", "com.example.shop.checkout.Inventory.writeJournal");
    let wall = jetlag.view("top", shop, "kind=wall&limit=8");
    named(&wall["rows"], "com.example.shop.checkout.PaymentGateway.charge");
    let gc = jetlag.view("gc", shop, "");
    assert!(number(&gc["collections"]) >= 3.0 && number(&gc["total_pause_ns"]) > 0.0, "{gc}");

    // A busy node never lets the shop reach its limit, so the kernel's count says what to expect.
    let throttled_periods = || shop.shell("grep nr_throttled /sys/fs/cgroup/cpu/cpu.stat");
    let before = throttled_periods();
    std::thread::sleep(std::time::Duration::from_secs(2));
    let least = if throttled_periods() == before { 0.0 } else { f64::MIN_POSITIVE };
    jetlag.view_that("overview", shop, "", |view| {
        list(&view["cpu_throttled"]).iter().any(|share| share.as_f64() >= Some(least))
    });

    let deadlocks = jetlag.view_that("deadlocks", shop, "", |view| !list(&view["cycles"]).is_empty());
    let refund = named(&deadlocks["cycles"][0]["threads"], "refund-worker-1");
    assert_eq!(refund["method"], "com.example.shop.accounts.Refunds.refund");

    let is_planted = |method: &Value| string(&method["name"]).ends_with("FuzzyMatcher.editDistance");
    let threads = jetlag.view("timeline/threads", shop, "since=-1m");
    let pool = list(&named(&threads["pools"], "http-search-*")["threads"]);
    let rows: String = pool.iter().map(|thread| format!("&row={}", string(&thread["key"]))).collect();
    let timeline = jetlag.view("timeline", shop, &format!("since=-1m{rows}"));
    assert!(list(&timeline["methods"]).iter().any(is_planted), "{}", timeline["methods"]);
    assert_eq!(shop.get("{.status.containerStatuses[0].restartCount}"), "0");
}

//! What `explain` says of a real heap that grows, and of the errors that a JVM creates.

use crate::record::target::{newest_jdk, some_jdks};
use crate::support::*;

#[test]
fn a_real_leak_is_never_laid_on_the_method_that_keeps_nothing() {
    let jdk = newest_jdk();
    let workload = Workload::compile(jdk, "Hoard").set("jdk.OldObjectSample", "enabled", "true");
    let mut collectors = vec![("-XX:+UseSerialGC", true)];
    collectors.extend((jdk.version >= 24).then_some(("-XX:+UseZGC", false)));
    collectors.extend(
        is_long_form()
            .then_some([("-XX:+UseG1GC", true), ("-XX:+UseParallelGC", true)])
            .into_iter()
            .flatten(),
    );
    for (collector, has_survivors) in collectors {
        let young = if has_survivors { "-Xmn16m" } else { "-XX:SoftMaxHeapSize=128m" };
        stdout(workload.java(&[RECORD, collector, young]).arg("96"));
        let view = json("explain", workload.recording());
        let found = list(&view["findings"]).iter().find(|finding| finding["kind"] == "heap_growth");
        let method = &found.unwrap_or_else(|| panic!("{collector}: {view:#}"))["method"];
        let may_be_unknown = !has_survivors || jdk.version == 8;
        assert!(
            *method == "workloads.Hoard.keep" || (method.is_null() && may_be_unknown),
            "{collector}: {view:#}"
        );
    }
}

#[test]
fn an_error_counts_once() {
    for jdk in some_jdks() {
        let workload = Workload::compile(jdk, "Extremes");
        let view = json("explain", workload.record(&["errors"]));
        let found = list(&view["findings"]).iter().find(|finding| finding["kind"] == "exception_storm");
        let detail = string(&found.unwrap_or_else(|| panic!("{view:#}"))["detail"]);
        let created: u64 = detail.split(' ').nth(3).unwrap().replace(',', "").parse().unwrap();
        // The JDK creates a few of its own.
        assert!((20_000..20_200).contains(&created), "{detail}");
    }
}

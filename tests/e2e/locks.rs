//! Which waits are lock contention.

use crate::support::*;

#[test]
fn a_reentrant_lock_is_contention_and_pools_conditions_and_latches_are_not() {
    for jdk in jdks() {
        let workload = Workload::compile(jdk, "Waits");
        let output = stdout(&mut workload.java(&[RECORD]));
        let waited = output.lines().find_map(|line| line.strip_prefix("waited_ns=")).unwrap();
        let waited: f64 = waited.parse().unwrap();
        let recording = &workload.recording();
        assert!(number(&json("summary", recording)["events"]["jdk.ThreadPark"]) >= 8.0);

        // Under load, the JDK's own monitors may be contended too.
        let collapsed = text("export --format collapsed --kind lock", recording);
        let mut parks = collapsed.lines().filter(|stack| stack.contains("Unsafe.park"));
        assert!(parks.all(|stack| stack.contains("ReentrantLock.lock")), "{collapsed}");

        let locks = json("locks --thread contender", recording);
        assert!(string(&locks["rows"][0]["name"]).starts_with("java.util.concurrent.locks.ReentrantLock"));
        assert_eq!(locks["rows"][0]["method"]["name"], "workloads.Waits.contend");
        let total = number(&locks["rows"][0]["total"]);
        assert!(total > 450e6 && total < waited * 1.02, "{total} of a true {waited}");

        let threads = thread_rows(recording);
        assert!(number(&named(&threads, "idle-worker")["states"]["idle"]) > 0.0, "{threads}");
    }
}

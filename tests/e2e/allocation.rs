//! Allocation is charged to the code that allocated during the recording.

use crate::support::*;

#[test]
fn what_a_thread_allocated_before_the_recording_is_not_blamed_on_it() {
    for jdk in jdks() {
        let workload = Workload::compile(jdk, "EarlyAllocation");
        // Under its default collector, JDK 8 refills many TLABs without an event.
        stdout(&mut workload.java(&["-XX:+UseG1GC"]));
        let megabytes = |selection: &str| {
            number(&json(&format!("top --kind alloc --thread {selection}"), workload.recording())["total"])
                / 1e6
        };
        let (main, newcomer) = (megabytes("^main$"), megabytes("newcomer"));
        assert!(main < 100.0, "main has {main} MB of a true 20");
        assert!((300.0..500.0).contains(&newcomer), "newcomer has {newcomer} MB of a true 400");
    }
}

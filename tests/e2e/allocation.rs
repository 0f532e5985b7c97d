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

#[test]
fn the_total_from_tlab_events_is_what_the_thread_allocated() {
    let jdk = jdks().next().unwrap();
    let workload =
        Workload::compile(jdk, "EarlyAllocation").set("jdk.ObjectAllocationSample", "enabled", "false");
    // Code of this compiler refills its buffers without an event on JDK 8.
    stdout(&mut workload.java(&[
        "-XX:+UseParallelGC",
        "-XX:TieredStopAtLevel=1",
        "-XX:TLABSize=64k",
        "-XX:-ResizeTLAB",
    ]));
    let megabytes = number(&json("top --kind alloc --thread ^main$", workload.recording())["total"]) / 1e6;
    assert!((19.0..26.0).contains(&megabytes), "{megabytes} MB of a true 20, and the recorder's own few");
}

#[test]
#[ignore = "needs JDK 21"]
fn a_virtual_threads_only_sample_is_no_history_unless_it_is_its_carriers_first() {
    for jdk in jdks_from(21) {
        let workload = Workload::compile(jdk, "VirtualAllocation");
        stdout(&mut workload.java(&["-XX:+UseSerialGC", "-XX:TLABSize=32k", "-XX:-ResizeTLAB"]));
        let top =
            json("top --kind alloc --contains workloads.VirtualAllocation.request", workload.recording());
        let megabytes = number(&top["total"]) / 1e6;
        assert!((450.0..750.0).contains(&megabytes), "{megabytes} MB of a true 600");
    }
}

//! The agent's own samples of allocations and exceptions.

use super::*;

#[test]
fn each_size_of_object_has_its_share() {
    const MEBIBYTES: u32 = 600;
    for jdk in jdks_from(11) {
        let (workload, mut session) =
            (Workload::compile(jdk, "Sizes"), Session::new(Duration::from_millis(10)));
        // Hardly any is thinned out, so that a second's samples are enough.
        session.options.events = 100_000;
        stdout(workload.java(&["-XX:+UseG1GC", &session.launch_option()]).arg(MEBIBYTES.to_string()));
        let stacks = stacks("--kind alloc --subject long[]", session.folder.path());
        let total = weight(&stacks, "workloads.Sizes.main;");
        assert_near(total, 6.0 * f64::from(MEBIBYTES << 20), 0.05, "the total");
        assert_eq!(weight(&stacks, "Sizes.allocate;"), 0.0, "the method that allocates is the leaf");
        for method in ["tiny", "small", "medium", "large", "huge", "giant"] {
            let share = weight(&stacks, &format!("Sizes.{method};workloads.Sizes.allocate")) / total;
            assert!((share - 1.0 / 6.0).abs() < 0.02, "{method} has {share}");
        }
    }
}

#[test]
fn each_exception_counts_once_whether_or_not_the_jdk_records_it_too() {
    for (jdk, jdk_events) in jdks().zip(["on", "off"].into_iter().cycle()) {
        let workload = Workload::compile(jdk, "Throwing");
        record(&workload, &format!("--jdk-events {jdk_events}"), &mut workload.java(&[]));
        let counted = |class: &str, method: &str| {
            weight(&stacks(&format!("--kind exception --subject {class}"), &workload.recording()), method)
        };
        assert_near(counted("workloads.Throwing$Refusal", "Throwing.<init>"), 30.0, 0.2, "refusals");
        assert_near(counted("java.lang.AssertionError", "Throwing.fail"), 20.0, 0.2, "errors");
    }
}

//! Deadlocks and stuck threads, from the dumps of real JVMs.

use serde_json::Value;

use crate::support::*;

/// Names, cut at their first line break, in order.
fn names<'a>(threads: impl IntoIterator<Item = &'a Value>) -> Vec<&'a str> {
    let mut names: Vec<&str> =
        threads.into_iter().filter_map(|thread| string(&thread["name"]).lines().next()).collect();
    names.sort_unstable();
    names
}

#[test]
fn each_cycle_is_reported_once_with_only_its_own_threads() {
    for jdk in jdks() {
        let workload = Workload::compile(jdk, "Deadlocks").set("jdk.ThreadDump", "period", "500 ms");
        let recording = &workload.record(&[]);
        let view = json("deadlocks", recording);
        assert!(list(&view["checked_at"]).len() >= 2, "{view}");
        let cycles = list(&view["cycles"]);
        let mut found: Vec<_> = cycles.iter().map(|cycle| names(list(&cycle["threads"]))).collect();
        found.sort_unstable();
        let mut expected = vec![
            vec!["initializer-1", "initializer-2"],
            vec!["notifier", "waiter"],
            vec!["ring-1", "ring-2", "ring-3"],
            vec!["say \"hi\"", "victim"],
            vec!["twin", "twin"],
        ];
        // Older dumps do not say that a thread waits for a class.
        if jdk.version < 17 && found.len() < expected.len() {
            expected.remove(0);
        }
        assert_eq!(found, expected);

        let cycle_of =
            |name| cycles.iter().find(|cycle| names(list(&cycle["threads"])).contains(&name)).unwrap();
        let ring: String =
            list(&cycle_of("ring-1")["threads"]).iter().map(|thread| string(&thread["name"])).collect();
        assert!(ring.repeat(2).contains("ring-1ring-2ring-3"), "each waits for the next: {ring}");
        assert_eq!(list(&cycle_of("twin")["blocked_behind"]), ["twin"]);
        assert!(!cycle_of("twin").to_string().contains("queueBehind"));
        assert!(!text("deadlocks", recording).contains('\x1b'), "a name cannot colour the terminal");

        let dumps = Server::open(recording).get("/api/dumps");
        let threads = list(&dumps["threads"]);
        let deadlocked = threads.iter().take_while(|thread| thread["deadlocked"] == true);
        assert_eq!(deadlocked.count(), expected.concat().len());
        assert!(!names(threads).contains(&"ghost"));
    }
}

#[test]
fn threads_that_stand_still_are_stuck_unless_they_are_idle() {
    for jdk in jdks() {
        let workload = Workload::compile(jdk, "Standstill").set("jdk.ThreadDump", "period", "700 ms");
        let recording = &workload.record(&[]);
        let threads = thread_rows(recording);
        let stuck = list(&threads).iter().filter(|thread| !thread["stuck_at"].is_null());
        assert_eq!(names(stuck), ["stuck-behind", "stuck-holder", "stuck-reader"]);
        assert_eq!(named(&threads, "stuck-reader")["stuck_at"], "workloads.Standstill.readReply");

        let dumps = Server::open(recording).get("/api/dumps?dump=2");
        for idle in ["acceptor", "selector", "timer", "pool-1-thread-1", "Finalizer", "Reference Handler"] {
            assert_eq!(named(&dumps["threads"], idle)["idle"], true, "{idle}");
        }

        let checked = json("deadlocks", recording);
        assert_eq!((&checked["checked"], &checked["evidence"]), (&Value::Bool(true), &Value::Null));
        assert_eq!(list(&checked["cycles"]).len(), 0);
        assert!(text("deadlocks", recording).contains("No deadlock"));
    }
}

#[test]
#[ignore = "needs JDK 21"]
fn a_dump_rules_a_deadlock_out_only_in_a_jvm_that_has_had_no_virtual_thread() {
    for jdk in jdks_from(21) {
        let workload = Workload::compile(jdk, "VirtualDeadlock");
        for mode in ["none", "unstarted", "deadlock"] {
            let is_clear = mode == "none";
            let mut running = Running::start(workload.java(&[&format!("-Dvirtual={mode}")]).arg("wait"));
            running.line_with("ready");
            let pid = format!("--pid={}", running.0.id());
            let (view, shown) = (json("deadlocks", &pid), text("deadlocks", &pid));
            assert_eq!(view["checked"], is_clear, "{mode}: {view}");
            assert_eq!(view["unchecked"][0]["cause"] == "virtual_threads", !is_clear, "{mode}: {view}");
            assert_eq!(shown.contains("No deadlock"), is_clear, "{mode}: {shown}");
        }
        // Without the agent, the carriers tell.
        let workload = workload.set("jdk.ThreadDump", "period", "endChunk");
        for (option, is_clear) in [("-Dvirtual=none", true), ("-Dvirtual=deadlock", false)] {
            stdout(&mut workload.java(&[RECORD, option]));
            assert_eq!(json("deadlocks", workload.recording())["checked"], is_clear, "{option}");
        }
    }
}

#[test]
fn a_recording_without_dumps_was_never_checked() {
    let file = file_with(&Synthetic::sampled().setting("jdk.ThreadDump", "enabled", "false").bytes());
    let recording = file.path();
    let view = json("deadlocks", recording);
    assert_eq!(view["checked"], false);
    assert_eq!(view["evidence"]["status"], "not_recorded");
    let shown = text("deadlocks", recording);
    assert!(shown.contains("Never checked") && !shown.contains("No deadlock"), "{shown}");
}

#[test]
#[ignore = "needs JETLAG_RECORDINGS"]
fn other_projects_dumps_are_all_read_and_datadogs_deadlock_is_shown() {
    let folder = public_recordings();
    let mut dumps = 0;
    for expected in std::fs::read_dir(folder.join("expected")).unwrap().map(|entry| entry.unwrap().path()) {
        let figures: Value = serde_json::from_slice(&std::fs::read(&expected).unwrap()).unwrap();
        let Some(count) = figures["event_counts"]["jdk.ThreadDump"].as_u64() else { continue };
        let view = json("deadlocks", folder.join(expected.file_stem().unwrap()));
        assert!(list(&view["checked_at"]).len() as u64 >= count, "{}: {view}", expected.display());
        dumps += count;
    }
    assert!(dumps > 10);

    let view = json("deadlocks", folder.join("jafar-tck-test.jfr"));
    let [cycle] = list(&view["cycles"]) else { panic!("{view}") };
    let monitor_waiter = named(&cycle["threads"], "Recommendation analytical worker pool [2]");
    assert_eq!(monitor_waiter["waits_for"]["kind"], "monitor");
    assert_eq!(monitor_waiter["method"], "com.datadog.demo.profiling.Deadlocker.calculateCostDiff");
}

//! The timeline of real recordings.

use jetlag_analysis::request::{EventChoice, ThreadListOptions, ViewportOptions};
use jetlag_analysis::{timeline, timeline_threads};
use jetlag_profile::State;

use crate::support::*;

/// The rows read stacks one by one, and the other views through a tree. They must show the same.
#[test]
#[ignore = "needs JETLAG_RECORDINGS"]
fn on_public_recordings_the_events_are_the_samples_that_the_other_views_count() {
    for path in crate::public::readable_recordings() {
        let analyzer = analyzer_of(&[&std::fs::read(&path).unwrap()]);
        for view in ["view=user", "view=expert&native=true", "view=machine"] {
            let selection = select(view);
            let threads = timeline_threads(
                &analyzer,
                &selection,
                &ThreadListOptions { events: EventChoice::Cpu, limit: None },
            );
            let row = threads
                .unwrap()
                .pools
                .into_iter()
                .flat_map(|pool| pool.threads)
                .map(|thread| thread.key)
                .collect();
            let options = ViewportOptions {
                events: EventChoice::Cpu,
                row,
                columns: Some(20),
                depth: Some(500),
                ..Default::default()
            };
            let drawn = timeline(&analyzer, &selection, &options).unwrap();
            let count: u32 = drawn.rows.iter().flat_map(|row| &row.counts).sum();
            let recorded = format!("{view}&from=0&to={}", drawn.to);
            assert_eq!(u64::from(count), top_of(&analyzer, &recorded).scope.samples, "{path:?} {view}");
            let known = stacks(&analyzer, view);
            for stack in drawn.stacks.iter().filter(|stack| stack.methods.len() < 500) {
                let frames: Vec<&str> =
                    stack.methods.iter().rev().map(|method| &*drawn.methods[*method as usize].name).collect();
                let line = frames.join(";") + " ";
                let is_known = known
                    .get(known.partition_point(|other| *other < line))
                    .is_some_and(|other| other.starts_with(&line));
                assert!(is_known, "{path:?} {view} {line}");
            }
        }
    }
}

#[test]
fn the_workers_of_a_real_collector_run_in_its_pauses() {
    for jdk in jdks_from(17).take(1) {
        let workload = Workload::compile(jdk, "Alternating");
        stdout(&mut workload.java(&[RECORD, "-XX:+UseG1GC"]));
        let analyzer = analyzer_of(&[&std::fs::read(workload.recording()).unwrap()]);
        let expert = select("view=expert");
        let pools = timeline_threads(&analyzer, &expert, &ThreadListOptions::default()).unwrap().pools;
        let worker =
            pools.into_iter().flat_map(|pool| pool.threads).find(|thread| thread.name == "GC Thread#0");
        let options = ViewportOptions { row: vec![worker.unwrap().key], ..Default::default() };
        let view = timeline(&analyzer, &expert, &options).unwrap();
        let running =
            &view.rows[0].states.iter().find(|shares| shares.state == State::Running).unwrap().percent;
        let working: Vec<usize> = (0..running.len()).filter(|column| running[*column] > 0).collect();
        let paused = working.iter().filter(|column| view.bands.paused[**column] > 0.0).count();
        assert!(working.len() > 10 && paused * 100 >= working.len() * 95, "{paused} of {}", working.len());
        assert!(view.bands.jvm_load.iter().flatten().any(|load| *load > 0.0));
    }
}

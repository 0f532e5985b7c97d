//! The longest and strangest names, and the deepest stacks.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::record::target::{Target, newest_jdk, some_jdks};
use crate::support::*;

const ROCKET: &str = "rocket-🚀-𝔘";

fn unusual_names(rows: &[Value]) -> Vec<&str> {
    let names = rows.iter().map(|row| string(&row["name"]));
    let mut names = Vec::from_iter(names.filter(|name| name.contains("nnn") || name.contains("rocket")));
    names.sort_unstable();
    names
}

#[test]
fn a_thread_keeps_one_name_however_long_or_strange() {
    let long = "n".repeat(12_000);
    for jdk in some_jdks() {
        let workload = Workload::compile(jdk, "Extremes");
        let target =
            Target::spawn(workload.java(&["-cp", workload.path("").to_str().unwrap()]).arg("names")).ready();
        stdout(target.record("1s").args(["--engine", "agent"]));
        assert_eq!(unusual_names(list(&thread_rows(&target.recording()))), [&long, ROCKET]);

        let dump = json("threads --limit 1000", format!("--pid={}", target.pid));
        let dumped = unusual_names(list(&dump["threads"]));
        // JDK 8 itself cuts a name short in its dumps.
        assert_eq!(dumped, [if jdk.version == 8 { &long[..1_998] } else { &long }, ROCKET]);
    }
}

#[test]
fn the_deepest_stacks_are_as_deep_as_the_manual_says() {
    let manual = include_str!("../../../docs/agent.md");
    let workload = Workload::compile(newest_jdk(), "Extremes");
    for (option, depth, stated) in [("-Xint", 8_191, "8,191"), ("-Xbatch", 16_384, "16,384")] {
        let classes = workload.path("");
        let options = [option, "-XX:TieredStopAtLevel=1", "-cp", classes.to_str().unwrap()];
        let target = Target::spawn(workload.java(&options).arg("depth")).ready();
        stdout(target.record("1s").args(["--engine", "agent"]));
        let samples = text("events --type jetlag.WallSample --thread ^deep$ --json", target.recording());
        let stacks = samples
            .lines()
            .map(|line| serde_json::from_str::<Value>(line).unwrap()["values"]["stackTrace"].take());
        let cut = stacks.filter(|stack| stack["truncated"] == true).map(|stack| list(&stack["frames"]).len());
        assert_eq!(cut.collect::<BTreeSet<usize>>().last(), Some(&depth), "{option}");
        assert!(manual.contains(stated));
    }
}

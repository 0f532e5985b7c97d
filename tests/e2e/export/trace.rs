//! Against the Trace Event Format's rules, and V8's for the profiles in it.

use std::collections::HashMap;

use serde_json::Value;

use super::{SELECTIONS, Stacks, collapsed, recording};
use crate::support::*;

fn events_of(text: &str) -> Vec<Value> {
    list(&serde_json::from_str::<Value>(text).unwrap()["traceEvents"]).to_vec()
}

/// Each stack's own weight, from slices that must nest.
pub fn stacks(text: &str) -> Stacks {
    let mut stacks = Stacks::new();
    // For each thread, the open slices' stacks and ends.
    let mut threads = HashMap::<(u64, u64), Vec<(String, u64)>>::new();
    for event in events_of(text) {
        let [pid, tid, start] = ["pid", "tid", "ts"].map(|key| event[key].as_u64().unwrap());
        match (string(&event["ph"]), string(&event["name"])) {
            ("M", "thread_name") => assert!(threads.insert((pid, tid), Vec::new()).is_none()),
            ("X", name) => {
                let (open, end) =
                    (threads.get_mut(&(pid, tid)).unwrap(), start + event["dur"].as_u64().unwrap());
                while open.pop_if(|(_, until)| *until <= start).is_some() {}
                let weight =
                    ["ns", "bytes", "samples"].iter().find_map(|unit| event["args"][unit].as_u64()).unwrap();
                let stack = open.last().map_or(name.to_owned(), |(caller, until)| {
                    assert!(end <= *until, "{event} outlasts its caller");
                    *stacks.get_mut(caller).unwrap() -= weight;
                    format!("{caller};{name}")
                });
                *stacks.entry(stack.clone()).or_default() += weight;
                open.push((stack, end));
            }
            (phase, _) => assert!(["M", "P"].contains(&phase), "{event}"),
        }
    }
    stacks.retain(|_, weight| *weight > 0);
    stacks
}

#[test]
fn slices_nest_and_add_up_to_the_profile() {
    let file = recording();
    for selection in SELECTIONS {
        let [trace, expected] = ["trace", "collapsed"]
            .map(|format| text(&format!("export --format {format} {selection}"), file.path()));
        assert_eq!(stacks(&trace), collapsed(&expected), "{selection}");
    }
}

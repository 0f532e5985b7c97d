//! The export in Chrome's trace event format.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::{Value, json};

use crate::support::*;

#[test]
fn a_frame_is_one_slice_for_as_long_as_it_stays_on_the_stack() {
    let drawing = "
        100 web sample a.A.run;a.A.read
        111 web sample a.A.run;a.A.read
        119 web sample a.A.run;a.A.write
        500 web sample a.A.run";
    let (analyzer, mut output) = (Arc::new(Synthetic::sampled().draw(drawing).analyzer()), Vec::new());
    jetlag_analysis::trace(analyzer, &select(""), &Default::default()).unwrap().write(&mut output).unwrap();
    let trace: Value = serde_json::from_slice(&output).unwrap();
    let list = |value: &Value| value.as_array().unwrap().clone();
    let events = list(&trace["traceEvents"]);
    let slices = events.iter().filter(|event| event["ph"] == "X");
    assert_eq!(
        Value::from_iter(slices.map(|slice| json!([slice["name"], slice["ts"], slice["dur"]]))),
        json!([
            ["a.A.run", 100_000, 30_000],
            ["a.A.read", 100_000, 20_000],
            ["a.A.write", 120_000, 10_000],
            ["a.A.run", 500_000, 10_000]
        ])
    );

    let chunk = &events.iter().find(|event| event["name"] == "ProfileChunk").unwrap()["args"]["data"];
    let nodes = BTreeMap::from_iter(
        list(&chunk["cpuProfile"]["nodes"]).into_iter().map(|node| (node["id"].as_u64(), node)),
    );
    let path = |leaf: &Value| {
        let nodes =
            std::iter::successors(nodes.get(&leaf.as_u64()), |node| nodes.get(&node["parent"].as_u64()));
        Vec::from_iter(nodes.map(|node| node["callFrame"]["functionName"].as_str().unwrap())).join(" ")
    };
    assert_eq!(
        Vec::from_iter(list(&chunk["cpuProfile"]["samples"]).iter().map(path)),
        ["a.A.read a.A.run (root)", "a.A.read a.A.run (root)", "a.A.write a.A.run (root)", "a.A.run (root)"]
    );
    assert_eq!(chunk["timeDeltas"], json!([100_000, 10_000, 10_000, 380_000]));
}

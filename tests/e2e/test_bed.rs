//! The main job, on a real service: record the test bed under load, and hold the figures against its own.

use std::io::Write;
use std::process::Command;

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use crate::support::*;

const RUN: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/shop/run");
const SLOW_CALL: &str = "com.acme.shop.partners.Taxes.rate";

fn answer(shop: &mut Running, key: &str) -> f64 {
    number(&serde_json::from_str::<Value>(&shop.line_with(key)).unwrap()[key])
}

#[test]
#[ignore = "needs JDK 21"]
fn a_slow_call_of_a_service_under_load_is_named_and_timed() {
    let jdk = jdks_from(21).last().unwrap();
    let mut shop = Running::start(
        Command::new(RUN).env("JAVA_HOME", &jdk.home).args(["--incident", "slow-url-connection"]),
    );
    let pid = answer(&mut shop, "pid").to_string();
    let folder = tempfile::tempdir().unwrap();
    let recording = folder.path().join("shop.jfr");
    stdout(jetlag().args(["record", "--duration", "12s", &pid, "-o"]).arg(&recording));

    // The agent and the JDK's recorder start and stop a moment apart, so this is the middle of the recording.
    let end: Timestamp = string(&json("summary", &recording)["end"]).parse().unwrap();
    let [from, to] = [10, 3].map(|seconds| end - SignedDuration::from_secs(seconds));
    writeln!(shop.0.stdin.as_mut().unwrap(), "{from} {to}").unwrap();
    let truth = answer(&mut shop, "truth");
    // That closes its input, which ends the shop and its surroundings.
    assert!(shop.0.wait().unwrap().success());

    let explanation = json("explain", &recording);
    let wait = list(&explanation["findings"]).iter().find(|finding| finding["method"] == SLOW_CALL);
    assert_eq!(wait.map(|finding| string(&finding["kind"])), Some("io_wait"), "{explanation:#}");

    let top = json(&format!("top --kind wall --from {from} --to {to}"), &recording);
    let found = &named(&top["rows"], SLOW_CALL)["total"];
    assert!((number(found) / truth - 1.0).abs() < 0.1, "{found} ns against a true {truth}");
    let served = Server::open(&recording).get(&format!("/api/top?kind=wall&from={from}&to={to}"));
    assert_eq!(&named(&served["rows"], SLOW_CALL)["total"], found);
}

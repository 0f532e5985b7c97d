//! A start that does not say how much to keep loses nothing.

use std::fs;
use std::process::Command;

use jetlag_profile::Nanos;
use serde_json::Value;

use super::clickhouse::{on, start, urls};
use super::fixture::*;
use crate::record::target::wait_until;
use crate::support::clickhouse::Shards;

const DAY: u64 = 86_400;

/// Once the upkeep has run.
fn days_and_samples(server: &FleetServer) -> (u64, Value) {
    wait_until("the upkeep has run", || {
        let metrics = server.request("GET", "/metrics", &[], &[]).text;
        metrics.lines().any(|line| line.starts_with("jetlag_store_bytes") && !line.ends_with(" 0"))
    });
    let retention = server.get("/api/session")["retention_ns"].as_u64().unwrap();
    (retention / Nanos::DAY.0, server.json("top --from 2000-01-01T00:00:00Z", "cart")["samples"].take())
}

fn fill(server: &FleetServer) {
    for days in [1, 20] {
        server.accept(&batch(&days.to_string(), "cart", chunk(ago(days * DAY), &["a.B.c"])));
    }
}

fn on_clickhouse(verb: &str, shards: &Shards, database: &str, options: &[&str]) -> Command {
    let mut command = on(verb, &urls(shards), database);
    command.args(options);
    command
}

#[test]
fn the_embedded_store_remembers_each_setting_until_it_is_given_anew() {
    assert_eq!(days_and_samples(&FleetServer::start(&[])).0, 7);
    let mut server = FleetServer::start(&["--retention", "30d", "--disk-budget", "50GiB"]);
    fill(&server);
    for (options, days, samples, gibibytes) in [
        (&[][..], 30, 2, 50u64),
        (&["--disk-budget", "1GiB"], 30, 2, 1),
        (&["--retention", "10d"], 10, 1, 1),
        (&[], 10, 1, 1),
    ] {
        server = FleetServer::start_in(server.kill(), options);
        assert_eq!(days_and_samples(&server), (days, samples.into()), "{options:?}");
        assert_eq!(server.get("/api/status")["storage"]["budget_bytes"], gibibytes << 30);
    }
}

#[test]
fn a_store_that_was_never_told_keeps_everything_and_says_so() {
    let mut folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("data")).unwrap();
    fs::write(folder.path().join("data/jetlag.sqlite"), super::migration::fixture("1/jetlag.sqlite"))
        .unwrap();
    for _ in 0..2 {
        let server = FleetServer::start_in(folder, &[]);
        assert_eq!(days_and_samples(&server).0, 36_500);
        super::migration::assert_gives_what_it_gave(&server, "1");
        folder = server.kill();
        assert!(fs::read_to_string(folder.path().join("log")).unwrap().contains("Give --retention once"));
    }
}

#[test]
fn clickhouse_remembers_its_retention_and_a_copy_brings_a_longer_one() {
    let (shards, database) = (Shards::shared(), Shards::new_database());
    let server = |options: &[&str]| start(on_clickhouse("server", &shards, &database, options));
    let untold = server(&[]);
    assert_eq!(untold.get("/api/session")["retention_ns"], Nanos::DAY.times(7).0);

    let embedded = FleetServer::start(&["--retention", "30d"]);
    fill(&embedded);
    let data = embedded.folder.path().join("data");
    let _folder = embedded.kill();
    let copy = on_clickhouse("copy-store", &shards, &database, &["--data-dir"]).arg(data).output().unwrap();
    assert!(String::from_utf8_lossy(&copy.stderr).contains("now keeps data for 720 h"), "{copy:?}");
    assert_eq!(days_and_samples(&server(&[])), (30, 2.into()));

    drop(server(&["--retention", "40d"]));
    assert_eq!(days_and_samples(&server(&[])), (40, 2.into()));
    let ttls = format!(
        "SELECT count() FROM system.tables WHERE database = '{database}' AND engine_full LIKE '%Hour(98_)%'"
    );
    assert_eq!(shards.count(&ttls), [2, 2]);
    wait_until("a server that is running follows", || days_and_samples(&untold) == (40, 2.into()));
}

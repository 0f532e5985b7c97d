//! Stores that earlier versions wrote. `tests/fixtures/stores` has the same data in each format, and its figures.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use serde_json::Value;

use super::clickhouse::{on, server, urls};
use super::fixture::*;
use crate::record::target::tests_folder;
use crate::support::clickhouse::Shards;
use crate::support::*;

pub fn fixture(name: &str) -> Vec<u8> {
    zstd::decode_all(File::open(tests_folder().join(format!("fixtures/stores/{name}.zst"))).unwrap()).unwrap()
}

pub fn assert_gives_what_it_gave(server: &FleetServer, format: &str) {
    assert_views(server, format, "/api/");
}

fn assert_views(server: &FleetServer, format: &str, prefix: &str) {
    let expected = fs::read(tests_folder().join("fixtures/stores/expected.json")).unwrap();
    let expected: Value = serde_json::from_slice(&expected).unwrap();
    let routes =
        Vec::from_iter(expected.as_object().unwrap().iter().filter(|(route, _)| route.starts_with(prefix)));
    assert!(!routes.is_empty());
    for (route, figures) in routes {
        let view = server.get(route);
        for (pointer, figure) in figures.as_object().unwrap() {
            assert_eq!(view.pointer(pointer), Some(figure), "format {format}, {route}, {pointer}");
        }
    }
}

fn folder_with(store: &str) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("data")).unwrap();
    fs::write(folder.path().join("data/jetlag.sqlite"), fixture(&format!("{store}.sqlite"))).unwrap();
    folder
}

/// Kills the server as it logs so many lines of progress. False if it had finished before.
fn is_killed_in_migration(mut command: Command, lines: usize) -> bool {
    let mut process = Running(command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap());
    let log = BufReader::new(process.0.stderr.take().unwrap()).lines().map(Result::unwrap);
    let mut progress =
        log.take_while(|line| !line.contains("listening")).filter(|line| line.contains("percent"));
    progress.nth(lines - 1).is_some()
}

#[test]
fn a_store_of_each_format_gives_what_it_gave() {
    for format in ["1", "2"] {
        let server = FleetServer::start_in(folder_with(&format!("{format}/jetlag")), &FOREVER);
        assert_gives_what_it_gave(&server, format);
        // With room for one event, totals come from the rollups.
        assert_views(&FleetServer::start_in(server.kill(), &["--max-events", "1"]), format, "/api/top");
    }
}

/// The program's method `a` created 100 exceptions, and `b` 100 errors.
#[test]
fn migrated_exceptions_count_once_where_they_were_created() {
    let server = FleetServer::start_in(folder_with("1/exceptions"), &FOREVER);
    let top = server
        .get("/api/top?kind=exception&namespace=shop&since=2027-01-02T12:00:00Z&until=2027-01-02T12:15:00Z");
    let rows = top["rows"].as_array().unwrap().iter();
    let rows = Vec::from_iter(rows.map(|row| (row["name"].as_str().unwrap(), row["self"].as_u64().unwrap())));
    assert_eq!(rows, [("E.a", 100), ("E.b", 100), ("E.main", 0)]);
}

#[test]
fn a_migration_that_is_killed_at_any_step_goes_on() {
    let mut kills = 0;
    for lines in 1.. {
        let folder = folder_with("1/jetlag");
        if !is_killed_in_migration(server_in(folder.path(), &FOREVER), lines) {
            break;
        }
        assert_gives_what_it_gave(&FleetServer::start_in(folder, &[]), "1");
        kills += 1;
    }
    assert!(kills >= 3, "{kills}");
}

#[test]
fn clickhouse_is_migrated_by_two_servers_at_once_after_others_were_killed() {
    let (shards, database) = (Shards::shared(), Shards::new_database());
    let schema = String::from_utf8(fixture("1/clickhouse.sql")).unwrap().replace("$database", &database);
    for (shard, statement) in (0..2).flat_map(|shard| schema.lines().map(move |statement| (shard, statement)))
    {
        shards.sql(shard, statement);
    }
    for table in ["ledger", "pages", "deltas"] {
        let insert = format!(
            "INSERT INTO `{database}`.{table}_all SETTINGS distributed_foreground_insert = 1 FORMAT Native\n"
        );
        shards.sql_with_data(0, &insert, &fixture(&format!("1/clickhouse-{table}.native")));
    }
    for lines in [1, 2] {
        assert!(is_killed_in_migration(on("server", &urls(&shards), &database), lines));
    }
    let servers = std::thread::scope(|scope| {
        [(); 2].map(|()| scope.spawn(|| server(&shards, &database))).map(|thread| thread.join().unwrap())
    });
    servers.iter().for_each(|server| assert_gives_what_it_gave(server, "1"));
    let old = format!(
        "SELECT count() FROM system.tables WHERE database = '{database}' AND match(name, 'ledger|pages|deltas')"
    );
    assert_eq!(shards.count(&old), [0, 0]);
}

//! Several servers in front of one ClickHouse.

use std::fs;
use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver};

use serde_json::{Value, json};

use super::fixture::*;
use super::upload::{VIEWS, assert_same, assert_served, traced_recording};
use crate::record::target::{tests_folder, wait_until};
use crate::support::clickhouse::Shards;
use crate::support::*;

pub fn on(verb: &str, urls: &[String], database: &str) -> Command {
    let mut command = jetlag();
    command.args([verb, "--clickhouse-cluster", "test", "--clickhouse-database", database]);
    command.args(urls.iter().flat_map(|url| ["--clickhouse", url]));
    if verb == "server" {
        command.args(["--listen", "127.0.0.1:0"]);
    }
    command
}

pub fn start(command: Command) -> FleetServer {
    FleetServer::run(command, tempfile::tempdir().unwrap())
}

pub fn urls(shards: &Shards) -> [String; 2] {
    [0, 1].map(|shard| shards.url(shard))
}

pub fn server(shards: &Shards, database: &str) -> FleetServer {
    let mut command = on("server", &urls(shards), database);
    command.args(FOREVER);
    start(command)
}

fn stacks(server: &FleetServer) -> Vec<String> {
    let text = server.text("export --format collapsed --count", "cart");
    let mut lines = Vec::from_iter(text.lines().map(str::to_owned));
    lines.sort();
    lines
}

#[test]
fn a_real_recording_gives_the_same_views_uploaded_copied_or_summed() {
    let (shards, target) = (Shards::shared(), traced_recording());
    let (database, files) = (Shards::new_database(), [target.recording()]);
    let embedded = FleetServer::start(&FOREVER);
    embedded.upload(&files[0], "copied");
    let mut copy = on("copy-store", &urls(&shards), &database);
    assert!(
        failure(copy.arg("--data-dir").arg(embedded.folder.path().join("data"))).contains("another server")
    );
    let _folder = embedded.kill();
    let chunks = json("summary", &files[0])["chunks"].take();
    assert_eq!(stdout(&mut copy), format!("Batches copied: {chunks}. There already: 0.\n"));
    assert_eq!(stdout(&mut copy), format!("Batches copied: 0. There already: {chunks}.\n"));

    let server = server(&shards, &database);
    assert_same(&server, "uploaded", &files, &VIEWS);
    assert_served(&server, "copied", &files, &VIEWS);
    assert_eq!(server.upload(&files[0], "copied")["batches"], json!({"duplicate": chunks}));

    // With room for one event, ClickHouse adds up the rows. Sums hide how unequal samples were, so margins differ.
    let mut summing = on("server", &urls(&shards), &database);
    summing.args(["--max-events", "1"]);
    assert_served(&start(summing), "uploaded", &files, &["top --kind lock"]);
}

#[test]
#[ignore = "needs --full, JETLAG_RECORDINGS"]
fn other_projects_recordings_give_the_same_views() {
    let shards = Shards::shared();
    let server = server(&shards, &Shards::new_database());
    for file in crate::public::readable_recordings() {
        assert_same(
            &server,
            file.file_name().unwrap().to_str().unwrap(),
            std::slice::from_ref(&file),
            &VIEWS,
        );
    }
}

/// Passes requests on to `port` until an insert into `table`, and says when it holds that one up. `spared` is how many
/// of the insert's last bytes ClickHouse never gets: all, some, or none. No answer comes back in any case.
fn obstacle(port: u16, table: &'static str, spared: usize) -> (String, Receiver<()>) {
    let (listener, (reached, has_reached)) = (TcpListener::bind("127.0.0.1:0").unwrap(), mpsc::channel());
    let url = format!("http://{}", listener.local_addr().unwrap());
    let relay = move |mut near: TcpStream,
                      reached: mpsc::Sender<()>,
                      has_begun: &AtomicBool|
          -> std::io::Result<()> {
        let connect = || TcpStream::connect(("127.0.0.1", port));
        let (mut far, mut buffer, mut held) = (connect()?, vec![0; 1 << 16], Vec::new());
        let (mut answers, mut back) = (far.try_clone()?, near.try_clone()?);
        std::thread::spawn(move || (std::io::copy(&mut answers, &mut back), back.shutdown(Shutdown::Both)));
        while let count @ 1.. = near.read(&mut buffer)? {
            let line =
                String::from_utf8_lossy(&buffer[..count]).lines().next().unwrap_or_default().to_owned();
            let is_insert = |table: &str| line.contains("INSERT") && line.contains(table);
            has_begun.fetch_or(is_insert("blobs"), Ordering::Relaxed);
            if held.is_empty() && !(is_insert(table) && has_begun.load(Ordering::Relaxed)) {
                far.write_all(&buffer[..count])?;
                continue;
            }
            held.extend(&buffer[..count]);
            if held.ends_with(b"\r\n0\r\n\r\n") {
                let mut last = connect()?;
                last.write_all(&held[..held.len().saturating_sub(spared)])?;
                if spared > 0 {
                    last.shutdown(Shutdown::Write)?;
                }
                _ = last.read(&mut buffer);
                _ = reached.send(());
            }
        }
        far.shutdown(Shutdown::Both)
    };
    std::thread::spawn(move || {
        // The batch's turn goes into the records before any of the batch.
        let has_begun = Arc::new(AtomicBool::new(false));
        for near in listener.incoming().flatten() {
            let (reached, has_begun) = (reached.clone(), has_begun.clone());
            std::thread::spawn(move || relay(near, reached, &has_begun));
        }
    });
    (url, has_reached)
}

#[test]
fn a_server_that_is_killed_between_its_inserts_or_within_one_leaves_all_of_a_batch_or_none() {
    let (shards, database) = (Shards::shared(), Shards::new_database());
    let (survivor, mut expected) = (server(&shards, &database), Vec::new());
    let stops =
        [("blobs", usize::MAX), ("blobs", 200), ("records", usize::MAX), ("records", 200), ("records", 0)];
    for (number, (table, spared)) in stops.into_iter().enumerate() {
        let stack = format!("a.Batch.n{number}");
        let body = batch(&stack, "cart", chunk(ago(20), &[&stack, &stack]));
        let (url, has_reached) = obstacle(shards.port(0), table, spared);
        let victim = start(on("server", &[url], &database));
        std::thread::scope(|scope| {
            let (url, body) = (format!("{}/api/batches", victim.url), &body);
            let sender = scope.spawn(move || try_request("POST", &url, &[], body).is_ok());
            has_reached.recv().unwrap();
            victim.kill();
            assert!(!sender.join().unwrap());
        });
        let before = stacks(&survivor);
        let outcome = survivor.post(&body).json()["outcome"].take();
        let without = expected.clone();
        expected.push(format!("{stack} 2"));
        let (seen, said) = if spared == 0 { (&expected, "duplicate") } else { (&without, "accepted") };
        assert_eq!(
            (&before, string(&outcome), &stacks(&survivor)),
            (seen, said, &expected),
            "{table}, {spared}"
        );
    }
    assert_eq!(survivor.get("/api/status")["ingestion"]["accepted"], stops.len());
}

#[test]
fn any_server_answers_for_what_another_was_given() {
    const TOKEN: &str = "a-token-for-both-servers";
    let (shards, database) = (Shards::shared(), Shards::new_database());
    let [one, other] = [(); 2].map(|()| server(&shards, &database));

    // The same range each time, so that the other server has it in its cache.
    let top = format!("/api/top?namespace=shop&since={}&until={}", ago(600), ago(0));
    for count in 1..3 {
        let body = batch(&count.to_string(), "cart", chunk(ago(100 * count), &["a.B.c"]));
        std::thread::scope(|scope| {
            let sender = scope.spawn(|| one.post(&body).status);
            assert_eq!([other.post(&body).status, sender.join().unwrap()], [200; 2]);
        });
        assert_eq!(
            [&one, &other].map(|server| server.get(&top)["samples"].take()),
            [json!(count), json!(count)]
        );
    }
    one.accept(&batch("late", "cart", chunk(ago(500), &["a.B.c"])));
    assert_eq!(other.get(&top)["samples"], 3);

    assert_eq!(one.post(&batch("1", "cart", chunk(ago(50), &["a.B.other"]))).status, 409);
    wait_until("the other server knows of the refusal", || {
        other.get("/api/status")["ingestion"]["rejected"] == 1
    });

    let file = chunk(ago(50), &["a.Dropped.file"]).bytes();
    let id = one.request("POST", "/api/recordings?name=mine.jfr", &[], &file).json()["id"].take();
    let summary = format!("/api/summary?recording={}", string(&id));
    let expected = one.get(&summary);
    drop(one);
    assert!(other.get(&summary) == expected && expected.to_string().contains("mine.jfr"));
    assert_eq!(other.request("GET", "/api/top?recording=other", &[], &[]).status, 404);
    let [all, plain] = ["1", "body LIKE '%mine.jfr%'"].map(|condition| {
        shards
            .count(&format!("SELECT count() FROM `{database}`.shared_files WHERE {condition}"))
            .iter()
            .sum::<u64>()
    });
    assert_eq!([all, plain], [1, 0]);

    let [one, other] = [(); 2].map(|()| {
        let mut command = on("server", &urls(&shards), &database);
        command.env("JETLAG_READ_TOKEN", TOKEN);
        start(command)
    });
    let form = json!({"token": TOKEN}).to_string();
    let signed_in =
        one.request("POST", "/api/session", &[("content-type", "application/json")], form.as_bytes());
    let cookie = signed_in.headers["set-cookie"].to_str().unwrap().split(';').next().unwrap();
    let status = |headers: &[(&str, &str)]| other.request("GET", &top, headers, &[]).status;
    assert_eq!([status(&[]), status(&[("cookie", cookie)])], [401, 200]);
}

#[test]
fn a_shard_that_is_down_shows_everywhere_and_costs_nothing() {
    let mut shards = Shards::start();
    let (server, bodies) = (
        server(&shards, "jetlag"),
        [("a", 40), ("b", 20)].map(|(id, age)| batch(id, "cart", chunk(ago(age), &["a.B.c"]))),
    );
    server.accept(&bodies[0]);

    shards.kill(1);
    let refusal = server.post(&bodies[1]);
    assert_eq!((refusal.status, &refusal.json()["outcome"]), (503, &json!("retryable")));
    let cause = format!("a shard of ClickHouse does not answer (127.0.0.1:{})", shards.port(1) + 10);
    for route in ["/readyz", "/api/status", "/api/top?namespace=shop", "/api/fleet"] {
        let reply = server.request("GET", route, &[], &[]);
        assert!(reply.status == 503 && reply.text.contains(&cause), "{route}: {}", reply.text);
    }
    shards.kill(0);
    assert!(server.request("GET", "/readyz", &[], &[]).text.contains("ClickHouse does not answer"));
    let file = chunk(ago(50), &["a.Dropped.file"]).bytes();
    let id = server.request("POST", "/api/recordings", &[], &file).json()["id"].take();
    assert_eq!(server.get(&format!("/api/top?recording={}", string(&id)))["samples"], 1);

    shards.revive();
    assert_eq!(server.request("GET", "/readyz", &[], &[]).text, "ok\n");
    server.accept(&bodies[1]);
    assert_eq!(stacks(&server), ["a.B.c 2"]);
    let health: Value = server.get("/api/status");
    assert!(
        health["ingestion"]["retryable"] == 1 && string(&health["problems"][0]["reason"]).contains(&cause),
        "{health}"
    );
}

#[test]
fn tls_and_credentials_come_from_the_environment() {
    let (shards, database, folder) = (Shards::shared(), Shards::new_database(), tempfile::tempdir().unwrap());
    let [key, certificate] = make_certificate(folder.path());
    let relay = tests_folder().join("fixtures/tls_relay.py");
    let mut relays = [0, 1].map(|shard| {
        Running::start(Command::new(&relay).args([&certificate, &key]).arg(shards.port(shard).to_string()))
    });
    let urls = relays.each_mut().map(|relay| relay.line_with("https://"));
    let command = |authority: &str, password: &str| {
        let mut command = on("server", &urls, &database);
        command.env("JETLAG_CLICKHOUSE_USER", "app").env("JETLAG_CLICKHOUSE_PASSWORD", password);
        command.envs((!authority.is_empty()).then_some(("JETLAG_CLICKHOUSE_CA_FILE", authority)));
        command
    };
    assert!(failure(&mut command("", "secret")).contains("certificate"));
    assert!(failure(&mut command(&key, "secret")).contains("the file holds none"));
    let message = failure(&mut command(&certificate, "mistyped"));
    assert!(
        message.contains("refuses the user or the password") && !message.contains("mistyped"),
        "{message}"
    );

    let server = start(command(&certificate, "secret\n"));
    server.accept(&batch("a", "cart", chunk(ago(20), &["a.B.c"])));
    assert_eq!(stacks(&server), ["a.B.c 1"]);
    assert!(!fs::read_to_string(server.folder.path().join("log")).unwrap().contains("secret"));
}

#[test]
fn a_mistaken_option_is_named_and_no_password_is_repeated() {
    let unused = TcpListener::bind("127.0.0.1:0").unwrap();
    for (words, phrase) in [
        ("server --listen 127.0.0.1:0 --clickhouse http://app:hunter2@NODE", "JETLAG_CLICKHOUSE_PASSWORD"),
        ("server --listen 127.0.0.1:0 --clickhouse NODE", "HTTP interface"),
        ("server --listen 127.0.0.1:0 --clickhouse http://NODE/profiles", "--clickhouse-database"),
        ("server --listen 127.0.0.1:0 --clickhouse http://NODE --clickhouse-cluster a'b", "letters"),
        ("server --clickhouse http://NODE --disk-budget 1GiB", "--disk-budget"),
        ("server --clickhouse-cluster test", "--clickhouse <URL>"),
        ("copy-store", "--clickhouse <URL>"),
    ] {
        let words = words.replace("NODE", &unused.local_addr().unwrap().to_string());
        let output = jetlag().args(words.split(' ')).output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.code() == Some(2) && message.contains(phrase) && !message.contains("hunter2"),
            "{words}: {message}"
        );
    }
}

//! No acknowledged batch is lost or counted twice, whatever happens to the server or its disk.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::process::Command;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

use jetlag_profile::{Nanos, Timestamp};

use super::fixture::*;
use crate::record::target::wait_until;
use crate::support::*;

const SAMPLES: usize = 40;

/// Sends numbered batches of stacks of their own, and keeps each until it is acknowledged.
struct Senders {
    start: Timestamp,
    next: AtomicUsize,
    acknowledged: Mutex<Vec<usize>>,
    unanswered: Mutex<Vec<usize>>,
}

impl Senders {
    fn new() -> Self {
        Self {
            start: ago(6 * 86_400),
            next: 0.into(),
            acknowledged: Mutex::default(),
            unanswered: Mutex::default(),
        }
    }

    /// False if it was not acknowledged.
    fn send_one(&self, url: &str) -> bool {
        let retry = self.unanswered.lock().unwrap().pop();
        let number = retry.unwrap_or_else(|| self.next.fetch_add(1, Ordering::Relaxed));
        let stacks = Vec::from_iter((0..SAMPLES).map(|leaf| format!("a.Batch.n{number};a.Leaf.n{leaf}")));
        let chunk = chunk(
            self.start.plus(Nanos::SECOND.times(10 * number as u64)),
            &Vec::from_iter(stacks.iter().map(String::as_str)),
        );
        let status = try_request(
            "POST",
            &format!("{url}/api/batches"),
            &[],
            &batch(&number.to_string(), "cart", chunk),
        )
        .map(|reply| reply.status);
        assert!(matches!(status, Ok(200 | 503) | Err(_)), "{status:?}");
        let is_acknowledged = matches!(status, Ok(200));
        if is_acknowledged { &self.acknowledged } else { &self.unanswered }.lock().unwrap().push(number);
        is_acknowledged
    }

    fn assert_kept(&self, server: &FleetServer) {
        let mut counts: BTreeMap<usize, usize> = BTreeMap::new();
        for line in server.text("export --format collapsed --count --from -7d", "cart").lines() {
            let (number, count) =
                (line[9..line.find(';').unwrap()].parse().unwrap(), line.rsplit_once(' ').unwrap().1);
            *counts.entry(number).or_default() += count.parse::<usize>().unwrap();
        }
        assert!(
            counts.values().all(|count| *count == SAMPLES),
            "a batch is there in part, or twice: {counts:?}"
        );
        assert!(
            self.acknowledged.lock().unwrap().iter().all(|number| counts.contains_key(number)),
            "a batch is lost"
        );
    }

    fn assert_all_arrive(&self, server: &FleetServer) {
        while !self.unanswered.lock().unwrap().is_empty() {
            assert!(self.send_one(&server.url));
        }
        self.assert_kept(server);
        assert_eq!(server.json("summary --from -7d", "cart")["chunks"], self.next.load(Ordering::Relaxed));
    }
}

#[test]
fn a_server_that_is_killed_under_load_loses_and_doubles_nothing() {
    let kills = if is_long_form() { 100 } else { 12 };
    let (senders, mut random, mut server) =
        (Senders::new(), fastrand::Rng::with_seed(1), FleetServer::start(&[]));
    for _ in 0..kills {
        let url = server.url.clone();
        assert!(senders.send_one(&url));
        let folder = std::thread::scope(|scope| {
            (0..3).for_each(|_| _ = scope.spawn(|| while senders.send_one(&url) {}));
            std::thread::sleep(Duration::from_micros(random.u64(..250_000)));
            server.kill()
        });
        server = FleetServer::start_in(folder, &[]);
        senders.assert_kept(&server);
    }
    senders.assert_all_arrive(&server);
}

/// A small file system, in a mount namespace of its own.
struct Disk(Running);

impl Disk {
    fn new() -> Self {
        let script = "mount -t tmpfs -o size=48m none /mnt; echo ready; exec cat";
        let mut owner = Running::start(Command::new("unshare").args(["--mount", "sh", "-ec", script]));
        owner.line_with("ready");
        Self(owner)
    }

    fn path(&self, name: &str) -> String {
        format!("/proc/{}/root/mnt/{name}", self.0.0.id())
    }

    fn command(&self, options: &[&str]) -> Command {
        let (server, mut command) = (server_in("/mnt".as_ref(), options), Command::new("nsenter"));
        command.args(["--mount", "--target", &self.0.0.id().to_string()]);
        command.arg(server.get_program()).args(server.get_args());
        command
    }

    fn server(&self, options: &[&str]) -> FleetServer {
        FleetServer::run(self.command(options), tempfile::tempdir().unwrap())
    }

    /// To the last byte.
    fn fill(&self) {
        let mut filler = File::options().create(true).append(true).open(self.path("filler")).unwrap();
        std::io::copy(&mut std::io::repeat(1), &mut filler).unwrap_err();
    }

    fn make_room(&self) {
        fs::remove_file(self.path("filler")).unwrap();
    }
}

fn stop(mut server: FleetServer) {
    crate::record::target::signal(server.process.0.id(), rustix::process::Signal::TERM);
    assert!(server.process.0.wait().unwrap().success());
}

#[test]
#[ignore = "needs root"]
fn a_server_starts_on_a_full_disk_and_serves_and_expires() {
    for end in [stop, drop] {
        let (disk, mut random) = (Disk::new(), fastrand::Rng::with_seed(1));
        let mut large = |id: u64, age: u64| {
            let name = String::from_iter((0..200_000).map(|_| random.alphanumeric()));
            batch(&id.to_string(), "cart", chunk(ago(age + 10 * id), &[&format!("a.B.{name}")]))
        };
        let server = disk.server(&[]);
        // What stays comes last, so that all of it must move for the file to shrink. It is more than the log has room for.
        (0..60).for_each(|id| server.accept(&large(id, if id < 30 { 5 * 86_400 } else { 600 })));
        end(server);
        let samples =
            |server: &FleetServer| server.json("top --limit 0 --from -7d", "cart")["samples"].take();

        disk.fill();
        let server = disk.server(&[]);
        assert_eq!((samples(&server), server.post(&large(60, 0)).status), (60.into(), 503));
        end(server);

        disk.fill();
        let size = || fs::metadata(disk.path("data/jetlag.sqlite")).unwrap().len();
        let server = disk.server(&["--retention", "2d"]);
        wait_until("the older half has left the disk", || {
            disk.fill();
            size() < 6 << 20
        });
        assert_eq!(samples(&server), 30);
        disk.make_room();
        server.accept(&large(60, 0));
        end(server);
        assert_eq!(samples(&disk.server(&[])), 31);
    }
}

#[test]
#[ignore = "needs root"]
fn a_store_that_has_no_room_for_its_migration_is_refused_untouched() {
    let (disk, store) = (Disk::new(), super::migration::fixture("1/jetlag.sqlite"));
    fs::create_dir(disk.path("data")).unwrap();
    fs::write(disk.path("data/jetlag.sqlite"), &store).unwrap();
    disk.fill();
    let message = failure(&mut disk.command(&[]));
    assert!(message.contains("must be migrated") && message.contains("MiB free"), "{message}");
    assert!(fs::read(disk.path("data/jetlag.sqlite")).unwrap() == store);
    disk.make_room();
    super::migration::assert_gives_what_it_gave(&disk.server(&[]), "1");
}

#[test]
#[ignore = "needs root"]
fn a_full_disk_is_retryable_and_loses_nothing() {
    let (disk, senders) = (Disk::new(), Senders::new());
    let server = disk.server(&[]);
    assert!(senders.send_one(&server.url));
    disk.fill();
    assert!(!senders.send_one(&server.url));
    assert!(server.request("GET", "/readyz", &[], &[]).text.contains("disk is full"));
    let health = server.get("/api/status");
    assert!(
        health["ingestion"]["retryable"] == 1 && string(&health["storage"]["fault"]).contains("disk is full"),
        "{health}"
    );
    senders.assert_kept(&server);

    // It fills up again and again, so also in the middle of transactions.
    let is_done = AtomicBool::new(false);
    std::thread::scope(|scope| {
        (0..3).for_each(|_| {
            scope.spawn(|| {
                while !is_done.load(Ordering::Relaxed) {
                    senders.send_one(&server.url);
                }
            });
        });
        for _ in 0..25 {
            disk.make_room();
            let sent = senders.acknowledged.lock().unwrap().len();
            wait_until("a batch is stored", || senders.acknowledged.lock().unwrap().len() > sent);
            disk.fill();
        }
        is_done.store(true, Ordering::Relaxed);
    });
    server.kill();
    let server = disk.server(&[]);
    senders.assert_kept(&server);
    disk.make_room();
    senders.assert_all_arrive(&server);
}

#[test]
fn a_store_that_is_newer_foreign_or_in_use_is_refused_untouched() {
    let mut server = FleetServer::start(&[]);
    assert!(failure(&mut server_in(server.folder.path(), &[])).contains("another server is using it"));
    crate::record::target::signal(server.process.0.id(), rustix::process::Signal::TERM);
    server.process.0.wait().unwrap();
    let mut newer = fs::read(server.database()).unwrap();
    // SQLite's header has the format here.
    newer[60..64].copy_from_slice(&999u32.to_be_bytes());
    for (bytes, words) in
        [(newer, "format 999"), ("no database\n".repeat(100).into_bytes(), "not a Jetlag store")]
    {
        fs::write(server.database(), &bytes).unwrap();
        let message = failure(&mut server_in(server.folder.path(), &[]));
        assert!(message.contains(words) && fs::read(server.database()).unwrap() == bytes, "{message}");
    }
}

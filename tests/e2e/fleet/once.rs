//! One JVM's time counts once, however its chunks arrive, in a store of either kind and in files that are opened together.

use std::fs;
use std::path::{Path, PathBuf};

use jetlag_batch::Envelope;
use jetlag_profile::import::RecordingContext;
use serde_json::{Value, json};

use super::fixture::*;
use crate::support::clickhouse::Shards;
use crate::support::*;

const ALL_TIME: &str = "since=2000-01-01T00:00:00Z";

/// A namespace of its own, on servers that share a store.
struct Namespace<'a> {
    servers: &'a [FleetServer],
    name: &'a str,
}

impl Namespace<'_> {
    /// `place` has the flags that follow `--service`.
    fn upload_to(&self, server: usize, path: &Path, place: &str) -> Value {
        let mut upload = jetlag();
        let url = &self.servers[server % self.servers.len()].url;
        upload.args(["upload", "--json", "--server", url, "--namespace", self.name, "--service"]);
        serde_json::from_str::<Value>(&stdout(upload.args(place.split(' ')).arg(path))).unwrap()["batches"]
            .take()
    }

    fn upload(&self, bytes: &[u8], place: &str) -> Value {
        self.upload_to(0, file_with(bytes).path(), place)
    }

    /// As a collector does, for the Pod `cart-1`.
    fn collect(&self, chunks: &[&[u8]]) {
        let context = Some(RecordingContext::live(Vec::new(), true));
        let batch = Envelope { context, ..envelope(&fastrand::u64(..).to_string(), self.name, "cart") };
        assert_eq!(self.servers[0].post(&batch.seal(&chunks.concat())).status, 200);
    }

    fn get(&self, route: &str, query: &str) -> Value {
        let server = self.servers.last().unwrap();
        server.get(&format!("/api/{route}?namespace={}&{ALL_TIME}&{query}", self.name))
    }

    /// Milliseconds of CPU time and of lock waits, and collections.
    fn totals(&self, scope: &str) -> [u64; 3] {
        let top = |kind: &str| {
            let top = self.get("top", &format!("kind={kind}&{scope}"));
            assert_eq!(top["gaps"], Value::Null);
            top["total"].as_u64().unwrap() / MILLISECOND
        };
        [top("cpu"), top("lock"), self.get("gc", scope)["collections"].as_u64().unwrap()]
    }
}

fn opened(files: &[&[u8]]) -> [u64; 3] {
    let analyzer = analyzer_of(files);
    let top = |wanted| top_of(&analyzer, wanted).scope.total / MILLISECOND;
    let collections = analyzer.profile().runtime.collections.len() as u64;
    [top("kind=cpu"), top("kind=lock"), collections]
}

/// The JDK's chunk of a JVM with pid 1, after so many seconds. In each, it has a sample of 10 ms and a collection, and
/// a wait ends that began with the chunk. So what it gains as it grows does not all lie in the time that it gains.
fn jdk(start: i64, seconds: i64, main: &str, has_waits: bool) -> Vec<u8> {
    let chunk =
        Synthetic::new(start, seconds * 1_000).jvm(1, main).setting("jdk.ExecutionSample", "period", "10 ms");
    let add = |chunk: Synthetic, second: i64| {
        let time = start + second * 1_000 + 500;
        let chunk = chunk.sample(time, "main", "a.Cart.add");
        let chunk = chunk.event("jdk.GarbageCollection", time, "GC 1", "", &[Extra::Number("gcId", time)]);
        let wait = [Extra::Millis("duration", 100), Extra::Class("monitorClass", "a.Cart")];
        if has_waits {
            chunk.event("jdk.JavaMonitorEnter", start + second, "main", "a.Cart.add", &wait)
        } else {
            chunk
        }
    };
    (0..seconds).fold(chunk, add).bytes()
}

fn whole(seconds: i64) -> Vec<u8> {
    jdk(0, seconds, "a.Main", true)
}

/// Our agent's chunk of the same JVM, with 10 ms of CPU time in each second.
fn agent(start: i64, seconds: i64) -> Vec<u8> {
    let chunk = Synthetic::new(start + 1, seconds * 1_000 - 1).describing("jetlag.WallSample");
    let chunk = chunk.event("jetlag.Sampling", start + 1, "main", "", &[Extra::Number("pid", 1)]);
    let fields = [Extra::State("STATE_DEFAULT"), Extra::Millis("cpuTime", 10)];
    let add = |chunk: Synthetic, second: i64| {
        chunk.event("jdk.ExecutionSample", start + second * 1_000 + 700, "main", "a.Cart.add", &fields)
    };
    (0..seconds).fold(chunk, add).bytes()
}

fn of_seconds(seconds: u64) -> [u64; 3] {
    [10 * seconds, 100 * seconds, seconds]
}

/// Files of one JVM's 10 s, in the order of their arrival.
fn overlapping() -> Vec<(&'static str, Vec<Vec<u8>>)> {
    let [first, second] = [(0, 4), (4_000, 6)].map(|(start, seconds)| jdk(start, seconds, "a.Main", true));
    vec![
        ("grown", vec![whole(3), whole(7), whole(10)]),
        ("out-of-order", vec![whole(7), whole(10), whole(3)]),
        ("other-bytes", vec![jdk(0, 10, "a.Main --token=secret", true), whole(10)]),
        ("new-kind", vec![jdk(0, 10, "a.Main", false), whole(4), whole(10)]),
        ("dumps", vec![first.clone(), [first, second].concat()]),
        ("agent-later", vec![whole(10), [whole(10), agent(0, 10)].concat()]),
        ("agent-first", vec![[whole(10), agent(0, 10)].concat(), whole(10)]),
        ("agent-behind", [6, 10].map(|seconds| [whole(10), agent(0, seconds)].concat()).into()),
        ("agent-apart", vec![agent(0, 6), whole(10)]),
    ]
}

type TwoFiles = [Vec<u8>; 2];

/// JVMs with one pid and one start time.
fn alike() -> Vec<(&'static str, TwoFiles, [u64; 3])> {
    let restored = |millis: i64| {
        let chunk =
            Synthetic::new(0, millis).jvm(1, "a.Main").setting("jdk.ExecutionSample", "period", "10 ms");
        let times = (1..millis / 1_000).map(|number| millis / 10 * number);
        times
            .fold(chunk.sample(1, "main", "a.Cart.add"), |chunk, time| {
                chunk.sample(time, "main", "a.Cart.add")
            })
            .bytes()
    };
    vec![
        ("together", [whole(10), jdk(2, 10, "a.Main", true)], of_seconds(20)),
        ("one-with-agent", [whole(10), [jdk(2, 10, "a.Main", true), agent(2, 10)].concat()], of_seconds(20)),
        // From one snapshot, in the middle of a chunk.
        ("restored", [restored(3_000), restored(5_000)], [80, 0, 0]),
    ]
}

#[test]
fn in_files_that_are_opened_together() {
    for (name, files) in overlapping() {
        let files = Vec::from_iter(files.iter().map(Vec::as_slice));
        assert_eq!((opened(&files), analyzer_of(&files).profile().jvms.len()), (of_seconds(10), 1), "{name}");
    }
    for (name, [one, other], totals) in alike() {
        let files = [one.as_slice(), &other];
        assert_eq!((opened(&files), analyzer_of(&files).profile().jvms.len()), (totals, 2), "{name}");
    }
    let files = [whole(3), whole(10)].map(|bytes| file_with(&bytes));
    let events = stdout(jetlag().args(["events", "--json"]).args(files.iter().map(|file| file.path())));
    let types = Value::from_iter(events.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()));
    assert_eq!(named(&types, "jdk.ExecutionSample")["count"], 10);
}

fn assert_counts_once(servers: &[FleetServer]) {
    for (name, files) in overlapping() {
        let same = Namespace { servers, name };
        files.iter().for_each(|file| drop(same.upload(file, "cart")));
        assert_eq!(same.totals(""), of_seconds(10), "{name}");

        // Each name has all that it was sent, and all together have it once.
        let other = Namespace { servers, name: &format!("{name}-labelled") };
        for (number, file) in files.iter().enumerate() {
            other.upload(file, &format!("cart --label try={number}"));
        }
        assert_eq!(other.totals(""), of_seconds(10), "{name}");
        for (number, file) in files.iter().enumerate() {
            assert_eq!(other.totals(&format!("label=try={number}")), opened(&[file]), "{name}, {number}");
        }
    }
    for (name, files, totals) in alike() {
        let namespace = Namespace { servers, name };
        for (file, pod) in files.iter().zip(["one", "other"]) {
            namespace.upload(file, &format!("cart --label jvm={pod}"));
        }
        assert_eq!(namespace.totals(""), totals, "{name}");
    }

    let renamed = Namespace { servers, name: "renamed" };
    for place in ["cart --pod a", "till --pod b", "till --pod c"] {
        assert_eq!(renamed.upload(&whole(10), place), json!({"accepted": 1}));
    }
    assert_eq!(renamed.upload(&whole(4), "till --pod c"), json!({"duplicate": 1}));
    for scope in ["", "service=cart", "service=till", "pod=c"] {
        assert_eq!(renamed.totals(scope), of_seconds(10), "{scope}");
    }
    let services = renamed.get("fleet", "")["services"].take();
    let rows = list(&services).iter().map(|service| json!([service["jvms"], service["cpu"]["total"]]));
    assert_eq!(Vec::from_iter(rows), [(); 2].map(|()| json!([1, 100 * MILLISECOND])));

    for (name, is_upload_first) in [("collected-first", false), ("uploaded-first", true)] {
        let namespace = Namespace { servers, name };
        let [first, second] = [0, 10_000].map(|start| jdk(start, 10, "a.Main", true));
        namespace.collect(&[&first, &agent(0, 10)]);
        is_upload_first.then(|| namespace.upload(&second, "cart"));
        namespace.collect(&[&second, &agent(10_000, 10)]);
        namespace.upload(&second, "cart");
        assert_eq!([namespace.totals(""), namespace.totals("pod=cart-1")], [of_seconds(20); 2], "{name}");
    }

    let racing = Namespace { servers, name: "racing" };
    std::thread::scope(|scope| {
        for number in 0..6 {
            let (racing, file) = (&racing, file_with(&whole(5 + number)));
            let place = format!("cart --label try={}", number % 3);
            scope.spawn(move || racing.upload_to(number as usize, file.path(), &place));
        }
    });
    assert_eq!([racing.totals(""), racing.totals("label=try=0")], [of_seconds(10), of_seconds(8)]);
}

#[test]
fn in_the_embedded_store_also_after_a_restart() {
    let servers = [FleetServer::start(&FOREVER)];
    assert_counts_once(&servers);
    let [server] = servers;
    let servers = [FleetServer::start_in(server.kill(), &[])];
    let grown = Namespace { servers: &servers, name: "grown" };
    grown.upload(&whole(12), "cart --pod later");
    assert_eq!(grown.totals(""), of_seconds(12));
}

#[test]
fn in_clickhouse_behind_two_servers() {
    let (shards, database) = (Shards::shared(), Shards::new_database());
    let servers = [(); 2].map(|()| super::clickhouse::server(&shards, &database));
    assert_counts_once(&servers);

    // Data from format 1 has no claims, and its receipts are of chunks that still had their secrets.
    let remove = format!("DELETE FROM `{database}`.records WHERE tbl IN (12, 13, 14)");
    (0..2).for_each(|shard| _ = shards.sql(shard, &remove));
    let (old, file) = (Namespace { servers: &servers, name: "dumps" }, overlapping().remove(4).1.remove(1));
    assert_eq!(old.upload(&file, "cart"), json!({"duplicate": 2}));
    assert_eq!(old.totals(""), of_seconds(10));
}

#[test]
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
fn live_folders_of_two_jvms_that_are_uploaded_as_they_grow() {
    use crate::record::target::{Target, newest_jdk, wait_until};

    let servers = [FleetServer::start(&[])];
    let (namespace, folder) = (Namespace { servers: &servers, name: "live" }, servers[0].folder.path());
    let library = stdout(jetlag().arg("agent").arg(folder));
    let start = |name: &str| {
        let live = folder.join(name);
        fs::create_dir(&live).unwrap();
        let options = [
            format!("-agentpath:{}=rotate=1h,events=0,folder={}", library.trim_end(), live.display()),
            format!("-XX:FlightRecorderOptions=repository={}", live.display()),
            // With two samplers, the time between their flushes would have whichever's samples came first.
            "-XX:StartFlightRecording=settings=profile,jdk.ExecutionSample#enabled=false".to_owned(),
        ];
        let mut target = Target::start(newest_jdk(), &options.each_ref().map(String::as_str));
        target.tell("work");
        (target, live)
    };
    let figures = |top: &dyn Fn(&str) -> Value| {
        ["cpu", "wall", "alloc"].map(|kind| top(kind)["samples"].as_u64().unwrap_or(0))
    };
    let local = |paths: &[PathBuf]| {
        figures(&|kind| {
            let output = jetlag().args(["top", "--json", "--kind", kind]).args(paths).output().unwrap();
            serde_json::from_slice(&output.stdout).unwrap_or_default()
        })
    };

    let (jvms, mut copies, mut latest) = (["one", "other"].map(start), Vec::new(), Vec::new());
    for (_, live) in &jvms {
        let mut earlier = [0; 3];
        for round in 0..2 {
            // A copy, so that what is uploaded can be opened too.
            let copy = live.with_extension(round.to_string());
            wait_until("both recorders have written more", || {
                _ = fs::remove_dir_all(&copy);
                stdout(std::process::Command::new("cp").arg("-r").args([live, &copy]));
                local(std::slice::from_ref(&copy)).iter().zip(earlier).all(|(now, earlier)| *now > earlier)
            });
            earlier = local(std::slice::from_ref(&copy));
            namespace.upload_to(0, &copy, "cart");
            copies.push(copy);
        }
        latest.push(earlier);
    }
    let expected = std::array::from_fn(|kind| latest[0][kind] + latest[1][kind]);
    assert_eq!(figures(&|kind| namespace.get("top", &format!("kind={kind}"))), expected);
    assert_eq!(local(&copies), expected);
}

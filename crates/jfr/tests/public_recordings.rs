//! The reader against the raw figures of public recordings, as the JDK's own reader gives them.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use jetlag_jfr::{Chunk, ChunkHeader, ChunkSink, Loss, LossCause, Record, StackTraces, read_input};
use serde_json::{Value as Json, json};

const TIMED: [&str; 6] = [
    "jdk.FileRead",
    "jdk.FileWrite",
    "jdk.JavaMonitorEnter",
    "jdk.SocketRead",
    "jdk.SocketWrite",
    "jdk.ThreadPark",
];

#[derive(Default)]
struct Figures {
    counts: BTreeMap<String, i64>,
    leaves: BTreeMap<String, i64>,
    sums: BTreeMap<String, i64>,
    intervals: Vec<(i64, i64)>,
    losses: Vec<Loss>,
}

impl ChunkSink for Figures {
    fn chunk(&mut self, _: u64, _: &ChunkHeader, bytes: Vec<u8>) {
        let chunk = Chunk::parse(&bytes).unwrap();
        let mut events = chunk.events();
        events.by_ref().for_each(|event| self.event(&chunk, event));
        assert_eq!((events.unread_bytes(), events.undescribed()), (0, 0));
    }

    fn loss(&mut self, loss: Loss) {
        self.losses.push(loss);
    }
}

impl Figures {
    fn event(&mut self, chunk: &Chunk, event: Record) {
        event.split(&mut Vec::new()).unwrap();
        let name = event.described().name.as_str();
        *self.counts.entry(name.to_owned()).or_default() += 1;
        let (start, end) = event.interval().unwrap();
        self.intervals.push((start, end));
        let amount = match name {
            "jdk.ExecutionSample" => return self.sample(chunk, event),
            "jdk.ObjectAllocationSample" => event.get("weight").integer(),
            "jdk.ObjectAllocationInNewTLAB" => event.get("tlabSize").integer(),
            "jdk.ObjectAllocationOutsideTLAB" => event.get("allocationSize").integer(),
            "jdk.GarbageCollection" => event.get("sumOfPauses").nanos(),
            _ if TIMED.contains(&name) => Some(end - start),
            _ => return,
        };
        self.add(name, amount.unwrap());
    }

    fn sample(&mut self, chunk: &Chunk, event: Record) {
        let (index, key) = event.get("stackTrace").reference().unwrap();
        let traces = StackTraces::new(chunk, index).unwrap();
        let trace = traces.get(key).unwrap();
        self.add("truncated", i64::from(trace.is_some_and(|trace| trace.is_truncated)));
        let Some(leaf) = trace.and_then(|trace| traces.frames(&trace).next()) else {
            return self.add("without_stack", 1);
        };
        let name = traces.method(leaf.method).map_or("<unknown>".to_owned(), |method| {
            let class = method.get("type").get("name").text().unwrap_or_default().replace('/', ".");
            format!("{class}.{}", method.get("name").text().unwrap_or("null".into()))
        });
        *self.leaves.entry(name).or_default() += 1;
    }

    fn add(&mut self, name: &str, amount: i64) {
        *self.sums.entry(name.to_owned()).or_default() += amount;
    }

    fn to_json(&self) -> Json {
        let sum = |name: &str| self.sums.get(name).copied().unwrap_or(0);
        let count = |name: &str| self.counts.get(name).copied().unwrap_or(0);
        let mut leaves: Vec<(&String, &i64)> = self.leaves.iter().collect();
        leaves.sort_by_key(|(_, count)| -**count);
        let leaves: Vec<Json> =
            leaves.iter().take(10).map(|(method, count)| json!({"method": method, "count": count})).collect();
        json!({
            "total_events": self.intervals.len(),
            "first_event_start": self.intervals.iter().map(|interval| interval.0).min(),
            "last_event_start": self.intervals.iter().map(|interval| interval.0).max(),
            "last_event_end": self.intervals.iter().map(|interval| interval.1).max(),
            "execution_samples": {
                "total": count("jdk.ExecutionSample"),
                "truncated": sum("truncated"),
                "without_stack": sum("without_stack"),
                "top_leaves": leaves,
            },
            "allocation_bytes": {
                "sample_weight": sum("jdk.ObjectAllocationSample"),
                "in_new_tlab_tlab_size": sum("jdk.ObjectAllocationInNewTLAB"),
                "outside_tlab_allocation_size": sum("jdk.ObjectAllocationOutsideTLAB"),
            },
            "duration_ns": TIMED.iter().map(|name| (*name, sum(name))).collect::<BTreeMap<&str, i64>>(),
            "gc": {"count": count("jdk.GarbageCollection"), "sum_of_pauses_ns": sum("jdk.GarbageCollection")},
            "event_counts": self.counts,
        })
    }
}

fn check(folder: &Path, name: &str, format: &str) {
    let mut figures = Figures::default();
    read_input(File::open(folder.join(name)).unwrap(), &mut figures).unwrap();
    if format == "0.9" {
        assert!(figures.counts.is_empty(), "{name}");
        assert!(matches!(figures.losses[0].cause, LossCause::OracleFormat), "{name}");
        return;
    }
    let expected = fs::read(folder.join(format!("expected/{name}.json"))).unwrap();
    let expected: Json = serde_json::from_slice(&expected).unwrap();
    let actual = figures.to_json();
    // Where the JDK's reader fails, the figures come from another parser and are fewer.
    if let Some(leaves) = expected["top_leaves"].as_array() {
        assert_eq!(actual["event_counts"], expected["event_counts"], "{name}");
        for leaf in leaves {
            assert_eq!(leaf[1], figures.leaves[leaf[0].as_str().unwrap()], "{leaf} of {name}");
        }
        return;
    }
    for (key, actual) in actual.as_object().unwrap() {
        let wanted = match expected[key].as_str() {
            // The JDK takes an event's first field for its start time, whatever the metadata says. In one
            // file that field holds the least 64-bit integer, which is no time.
            Some(instant) if instant.starts_with("1732-") => continue,
            Some(instant) => json!(instant.parse::<jiff::Timestamp>().unwrap().as_nanosecond() as i64),
            None => expected[key].clone(),
        };
        assert_eq!(*actual, wanted, "{key} of {name}");
    }
}

#[test]
#[ignore = "needs JETLAG_RECORDINGS"]
fn every_recording_matches_its_raw_figures() {
    let folder =
        PathBuf::from(std::env::var_os("JETLAG_RECORDINGS").expect("this test needs JETLAG_RECORDINGS"));
    let manifest = fs::read_to_string(folder.join("MANIFEST.tsv")).unwrap();
    let rows: Vec<Vec<&str>> = manifest.lines().skip(1).map(|line| line.split('\t').collect()).collect();
    assert!(!rows.is_empty());
    rows.iter().for_each(|row| check(&folder, row[0], row[1]));
}

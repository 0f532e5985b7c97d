//! Every field of every event, against what the JDK's `jfr print --json` says of it.

use std::collections::BTreeMap;
use std::path::Path;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::events;
use crate::record::target::{newest_jdk, some_jdks};
use crate::support::*;

const DEPTH: &str = "4";

/// From the JVM's spelling, as in `[Ljava/lang/String;`.
fn class_name(raw: &str) -> String {
    let Some(element) = raw.strip_prefix('[') else { return raw.replace('/', ".") };
    let primitives = ["B byte", "C char", "D double", "F float", "I int", "J long", "S short", "Z boolean"];
    let primitive = primitives.iter().find_map(|pair| pair.strip_prefix(element)?.strip_prefix(' '));
    let class = element.strip_prefix('L').map_or(element, |class| class.trim_end_matches(';'));
    primitive.map_or_else(|| class_name(class), str::to_owned) + "[]"
}

fn method_name(method: &Value) -> String {
    format!("{}.{}", class_name(string(&method["type"]["name"])), string(&method["name"]))
}

/// The JDK writes a class, a method or a loader as all that it leads to, where Jetlag names it.
fn name_of(object: &Value) -> Option<String> {
    match (object.get("descriptor"), object.get("modifiers"), object["name"].as_str()) {
        (Some(_), ..) => Some(method_name(object)),
        (_, Some(_), name) => name.map(class_name),
        (.., Some(name)) if !name.is_empty() => Some(name.replace('/', ".")),
        _ => object["type"]["name"].as_str().map(class_name),
    }
}

/// The JDK turns ticks into nanoseconds through a float, which may cost the last digit.
fn is_near(ours: i128, theirs: i128) -> bool {
    ours.abs_diff(theirs) <= 1
}

fn agrees(ours: &Value, theirs: &Value) -> bool {
    match (ours, theirs) {
        _ if ours == theirs => true,
        (Value::Number(ours), Value::Number(theirs)) if theirs.is_f64() => ours.as_f64() == theirs.as_f64(),
        // JDK 17 writes an unsigned number as a signed one.
        (Value::Number(ours), Value::Number(theirs)) => {
            newest_jdk().version < 21
                && [8, 16, 32, 64]
                    .iter()
                    .any(|bits| ours.as_i128() == theirs.as_i128().map(|it| it + (1 << bits)))
        }
        (Value::Number(ours), Value::String(theirs)) => {
            match theirs.replace("PT-", "-PT").parse::<SignedDuration>() {
                Ok(length) => is_near(ours.as_i128().unwrap(), length.as_nanos().min(i64::MAX.into())),
                Err(_) => false,
            }
        }
        // The JDK writes a missing time as the least that it has.
        (Value::Null, Value::String(theirs)) => {
            theirs.starts_with("PT-2562047788015215") || theirs.starts_with("-999999999")
        }
        (Value::String(ours), Value::String(theirs)) => {
            let times = ours.parse::<Timestamp>().ok().zip(theirs.parse::<Timestamp>().ok());
            times.is_some_and(|(ours, theirs)| is_near(ours.as_nanosecond(), theirs.as_nanosecond()))
        }
        (Value::String(_) | Value::Null, Value::Object(_)) => *ours == json!(name_of(theirs)),
        (Value::Array(ours), Value::Array(theirs)) => {
            ours.len() == theirs.len() && ours.iter().zip(theirs).all(|(ours, theirs)| agrees(ours, theirs))
        }
        (Value::Object(_), Value::Object(_)) if theirs.get("frames").is_some() => {
            agrees(&ours["frames"], &theirs["frames"])
        }
        (Value::Object(_), Value::Object(_)) if theirs.get("bytecodeIndex").is_some() => {
            // As in the profiles, generated classes lose their numbers.
            let (name, line) =
                (method_name(&theirs["method"]), theirs["lineNumber"].as_i64().unwrap().max(0));
            let (class, method) = name.rsplit_once('.').unwrap();
            ours["method"] == format!("{}.{method}", jetlag_profile::names::class_name(class))
                && ours["line"] == line
        }
        (Value::Object(ours), Value::Object(theirs)) => {
            ours.keys().eq(theirs.keys()) && ours.iter().all(|(name, value)| agrees(value, &theirs[name]))
        }
        _ => false,
    }
}

/// Returns how many events of each type it compared.
fn compare(recording: &Path) -> BTreeMap<String, usize> {
    let mut print = newest_jdk().tool("jfr");
    print.args(["-J-Duser.timezone=UTC", "print", "--json", "--stack-depth", DEPTH]);
    let mut printed: Value = serde_json::from_str(&stdout(print.arg(recording))).unwrap();
    let mut by_type = BTreeMap::<String, Vec<Value>>::new();
    for event in printed["recording"]["events"].as_array_mut().unwrap() {
        by_type.entry(string(&event["type"]).to_owned()).or_default().push(event["values"].take());
    }
    let counts = BTreeMap::from_iter(by_type.iter().map(|(name, events)| (name.clone(), events.len())));
    let listed = text("events --json", recording);
    let listed = listed.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    assert_eq!(
        BTreeMap::from_iter(
            listed.map(|each| (string(&each["name"]).to_owned(), number(&each["count"]) as usize))
        ),
        counts
    );

    for (name, mut theirs) in by_type {
        // The two order events of one instant differently.
        for ours in events(recording, &name, &["--show-secrets", "--stack-depth", DEPTH]) {
            let position = theirs.iter().position(|theirs| agrees(&ours, theirs));
            theirs.remove(position.unwrap_or_else(|| {
                panic!("{recording:?}: the JDK has no {name} like {ours}. Its next is {}", theirs[0])
            }));
        }
        assert_eq!(theirs, [""; 0], "{recording:?}: {name}");
    }
    counts
}

#[test]
fn each_field_is_what_the_jdk_reads() {
    for jdk in some_jdks() {
        let workload = Workload::compile(jdk, "CustomEvents");
        stdout(
            &mut workload
                .java(&["-XX:StartFlightRecording=settings=profile,dumponexit=true,filename=recording.jfr"]),
        );
        let counts = compare(&workload.recording());
        assert_eq!(["shop.Order", "shop.Extremes", "shop.Login"].map(|name| counts[name]), [150, 1, 1]);
        assert!(counts.len() > 40 && counts.contains_key("jdk.GCHeapSummary"), "{counts:?}");
    }
}

/// Each has one chunk, since the JDK reads a file's later chunks by the clock of its first.
#[test]
#[ignore = "needs JETLAG_RECORDINGS"]
fn so_it_is_in_other_projects_recordings() {
    let mut names = vec!["moditect-data-types.jfr", "jmc-char_attribute.jfr"];
    if is_long_form() {
        names.extend([
            "moditect-basic.jfr",
            "moditect-class-loading.jfr",
            "jmc-flight_recording_17eaMonitoredVM10440_3.jfr",
            "jmc-9u0.jfr",
        ]);
    }
    for file in crate::public::readable_recordings()
        .iter()
        .filter(|file| names.iter().any(|name| file.ends_with(name)))
    {
        assert!(!compare(file).is_empty(), "{file:?}");
    }
}

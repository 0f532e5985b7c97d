//! What the commands print, and how they exit.

use tempfile::NamedTempFile;

use crate::support::Extra::{Class, Millis, Text, Thread};
use crate::support::{Synthetic, failure, file_with, jetlag, json, text};

fn file_of(recording: Synthetic) -> NamedTempFile {
    file_with(&recording.bytes())
}

#[test]
fn names_from_a_recording_cannot_drive_the_terminal() {
    let name = "evil\x1b[2J\u{9b}\r\n\u{202e}";
    let stack = format!("a.{name}.{name}");
    let wait = [Millis("duration", 50), Class("monitorClass", name), Thread("previousOwner", name)];
    let file = file_of(
        Synthetic::new(0, 1_000)
            .jvm_named(name, 7, name)
            .sample(1, name, &stack)
            .event(name, 1, name, "", &[])
            .event("jdk.JavaMonitorEnter", 2, name, &stack, &wait)
            .event("jdk.GarbageCollection", 3, name, "", &[Text("name", name), Text("cause", name)]),
    );
    for command in [
        "summary",
        "top",
        "threads",
        "gc",
        "locks",
        "export --format collapsed",
        "export --format trace",
        "export --format html",
        "events",
        "events --type JavaMonitorEnter",
        "top --json",
        "summary --json",
    ] {
        let output = text(command, file.path());
        assert!(output.contains("evil"), "{command}: {output}");
        assert!(!output.contains(['\x1b', '\u{9b}', '\r', '\u{202e}']), "{command}: {output:?}");
    }
    assert_eq!(text("export --format collapsed", file.path()).lines().count(), 1);
    assert_eq!(json("top", file.path())["rows"][0]["name"], stack);
}

#[test]
fn the_table_has_each_figure_with_its_share() {
    let file = file_of(Synthetic::sampled().sample(1, "main", "com.acme.A.run;java.util.List.sort").sample(
        2,
        "main",
        "com.acme.A.run",
    ));
    let output = text("top", file.path());
    let row = output.lines().find(|line| line.ends_with("com.acme.A.run")).unwrap();
    assert_eq!(
        row.split_whitespace().collect::<Vec<&str>>().join(" "),
        "20 ms 100.0% ±65.8 10 ms 50.0% ±40.6 20 ms 100.0% ±65.8 com.acme.A.run"
    );
    let wall = text("top --kind wall", file.path());
    assert!(wall.contains("not_recorded") && wall.contains("jetlag record"), "{wall}");
}

#[test]
fn a_filter_on_stacks_holds_in_each_command_and_takes_at_most_eight_names() {
    let file = file_of(Synthetic::sampled().draw(
        "1 web-1 sample a.Main.run;a.b.Cart.add;c.Tax.rate
         2 web-2 sample a.Main.run;a.b.Cart.addAll
         3 web-3 sample a.Main.run;a.b.Carton.add",
    ));
    assert_eq!(json("top --contains a.b.Cart --contains c", file.path())["samples"], 1);
    assert_eq!(json("threads --contains a.b.Cart", file.path())["thread_count"], 2);
    assert_eq!(
        text("export --format collapsed --count --contains c.Tax", file.path()),
        "a.Main.run;a.b.Cart.add;c.Tax.rate 1\n"
    );
    let refusal = jetlag().arg("top").arg(file.path()).args(["--contains", "a"].repeat(9)).output().unwrap();
    assert_eq!(refusal.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&refusal.stderr).contains("more than 8"));
}

#[test]
fn bad_usage_exits_with_two() {
    let file = file_of(Synthetic::sampled());
    for flags in [
        "top --kind heat",
        "top --thread (",
        "top --from soon",
        "gc --from 5s --to 1s",
        "export",
        "open --listen 0.0.0.0:0",
    ] {
        let output = jetlag().args(flags.split(' ')).arg(file.path()).output().unwrap();
        assert_eq!((output.status.code(), output.stdout.len()), (Some(2), 0), "{flags}");
    }
}

#[test]
fn an_export_never_replaces_its_recording() {
    let file = file_of(Synthetic::sampled().sample(1, "main", "a.A.work"));
    let message =
        failure(jetlag().args(["export", "--format", "collapsed", "-o"]).args([file.path(), file.path()]));
    assert!(message.contains("the recording itself"), "{message}");
    assert_eq!(json("top", file.path())["samples"], 1);
}

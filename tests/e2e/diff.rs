//! `jetlag diff`, and its gate.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::NamedTempFile;

use crate::fleet::FleetServer;
use crate::record::target::{newest_jdk, some_jdks};
use crate::support::*;

fn diff(options: &str, before: &Path, after: &Path) -> Command {
    let mut command = jetlag();
    command.arg("diff").args(options.split_whitespace()).args([before, after]);
    command
}

/// The exit status, and the view.
fn judged(command: &mut Command) -> (i32, Value) {
    let output = command.arg("--json").output().unwrap();
    let view = serde_json::from_slice(&output.stdout);
    (output.status.code().unwrap(), view.unwrap_or_else(|_| panic!("{command:?}: {output:?}")))
}

fn regressions(view: &Value) -> Vec<&str> {
    list(&view["gate"]["regressions"]).iter().map(|each| string(&each["name"])).collect()
}

/// Each stack, under `com.acme.Main.main`, with its number of 10 ms samples. They come one a millisecond, in order.
fn recording(seconds: i64, stacks: &[(&str, i64)]) -> NamedTempFile {
    run(0, seconds, stacks)
}

/// Each `number` is another JVM, a minute after the last.
fn run(number: i64, seconds: i64, stacks: &[(&str, i64)]) -> NamedTempFile {
    let mut chunk = Synthetic::new(number * 60_000, seconds * 1_000).jvm(7 + number, "com.acme.Main");
    chunk = chunk.setting("jdk.ExecutionSample", "period", "10 ms");
    let mut millis = number * 60_000..;
    for (stack, samples) in stacks {
        let stack = format!("com.acme.Main.main;com.acme.{}", stack.replace(';', ";com.acme."));
        chunk =
            millis.by_ref().take(*samples as usize).fold(chunk, |chunk, at| chunk.sample(at, "main", &stack));
    }
    file_with(&chunk.bytes())
}

/// `java` is an option of the JVM, and then the arguments of `Versions`.
fn record(workload: &Workload, options: &str, name: &str, java: &str) -> PathBuf {
    let (words, file) = (Vec::from_iter(java.split(' ')), workload.path(&format!("{name}.jfr")));
    let (java, mut record) = (workload.java(&words[..1]), jetlag());
    record
        .current_dir(workload.path(""))
        .arg("record")
        .args(options.split(' '))
        .arg("-o")
        .arg(&file)
        .arg("--");
    stdout(record.arg(java.get_program()).args(java.get_args()).args(&words[1..]));
    file
}

/// The gate fails for `price` and nothing else, or passes.
fn assert_gate(options: &str, before: &Path, after: &Path, fails: bool) -> Value {
    let (status, view) = judged(&mut diff(&format!("--thread worker {options}"), before, after));
    let expected = if fails { (3, vec!["workloads.Versions.price"]) } else { (0, vec![]) };
    assert_eq!((status, regressions(&view)), expected, "{before:?} to {after:?}: {view:#}");
    view
}

/// `price` rises by 33 points. The gate is about halfway, which is five standard errors from either truth at 1,500
/// samples. How often chance fails a tight gate is for the crate's tests.
#[test]
fn the_gate_fails_on_a_regression_and_not_between_runs_of_one_program() {
    assert_gate_tells_runs_apart("agent");
}

/// That sampler counts a thread that waits for a CPU, so other work on the machine would change what it finds.
#[test]
#[ignore = "needs --full, the machine to itself"]
fn the_gate_does_the_same_with_the_jdks_sampler() {
    assert_gate_tells_runs_apart("jfr");
}

fn assert_gate_tells_runs_apart(engine: &str) {
    let (jdks, rounds) = if is_long_form() { (some_jdks(), 300) } else { (vec![newest_jdk()], 100) };
    for jdk in jdks {
        let (workload, options) =
            (Workload::compile(jdk, "Versions"), format!("--engine {engine} --interval 1ms"));
        let [same, apart, slower] = [
            ("same", "-XX:+Inline", 100),
            // The JIT decides otherwise, as it may in any run.
            ("apart", "-XX:CompileCommand=dontinline,workloads.*::*", 100),
            ("slower", "-XX:+Inline", 200),
        ]
        .map(|(name, option, percent)| {
            record(
                &workload,
                &options,
                &format!("{engine}-{name}"),
                &format!("{option} {rounds} 6 {percent}"),
            )
        });
        for (usual, other) in [(&same, &apart), (&apart, &same)] {
            assert_gate("--fail-above 15", usual, &slower, true);
            assert_gate("--fail-above 15", &slower, usual, false);
            assert_gate("--fail-above 15", usual, other, false);
        }
    }
}

/// Each method works for a set CPU time of five samples, so its count is all but exact. The change is 8.3 points, give
/// or take 0.2, and its noise is about 5. `--app` leaves out the one method whose share is up to the JIT.
#[test]
#[ignore = "needs --full"]
fn a_quarter_more_in_one_of_three_methods_fails_with_3000_samples() {
    let workload = Workload::compile(newest_jdk(), "Versions");
    let [same, slower] = ["100", "125"].map(|percent| {
        record(&workload, "--engine agent", percent, &format!("-XX:+Inline 200 50 {percent}"))
    });
    let options = "--fail-above 5 --app workloads.Versions";
    let view = assert_gate(options, &same, &slower, true);
    let change = number(&view["gate"]["regressions"][0]["change"]);
    assert!((change - 0.25 / 3.0).abs() < 0.02, "{view:#}");
    assert_gate(options, &slower, &same, false);
}

#[test]
fn rows_have_what_is_new_and_what_vanished_by_share_or_by_time() {
    let before = recording(10, &[("A.steady", 400), ("A.old", 400), ("A.rare", 3)]);
    let after = recording(20, &[("A.steady", 800), ("A.fresh", 400), ("A.rare", 9)]);
    let figures = |options: &str, method: &str| {
        let (_, view) = judged(&mut diff(options, before.path(), after.path()));
        let own = &named(&view["rows"], &format!("com.acme.A.{method}"))["app_self"];
        let scale = if options.is_empty() { 100.0 } else { 1e-6 };
        (
            [&own["before"], &own["after"]].map(|value| (number(value) * scale).round() as u32),
            own["significant"] == true,
        )
    };
    assert_eq!(figures("", "steady"), ([50, 66], false));
    assert_eq!(figures("--normalise time", "steady"), ([400, 400], false));
    assert_eq!(figures("--normalise time", "old"), ([400, 0], true));
    assert_eq!(figures("", "fresh"), ([0, 33], true));
    assert_eq!(figures("", "rare"), ([0, 1], false));

    let table = stdout(&mut diff("", before.path(), after.path()));
    for (remark, method) in [("gone", "old"), ("new", "fresh"), ("noise", "steady"), ("noise", "rare")] {
        assert!(table.lines().any(|line| line.ends_with(method) && line.contains(remark)), "{table}");
    }
}

#[test]
fn the_graph_keeps_a_place_for_what_vanished() {
    let file = recording(2, &[("A.both", 500), ("A.old", 500), ("A.both", 500), ("A.fresh", 500)]);
    let view = Server::open(file.path()).get("/api/diff?graph=true&before_to=1s&from=1s");
    let (flame, differences) = (&view["graph"]["flame"], list(&view["graph"]["differences"]));
    let blocks = list(&flame["blocks"]["method"]).iter().zip(differences).map(|(method, difference)| {
        let name = string(&flame["methods"][number(method) as usize]["name"]);
        format!("{name} {} {} {}", difference["before"], difference["after"], difference["significant"])
    });
    assert_eq!(
        Vec::from_iter(blocks),
        [
            "com.acme.Main.main 1.0 1.0 false",
            "com.acme.A.both 0.5 0.5 false",
            "com.acme.A.fresh 0.0 0.5 true",
            "com.acme.A.old 0.5 0.0 true"
        ]
    );
}

#[test]
fn the_gate_follows_normalise_and_says_what_it_found() {
    let sizes =
        |[first, rest]: [i64; 2]| recording(10, &[("A.one", first), ("A.two", rest), ("A.three", rest)]);
    let [usual, slower, faster, all_slower] =
        [[1000, 1000], [1250, 1000], [500, 1000], [1300, 1300]].map(sizes);
    let gate = |options: &str, after: &NamedTempFile, status: i32, lines: &[&str]| {
        let output = diff(&format!("--fail-above 5 {options}"), usual.path(), after.path()).output().unwrap();
        let text = String::from_utf8(output.stdout).unwrap();
        assert!(
            output.status.code() == Some(status) && lines.iter().all(|line| text.contains(line)),
            "{text}"
        );
    };
    gate("", &slower, 3, &["com.acme.A.one: 33.3% to 38.5% (+8.3, 25% more)", "+8.3% against the methods"]);
    gate("", &faster, 0, &["50% less", "Passed"]);
    gate("", &all_slower, 0, &["The whole: +30.0% for each run, and +30.0% for each second."]);
    gate("--normalise time", &all_slower, 3, &["com.acme.A.three: 1 s/s to 1.30 s/s (+300 ms/s, 30% more)"]);
}

#[test]
fn weight_that_strays_between_inlined_methods_is_no_rise() {
    let gate = |first: &str| {
        let [before, after] = [[150, 500, 350, 200], [550, 100, 350, 200]].map(|samples| {
            recording(10, &Vec::from_iter([first, "A.sign", "A.rank", "A.send"].into_iter().zip(samples)))
        });
        regressions(&judged(&mut diff("--fail-above 1", before.path(), after.path())).1).join(" ")
    };
    assert_eq!([gate("A.index≈"), gate("A.index")], ["", "com.acme.A.index"]);
}

#[test]
fn a_side_may_have_several_runs_whose_offsets_count_from_their_own_starts() {
    let gate = |options: &str, firsts: [i64; 6]| {
        let stacks = |first: i64| [("A.warm", 1000), ("A.one", first), ("A.two", 1000), ("A.three", 1000)];
        let files = Vec::from_iter((0..).zip(firsts).map(|(number, first)| run(number, 10, &stacks(first))));
        let mut command = jetlag();
        command.args(["diff", "--fail-above", "3"]).args(options.split_whitespace());
        judged(
            command
                .arg("--before")
                .args(files[..3].iter().map(NamedTempFile::path))
                .arg("--after")
                .args(files[3..].iter().map(NamedTempFile::path)),
        )
    };
    let (status, view) = gate("--from 1s", [1000, 1000, 1000, 1250, 1250, 1250]);
    assert_eq!((status, regressions(&view)), (3, vec!["com.acme.A.one"]));
    assert_eq!(
        [&view["before"]["runs"], &view["before"]["samples"], &view["after"]["samples"]],
        [3, 9_000, 9_750]
    );
    assert_eq!(gate("", [700, 1000, 1300, 950, 1250, 1550]).0, 0, "the runs differ by more");

    for arguments in ["a.jfr", "--before a.jfr", "--after a.jfr", "a.jfr b.jfr --before c.jfr --after d.jfr"]
    {
        let output = jetlag().arg("diff").args(arguments.split(' ')).output().unwrap();
        assert_eq!(output.status.code(), Some(2), "{arguments}");
    }
}

#[test]
fn a_gate_that_could_not_fail_does_not_pass() {
    let (full, thin) = (recording(10, &[("A.work", 500)]), recording(10, &[("A.work", 3)]));
    let refusal =
        |options: &str, after: &NamedTempFile| failure(&mut diff(options, full.path(), after.path()));
    assert!(refusal("--fail-above 5", &thin).contains("too few samples"));
    assert!(refusal("--fail-above 5 --kind lock", &full).contains("no samples to compare"));
    assert!(refusal("--fail-above 5 --app org.other", &full).contains("--app"));
    for options in ["--fail-above 100", "--fail-above NaN", "--from 5s --to 1s"] {
        assert_eq!(
            diff(options, full.path(), full.path()).output().unwrap().status.code(),
            Some(2),
            "{options}"
        );
    }
}

#[test]
fn a_server_compares_pods_labels_and_ranges() {
    let server = FleetServer::start(&["--retention", "36500d"]);
    let before = recording(1, &[("A.price", 100), ("A.rest", 400)]);
    let after = recording(2, &[("A.rest", 400), ("A.price", 1600)]);
    for (file, version) in [(&before, 1), (&after, 2)] {
        let upload = format!("upload --pod shop-{version} --label version={version}");
        stdout(server.command(&upload, "shop").arg(file.path()));
    }
    let (_, local) = judged(&mut diff("--fail-above 5", before.path(), after.path()));
    let command = |sides: &str| server.command(&format!("diff --fail-above 5 {sides}"), "shop");
    for sides in ["pod=shop-1 pod=shop-2", "version=1 version=2"] {
        let (status, view) = judged(&mut command(&format!("{sides} --from 2023-11-14T22:00:00Z")));
        assert_eq!((status, &view["rows"], &view["gate"]), (3, &local["rows"], &local["gate"]), "{sides}");
    }
    let [start, middle] = ["2023-11-14T22:13:20Z", "2023-11-14T22:13:21Z"];
    let ranges = format!("all all --pod shop-2 --before-from {start} --before-to {middle} --from {middle}");
    let (status, view) = judged(&mut command(&ranges));
    let price = &named(&view["rows"], "com.acme.A.price")["app_self"];
    // Its share rose only because the other method ended.
    assert_eq!((status, number(&price["before"]), number(&price["after"])), (0, 0.6, 1.0));

    assert!(
        failure(&mut command("pod=none pod=shop-2 --from 2023-11-14T22:00:00Z"))
            .contains("`before` has no samples")
    );
    for sides in ["all pod=shop-2", "a.jfr b.jfr"] {
        assert_eq!(command(sides).output().unwrap().status.code(), Some(2), "{sides}");
    }
}

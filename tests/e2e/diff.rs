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

/// Each stack, under `com.acme.Main.main`, with its number of 10 ms samples.
fn recording(seconds: i64, stacks: &[(&str, i64)]) -> NamedTempFile {
    let mut chunk = Synthetic::new(0, seconds * 1_000).jvm(7, "com.acme.Main");
    chunk = chunk.setting("jdk.ExecutionSample", "period", "10 ms");
    let mut millis = 0..;
    for (stack, samples) in stacks {
        let stack = format!("com.acme.Main.main;com.acme.{}", stack.replace(';', ";com.acme."))
            .replace("com.acme.java.", "java.");
        chunk =
            millis.by_ref().take(*samples as usize).fold(chunk, |chunk, at| chunk.sample(at, "main", &stack));
    }
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, chunk.bytes()).unwrap();
    file
}

#[test]
fn the_gate_fails_on_a_regression_and_not_between_runs_of_one_program() {
    let (jdks, engines) = if is_long_form() {
        (some_jdks(), &["agent", "jfr"][..])
    } else {
        (vec![newest_jdk()], &["agent"][..])
    };
    for (jdk, engine) in jdks.into_iter().flat_map(|jdk| engines.iter().map(move |engine| (jdk, engine))) {
        let workload = Workload::compile(jdk, "Versions");
        let record = |(run, (version, option)): (usize, (&str, &str))| -> PathBuf {
            let (java, file) = (workload.java(&[option]), workload.path(&format!("{run}.jfr")));
            let mut record = jetlag();
            record
                .current_dir(workload.path(""))
                .args(["record", "--engine", engine, "-o"])
                .arg(&file)
                .arg("--");
            stdout(
                record
                    .arg(java.get_program())
                    .args(java.get_args())
                    .args([version, if is_long_form() { "8000" } else { "1500" }]),
            );
            file
        };
        let runs = [
            ("slower", "-XX:+Inline"),
            ("same", "-XX:+Inline"),
            ("same", "-XX:+Inline"),
            // The JIT decides otherwise, as it may in any run. This spares `word`, whose real cost may then rise.
            ("same", "-XX:CompileCommand=dontinline,workloads.Versions::*i*"),
        ];
        let files = Vec::from_iter(runs.into_iter().enumerate().map(record));
        let [slower, same @ ..] = &files[..] else { unreachable!() };
        for before in same {
            let (status, view) = judged(&mut diff("--fail-above 5", before, slower));
            // Once it is inlined, the JVM may name a sibling for part of its rise.
            assert!(
                status == 3 && regressions(&view).contains(&"workloads.Versions.price"),
                "{engine}: {view:#}"
            );
            for after in same {
                let (status, view) = judged(&mut diff("--fail-above 1", before, after));
                assert_eq!((status, regressions(&view)), (0, vec![]), "{engine}: {view:#}");
            }
        }
    }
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
    assert_eq!(figures("", "steady"), ([50, 66], true));
    assert_eq!(figures("--normalise time", "steady"), ([400, 400], false));
    assert_eq!(figures("--normalise time", "old"), ([400, 0], true));
    assert_eq!(figures("", "fresh"), ([0, 33], true));
    assert_eq!(figures("", "rare"), ([0, 1], false));

    let table = stdout(&mut diff("", before.path(), after.path()));
    for (remark, method) in [("gone", "old"), ("new", "fresh"), ("more", "steady"), ("noise", "rare")] {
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
fn the_gate_tells_a_rise_from_weight_that_only_moved() {
    let usual = [("A.outer", 100), ("A.outer;A.inner", 300), ("A.lambda$run$1", 200), ("B.rest", 400)];
    let gate = |points: &str, stacks: &[(&str, i64)]| {
        let (before, after) = (recording(10, &usual), recording(10, stacks));
        let (status, view) =
            judged(&mut diff(&format!("--fail-above {points}"), before.path(), after.path()));
        assert_eq!(status, if regressions(&view).is_empty() { 0 } else { 3 });
        regressions(&view).join(" ")
    };
    assert_eq!(gate("0", &[("A.outer", 400), usual[2], usual[3]]), "", "inlined into its caller");
    assert_eq!(
        gate("0", &[usual[0], usual[1], ("A.lambda$run$2", 200), usual[3]]),
        "",
        "a lambda's new number"
    );
    let slower = [("A.outer", 500), usual[1], usual[2], usual[3]];
    assert_eq!(gate("20", &slower), "com.acme.A.outer");
    assert_eq!(gate("30", &slower), "", "it rose by 26 points");

    let helpers = Vec::from_iter((0..20).map(|number| format!("C.audit;C.check{number}")));
    let spread = Vec::from_iter(usual.into_iter().chain(helpers.iter().map(|stack| (stack.as_str(), 15))));
    assert_eq!(gate("10", &spread), "com.acme.C.audit");
}

#[test]
fn a_move_shows_in_the_callers_own_frames_though_its_library_calls_rose() {
    let stacks = ["A.outer", "A.outer;java.util.HashMap.merge", "A.outer;A.inner", "B.rest"];
    let [before, after] = [[150, 100, 50, 700], [0, 170, 200, 630]]
        .map(|samples| recording(10, &Vec::from_iter(stacks.into_iter().zip(samples))));
    let (status, view) = judged(&mut diff("--fail-above 1", before.path(), after.path()));
    assert_eq!((status, regressions(&view)), (0, vec![]));
}

#[test]
fn weight_that_strays_between_inlined_methods_is_no_rise() {
    let gate = |stacks: [&str; 4], before: [i64; 4], after: [i64; 4]| {
        let [before, after] =
            [before, after].map(|samples| recording(10, &Vec::from_iter(stacks.into_iter().zip(samples))));
        regressions(&judged(&mut diff("--fail-above 1", before.path(), after.path())).1).join(" ")
    };
    let sort = "A.rank;java.util.Arrays.sort";
    let (inlined, plain) = (["A.index≈", "A.sign", sort, "A.rank≈"], ["A.index", "A.sign", sort, "A.rank"]);
    let (apart, strayed) = ([150, 500, 350, 0], [550, 100, 350, 0]);
    assert_eq!(gate(inlined, apart, strayed), "");
    assert_eq!(gate(inlined, strayed, apart), "");
    assert_eq!(gate(inlined, [60, 400, 240, 0], [460, 30, 210, 0]), "", "the sorting fell by chance");
    assert_eq!(gate(inlined, [130, 380, 190, 0], [370, 80, 250, 0]), "", "the sorting rose by chance");
    assert_eq!(gate(plain, apart, strayed), "com.acme.A.index", "nothing was inlined");
    assert_eq!(gate(inlined, apart, [900, 500, 350, 0]), "com.acme.A.index", "the others shrank alike");
    assert_eq!(
        gate(inlined, apart, [1700, 500, 350, 850]),
        "com.acme.A.index",
        "part of the rise strayed to `rank`"
    );
    assert_eq!(gate(inlined, [300, 400, 300, 0], [1700, 400, 1600, 0]), "com.acme.A.index com.acme.A.rank");
    let deeper = ["A.index;A.word", "A.sign≈", sort, "A.rank"];
    assert_eq!(gate(deeper, apart, strayed), "", "to a sibling's callee");

    let nested = ["A.handle", "A.handle;A.index;java.util.HashMap.merge", "A.handle;A.index;A.word", sort];
    assert_eq!(gate(nested, [0, 900, 100, 0], [80, 900, 20, 0]), "", "from a callee's callee");
    assert_eq!(gate(nested, [0, 900, 100, 0], [30, 873, 97, 0]), "", "a little from each callee");
    assert_eq!(gate(nested, [0, 900, 100, 0], [80, 900, 100, 0]), "com.acme.A.handle");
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
    assert_eq!((status, number(&price["before"]), number(&price["after"])), (3, 0.6, 1.0));

    assert!(
        failure(&mut command("pod=none pod=shop-2 --from 2023-11-14T22:00:00Z"))
            .contains("`before` has no samples")
    );
    for sides in ["all pod=shop-2", "a.jfr b.jfr"] {
        assert_eq!(command(sides).output().unwrap().status.code(), Some(2), "{sides}");
    }
}

//! `record --trace`: a traced program behaves as it did, and the counts are those that it keeps itself.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use serde_json::Value;
use tempfile::TempDir;

use super::target::*;
use crate::support::*;

const RECORDING: &str = "recording.jfr";

/// A program of `tests/workloads/traced`, compiled.
struct Program<'a> {
    jdk: &'a Jdk,
    name: &'a str,
    folder: TempDir,
    class_path: String,
}

impl<'a> Program<'a> {
    fn compile(jdk: &'a Jdk, name: &'a str, options: &[&str]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let libraries = [folder.path().to_owned(), jdk.home.join("lib/tools.jar"), h2()];
        let class_path = env::join_paths(libraries).unwrap().into_string().unwrap();
        let mut javac = jdk.tool("javac");
        javac.current_dir(tests_folder()).args(["-J-XX:TieredStopAtLevel=1", "-g", "-sourcepath", "."]);
        javac.args(["-cp", &class_path]).args(options).arg("-d").arg(folder.path());
        stdout(javac.arg(format!("workloads/traced/{name}.java")));
        Self { jdk, name, folder, class_path }
    }

    fn java(&self, options: &[&str]) -> Command {
        let mut java = self.jdk.tool("java");
        java.current_dir(&self.folder).args(["-Xverify:all", "-Xmx512m", "-cp", &self.class_path]);
        java.args(options).arg(format!("workloads.traced.{}", self.name));
        java
    }

    /// Runs `java` as it is and then traced, and gives the flow. `flags` are words for `record`.
    fn trace(&self, flags: &str, java: &mut Command) -> Value {
        let expected = stdout(java);
        let mut record = jetlag();
        record.current_dir(&self.folder).args(["record", "-o", RECORDING]).args(flags.split(' ')).arg("--");
        let output = stdout(record.arg(java.get_program()).args(java.get_args()));
        // JDK 8 and 11 begin with the recorder's greeting.
        let is_greeting = |line: &&str| line.is_empty() || line.contains("ecording");
        assert_eq!(
            output.lines().skip_while(is_greeting).collect::<Vec<&str>>(),
            expected.lines().collect::<Vec<&str>>()
        );
        let flow = json("flow", self.recording());
        assert_eq!(flow["exact"], true);
        for (method, count) in output.lines().filter_map(|line| line.strip_prefix("calls ")?.split_once(' '))
        {
            assert_eq!(calls(&flow, method), count.parse::<u64>().unwrap(), "{method}");
        }
        flow
    }

    fn recording(&self) -> PathBuf {
        self.folder.path().join(RECORDING)
    }
}

fn h2() -> PathBuf {
    env::var_os("H2_JAR").map_or("/usr/share/java/h2.jar".into(), PathBuf::from)
}

fn calls(flow: &Value, method: &str) -> u64 {
    let row = list(&flow["methods"]).iter().find(|row| row["name"] == method);
    row.map_or(0, |row| row["calls"].as_u64().unwrap())
}

fn notes(flow: &Value) -> String {
    flow["notes"].to_string()
}

fn slowest_call(server: &Server, flow: &Value, method: &str) -> Value {
    server.get(&format!("/api/flow/call?call={}", named(&flow["methods"], method)["slowest"]["id"]))
}

#[test]
fn every_shape_of_code_is_counted_and_still_works() {
    let shape = |name: &str| format!("workloads.traced.Shapes{name}");
    for jdk in jdks() {
        let program = Program::compile(jdk, "Shapes", &[]);
        let flow = program.trace(
            "--trace workloads.traced.Shapes",
            &mut program.java(&["-Xcheck:jni", "-XX:+AllowUserSignalHandlers"]),
        );
        assert_eq!(calls(&flow, &shape(".fibonacci")), 3 * 177);
        assert!(calls(&flow, &shape("$Bottomless.fall")) > 500);
        assert!(!flow["methods"].to_string().contains("$$Lambda"), "{}", flow["methods"]);
        let [skipped] = list(&flow["not_traced"]) else { panic!("{}", flow["not_traced"]) };
        assert!(skipped["name"] == shape("$Guest") && string(&skipped["reason"]).contains("class loader"));

        let server = Server::open(&program.recording());
        let descent = slowest_call(&server, &flow, &shape(".descend"));
        assert_eq!((&descent["ending"], &descent["depth"]), (&"threw".into(), &1.into()));
        assert_eq!(named(&flow["methods"], &shape(".descend"))["cumulative_ns"], descent["duration_ns"]);
        for method in [".afterFailure", ".overflow", "$Unnamed.getAsInt"] {
            let call = slowest_call(&server, &flow, &shape(method));
            assert_eq!(
                list(&call["callers"]).len(),
                1,
                "after an exception, main must be the caller: {call}"
            );
        }
        // The sampler's chunk follows the tracer's, and must not get its constants.
        let print =
            |event: &str| stdout(jdk.tool("jfr").args(["print", "--events", event]).arg(program.recording()));
        assert_eq!(print("jdk.MethodTrace").matches("Shapes.fibonacci(").count(), 3 * 177);
        assert!(print("jetlag.WallSample").contains("eventThread = \"Finalizer\""));
    }
}

#[test]
#[ignore = "needs JDK 8"]
fn classes_with_subroutines_and_no_frames_still_verify() {
    let oldest = jdks().find(|jdk| jdk.version == 8).expect("this test needs JDK 8");
    let mut program =
        Program::compile(oldest, "Subroutines", &["-source", "1.4", "-target", "1.4", "-XDjsrlimit=0"]);
    let listing =
        stdout(oldest.tool("javap").args(["-c", "-cp", &program.class_path, "workloads.traced.Subroutines"]));
    assert!(listing.contains(": jsr "));
    for jdk in some_jdks() {
        program.jdk = jdk;
        assert_eq!(program.trace("--trace workloads", &mut program.java(&[]))["calls"], 15);
    }
}

#[test]
fn past_the_budget_counts_stay_exact_and_slow_calls_stay_visible() {
    let program = Program::compile(newest_jdk(), "Orders", &[]);
    let flow = program.trace(
        "--trace *.Orders$Pricing --trace !*.round --trace com.typo --trace-budget 1200",
        &mut program.java(&[]),
    );
    let pricing = |name: &str| format!("workloads.traced.Orders$Pricing.{name}");
    assert_eq!(["price", "discount", "round"].map(|name| calls(&flow, &pricing(name))), [1000, 1000, 0]);
    assert!(number(&flow["summed_calls"]) > 1000.0);
    assert!(
        notes(&flow).contains("budget of 1,200 calls")
            && notes(&flow).contains("`com.typo` matched no method")
    );
    assert_eq!(named(&flow["methods"], &pricing("price"))["p99_ns"], Value::Null);

    let run = named(&flow["methods"], &pricing("run"));
    let inside = list(&flow["methods"]).iter().filter(|row| row["name"] != pricing("<init>"));
    assert_eq!(inside.map(|row| number(&row["base_ns"])).sum::<f64>(), number(&run["cumulative_ns"]));
    let slowest = slowest_call(&Server::open(&program.recording()), &flow, &pricing("price"));
    assert_eq!(slowest["callees"][0]["slowest"]["method"]["name"], pricing("exchangeRate"));
}

#[test]
fn an_n_plus_one_query_is_printed_and_the_jdks_own_tracer_agrees() {
    let order = |name: &str| format!("workloads.traced.Orders${name}");
    let program = Program::compile(newest_jdk(), "Orders", &[]);
    let assert_finds_it = |flow: &Value| {
        let queries = list(&flow["repetitions"])
            .iter()
            .find(|each| each["pattern"][0] == order("Database.query"))
            .unwrap();
        assert_eq!([&queries["count"], &queries["runs"]], [40, 5]);
        assert_eq!(queries["caller"]["name"], order("OrderPage.loadLines"));
        assert_eq!(
            [calls(flow, &order("Database.query")), calls(flow, &order("Pricing.price"))],
            [205, 1000]
        );
    };
    assert_finds_it(&program.trace("--trace workloads.traced.Orders", &mut program.java(&[])));
    let printed = text("flow", program.recording());
    assert!(
        printed.lines().any(|line| line.contains("× 40") && line.ends_with("Orders$Database.query")),
        "{printed}"
    );

    let estimate = json("flow --estimate", program.recording());
    let waiting = named(&estimate["methods"], &order("Pricing.exchangeRate"));
    assert!(
        estimate["exact"] == false && waiting["calls"].is_null() && number(&waiting["cumulative_ns"]) > 0.0
    );

    if program.jdk.version >= 25 {
        let (traced, timed) = (
            [order("OrderPage"), order("Database")].join(";"),
            [order("Database"), order("Pricing")].join(";"),
        );
        let option = format!(
            "-XX:StartFlightRecording:filename={RECORDING},method-trace={traced},method-timing={timed}"
        );
        stdout(&mut program.java(&[&option]));
        let flow = json("flow", program.recording());
        assert_finds_it(&flow);
        let price = named(&flow["methods"], &order("Pricing.price"));
        assert!(flow["source"] == "jdk.MethodTrace; jdk.MethodTiming" && price["base_ns"].is_null());
        assert!(number(&price["max_ns"]) >= 0.9e9);
    }
}

#[test]
fn all_of_javac_and_of_h2_can_be_traced() {
    assert!(h2().exists(), "This test needs H2's jar. Install libh2-java, or set H2_JAR.");
    let chosen = if is_long_form() { jdks().collect() } else { vec![newest_jdk()] };
    for jdk in chosen {
        let quick = ["-XX:TieredStopAtLevel=1"];
        let program = Program::compile(jdk, "Javac", &[]);
        let sources = ["Shapes", "Tally", "Orders"]
            .map(|name| tests_folder().join(format!("workloads/traced/{name}.java")));
        let javac = program
            .trace("--trace com.sun.tools.javac.* --trace-budget 200000", program.java(&quick).args(sources));
        assert_eq!(calls(&javac, "com.sun.tools.javac.parser.JavacParser.parseCompilationUnit"), 3);

        // Debian builds H2 for Java 11.
        let h2 = (jdk.version >= 11).then(|| {
            let program = Program::compile(jdk, "H2", &[]);
            let h2 = program.trace("--trace org.h2 --trace-budget 200000", &mut program.java(&quick));
            assert_eq!(calls(&h2, "org.h2.command.dml.Insert.update"), 2000);
            h2
        });
        for flow in [javac].into_iter().chain(h2) {
            assert!(
                number(&flow["method_count"]) > 1000.0 && number(&flow["calls"]) > 1e6,
                "{}",
                flow["calls"]
            );
            assert!(list(&flow["not_traced"]).len() < 5, "{}", flow["not_traced"]);
        }
    }
}

#[test]
fn a_pattern_that_matches_everything_spares_the_jvms_core() {
    for jdk in some_jdks() {
        let program = Program::compile(jdk, if jdk.version >= 21 { "Fibers" } else { "Shapes" }, &[]);
        let flow =
            program.trace("--trace * --trace-budget 1000", &mut program.java(&["-XX:TieredStopAtLevel=1"]));
        assert!(calls(&flow, "java.util.HashMap.get") > 0 && calls(&flow, "java.lang.String.hashCode") == 0);
        assert!(string(&named(&flow["not_traced"], "java.lang.*")["reason"]).contains("depend on it"));
    }
}

#[test]
#[ignore = "needs JDK 21"]
fn a_virtual_thread_keeps_its_calls_as_it_changes_carriers() {
    for jdk in jdks_from(21) {
        let program = Program::compile(jdk, "Fibers", &[]);
        let flow = program.trace("--trace workloads.traced.Fibers$Task", &mut program.java(&[]));
        let [pauses] = list(&flow["repetitions"]) else { panic!("{}", flow["repetitions"]) };
        assert_eq!([&flow["thread_count"], &pauses["runs"], &pauses["least_count"]], [300, 300, 4]);
        assert!(string(&flow["threads"][0]["name"]).starts_with("[virtual thread"));
    }
}

fn write_agent_jar(jdk: &Jdk, folder: &Path) -> String {
    fs::write(
        folder.join("manifest"),
        "Premain-Class: workloads.traced.Obliging\nCan-Retransform-Classes: true\n",
    )
    .unwrap();
    stdout(jdk.tool("jar").current_dir(folder).args(["cfm", "other.jar", "manifest"]));
    format!("-javaagent:{}", folder.join("other.jar").display())
}

#[test]
fn a_running_jvm_is_traced_and_restored_again_and_again_beside_another_agent() {
    let method = |name: &str| format!("workloads.traced.Obliging${name}");
    for jdk in some_jdks() {
        let program = Program::compile(jdk, "Obliging", &[]);
        let mut target =
            Target::spawn(&mut program.java(&[&write_agent_jar(jdk, program.folder.path())])).ready();
        let mut trace = |pattern: &str, orders: &[&str]| {
            let recorder = Recorder::start(target.record("10m").args(["--trace", pattern]));
            orders.iter().for_each(|order| target.tell(order));
            assert!(recorder.stop().contains("Traced "));
            target.tell("work");
            let flow = json("flow", target.recording());
            ["First.step", "First.hold", "Second.step"].map(|name| calls(&flow, &method(name)))
        };
        assert_eq!(trace(&method("First"), &["work", "retransform", "work", "hold"]), [40_000, 1, 0]);
        // The first class would still be heard, had it not been restored. Its old frame ends unheard.
        assert_eq!(trace("*.Obliging$Second::step", &["release", "work"]), [0, 0, 20_000]);
        assert_eq!(trace("workloads.*", &["work", "hold", "release"]), [20_000, 1, 20_000]);
    }
}

#[test]
fn bad_patterns_are_bad_usage() {
    let long = format!("--trace {}", "a".repeat(800));
    for (flags, remedy) in [
        ("--trace a,b", "one for each --trace"),
        ("--trace !a", "names what to trace"),
        ("--trace a --engine jfr", "Leave out `--engine jfr`"),
        ("--trace-budget 5", "--trace <PATTERN>"),
        (&long, "shorten them"),
    ] {
        let output = jetlag()
            .args(["record", "-o", RECORDING])
            .args(flags.split(' '))
            .args(["--", "java"])
            .output()
            .unwrap();
        let message = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.code() == Some(2) && message.contains(remedy), "{message}");
    }
}

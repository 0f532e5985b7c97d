//! pprof and the trace. The browser's tests have the HTML page, and the trace in Perfetto.

mod pprof;
#[cfg(unix)]
mod replacing;
mod trace;

use std::collections::BTreeMap;
use std::sync::LazyLock;

use tempfile::NamedTempFile;

use crate::fleet::FleetServer;
use crate::support::*;

/// Each stack from its root, with its weight.
type Stacks = BTreeMap<String, u64>;

const SELECTIONS: [&str; 7] = [
    "--kind cpu",
    "--kind cpu --count",
    "--kind wall --idle --view machine",
    "--kind wall --thread ^main$ --from 0.3s --to 1s",
    "--kind io",
    "--kind alloc",
    "--kind lock",
];

fn recording() -> NamedTempFile {
    static BYTES: LazyLock<Vec<u8>> = LazyLock::new(|| {
        let workload = Workload::compile(jdks().last().unwrap(), "EveryKind");
        std::fs::read(workload.record_with_agent(&[])).unwrap()
    });
    file_with(&BYTES)
}

fn collapsed(text: &str) -> Stacks {
    let lines = text.lines().map(|line| line.rsplit_once(' ').unwrap());
    let stacks = Stacks::from_iter(lines.map(|(stack, weight)| (stack.to_owned(), weight.parse().unwrap())));
    assert!(!stacks.is_empty());
    stacks
}

fn exported(command: &mut std::process::Command) -> NamedTempFile {
    let output = NamedTempFile::new().unwrap();
    stdout(command.arg("-o").arg(output.path()));
    output
}

#[test]
fn a_servers_scope_exports_what_its_file_does() {
    let (file, server) = (recording(), FleetServer::start(&[]));
    server.upload(file.path(), "checkout");
    for kind in ["cpu", "wall", "io", "alloc", "lock"] {
        let expected = collapsed(&text(&format!("export --format collapsed --kind {kind}"), file.path()));
        let served =
            |format: &str| server.command(&format!("export --format {format} --kind {kind}"), "checkout");
        assert_eq!(pprof::stacks(&exported(&mut served("pprof"))), expected, "{kind}");
        assert_eq!(trace::stacks(&stdout(&mut served("trace"))), expected, "{kind}");

        let page = stdout(&mut served("html"));
        let report = page.split(r#"id="report">"#).nth(1).unwrap().split("</script>").next().unwrap();
        let report: serde_json::Value = serde_json::from_str(report).unwrap();
        assert_eq!(report["top_down"]["total"], expected.values().sum::<u64>());
        assert_eq!(report["sources"][0].as_str().map(|source| source.starts_with("shop/")), Some(true));
    }
}

#[test]
fn an_empty_selection_is_a_valid_file_and_a_warning() {
    let file = file_with(&Synthetic::sampled().bytes());
    for format in ["html", "pprof", "trace"] {
        let output = jetlag()
            .args(["export", "--kind", "wall", "--format", format])
            .arg(file.path())
            .output()
            .unwrap();
        assert!(
            output.status.success() && String::from_utf8_lossy(&output.stderr).contains("jetlag record"),
            "{format}"
        );
        match format {
            "pprof" => assert!(pprof::stacks(&file_with(&output.stdout)).is_empty()),
            "trace" => assert!(trace::stacks(str::from_utf8(&output.stdout).unwrap()).is_empty()),
            _ => assert!(str::from_utf8(&output.stdout).unwrap().contains(r#""status":"not_recorded""#)),
        }
    }
}

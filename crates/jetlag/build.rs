//! Builds the JVM agent, which the binary embeds.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const TARGET: &str = "x86_64-unknown-linux-gnu";

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| panic!("Cargo sets {name}"))
}

fn main() {
    println!("cargo::rerun-if-env-changed=JETLAG_AGENT");
    let output = PathBuf::from(variable("OUT_DIR"));
    let library = match env::var_os("JETLAG_AGENT") {
        Some(path) => {
            println!("cargo::rerun-if-changed={}", path.display());
            fs::read(path).expect("JETLAG_AGENT is the full path of a file")
        }
        None if variable("TARGET") == TARGET => fs::read(build(&output)).expect("it was built"),
        None => Vec::new(),
    };
    fs::write(output.join("agent"), library).expect("OUT_DIR is writable");
}

fn build(output: &Path) -> PathBuf {
    for source in [
        "../agent",
        "../agent-protocol",
        "../cgroup",
        "../instrument",
        "../walker",
        "../jfr/src",
        "../../Cargo.lock",
    ] {
        println!("cargo::rerun-if-changed={source}");
    }
    // Beside `debug` and `release`, so that every profile and Clippy share one build.
    let folder = output.ancestors().nth(4).unwrap_or(output).join("embedded-agent");
    let status = Command::new(variable("CARGO"))
        .args(["build", "--package", "jetlag-agent", "--profile", "agent", "--target", TARGET])
        .arg("--target-dir")
        .arg(&folder)
        // The flags of the outer build, such as `target-cpu=native`, say nothing of where the JVMs run.
        .env("CARGO_ENCODED_RUSTFLAGS", "")
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .status();
    assert!(status.is_ok_and(|status| status.success()), "the agent could not be built");
    folder.join(TARGET).join("agent/libjetlag_agent.so")
}

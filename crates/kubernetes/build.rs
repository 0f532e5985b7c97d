//! Builds the courier, the static executable that is embedded and copied into containers.

use std::path::{Path, PathBuf};
use std::process::{Command, exit};
use std::{env, fs};

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| panic!("Cargo sets {name}"))
}

fn main() {
    println!("cargo::rerun-if-env-changed=JETLAG_COURIER");
    let output = PathBuf::from(variable("OUT_DIR"));
    let courier = match env::var_os("JETLAG_COURIER") {
        Some(path) => {
            println!("cargo::rerun-if-changed={}", path.display());
            fs::read(path).expect("JETLAG_COURIER is the full path of a file")
        }
        None if variable("CARGO_CFG_TARGET_OS") == "linux" => fs::read(build(&output)).expect("it was built"),
        None => {
            println!("cargo::warning=Without JETLAG_COURIER, `jetlag capture` needs jcmd in the container.");
            Vec::new()
        }
    };
    fs::write(output.join("courier"), courier).expect("OUT_DIR is writable");
}

fn build(output: &Path) -> PathBuf {
    for source in [
        "../courier",
        "../attach/src",
        "../attach/Cargo.toml",
        "../agent-protocol",
        "../cgroup",
        "../jfr/src",
        "../../Cargo.lock",
    ] {
        println!("cargo::rerun-if-changed={source}");
    }
    // Beside `debug` and `release`, so that every profile and Clippy share one build.
    let folder = output.ancestors().nth(4).unwrap_or(output).join("courier");
    let target = variable("TARGET");
    let status = Command::new(variable("CARGO"))
        .args(["build", "--package", "jetlag-courier", "--profile", "courier", "--target", &target])
        .arg("--target-dir")
        .arg(&folder)
        // The flags of the outer build, such as `target-cpu=native`, say nothing of a cluster's nodes.
        .env("CARGO_ENCODED_RUSTFLAGS", "-Ctarget-feature=+crt-static")
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .status();
    if !status.is_ok_and(|status| status.success()) {
        eprintln!(
            "The courier could not be built. It needs a static C library (libc6-dev, or glibc-static)."
        );
        exit(1);
    }
    folder.join(target).join("courier/jetlag-courier")
}

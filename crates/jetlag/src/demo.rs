//! Records the sample shop, whose source is part of this binary.

mod jdk;
mod supervisor;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use jetlag_analysis::Analyzer;
use rust_embed::Embed;
use tempfile::TempDir;

use self::jdk::Jdk;
use self::supervisor::Supervisor;
use crate::open;

#[derive(Embed)]
#[folder = "demo/"]
struct Files;

const RECORDING: &str = "demo.jfr";
/// The shop's first line of output, which tells its own failures from the JVM's.
const STARTED: &str = "The shop is open.";
const DEADLINE: Duration = Duration::from_secs(120);

/// Leaves no file behind, unless `output` names one.
pub fn record_and_load(output: Option<PathBuf>) -> Result<Analyzer> {
    let folder = temporary_folder()?;
    let output = output.unwrap_or_else(|| folder.path().join(RECORDING));
    record(&output)?;
    open::load(&[output])
}

pub fn record(output: &Path) -> Result<()> {
    let cannot_write = || format!("Cannot write the recording to {}", output.display());
    let parent = std::path::absolute(output).with_context(cannot_write)?.parent().map(Path::to_owned);
    ensure!(
        parent.is_some_and(|parent| parent.is_dir()) && !output.is_dir(),
        "{}. Name a file in a folder that exists.",
        cannot_write()
    );

    let folder = temporary_folder()?;
    let supervisor = Supervisor::new(folder.path(), DEADLINE)?;
    let jdk = Jdk::find(&supervisor)?;
    unpack(folder.path()).context("Cannot unpack the demo's source")?;
    compile(&jdk, &supervisor)?;
    run(&jdk, &supervisor, &folder.path().join(RECORDING))?;
    fs::copy(folder.path().join(RECORDING), output).with_context(cannot_write)?;
    Ok(())
}

fn temporary_folder() -> Result<TempDir> {
    let folder = tempfile::Builder::new().prefix("jetlag-demo-").tempdir();
    folder.context("Cannot make a temporary folder. Set TMPDIR to one that you can write to")
}

fn unpack(folder: &Path) -> Result<()> {
    for (name, file) in Files::iter().filter_map(|name| Some((name.clone(), Files::get(&name)?))) {
        let path = folder.join(&*name);
        fs::create_dir_all(path.parent().unwrap_or(folder))?;
        fs::write(path, file.data)?;
    }
    Ok(())
}

fn compile(jdk: &Jdk, supervisor: &Supervisor) -> Result<()> {
    let mut javac = Command::new(&jdk.javac);
    javac.args(["-J-XX:TieredStopAtLevel=1", "-proc:none", "-cp", ".", "-d", "."]);
    javac.args(Files::iter().filter(|name| name.ends_with(".java")).map(String::from));
    let outcome = supervisor.run("Compiling the demo shop", &mut javac)?;
    ensure!(outcome.succeeded, "{jdk} could not compile the demo. {}\n{}", jdk::REMEDY, outcome.output);
    Ok(())
}

fn run(jdk: &Jdk, supervisor: &Supervisor, recording: &Path) -> Result<()> {
    let mut java = Command::new(&jdk.java);
    // Paths are relative, because the recorder's options cannot quote a comma.
    java.args([
        "-Xms128m",
        "-Xmx128m",
        "-Xmn32m",
        "-XX:-UsePerfData",
        "-XX:+UnlockDiagnosticVMOptions",
        "-XX:+DebugNonSafepoints",
        // Samplers charge much of an inlined loop to its caller, and on JDK 8 most of it.
        "-XX:CompileCommand=dontinline,com.example.shop.search.FuzzyMatcher::editDistance",
        "-XX:FlightRecorderOptions=stackdepth=512,repository=.",
        &format!("-XX:StartFlightRecording=settings=jetlag.jfc,dumponexit=true,filename={RECORDING}"),
        "-cp",
        ".",
        "com.example.shop.Shop",
    ]);
    let outcome =
        supervisor.run(&format!("Recording the demo shop on Java {} for 9 s", jdk.version), &mut java)?;
    let is_recorded = recording.metadata().is_ok_and(|file| file.len() > 0);
    match (outcome.succeeded, outcome.output.contains(STARTED)) {
        (true, _) if is_recorded => Ok(()),
        (false, true) => bail!("The demo shop failed on {jdk}:\n{}", outcome.output),
        _ => bail!("{jdk} did not start Flight Recorder. {}\n{}", jdk::REMEDY, outcome.output),
    }
}

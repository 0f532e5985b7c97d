//! Records the sample shop, whose source is part of this binary.

mod jdk;
mod supervisor;

use std::fs::{self};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use jetlag_attach::launch::Launch;
use jetlag_attach::{Plan, ThreadDumps, Version};
use jetlag_events::Recording;
use jetlag_server::Opened;
use rust_embed::Embed;

use self::jdk::Jdk;
use self::supervisor::Supervisor;
use crate::open;
use crate::record::{Output, Sampling, add_agent, temporary_folder};
use crate::secrets::Secrets;

#[derive(Embed)]
#[folder = "demo/"]
struct Files;

const RECORDING: &str = "demo.jfr";
/// The shop's first line of output, which tells its own failures from the JVM's.
const STARTED: &str = "The shop is open.";
const DEADLINE: Duration = Duration::from_secs(120);

/// Leaves no file behind, unless `output` names one.
pub fn record_and_load(output: Option<PathBuf>, secrets: Secrets) -> Result<Opened> {
    let folder = temporary_folder()?;
    let output = output.unwrap_or_else(|| folder.path().join(RECORDING));
    record(&output, secrets)?;
    open::analyze(vec![Recording::of_stream(output.display().to_string(), fs::File::open(&output)?)?])
}

/// Each file's path and text.
pub fn sources() -> impl Iterator<Item = (String, String)> {
    let text = |name: &str| Some(String::from_utf8_lossy(&Files::get(name)?.data).into_owned());
    Files::iter().filter_map(move |name| Some((name.to_string(), text(&name)?)))
}

pub fn record(output: &Path, secrets: Secrets) -> Result<()> {
    let output = Output::claim(output, secrets)?;
    let folder = temporary_folder()?;
    let supervisor = Supervisor::new(folder.path(), DEADLINE)?;
    let jdk = Jdk::find(&supervisor)?;
    unpack(folder.path()).context("Cannot unpack the demo's source")?;
    compile(&jdk, &supervisor)?;
    output.join(&run(&jdk, &supervisor, folder.path())?)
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

fn run(jdk: &Jdk, supervisor: &Supervisor, folder: &Path) -> Result<Vec<PathBuf>> {
    let further_options = [
        "-Xms128m",
        "-Xmx128m",
        "-Xmn32m",
        "-XX:+PerfDisableSharedMem",
        // Samplers charge much of an inlined loop to its caller, and on JDK 8 most of it.
        "-XX:CompileCommand=dontinline,com.example.shop.search.FuzzyMatcher::editDistance",
    ];
    let mut plan = Plan { max_bytes: 256 << 20, ..Sampling::default().plan() };
    // Only several dumps can show that a thread is stuck.
    plan.settings.thread_dumps = ThreadDumps::Every(Duration::from_secs(2));
    let version = Version::parse(&jdk.version).map(|version| version.feature);
    let mut launch = Launch::new(folder.to_owned(), version, plan)?;
    add_agent(&mut launch, Some(jdk.java.as_os_str()))?;
    let mut java = Command::new(&jdk.java);
    java.args(launch.prepare()?).args(further_options).args(["-cp", ".", "com.example.shop.Shop"]);
    let outcome =
        supervisor.run(&format!("Recording the demo shop on Java {} for 9 s", jdk.version), &mut java)?;
    match (outcome.succeeded, outcome.output.contains(STARTED), launch.recordings().pop()) {
        (true, _, Some(recording)) => Ok([vec![recording], launch.agent_chunks()].concat()),
        (false, true, _) => bail!("The demo shop failed on {jdk}:\n{}", outcome.output),
        _ => bail!("{jdk} did not start Flight Recorder. {}\n{}", jdk::REMEDY, outcome.output),
    }
}

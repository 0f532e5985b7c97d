//! `jetlag capture`, which also answers as `kubectl jetlag`.

mod display;
mod spent;

use std::ffi::OsString;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::bail;
use clap::{Args, Parser, ValueEnum};
use jetlag_analysis::format;
use jetlag_attach::Plan;
use jetlag_kubernetes::capture::{self, AttachClient, Outcome, Request, Task};
use jetlag_kubernetes::{Login, Workload};

use self::display::Display;
use self::spent::Spent;
use crate::arguments::Serving;
use crate::record::{Interrupt, Output, Sampling, ending, summarize, values};
use crate::secrets::Secrets;
use crate::{inputs, open};

#[derive(Args)]
pub struct Capture {
    /// A Pod, or deployment/NAME, statefulset/NAME or daemonset/NAME for one of its Pods
    #[arg(value_name = "POD")]
    workload: Workload,
    /// Where to write the recording
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// The Pod's namespace [default: the context's]
    #[arg(short, long)]
    namespace: Option<String>,
    /// The container, if several have a JVM
    #[arg(short, long)]
    container: Option<String>,
    /// The JVM, if there are several
    #[arg(long, value_name = "PID|MAIN_CLASS")]
    jvm: Option<String>,
    /// How long to record. Ctrl-C stops sooner, and keeps the data
    #[arg(short, long, value_name = "TIME", default_value = "60s", value_parser = values::duration)]
    duration: Duration,
    #[command(flatten)]
    sampling: Sampling,
    /// Stop at about this size. The container's disk holds it twice for a moment
    #[arg(long, value_name = "SIZE", default_value = "250MiB", value_parser = values::size)]
    max_size: u64,
    /// Record even a container that is so near its memory limit that the recorder may get it killed, and count
    /// against the Pod's storage limits only what can be measured
    #[arg(long)]
    force: bool,
    /// Bring out a recording that is already in the container, and make none
    #[arg(long, value_name = "PATH", conflicts_with_all = ["duration", "engine", "interval", "wall", "no_perf", "max_size", "force", "attach"])]
    fetch: Option<String>,
    /// An image with a shell, for an ephemeral container if one is needed. Its entry stays in the Pod's spec
    #[arg(long)]
    image: Option<String>,
    /// How to reach the JVM [default: copy for the agent, and otherwise the image's jcmd if it fits in memory]
    #[arg(long, value_name = "HOW")]
    attach: Option<Attach>,
    /// The kubeconfig file [default: as for kubectl]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// The kubeconfig's context [default: its current one]
    #[arg(long, value_name = "NAME")]
    context: Option<String>,
    #[command(flatten)]
    secrets: Secrets,
    /// Explore the recording in the browser afterwards
    #[arg(long)]
    open: bool,
    #[command(flatten, next_help_heading = "With --open")]
    serving: Serving,
}

#[derive(Clone, Copy, ValueEnum)]
enum Attach {
    /// Use the image's jcmd
    Jcmd,
    /// Copy in Jetlag's own attach client
    Copy,
}

/// Records a JVM in a Pod, and brings the recording here.
#[derive(Parser)]
#[command(name = "kubectl-jetlag", bin_name = "kubectl jetlag", version, max_term_width = 110)]
struct Plugin {
    #[command(flatten)]
    capture: Capture,
}

/// The arguments, if this program was started under the name by which `kubectl` and `oc` find a plugin.
pub fn plugin_arguments() -> Option<Capture> {
    let mut words: Vec<OsString> = std::env::args_os().collect();
    Path::new(words.first()?).file_stem().filter(|name| *name == "kubectl-jetlag")?;
    // `kubectl jetlag capture POD` is as natural as `kubectl jetlag POD`.
    if words.get(1).is_some_and(|word| word == "capture") {
        words.remove(1);
    }
    Some(Plugin::parse_from(words).capture)
}

pub fn run(arguments: &Capture) -> anyhow::Result<()> {
    arguments.sampling.check().unwrap_or_else(|error| error.exit());
    let path = &arguments.output;
    let output = Output::claim(path, arguments.secrets)?;
    let opening = arguments.open.then(|| open::prepare(&arguments.serving)).transpose()?;
    let Outcome { recording, result } = {
        let (interrupt, display) = (Interrupt::catch_one_at_a_time()?, Display::default());
        capture::run(&arguments.request(output.folder()), &interrupt.is_raised, &|progress| {
            display.show(progress)
        })
    };
    match (result, recording) {
        (Ok(()), recording) => output.save(recording.map(Spent::new))?,
        (Err(error), None) => bail!("{error}"),
        (Err(error), Some(start)) => {
            let has_ended = arguments.fetch.is_none() && error.is_end_of_jvm();
            let fate = arguments.keep_start(start, has_ended).unwrap_or_else(|error| format!("{error:#}"));
            bail!("{error}\n{fate}")
        }
    }
    summarize(path, None)?;
    let Some(opening) = opening else { return Ok(()) };
    open::serve(opening, open::load(std::slice::from_ref(path))?)
}

impl Capture {
    /// What a failed capture has brought does not take an earlier file's place. Says where it is.
    fn keep_start(&self, start: File, has_jvm_ended: bool) -> anyhow::Result<String> {
        let path =
            if self.output.exists() { &self.output.with_added_extension("part") } else { &self.output };
        Output::claim(path, self.secrets)?.save([Spent::new(start)])?;
        if has_jvm_ended {
            let profile = inputs::profile(std::slice::from_ref(path), &Default::default())?;
            ending::note(path, &profile, ending::JvmExit::Attached)?;
        }
        let size = format::bytes(path.metadata()?.len());
        Ok(format!("What had been transferred, {size}, is kept in {}", path.display()))
    }

    fn request(&self, folder: &Path) -> Request {
        let (duration, max_bytes) = (Some(self.duration), self.max_size);
        let plan = Plan { duration, max_bytes, force: self.force, ..self.sampling.plan() };
        let client = self.attach.map(|attach| match attach {
            Attach::Jcmd => AttachClient::Jcmd,
            Attach::Copy => AttachClient::Courier,
        });
        Request {
            login: Login {
                kubeconfig: self.kubeconfig.clone(),
                context: self.context.clone(),
                namespace: self.namespace.clone(),
            },
            workload: self.workload.clone(),
            container: self.container.clone(),
            jvm: self.jvm.clone(),
            image: self.image.clone(),
            task: self.fetch.clone().map_or(Task::Record(plan, client), Task::Fetch),
            folder: folder.to_owned(),
        }
    }
}

//! `jetlag capture`: from a Pod's name to a recording on this machine.
//!
//! A shell in the container finds the JVM and moves the data. The JVM itself is reached with the image's
//! `jcmd`, or with the courier, a static build of our attach client that is copied in.

mod backup;
mod courier;
mod ephemeral;
mod footprint;
mod jcmd;
mod locate;
mod output;
mod parts;
mod recorder;
mod recording;
mod room;
mod site;
mod storage;
mod survey;
mod transfer;

use std::fs::File;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use jetlag_attach::Plan;

use self::footprint::Footprint;
use self::output::Output;
use crate::cluster::{Cluster, Login};
use crate::error::{Error, Result};
use crate::workload::Workload;

pub struct Request {
    pub login: Login,
    pub workload: Workload,
    pub container: Option<String>,
    /// A pid or a main class.
    pub jvm: Option<String>,
    /// For an ephemeral container, should one be needed.
    pub image: Option<String>,
    pub task: Task,
    /// Its disk holds the recording, in a file without a name.
    pub folder: PathBuf,
}

pub enum Task {
    /// With no client named, the one that suits the container is taken.
    Record(Plan, Option<AttachClient>),
    /// A path in the container.
    Fetch(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AttachClient {
    Jcmd,
    Courier,
}

pub enum Progress {
    Note(String),
    Warning(String),
    Recording { elapsed: Duration, duration: Duration },
    Stopping,
    Transferring { done: u64, total: u64 },
    Checking,
}

pub struct Outcome {
    /// As the JVM wrote it, secrets and all. After a failure it is what could be saved.
    pub recording: Option<File>,
    pub result: Result<()>,
}

struct Capture<'a> {
    request: &'a Request,
    cluster: Cluster,
    footprint: Footprint,
    interrupt: &'a AtomicBool,
    report: &'a dyn Fn(Progress),
}

/// Setting `interrupt` ends a recording early, and gives up anything else. It is cleared when it is acted on.
pub fn run(request: &Request, interrupt: &AtomicBool, report: &dyn Fn(Progress)) -> Outcome {
    let mut output = match Output::create(&request.folder) {
        Ok(output) => output,
        Err(error) => return Outcome { recording: None, result: Err(error) },
    };
    let duration = if let Task::Record(plan, _) = &request.task { plan.longest() } else { Duration::ZERO };
    let work = async {
        let cluster = Cluster::connect(&request.login).await?;
        let capture = Capture { request, cluster, footprint: Footprint::new(duration), interrupt, report };
        let result = tokio::select! {
            result = capture.perform(&mut output) => result,
            never = capture.footprint.renew() => match never {},
        };
        capture.footprint.remove().await.into_iter().map(Progress::Warning).for_each(report);
        result
    };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let result = runtime.expect("a process can have an event loop").block_on(work);
    Outcome { recording: output.into_file(), result }
}

impl Capture<'_> {
    async fn perform(&self, output: &mut Output) -> Result<()> {
        let pod = self.unless_interrupted(self.cluster.running_pod(&self.request.workload)).await?;
        match &self.request.task {
            Task::Record(plan, client) => self.record(&pod, plan, *client, output).await,
            Task::Fetch(path) => {
                let fetch = async {
                    let (mut site, path) = self.find_file(&pod, path).await?;
                    self.ensure_compressor(&mut site).await;
                    (self.report)(Progress::Note(format!("Fetching from {site}.")));
                    self.download(&site, &[path], output).await
                };
                self.unless_interrupted(fetch).await
            }
        }
    }

    async fn unless_interrupted<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let interruption = async {
            while !self.interrupt.swap(false, Ordering::Relaxed) {
                tokio::time::sleep(Duration::from_millis(50)).await;
            }
        };
        tokio::select! {
            biased;
            () = interruption => Err(Error::Interrupted),
            result = work => result,
        }
    }
}

//! The courier, from the client's side. It runs the same session as `jetlag record`.

use std::time::Duration;

use jetlag_attach::{Pid, Plan};
use jetlag_courier::{AGENT, Order, Report, SETTINGS, STOP};
use tokio::time::{Instant, sleep};

use super::site::Site;
use super::survey::Process;
use super::{Capture, Progress};
use crate::error::{Error, Result};
use crate::exec::Command;

/// Empty in a build that has none.
static EXECUTABLE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/courier"));
/// The courier's own deadlines are shorter, and give better messages.
const ANSWER_DEADLINE: Duration = Duration::from_secs(600);

/// By its ELF header, in the words of `uname -m`.
fn architecture(executable: &[u8]) -> Option<&'static str> {
    match executable.get(18..20)? {
        [62, 0] => Some("x86_64"),
        [183, 0] => Some("aarch64"),
        [21, 0] => Some("ppc64le"),
        [0, 22] => Some("s390x"),
        [243, 0] => Some("riscv64"),
        _ => None,
    }
}

fn is_outcome_of_start(report: &Report) -> bool {
    matches!(report, Report::Started(_) | Report::Failed(_))
}

pub fn has_ended(reports: &[Report]) -> bool {
    reports.iter().any(|report| matches!(report, Report::Done | Report::Failed(_)))
}

impl Capture<'_> {
    /// Fails with [`Error::NeedsImage`] where it cannot be run.
    pub(super) async fn install_courier(&self, site: &mut Site) -> Result<String> {
        if let Some(path) = &site.courier {
            return Ok(path.clone());
        }
        let ours = architecture(EXECUTABLE);
        if ours != Some(&site.survey.architecture) {
            let ours = ours
                .map_or("no attach client".to_owned(), |ours| format!("an attach client only for {ours}"));
            return Err(Error::Architecture { pod: site.survey.architecture.clone(), ours });
        }
        self.require_room_for_courier(site).await?;
        let path = self
            .persist(site, async || self.footprint.copy_in(&site.container, "courier", EXECUTABLE).await)
            .await?;
        // Through a shell, since runtimes differ in how they report a program that cannot start.
        match site.container.text(&Command::script(r#""$1" check"#, &[&path])).await {
            Ok(_) => Ok(site.courier.insert(path).clone()),
            Err(Error::Command { complaint, .. }) => Err(Error::NeedsImage(format!(
                "{site} has no jcmd to use, and runs no program from /tmp, which may be mounted noexec ({complaint})"
            ))),
            Err(error) => Err(error),
        }
    }

    pub(super) async fn ensure_compressor(&self, site: &mut Site) {
        if site.compressor().is_none() && self.install_courier(site).await.is_err() {
            (self.report)(Progress::Note(
                "The container has no gzip, and cannot take Jetlag's, so the transfer is not compressed."
                    .to_owned(),
            ));
        }
    }

    /// Gives the agent's folder, if that samples.
    pub(super) async fn start_courier(
        &self,
        site: &Site,
        courier: &str,
        jvm: &Process,
        plan: &Plan,
    ) -> Result<Option<String>> {
        const RUN: &str = r#"
            log=$1
            shift
            echo running
            { "$@" || echo "failed Jetlag's program in the container ended with status $?. Try again"; } >"$log" 2>&1"#;
        if let Some(agent) = plan.agent {
            self.persist(site, async || self.footprint.copy_in(&site.container, AGENT, agent.library).await)
                .await?;
        }
        if let Some(file) = plan.settings.file {
            self.persist(site, async || {
                self.footprint.copy_in(&site.container, SETTINGS, file.as_bytes()).await
            })
            .await?;
        }
        let order = Order { prefix: self.footprint.prefix(), pid: Pid(jvm.pid), plan: *plan }.words();
        let log = self.log_path();
        let words: Vec<&str> =
            [&log, courier, "record"].into_iter().chain(order.iter().map(String::as_str)).collect();
        site.container.launch(Command::script(RUN, &words)).await?;
        let mut agent_folder = None;
        let reports = self.wait_for_reports(site, |reports| reports.iter().any(is_outcome_of_start)).await?;
        for report in reports.split_inclusive(is_outcome_of_start).next().unwrap_or_default().iter().cloned()
        {
            match report {
                Report::Warning(warning) => (self.report)(Progress::Warning(warning)),
                Report::Sampling(folder) => agent_folder = Some(folder),
                // A container that dies leaves it on its volume.
                Report::Started(folder) => self.footprint.add(&site.container, folder),
                Report::Failed(message) => return Err(Error::Courier(message)),
                Report::File(_) | Report::Done => {}
            }
        }
        Ok(agent_folder)
    }

    /// Gives the paths of the recording's parts.
    pub(super) async fn finish_courier(&self, site: &Site) -> Result<Vec<String>> {
        let stop = Command::script(r#"true >"$1""#, &[&format!("{}.{STOP}", self.footprint.prefix())]);
        self.persist(site, async || site.container.text(&stop).await).await?;
        let mut paths: Vec<String> = Vec::new();
        let reports = self.wait_for_reports(site, has_ended).await?;
        for report in reports.into_iter().skip_while(|report| !is_outcome_of_start(report)) {
            match report {
                Report::Warning(warning) => (self.report)(Progress::Warning(warning)),
                Report::File(path) => paths.push(path),
                Report::Failed(message) => return Err(Error::Courier(message)),
                Report::Started(_) | Report::Sampling(_) | Report::Done => {}
            }
        }
        Ok(paths)
    }

    fn log_path(&self) -> String {
        format!("{}.log", self.footprint.prefix())
    }

    async fn wait_for_reports(&self, site: &Site, suffice: fn(&[Report]) -> bool) -> Result<Vec<Report>> {
        let read = Command::script(r#"cat "$1" 2>/dev/null; true"#, &[&self.log_path()]);
        let deadline = Instant::now() + ANSWER_DEADLINE;
        while Instant::now() < deadline {
            let reports =
                Report::parse_all(&self.persist(site, async || site.container.text(&read).await).await?);
            if suffice(&reports) {
                return Ok(reports);
            }
            // A restarted container answers too, and has no courier.
            site.require_alive().await?;
            sleep(Duration::from_millis(300)).await;
        }
        Err(jetlag_attach::Error::NoAnswer(ANSWER_DEADLINE).into())
    }
}

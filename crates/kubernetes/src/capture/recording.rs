//! A recording, from finding its JVM to the last byte of its transfer.

use std::collections::BTreeMap;
use std::time::Duration;

use jetlag_attach::{Ending, Engines, Obstacle, Plan, disk};
use jetlag_courier::Report;
use k8s_openapi::api::core::v1::Pod;
use tokio::time::{Instant, sleep, sleep_until};

use super::backup::{Backup, FolderCopy};
use super::footprint::Footprint;
use super::output::Output;
use super::parts::Parts;
use super::recorder::{Program, Recorder};
use super::room::{Disk, Room};
use super::site::Site;
use super::survey::{Process, start_ticks};
use super::{AttachClient, Capture, Progress, courier};
use crate::error::{Error, Result};
use crate::storage::{Limits, pause_after};

/// Each look runs a command or two in the container.
const WATCH_PERIOD: Duration = Duration::from_secs(2);

struct Recording<'a> {
    site: &'a Site,
    jvm: &'a Process,
    recorder: Recorder,
    budget: u64,
    limits: Limits,
    backup: Backup,
    /// The size of each file that JFR has written so far, by its name without the extension.
    sizes: BTreeMap<String, u64>,
}

impl Capture<'_> {
    pub(super) async fn record(
        &self,
        pod: &Pod,
        plan: &Plan,
        client: Option<AttachClient>,
        output: &mut Output,
    ) -> Result<()> {
        let prepare = async {
            let (mut site, jvm) = self.find_jvm(pod).await?;
            let mut room = Room::check(&site, &jvm, plan).await?;
            let allowed = self.storage_budget(&site, &self.limits(&site, &room.folders)).await?;
            room.budget = room.budget.min(allowed);
            let (mut engines, memory) = (Engines::of(plan), room.memory.filter(|_| !plan.force));
            if let Some(Err(obstacle)) = plan.agent.map(|agent| agent.check(&jvm.facts, memory)) {
                self.rule_out_agent(&mut engines, obstacle)?;
            }
            let plan = Plan { agent: engines.agent(), max_bytes: plan.max_bytes.min(allowed), ..*plan };
            let program = self.choose_program(&mut site, &jvm, (&plan, &room), client).await?;
            if matches!(program, Program::Jcmd(_)) {
                self.rule_out_agent(&mut engines, Obstacle::Jcmd)?;
                engines.risk_in(&jvm.facts, memory)?;
            }
            Ok((site, jvm, room, program, plan, engines))
        };
        let (site, jvm, room, program, plan, engines) = self.unless_interrupted(prepare).await?;
        // Starting and stopping are never given up halfway, which could leave a recording running.
        let recorder = self.start(&site, &jvm, (&plan, &room), (&program, engines)).await?;
        let note = format!("Recording {} (pid {}) in {site}, with {}.", jvm.main(), jvm.pid, program.name());
        (self.report)(Progress::Note(note));

        let (limits, backup, sizes) = (self.limits(&site, &room.folders), Backup::default(), BTreeMap::new());
        let mut recording =
            Recording { site: &site, jvm: &jvm, recorder, budget: room.budget, limits, backup, sizes };
        let Err(mut error) = self.record_and_download(&mut recording, plan.longest(), output).await else {
            return Ok(());
        };
        if matches!(error, Error::JvmEnded | Error::Attach(jetlag_attach::Error::Ended) | Error::NoFile(..)) {
            error = site.explain(error).await;
        }
        if matches!(error, Error::Died(_)) {
            self.note_leftovers(&recording);
        }
        recording.backup.rescue(output).map_err(|cause| output.failed(cause))?;
        Err(error)
    }

    async fn record_and_download(
        &self,
        recording: &mut Recording<'_>,
        duration: Duration,
        output: &mut Output,
    ) -> Result<()> {
        let (site, jvm, began) = (recording.site, recording.jvm, Instant::now());
        let watch = async {
            tokio::select! {
                ending = self.watch(recording, output) => ending,
                () = sleep_until(began + duration) => Ok(Ending::Elapsed),
                never = self.count_time(began, duration) => match never {},
            }
        };
        let ending = match self.unless_interrupted(watch).await {
            Ok(ending) => ending,
            Err(Error::Interrupted) => Ending::Interrupted,
            Err(error @ (Error::Died(_) | Error::Connection { .. })) => return Err(error),
            Err(error) => return self.finish(site, jvm, &recording.recorder).await.and(Err(error)),
        };
        if ending == Ending::JvmEnded {
            // A courier that has outlived the JVM holds all that it wrote.
            if matches!(recording.recorder, Recorder::Courier(_))
                && let Ok(paths) = self.finish_courier(site).await
            {
                self.unless_interrupted(self.download(site, &paths, output)).await?;
            }
            return Err(Error::JvmEnded);
        }
        ending.warning(recording.budget).map(Progress::Warning).into_iter().for_each(self.report);
        (self.report)(Progress::Stopping);
        let paths = self.finish(site, jvm, &recording.recorder).await?;
        self.unless_interrupted(self.download(site, &paths, output)).await
    }

    async fn count_time(&self, began: Instant, duration: Duration) -> std::convert::Infallible {
        loop {
            (self.report)(Progress::Recording { elapsed: began.elapsed(), duration });
            sleep(Duration::from_millis(250)).await;
        }
    }

    /// Returns only when the recording must end early.
    async fn watch(&self, recording: &mut Recording<'_>, output: &Output) -> Result<Ending> {
        let (site, jvm) = (recording.site, recording.jvm);
        recording.backup.recorder =
            self.persist(site, async || FolderCopy::of_recorder(site, jvm).await).await?;
        if let Recorder::Courier(Some(folder)) = &recording.recorder {
            recording.backup.agent.folder.clone_from(folder);
        }
        let mut next_measurement = Instant::now();
        loop {
            if let Some(ending) =
                self.persist(site, async || recording.look(&self.footprint, output).await).await?
            {
                return Ok(ending);
            }
            let now = Instant::now();
            if now >= next_measurement {
                let headroom = self.headroom(site, &recording.limits).await?;
                if let Some(Err(shortage)) = headroom.map(|room| room.check(recording.sizes.values().sum())) {
                    (self.report)(Progress::Warning(format!("stopped early, since {shortage}")));
                    return Ok(Ending::Interrupted);
                }
                next_measurement = Instant::now() + pause_after(now.elapsed());
            }
            sleep(WATCH_PERIOD).await;
        }
    }

    /// A JVM that is killed leaves its recorder's files on the volume.
    fn note_leftovers(&self, Recording { site, jvm, backup, .. }: &Recording) {
        if site.is_ephemeral() {
            let warning = "the recorder's files stay in the container's /tmp, if that is a volume, until the Pod is deleted";
            (self.report)(Progress::Warning(warning.to_owned()));
        } else if !jvm.facts.has_used_recorder() && !backup.recorder.folder.is_empty() {
            self.footprint.add(&site.container, backup.recorder.folder.clone());
        }
    }
}

impl Recording<'_> {
    async fn look(&mut self, footprint: &Footprint, output: &Output) -> Result<Option<Ending>> {
        let (pid, prefix) = (self.jvm.pid.to_string(), footprint.prefix());
        let Backup { recorder, agent } = &self.backup;
        let arguments =
            [&pid, &prefix, &recorder.folder, &recorder.next, &agent.folder, &agent.next].map(String::as_str);
        let parts = Parts::of(&self.site.container, include_str!("watch.sh"), &arguments).await?;
        if start_ticks(&parts.text("stat")).as_ref() != Some(&self.jvm.start_ticks) {
            return Ok(Some(Ending::JvmEnded));
        }
        let headers = ["recorder ", "agent "].map(|writer| self.note_chunks(&parts, writer));
        let ending = match self.recorder {
            // It keeps to the limits itself, and gives its reason with its files.
            Recorder::Courier(_) => {
                courier::has_ended(&Report::parse_all(&parts.text("log"))).then_some(Ending::Elapsed)
            }
            Recorder::Jcmd(_) => self.limit_reached(&parts),
        };
        if ending.is_none() {
            let Backup { recorder, agent } = &mut self.backup;
            for (copy, headers) in [recorder, agent].into_iter().zip(&headers) {
                copy.follow(footprint, self.site, self.jvm, headers, output).await?;
            }
        }
        Ok(ending)
    }

    /// Keeps the sizes of one writer's chunks, and gives their headers by name.
    fn note_chunks(&mut self, parts: &Parts, writer: &str) -> BTreeMap<String, String> {
        let mut headers: BTreeMap<String, String> = BTreeMap::new();
        for name in parts.names().filter_map(|name| name.strip_prefix(writer)) {
            let text = parts.text(&format!("{writer}{name}"));
            let (size, header) = text.split_once('\n').unwrap_or_default();
            self.sizes.insert(name.split('.').next().unwrap_or(name).to_owned(), size.parse().unwrap_or(0));
            headers.extend(name.ends_with(".jfr").then(|| (name.to_owned(), header.to_owned())));
        }
        headers
    }

    fn limit_reached(&self, parts: &Parts) -> Option<Ending> {
        // OpenJ9 writes straight to the recording's file.
        let bytes = self.sizes.values().sum::<u64>().max(parts.text("size").trim().parse().unwrap_or(0));
        let is_low = parts
            .text("disks")
            .lines()
            .filter_map(Disk::parse)
            .any(|disk| disk::is_low(disk.free_bytes, bytes));
        (bytes >= self.budget).then_some(Ending::SizeLimit).or(is_low.then_some(Ending::DiskLow))
    }
}

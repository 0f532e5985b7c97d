//! Recording with the image's own `jcmd`, where no program of ours runs beside the JVM to hold a session.

use std::time::Duration;

use jetlag_attach::jfr::{self, PATIENCE, Recording, Stopped};
use jetlag_attach::{Engines, Error as Refusal, Flavor, Inquiry, Plan, Step};
use tokio::time::{Instant, sleep};

use super::room::Room;
use super::site::Site;
use super::survey::Process;
use super::{Capture, Progress};
use crate::error::{Error, Result};
use crate::exec::Command;

/// `jcmd` is a JVM too, and lives within the container's memory limit.
pub const MEMORY_BYTES: u64 = 40 << 20;
const SMALL_JVM: [&str; 4] =
    ["-J-Xmx16m", "-J-XX:+UseSerialGC", "-J-XX:TieredStopAtLevel=1", "-J-XX:-UsePerfData"];

pub struct Jcmd {
    program: String,
    recording: Recording,
    /// Only the first command may have to make the JVM open its socket.
    has_attached: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum When {
    Always,
    BeforeRecordersFirstUse,
}

impl Capture<'_> {
    pub(super) async fn start_jcmd(
        &self,
        site: &Site,
        program: &str,
        jvm: &Process,
        (plan, room): (&Plan, &Room),
        mut engines: Engines,
    ) -> Result<Jcmd> {
        let facts = &jvm.facts;
        let settings = engines.settings().to_jfc_for(facts);
        let copy = async || self.footprint.copy_in(&site.container, "jfc", settings.as_bytes()).await;
        let (settings_path, path) =
            (self.persist(site, copy).await?, format!("{}.jfr", self.footprint.prefix()));
        let recording = plan.recording(self.footprint.name.clone(), settings_path, path, room.budget);
        let mut jcmd = Jcmd { program: program.to_owned(), recording, has_attached: room.has_socket };

        let (mut inquiry, mut reply) = (Inquiry::of(facts), String::new());
        loop {
            match inquiry.next(&reply) {
                Step::Ask { commands, after } => {
                    sleep(after).await;
                    reply = self.ask(site, jvm, &jcmd, &[commands.to_owned()], When::Always).await?;
                }
                // This is always an error, since the agent is ruled out already.
                Step::Done(Some(risk)) => break engines.rule_out_recorder(risk).map(drop)?,
                Step::Done(None) => break,
            }
        }
        if facts.may_raise_stack_depth() {
            let raise = jfr::raise_stack_depth_command();
            self.ask(site, jvm, &jcmd, &raise, When::BeforeRecordersFirstUse).await?;
        } else if facts.has_used_recorder() && facts.flavor == Flavor::HotSpot {
            let recordings = self.ask(site, jvm, &jcmd, &["JFR.check".to_owned()], When::Always).await?;
            jfr::read_check_reply(&recordings).map(Progress::Warning).into_iter().for_each(self.report);
        }
        let start = jcmd.recording.start_command(facts.flavor);
        match self.ask(site, jvm, &jcmd, &start, When::Always).await {
            Ok(reply) => jfr::read_start_reply(facts.flavor, &reply)?,
            // It may have started, and a second try might start another.
            Err(error @ Error::Connection { .. }) => {
                return self.finish_jcmd(site, jvm, &jcmd).await.and(Err(error));
            }
            Err(error) => return Err(error),
        }
        jcmd.has_attached = true;
        Ok(jcmd)
    }

    /// Gives the recording's path.
    pub(super) async fn finish_jcmd(&self, site: &Site, jvm: &Process, jcmd: &Jcmd) -> Result<String> {
        let stop = jcmd.recording.stop_command(jvm.facts.flavor);
        let deadline = Instant::now() + jcmd.stop_patience();
        while Instant::now() < deadline {
            let reply =
                self.persist(site, async || self.ask(site, jvm, jcmd, &stop, When::Always).await).await?;
            if jfr::read_stop_reply(jvm.facts.flavor, &reply)? != Stopped::StillWriting {
                return Ok(jcmd.recording.path.clone());
            }
            sleep(Duration::from_secs(1)).await;
        }
        Err(Refusal::NoAnswer(jcmd.stop_patience()).into())
    }

    async fn ask(
        &self,
        site: &Site,
        jvm: &Process,
        jcmd: &Jcmd,
        words: &[String],
        when: When,
    ) -> Result<String> {
        let is_stop = words.first().is_some_and(|word| word == "JFR.stop");
        let patience = if is_stop { jcmd.stop_patience() } else { PATIENCE };
        let (pid, seconds) = (jvm.pid.to_string(), patience.as_secs().to_string());
        let needs_socket = jcmd.has_attached && jvm.facts.flavor == Flavor::HotSpot;
        let socket = if needs_socket { jvm.facts.socket_path() } else { String::new() };
        let prefix = if when == When::Always { String::new() } else { self.footprint.prefix() };
        let guards = [&pid, &jvm.start_ticks, &socket, &prefix, &seconds, &jcmd.program].map(String::as_str);
        let arguments =
            guards.into_iter().chain(SMALL_JVM).chain([pid.as_str()]).chain(words.iter().map(String::as_str));
        let command = Command::script(include_str!("jcmd.sh"), &arguments.collect::<Vec<&str>>());
        site.container.text(&command.silence(2 * patience)).await.map_err(|error| match error {
            Error::Command { status: Some(10), .. } => Refusal::Ended.into(),
            Error::Command { status: Some(11), .. } => Refusal::SocketDeleted(socket).into(),
            Error::Command { status: Some(12), .. } => Refusal::NoAnswer(patience).into(),
            error => error,
        })
    }
}

impl Jcmd {
    fn stop_patience(&self) -> Duration {
        jfr::stop_patience(self.recording.max_bytes)
    }
}

//! The choice between the two ways of reaching a JVM.

use jetlag_attach::memory::Memory;
use jetlag_attach::{Engines, Flavor, Obstacle, Plan};

use super::jcmd::{self, Jcmd};
use super::locate::find_again;
use super::room::Room;
use super::site::Site;
use super::survey::Process;
use super::{AttachClient, Capture, Progress};
use crate::error::{Error, Result};

/// An attach client, by its path in the container.
pub enum Program {
    Jcmd(String),
    Courier(String),
}

/// A recording that runs.
pub enum Recorder {
    Jcmd(Jcmd),
    /// With the agent's folder, if that samples.
    Courier(Option<String>),
}

impl Program {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Jcmd(_) => "the image's jcmd",
            Self::Courier(_) => "Jetlag's attach client",
        }
    }
}

impl Capture<'_> {
    pub(super) fn rule_out_agent(&self, engines: &mut Engines, obstacle: Obstacle) -> Result<()> {
        engines.rule_out_agent(obstacle)?.map(Progress::Warning).into_iter().for_each(self.report);
        Ok(())
    }

    /// Makes a client ready, which may move the site into an ephemeral container.
    pub(super) async fn choose_program(
        &self,
        site: &mut Site,
        jvm: &Process,
        (plan, room): (&Plan, &Room),
        wanted: Option<AttachClient>,
    ) -> Result<Program> {
        let jcmd = jvm.jcmd.clone().filter(|_| !site.is_ephemeral() && wanted != Some(AttachClient::Courier));
        let with_jcmd = |memory: Memory| memory.less(jcmd::MEMORY_BYTES).check(&jvm.facts);
        let fits = room.memory.map_or(Ok(()), with_jcmd);
        // Containers that share /tmp share a socket, if their JVMs have the same pid. `jcmd` does not notice.
        let is_own_socket = !room.has_socket || jvm.has_attach_listener;
        // Only the courier can hold OpenJ9 to its size after the client is killed.
        let suits = fits.is_ok() && is_own_socket && jvm.facts.flavor == Flavor::HotSpot;
        if wanted != Some(AttachClient::Jcmd) && (plan.agent.is_some() || !(jcmd.is_some() && suits)) {
            match self.install_courier(site).await {
                Ok(path) => return Ok(Program::Courier(path)),
                Err(Error::NeedsImage(_) | Error::Architecture { .. }) if jcmd.is_some() => {}
                Err(Error::NeedsImage(lack)) if !site.is_ephemeral() => {
                    let beside = self.enter_beside(&site.pod, &site.target, Some(jvm.user), lack).await?;
                    *site = find_again(beside, jvm)?.0;
                    return self.install_courier(site).await.map(Program::Courier);
                }
                Err(error) => return Err(error),
            }
        }
        let jcmd = jcmd.ok_or(Error::NoJcmd)?;
        if !plan.force {
            fits?;
        }
        if !is_own_socket {
            return Err(jetlag_attach::Error::ForeignSocket(jvm.facts.socket_path()).into());
        }
        self.ensure_compressor(site).await;
        Ok(Program::Jcmd(jcmd))
    }

    pub(super) async fn start(
        &self,
        site: &Site,
        jvm: &Process,
        (plan, room): (&Plan, &Room),
        (program, engines): (&Program, Engines),
    ) -> Result<Recorder> {
        match program {
            Program::Jcmd(path) => {
                self.start_jcmd(site, path, jvm, (plan, room), engines).await.map(Recorder::Jcmd)
            }
            Program::Courier(path) => self.start_courier(site, path, jvm, plan).await.map(Recorder::Courier),
        }
    }

    /// Stops the recording, and gives the paths of its parts.
    pub(super) async fn finish(
        &self,
        site: &Site,
        jvm: &Process,
        recorder: &Recorder,
    ) -> Result<Vec<String>> {
        match recorder {
            Recorder::Jcmd(jcmd) => Ok(vec![self.finish_jcmd(site, jvm, jcmd).await?]),
            Recorder::Courier(_) => self.finish_courier(site).await,
        }
    }
}

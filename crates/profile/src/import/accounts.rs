//! Reads a chunk's thread CPU loads and its admitted losses.

use hashbrown::HashMap;
use jetlag_jfr::Record;

use super::constants::Constants;
use super::event_types::EventType as E;
use super::lineage::Context;
use super::runtime::start;
use super::settings;
use super::survey::Survey;
use super::virtual_threads::is_carrier;
use crate::accounts::{ChunkLoads, Load, Loss, Lost};
use crate::ids::ThreadId;
use crate::profile::Profile;

pub(super) fn import(survey: &Survey, context: &Context, profile: &mut Profile) {
    let (jvm, mut constants) = (context.jvm, Constants::default());
    let mut thread = |event: &Record, field: &str| constants.thread(event.get(field), jvm, profile);
    let mut losses: Vec<Loss> = Vec::new();
    for (event_type, field, lost) in [
        (E::CpuTimeSamplesLost, "lostSamples", Lost::Samples),
        (E::DataLoss, "amount", Lost::Bytes),
        (E::AgentSampling, "lostChunks", Lost::ChunksSoFar),
    ] {
        losses.extend(survey.events(event_type).iter().filter_map(|event| {
            let amount = event.get(field).unsigned().filter(|amount| *amount > 0)?;
            let thread = if lost == Lost::Samples { thread(event, "eventThread") } else { None };
            Some(Loss { jvm, time: start(event)?, lost, amount, thread })
        }));
    }

    let is_recorded =
        |event_type: E| context.settings.was_enabled(event_type) || !survey.events(event_type).is_empty();
    let mut carriers: HashMap<ThreadId, bool> = HashMap::new();
    let loads = survey.events(E::ThreadCpuLoad).iter().filter_map(|event| {
        let share = event.get("user").float()? + event.get("system").float()?;
        let (time, thread) = (start(event)?, thread(event, "eventThread")?);
        let is_carrier = *carriers
            .entry(thread)
            .or_insert_with(|| event.get("eventThread").record().is_some_and(|thread| is_carrier(&thread)));
        (0.0..=1.001).contains(&share).then_some(Load { time, thread, is_carrier, share })
    });
    let loads: Vec<Load> = loads.collect();
    // OpenJ9 has an event of this name, which it works out in its own way.
    if is_recorded(E::ThreadCpuLoad) && !context.is_openj9() {
        let starts = survey.events(E::ThreadStart).iter();
        let starts = starts.filter_map(|event| Some((thread(event, "thread")?, start(event)?)));
        let starts = is_recorded(E::ThreadStart).then(|| starts.collect());
        let period = context.settings.last(E::ThreadCpuLoad, "period").and_then(settings::timespan);
        profile.accounts.loads.push(ChunkLoads { jvm, range: survey.stated, period, loads, starts });
    }
    profile.accounts.losses = losses;
}

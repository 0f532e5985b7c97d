//! Chooses the pieces that answer a request: the highest that lie inside its range and are fine enough.

use jetlag_profile::TimeRange;

use super::ClickHouseStore;
use super::survey::{Listed, Sought, Survey};
use crate::error::Result;
use crate::format::part::Part;
use crate::lanes::Lanes;
use crate::request::{Grain, Request, TargetId};

pub struct Plan {
    /// In the order of their targets, parts and times.
    pub pieces: Vec<Listed>,
    /// That of the request, or events for a small range.
    pub grain: Grain,
    pub dump_limit: Option<usize>,
}

pub fn plan(store: &ClickHouseStore, request: &Request) -> Result<Plan> {
    let (counted, range, targets) = (request.counted_parts(), request.range, Lanes::ids(&request.targets));
    let mut parts = request.parts(request.grain);
    if !counted.is_empty() {
        parts.extend(request.parts(Grain::Events));
    }
    // It goes round again only for a late batch, which puts a rollup out of use for a while. So it soon ends.
    let (grain, all) = loop {
        let survey = Survey::of(store, Sought { targets: &targets, parts: &parts, range, stretches: None })?;
        let summaries = survey.summaries.iter().filter(|each| counted.contains(&each.part));
        let grain =
            request.grain_for(summaries.map(|each| request.events_within(each.rows, each.range)).sum())?;
        let is_wanted = |rollup: &Listed| {
            rollup.range.held_to(range) == rollup.range && request.is_fine(rollup.level, rollup.part, grain)
        };
        if let Some(mut pieces) = survey.choose(store, &request.parts(grain), is_wanted)? {
            survey.refine(store, &mut pieces, |piece| request.finer_part(piece.part, piece.range, grain))?;
            break (grain, pieces);
        }
    };

    let (mut plan, most_dumps) = (Plan { pieces: Vec::new(), grain, dump_limit: None }, request.most_dumps());
    for mut pieces in all.chunk_by(|one, next| (one.target, one.part) == (next.target, next.part)) {
        if pieces[0].part == Part::Dumps && pieces.len() > most_dumps {
            (pieces, plan.dump_limit) = (&pieces[pieces.len() - most_dumps..], Some(most_dumps));
        }
        plan.pieces.extend_from_slice(pieces);
    }
    request.may_read(plan.pieces.iter().map(|piece| piece.rows).sum())?;
    Ok(plan)
}

/// Every batch with data has facts or counters, and none changes once it is stored.
pub fn revision(store: &ClickHouseStore, targets: &[TargetId], range: TimeRange) -> Result<u64> {
    if targets.is_empty() {
        return Ok(0);
    }
    let sought = Sought { targets, parts: &[Part::Facts, Part::Runtime], range, stretches: None };
    store
        .nodes
        .ask(async |node| sought.query(store, node, "SELECT sum(id)", "AND level = 0").fetch_one().await)
}

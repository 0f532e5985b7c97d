//! From the nodes of a plan to a profile.

use std::sync::{Mutex, PoisonError};

use jetlag_profile::{Id, Jvm, Merger, Profile, Samples, Series, Track, import};
use rayon::prelude::*;
use rusqlite::Connection;

use super::dictionaries;
use super::nodes::{self, Node};
use super::plan::Plan;
use crate::error::Result;
use crate::format::part::{self, Part};
use crate::format::rows::{self, Run};
use crate::renumbering::renumbering;
use crate::request::{Answer, Grain, Request};
use crate::summing::{self, Slices, Sums};

/// Blobs are fetched one at a time, from one snapshot, and decoded on all cores.
struct Reader<'a> {
    connection: Mutex<&'a mut Connection>,
    request: &'a Request,
    grain: Grain,
}

pub fn load(connection: &mut Connection, request: &Request, plan: Plan) -> Result<Answer> {
    let (grain, streams) = (plan.grain, request.streams(plan.grain));
    let reader = Reader { connection: Mutex::new(connection), request, grain };
    let (mut merger, mut jvms, mut rows) =
        (Merger::default(), vec![Jvm::default(); request.targets.len()], 0);
    for (id, shares) in plan.dictionaries {
        let (tables, shares) = rayon::join(
            || dictionaries::tables(reader.with(|connection| dictionaries::read(connection, id, streams))?),
            || {
                shares
                    .into_par_iter()
                    .map(|((jvm, _), parts)| Ok((jvm, reader.share(parts)?)))
                    .collect::<Result<Vec<_>>>()
            },
        );
        let (tables, mut shares) = (tables?, shares?);
        let used =
            shares.iter().flat_map(|(_, share)| &share.series).flat_map(|series| series.samples.iter());
        let ids = renumbering(&mut merger.dictionary, &tables, used.map(|row| row.stack), request, grain);
        shares.par_iter_mut().for_each(|(jvm, share)| {
            share.renumber(&ids);
            share.number_jvm(*jvm);
        });
        for (jvm, mut share) in shares {
            rows += share.series.iter().map(|series| series.samples.iter().len() as u64).sum::<u64>();
            share.jvms.drain(..).for_each(|known| jvms[jvm.index()].absorb(known));
            merger.append(share);
        }
        if grain != Grain::Events {
            request.may_keep(rows, &merger.dictionary)?;
        }
    }
    let mut profile = Profile { jvms, is_summed: grain != Grain::Events, ..merger.finish() };
    import::settle(&mut profile);
    Ok(Answer { profile, dump_limit: plan.dump_limit })
}

impl Reader<'_> {
    fn with<T>(&self, read: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        read(&self.connection.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// One target's profile, in the ids of the nodes' dictionary. The facts come first.
    fn share(&self, parts: Vec<(Part, Vec<Node>)>) -> Result<Profile> {
        let mut profile = Profile::default();
        for (part, nodes) in parts {
            let mut blobs = nodes.iter().map(|node| self.with(|connection| nodes::blob(connection, node.id)));
            let track = match part {
                Part::Rows(track) => track,
                Part::Outline(kind) => Track::Kind(kind),
                _ => {
                    blobs.try_for_each(|blob| part::read_into(&mut profile, part, &blob?))?;
                    if part == Part::Facts {
                        // Rows bring their own sources.
                        profile.series.retain(|series| !self.request.query.tracks.contains(&series.track));
                        summing::join_facts(&mut profile);
                    }
                    continue;
                }
            };
            let series = |run: Run| Series { track, source: run.source, samples: Samples::pack(&run.rows) };
            let slices = match self.grain {
                Grain::Totals => Slices::One,
                Grain::Chart(step) => Slices::Every(step),
                Grain::Events | Grain::Outline(_) | Grain::Figures(_) => {
                    for blob in blobs {
                        let mut runs: Vec<Run> = Vec::new();
                        rows::decode(&blob?, &mut runs)?;
                        if self.grain.is_outline() && part == Part::Rows(track) {
                            let rows = runs.iter_mut().flat_map(|run| &mut run.rows);
                            rows.for_each(|row| *row = summing::outlined(*row, true));
                        }
                        profile.series.extend(runs.into_iter().map(series));
                    }
                    continue;
                }
            };
            let mut sums = Sums::new(slices, self.request.range);
            blobs.try_for_each(|blob| rows::decode(&blob?, &mut sums))?;
            profile.series.extend(sums.finish().into_iter().map(series));
        }
        Ok(profile)
    }
}

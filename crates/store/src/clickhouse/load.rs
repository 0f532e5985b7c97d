//! From the pieces of a plan to a profile.
//!
//! ClickHouse adds up the rows of the pieces that lie inside the range. Single rows come only for a view of events,
//! for an outline, and from the batches that the range's ends cut.

use std::collections::BTreeMap;

use hashbrown::HashMap;
use indexmap::IndexSet;
use jetlag_profile::{Id, Jvm, JvmId, Merger, Profile, Sample, Samples, Series, Source, TimeRange, import};
use rayon::prelude::*;

use super::dictionaries;
use super::fault::Fault;
use super::nodes::Nodes;
use super::pages::{self, Apart, Cell, Page};
use super::plan::Plan;
use super::resolving::{Resolved, Resolver};
use super::survey::Listed;
use crate::error::Result;
use crate::format::part::{self, Part};
use crate::planning::MOST_DICTIONARY_BYTES;
use crate::request::{Answer, Grain, Request, TargetId};
use crate::summing::{self, Meaning};

/// In one answer of ClickHouse's.
const MOST_ROWS: u64 = 1_000_000;
const MOST_DICTIONARIES: usize = 4;

/// What a node of a stack tree takes in a dictionary that grows.
const NODE_BYTES: u64 = 8;

/// What the pages held. Its rows are provisional.
#[derive(Default)]
struct Gathered {
    resolver: Resolver,
    /// By the dictionary whose ids they have, if any.
    shares: BTreeMap<Option<i64>, BTreeMap<JvmId, Profile>>,
    events: Vec<Series>,
    /// Where rows are not events: all of them, and each JVM's and part's sources and time.
    sums: Vec<Samples>,
    sources: BTreeMap<(JvmId, u8), (Vec<Source>, TimeRange)>,
}

pub fn load(nodes: &Nodes, request: &Request, plan: &Plan) -> Result<Answer> {
    let (grain, streams) = (plan.grain, request.streams(plan.grain));
    let parts = Vec::from_iter(plan.pieces.iter().map(|piece| piece.part).collect::<IndexSet<Part>>());
    // The first often has all that is needed. Those whose ids a blob has are needed in any case.
    let is_bound = |piece: &&Listed| !piece.part.has_rollups();
    let (bound, rows) = (
        plan.pieces.iter().filter(is_bound),
        plan.pieces.iter().filter(|piece| piece.part.track().is_some()),
    );
    let ids: IndexSet<i64> = bound.chain(rows).flat_map(|piece| piece.dictionaries.iter().copied()).collect();
    let ids = Vec::from_iter(ids);
    let fetched = ids
        .iter()
        .take(1)
        .map(std::slice::from_ref)
        .chain(ids.get(1..).unwrap_or_default().chunks(MOST_DICTIONARIES));
    let mut dictionaries = fetched
        .flat_map(|ids| match dictionaries::fetch(nodes, ids, streams, &parts) {
            Ok(all) => all.into_iter().map(Ok).collect(),
            Err(error) => vec![Err(error)],
        })
        .map(|fetched| fetched.and_then(|(id, deltas)| Ok((id, dictionaries::decode(&deltas)?))))
        .peekable();
    let gathered = std::thread::scope(|scope| {
        scope.spawn(|| _ = dictionaries.peek());
        gather(nodes, request, plan)
    });
    let Gathered { mut resolver, mut shares, mut events, sums, sources } = gathered?;

    let (mut merger, mut jvms, mut bytes) =
        (Merger::default(), vec![Jvm::default(); request.targets.len()], 0);
    let mut append = |merger: &mut Merger, jvm: JvmId, mut share: Profile| {
        share.number_jvm(jvm);
        share.jvms.drain(..).for_each(|known| jvms[jvm.index()].absorb(known));
        merger.append(share);
    };
    for (jvm, mut share) in shares.remove(&None).unwrap_or_default() {
        // Rows bring their own sources.
        share.series.retain(|series| !request.query.tracks.contains(&series.track));
        summing::join_facts(&mut share);
        append(&mut merger, jvm, share);
    }
    let rows = sums.iter().map(|rows| rows.iter().len() as u64).sum();
    while !resolver.is_done() || !shares.is_empty() {
        let (id, read) = dictionaries.next().ok_or(Fault::Incomplete)??;
        let ids = resolver.learn(&mut merger.dictionary, &read, request, grain);
        for (jvm, mut share) in shares.remove(&Some(id)).unwrap_or_default() {
            share.renumber(&ids);
            append(&mut merger, jvm, share);
        }
        bytes += NODE_BYTES * read.tables.stacks.node_count() as u64;
        request.fit(bytes, MOST_DICTIONARY_BYTES)?;
        if grain != Grain::Events {
            request.may_keep(rows, &merger.dictionary)?;
        }
    }

    let resolved = resolver.finish().ok_or(Fault::Incomplete)?;
    events
        .par_iter_mut()
        .for_each(|series| series.samples = series.samples.iter().map(|row| resolved.row(row)).collect());
    let mut profile = Profile { jvms, is_summed: grain != Grain::Events, ..merger.finish() };
    let summed = summed_series(&profile, &resolved, sums, sources)?;
    profile.series.extend(events.into_iter().chain(summed));
    import::settle(&mut profile);
    Ok(Answer { profile, dump_limit: plan.dump_limit })
}

fn gather(nodes: &Nodes, request: &Request, plan: &Plan) -> Result<Gathered> {
    let is_summed = |piece: &Listed| {
        matches!(plan.grain, Grain::Totals | Grain::Chart(_))
            && piece.range.held_to(request.range) == piece.range
    };
    let has_cells = |piece: &&Listed| piece.part.track().is_some() && !is_summed(piece);
    let (whole, blobs): (Vec<&Listed>, Vec<&Listed>) = plan.pieces.iter().partition(has_cells);
    let (jvms, mut gathered) = (request.jvms().collect::<HashMap<TargetId, JvmId>>(), Gathered::default());
    let portions = pages::portions(&whole, MOST_ROWS, |piece| piece.rows).map(|pieces| (pieces, true));
    let reads = portions.chain([(&*blobs, false)]);
    let summed = Vec::from_iter(blobs.iter().copied().filter(|piece| piece.part.track().is_some()));
    // Each query has a fixed cost, so pages are read while ClickHouse adds up.
    std::thread::scope(|scope| {
        let (sender, answers) = std::sync::mpsc::sync_channel(1);
        scope.spawn(move || {
            let mut read = reads.map(|(pieces, with_cells)| (pieces, pages::read(nodes, pieces, with_cells)));
            read.try_for_each(|answer| sender.send(answer).ok())
        });
        gathered.add_sums(nodes, request, plan.grain, &summed)?;
        for (pieces, pages) in answers {
            for (piece, page) in pieces.iter().zip(pages?) {
                gathered.add(piece, &page, jvms[&piece.target], request.range, plan.grain)?;
            }
        }
        Ok(gathered)
    })
}

impl Gathered {
    fn add_sums(&mut self, nodes: &Nodes, request: &Request, grain: Grain, pieces: &[&Listed]) -> Result<()> {
        let (step, mut rows) = (if let Grain::Chart(step) = grain { Some(step) } else { None }, Vec::new());
        let fits =
            pages::sum(nodes, pieces, Apart { span: None, step }, request.most_sums(), |sum, _, slice| {
                rows.push(self.resolver.provisional(sum.during(slice.held_to(request.range))));
                if rows.len() as u64 == MOST_ROWS {
                    self.sums.push(rows.drain(..).collect());
                }
            })?;
        if !fits {
            request.fit(pieces.iter().map(|piece| piece.rows).sum(), request.most_sums())?;
        }
        self.sums.push(Samples::pack(&rows));
        Ok(())
    }

    fn add(&mut self, piece: &Listed, page: &Page, jvm: JvmId, range: TimeRange, grain: Grain) -> Result<()> {
        let Some(track) = piece.part.track() else {
            let dictionary = piece.dictionaries.first().copied().filter(|_| !piece.part.has_rollups());
            let share = self.shares.entry(dictionary).or_default().entry(jvm).or_default();
            return part::read_into(share, piece.part, &page.blob);
        };
        let sources = page.sources()?.into_iter().map(|(source, rows)| (Source { jvm, ..source }, rows));
        let stack =
            (grain.is_outline() && piece.part == Part::Rows(track)).then(|| summing::outline_stack(true));
        let cells =
            page.cells().map(|cell| Cell { stack: stack.map_or(cell.stack, |id| id.index() as u64), ..cell });
        let mut rows = cells.map(|cell| self.resolver.provisional(cell));
        if grain == Grain::Events {
            let series =
                |(source, count)| Series { track, source, samples: rows.by_ref().take(count).collect() };
            self.events.extend(sources.map(series));
        } else {
            self.sums.push(rows.filter_map(|row| row.clipped(range)).collect());
            let (known, span) =
                self.sources.entry((jvm, piece.part.number())).or_insert((Vec::new(), piece.range));
            known.extend(sources.map(|(source, _)| source));
            *span = span.hull(piece.range);
        }
        Ok(())
    }
}

/// Sources that follow each other become one. The rows of one meaning go to its first.
fn summed_series(
    profile: &Profile,
    resolved: &Resolved,
    sums: Vec<Samples>,
    sources: BTreeMap<(JvmId, u8), (Vec<Source>, TimeRange)>,
) -> Result<Vec<Series>> {
    if sources.is_empty() {
        return Ok(Vec::new());
    }
    let (mut runs, mut firsts) = (Vec::new(), HashMap::<(JvmId, u8, Meaning), usize>::new());
    for ((jvm, part), (sources, span)) in sources {
        for (source, track) in summing::join_sources(sources)
            .into_iter()
            .filter_map(|source| Some((source, Part::numbered(part)?.track()?)))
        {
            firsts.entry((jvm, part, summing::meaning(&source))).or_insert(runs.len());
            runs.push((track, source, span, Vec::<Sample>::new()));
        }
    }
    let run_of = resolved.contexts.iter().map(|context| {
        firsts
            .get(&(profile.threads[context.row.thread].jvm, context.part.number(), context.meaning))
            .copied()
    });
    let run_of = run_of.collect::<Option<Vec<usize>>>().ok_or(Fault::Incomplete)?;
    for rows in sums {
        for row in rows.iter() {
            let (.., span, rows) = &mut runs[run_of[row.thread.index()]];
            let held = row.span().held_to(*span);
            rows.push(Sample { time: held.start, duration: held.duration(), ..resolved.row(row) });
        }
    }
    let series = runs.into_par_iter().map(|(track, source, _, rows)| Series {
        track,
        source,
        samples: Samples::pack(&rows),
    });
    Ok(series.collect())
}

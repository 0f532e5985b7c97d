//! From the pieces of a plan to a profile, a dictionary at a time.

use hashbrown::HashMap;
use jetlag_profile::{
    Dictionary, Id, Jvm, JvmId, Kept, Merger, Profile, Renumbering, Samples, Series, StackId, Thread,
    ThreadId, TimeRange, import,
};
use rayon::prelude::*;

use super::plan::{MOST_DICTIONARY_BYTES, Plan, Planned};
use crate::backend::{BlobKey, Reader};
use crate::error::Result;
use crate::format::deltas::{DictionaryState, Stream, Tables};
use crate::format::part::{self, Part};
use crate::format::rows::{self, Run};
use crate::format::segment::blob;
use crate::portions;
use crate::request::{Answer, Grain, Request, TargetId};
use crate::summing::{self, Slices, Sums};

/// Of the blobs that one round trip fetches.
const PORTION_BYTES: u64 = 48 << 20;

/// Some pieces of one dictionary, which are decoded on all cores.
struct Step<'a> {
    dictionary: DictionaryState,
    pieces: &'a [Planned],
    is_first: bool,
    is_last: bool,
}

struct Loader<'a> {
    reader: &'a dyn Reader,
    request: &'a Request,
    grain: Grain,
}

pub fn load(reader: &dyn Reader, request: &Request, mut plan: Plan) -> Result<Answer> {
    let (grain, streams) = (plan.grain, request.streams(plan.grain));
    let (loader, steps) = (Loader { reader, request, grain }, steps(&mut plan.pieces));
    let dictionary_bytes = |step: &Step| match step.is_first && streams.contains(&Stream::Stacks) {
        true => step.dictionary.bytes,
        false => 0,
    };
    if !request.query.tracks.is_empty() {
        request.fit(steps.iter().map(dictionary_bytes).sum(), MOST_DICTIONARY_BYTES)?;
    }

    let (mut merger, mut jvms, mut rows) =
        (Merger::default(), vec![Jvm::default(); request.targets.len()], 0);
    let (mut tables, mut parts) = (Tables::default(), Vec::<(JvmId, Profile)>::new());
    // Deltas take a small part of what their tables do.
    let size = |step: &Step| bytes(step.pieces) + dictionary_bytes(step) / 8;
    for steps in portions(&steps, PORTION_BYTES, size) {
        reader.prefetch(&Vec::from_iter(steps.iter().flat_map(|step| loader.blob_keys(step, streams))))?;
        for step in steps {
            let (read, decoded) = rayon::join(
                || step.is_first.then(|| step.dictionary.read(reader, streams)).transpose(),
                || loader.decode(step),
            );
            tables = read?.unwrap_or(tables);
            parts.extend(decoded?);
            if !step.is_last {
                continue;
            }
            let used =
                parts.iter().flat_map(|(_, part)| &part.series).flat_map(|series| series.samples.iter());
            let ids = loader.renumbering(
                &mut merger.dictionary,
                &std::mem::take(&mut tables),
                used.map(|row| row.stack),
            );
            parts.par_iter_mut().for_each(|(jvm, part)| {
                part.renumber(&ids);
                part.number_jvm(*jvm);
            });
            for (jvm, mut part) in parts.drain(..) {
                rows += part.series.iter().map(|series| series.samples.iter().len() as u64).sum::<u64>();
                part.jvms.drain(..).for_each(|known| jvms[jvm.index()].absorb(known));
                merger.append(part);
            }
            if grain != Grain::Events {
                request.may_keep(rows, &merger.dictionary)?;
            }
        }
    }
    let mut profile = Profile { jvms, is_summed: grain != Grain::Events, ..merger.finish() };
    // Several servers may each have had some of a JVM's batches.
    profile.jvms.iter_mut().for_each(|jvm| jvm.recorded = TimeRange::joined(jvm.recorded.drain(..)));
    import::settle(&mut profile);
    Ok(Answer { profile, dump_limit: plan.dump_limit })
}

fn bytes(pieces: &[Planned]) -> u64 {
    pieces.iter().map(|piece| piece.info.bytes).sum()
}

/// The dictionaries come in the order of their first pieces, so that no result depends on their random ids.
fn steps(pieces: &mut [Planned]) -> Vec<Step<'_>> {
    let mut order: HashMap<i64, usize> = HashMap::new();
    for piece in pieces.iter() {
        let next = order.len();
        order.entry(piece.dictionary().id).or_insert(next);
    }
    pieces.sort_by_cached_key(|piece| order[&piece.dictionary().id]);
    let steps = pieces.chunk_by(|one, next| one.dictionary().id == next.dictionary().id).flat_map(|pieces| {
        let dictionary =
            pieces.iter().map(Planned::dictionary).fold(pieces[0].dictionary(), DictionaryState::max);
        let all = Vec::from_iter(portions(pieces, PORTION_BYTES, |piece| piece.info.bytes));
        let last = all.len() - 1;
        let step =
            move |(index, pieces)| Step { dictionary, pieces, is_first: index == 0, is_last: index == last };
        all.into_iter().enumerate().map(step)
    });
    steps.collect()
}

impl Loader<'_> {
    /// Figures read the rows of a batch that their range cuts, and must find those rows' sites.
    fn needs_sites(&self, step: &Step) -> bool {
        self.grain.is_outline() && step.pieces.iter().any(|piece| matches!(piece.info.part, Part::Rows(_)))
    }

    fn blob_keys(&self, step: &Step, streams: &[Stream]) -> Vec<BlobKey> {
        let streams = streams.iter().copied().filter(|_| step.is_first);
        let streams = streams.chain(self.needs_sites(step).then_some(Stream::SitesOfStacks));
        streams
            .map(|stream| step.dictionary.blob_key(stream))
            .chain(step.pieces.iter().map(Planned::blob_key))
            .collect()
    }

    /// Profiles of one JVM and part each, in the dictionary's ids.
    fn decode(&self, step: &Step) -> Result<Vec<(JvmId, Profile)>> {
        let streams: &[Stream] = if self.needs_sites(step) { &[Stream::SitesOfStacks] } else { &[] };
        let sites = step.dictionary.read(self.reader, streams)?.sites_of_stacks;
        let groups =
            step.pieces.par_chunk_by(|one, next| (one.jvm, one.info.part) == (next.jvm, next.info.part));
        groups.map(|pieces| Ok((pieces[0].jvm, self.decode_part(pieces, &sites)?))).collect()
    }

    fn decode_part(&self, pieces: &[Planned], sites: &HashMap<StackId, StackId>) -> Result<Profile> {
        let (mut profile, part) = (Profile::default(), pieces[0].info.part);
        let mut blobs = pieces.iter().map(|piece| blob(self.reader, &piece.blob_key()));
        let Some(track) = part.track() else {
            blobs.try_for_each(|blob| part::read_into(&mut profile, part, &blob?))?;
            // Rows bring their own sources.
            profile.series.retain(|series| !self.request.query.tracks.contains(&series.track));
            summing::join_facts(&mut profile);
            return Ok(profile);
        };
        let Profile { series, attributes, .. } = &mut profile;
        let packed = |run: Run| Series { track, source: run.source, samples: Samples::pack(&run.rows) };
        let (slices, kept) = match self.grain {
            Grain::Totals if part.has_rollups() => (Some(Slices::One), Kept::InRollups),
            Grain::Chart(step) if part.has_rollups() => (Some(Slices::Every(step)), Kept::InRollups),
            Grain::Outline(_) | Grain::Figures(_) => (None, Kept::InOutlines),
            _ => (None, Kept::InEvents),
        };
        if let Some(slices) = slices {
            let mut sums = Sums::new(slices, self.request.range);
            blobs.try_for_each(|blob| rows::decode(&blob?, attributes, kept, &mut sums))?;
            series.extend(sums.finish().into_iter().map(packed));
            return Ok(profile);
        }
        for blob in blobs {
            let mut runs: Vec<Run> = Vec::new();
            rows::decode(&blob?, attributes, kept, &mut runs)?;
            if kept == Kept::InOutlines && part == Part::Rows(track) {
                for row in runs.iter_mut().flat_map(|run| &mut run.rows) {
                    let site =
                        attributes[row.attributes].state.is_waiting().then(|| sites.get(&row.stack).copied());
                    row.stack = site.flatten().unwrap_or(summing::plain_site(true));
                }
            }
            series.extend(runs.into_iter().map(packed));
        }
        Ok(profile)
    }

    /// Takes into `whole` the symbols, the threads of the request's targets, and the stacks that are `used`.
    fn renumbering(
        &self,
        whole: &mut Dictionary,
        tables: &Tables,
        used: impl Iterator<Item = StackId>,
    ) -> Renumbering {
        let (mut ids, frames) = whole.absorb_symbols(&tables.symbols, self.request.query.detail);
        let jvms: HashMap<TargetId, JvmId> = self.request.jvms().collect();
        let threads = tables.threads.iter().map(|(target, name, thread)| match jvms.get(target) {
            Some(&jvm) => whole.threads.intern(Thread { jvm, name: whole.symbols.string(name), ..*thread }),
            None => ThreadId::default(),
        });
        ids.threads = threads.collect();
        let mut is_used = vec![false; tables.stacks.node_count()];
        for stack in used {
            for node in tables.stacks.ancestors(stack) {
                if std::mem::replace(&mut is_used[node.index()], true) {
                    break;
                }
            }
        }
        ids.stacks = whole.absorb_stacks(&tables.stacks, &frames, |node| is_used[node]);
        ids
    }
}

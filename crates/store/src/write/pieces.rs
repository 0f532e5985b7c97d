//! From a profile of one JVM to the pieces of a segment.

use jetlag_profile::waits::Sites;
use jetlag_profile::{AttributeSets, Id, Kept, Origin, Profile, Renumbering, Sample, Track};

use super::dictionary::OpenDictionary;
use crate::error::Result;
use crate::format::part::{Part, Piece};
use crate::format::rows::Run;
use crate::summing;

/// The dictionary has absorbed the profile's tables, as `ids`.
pub fn pieces(profile: &Profile, ids: &Renumbering, dictionary: &mut OpenDictionary) -> Result<Vec<Piece>> {
    let (mut pieces, mut sets, sites) = (Vec::new(), AttributeSets::default(), Sites::new(profile));
    let [whole, outlined] = [Kept::InEvents, Kept::InOutlines]
        .map(|kept| sets.absorb(profile.attributes.iter().map(|set| set.renumbered(ids).as_kept(kept))));
    let symbols = &profile.symbols;
    let is_java = |frame| symbols.methods[symbols.frames[frame].method].origin == Origin::Java;
    for track in Track::all() {
        let runs = |change: &mut dyn FnMut(Sample) -> Sample| {
            Vec::from_iter(profile.track(track).map(|series| {
                let rows = series
                    .samples
                    .iter()
                    .map(|row| Sample { thread: ids.threads[row.thread.index()], ..change(row) });
                Run { source: series.source, rows: rows.collect() }
            }))
        };
        let mut rows = runs(&mut |row| Sample {
            stack: ids.stacks[row.stack.index()],
            attributes: whole[row.attributes.index()],
            ..row
        });
        pieces.extend(Piece::of_runs(Part::Rows(track), &mut rows, &sets)?);

        let Track::Kind(kind) = track else { continue };
        let rows = runs(&mut |row| {
            let stack = match profile.attributes_of(&row).state.is_waiting() {
                true => dictionary.site(profile, &sites, row.stack, ids.stacks[row.stack.index()]),
                false => summing::plain_site(profile.stacks.walk(row.stack).any(is_java)),
            };
            Sample { stack, attributes: outlined[row.attributes.index()], ..row }
        });
        pieces.extend(Piece::of_runs(Part::Outline(kind), &mut summing::outline(rows.into_iter()), &sets)?);
    }

    let mut rest = Profile {
        jvms: profile.jvms.clone(),
        trace: profile.trace.clone(),
        accounts: profile.accounts.clone(),
        displaced_wait_ends: profile.displaced_wait_ends.clone(),
        ..Profile::default()
    };
    rest.renumber(ids);
    for part in Part::OTHERS {
        let has_ids = matches!(part, Part::Trace | Part::Accounts | Part::WaitEnds);
        pieces.extend(Piece::of(part, if has_ids { &rest } else { profile })?);
    }
    Ok(pieces)
}

//! Weight by the lock's class, the address or file, or the allocated class.

use hashbrown::HashMap;
use jetlag_profile::{Attributes, Detail, Kind, MethodId, Sample, StringId, ThreadId, Track};

use crate::base::{
    Analyzer, Categories, Needs, Resolution, Selected, Tally, UNKNOWN_SUBJECT, View, samples_query,
};
use crate::request::{ListOptions, RequestError, Selection};
use crate::views::{Holder, HolderMethod, SubjectRow, Subjects};

const MAX_HOLDERS: usize = 10;

pub const SUBJECTS: View<ListOptions, Subjects> = View {
    name: "subjects",
    compute: subjects,
    needs: |selection, _| {
        let mut query = samples_query(selection.kind, Detail::Methods);
        query.tracks.extend((selection.kind == Kind::Lock).then_some(Track::Kind(Kind::Holder)));
        Needs::totals(query)
    },
};

pub fn subjects(
    analyzer: &Analyzer,
    selection: &Selection,
    options: &ListOptions,
) -> Result<Subjects, RequestError> {
    let selected = Selected::new(analyzer, Track::Kind(selection.kind), selection)?;
    let (categories, tree) = (Categories::new(analyzer, selection), analyzer.tree(selection.kind, selection));
    let responsible = categories.responsible(&tree);
    let mut tallies = SubjectTallies::default();
    let mut scope = selected.scope(selection.kind, |row| {
        tallies.add(row, selected.profile.attributes_of(row), responsible(tree.node_of(row.stack)))
    });
    if selection.kind == Kind::Lock
        && tallies.add_holders(analyzer, selection, &categories)?
        && selected.is_filtered()
    {
        scope.notes.push(
            "Holders are those of all waits for a class of lock, whatever the filters on threads and stacks."
                .to_owned(),
        );
    }
    let rows = tallies.rows(&selected, &categories, options.limit.unwrap_or(usize::MAX));
    Ok(Subjects { scope, rows, row_count: tallies.count() })
}

#[derive(Default)]
struct SubjectTally {
    samples: u64,
    longest: u64,
    threads: Tally<ThreadId>,
    methods: Tally<MethodId>,
    holders: Tally<ThreadId>,
    held_in: Tally<MethodId>,
}

#[derive(Default)]
pub(crate) struct SubjectTallies(HashMap<StringId, SubjectTally>);

impl SubjectTallies {
    #[inline]
    pub fn add(&mut self, row: &Sample, attributes: &Attributes, responsible: MethodId) {
        let tally = self.0.entry(attributes.subject).or_default();
        tally.samples += u64::from(row.count);
        tally.longest = tally.longest.max(row.duration.0);
        tally.threads.add(row.thread, row.weight);
        tally.methods.add(responsible, row.weight);
        if let Some(holder) = attributes.holder {
            tally.holders.add(holder, row.weight);
        }
    }

    /// False if none was sampled.
    fn add_holders(
        &mut self,
        analyzer: &Analyzer,
        selection: &Selection,
        categories: &Categories,
    ) -> Result<bool, RequestError> {
        let (thread, thread_name, pool, contains) = Default::default();
        let all = Selection { thread, thread_name, pool, contains, ..selection.clone() };
        let (selected, tree) = (
            Selected::new(analyzer, Track::Kind(Kind::Holder), &all)?,
            analyzer.tree(Kind::Holder, selection),
        );
        let (responsible, mut has_any) = (categories.responsible(&tree), false);
        selected.for_each(|row| {
            if let Some(tally) = self.0.get_mut(&selected.profile.attributes_of(row).subject) {
                tally.holders.add(row.thread, row.weight);
                tally.held_in.add(responsible(tree.node_of(row.stack)), row.weight);
                has_any = true;
            }
        });
        Ok(has_any)
    }

    pub fn count(&self) -> u64 {
        self.0.len() as u64
    }

    pub fn rows(&self, selected: &Selected, categories: &Categories, limit: usize) -> Vec<SubjectRow> {
        let profile = selected.profile;
        let is_timed = Resolution::of(profile).has_times()
            && selected.sources().all(|source| source.source_type.is_timed());
        let mut totals = Tally::default();
        self.0.iter().for_each(|(subject, tally)| totals.add(*subject, tally.threads.total()));
        let holder = |(thread, total): (ThreadId, u64)| Holder {
            thread: profile.threads[thread].display_name(&profile.symbols).into_owned(),
            total,
        };
        let held_in =
            |(method, total): (MethodId, u64)| HolderMethod { method: categories.named(method), total };
        let rows = totals.ranked().into_iter().take(limit).map(|(subject, total)| {
            let tally = &self.0[&subject];
            SubjectRow {
                name: if subject == StringId::EMPTY {
                    UNKNOWN_SUBJECT
                } else {
                    &profile.symbols.strings[subject]
                }
                .to_owned(),
                total,
                samples: tally.samples,
                longest_ns: is_timed.then_some(tally.longest),
                threads: tally.threads.len() as u64,
                method: tally.methods.heaviest().map(|method| categories.named(method)),
                holders: tally.holders.ranked().into_iter().take(MAX_HOLDERS).map(holder).collect(),
                held_in: tally.held_in.ranked().into_iter().take(MAX_HOLDERS).map(held_in).collect(),
            }
        });
        rows.collect()
    }
}

//! Finds what the hashes of an answer's rows stand for.

use hashbrown::DefaultHashBuilder;
use indexmap::IndexSet;
use jetlag_profile::{Dictionary, Id, Nanos, Renumbering, Sample, StackId, ThreadId, Timestamp};

use super::dictionaries::{Read, renumbered};
use super::hashes;
use super::pages::Cell;
use crate::format::part::Part;
use crate::renumbering::renumbering;
use crate::request::{Grain, Request};
use crate::summing::{self, Meaning};

/// Hashes, numbered as they come, and what each has turned out to be.
struct Sought<T> {
    hashes: IndexSet<u64, DefaultHashBuilder>,
    found: Vec<Option<T>>,
    missing: usize,
}

impl<T> Default for Sought<T> {
    fn default() -> Self {
        Self { hashes: IndexSet::default(), found: Vec::new(), missing: 0 }
    }
}

impl<T> Sought<T> {
    #[inline]
    fn number(&mut self, hash: u64) -> usize {
        let (number, is_new) = self.hashes.insert_full(hash);
        if is_new {
            self.found.push(None);
            self.missing += 1;
        }
        number
    }

    #[inline]
    fn lacking(&self, hash: u64) -> Option<usize> {
        self.hashes.get_index_of(&hash).filter(|number| self.found[*number].is_none())
    }

    fn fill(&mut self, number: usize, value: T) {
        self.missing -= usize::from(self.found[number].replace(value).is_none());
    }
}

#[derive(Clone, Copy)]
pub struct Context {
    pub part: Part,
    pub meaning: Meaning,
    pub row: Sample,
}

#[derive(Default)]
pub struct Resolver {
    stacks: Sought<StackId>,
    contexts: Sought<Context>,
}

impl Resolver {
    /// A row that has the number of its context as its thread, and that of its stack's hash as its stack.
    #[inline]
    pub fn provisional(&mut self, cell: Cell) -> Sample {
        Sample {
            time: Timestamp(cell.time),
            duration: Nanos(cell.duration),
            thread: ThreadId::from_index(self.contexts.number(cell.context)),
            stack: StackId::from_index(self.stacks.number(cell.stack)),
            weight: cell.weight,
            count: cell.count,
            ..Sample::default()
        }
    }

    pub fn is_done(&self) -> bool {
        self.stacks.missing == 0 && self.contexts.missing == 0
    }

    /// Takes into `whole` what a dictionary has of the hashes that are still missing.
    pub fn learn(
        &mut self,
        whole: &mut Dictionary,
        read: &Read,
        request: &Request,
        grain: Grain,
    ) -> Renumbering {
        let hashes = match grain {
            _ if grain.is_outline() => {
                [false, true].map(|has_java| summing::outline_stack(has_java).index() as u64).to_vec()
            }
            _ if self.stacks.missing == 0 => Vec::new(),
            _ => hashes::stacks(&read.tables.symbols, &read.tables.stacks),
        };
        let lacking =
            |(node, hash): (usize, u64)| Some((self.stacks.lacking(hash)?, StackId::from_index(node)));
        let found = Vec::from_iter(hashes.into_iter().enumerate().filter_map(lacking));
        let ids = renumbering(whole, &read.tables, found.iter().map(|(_, node)| *node), request, grain);
        found.into_iter().for_each(|(number, node)| self.stacks.fill(number, ids.stacks[node.index()]));
        for (part, run) in read.contexts.iter().flat_map(|(part, runs)| runs.iter().map(|run| (*part, run))) {
            for row in &run.rows {
                if let Some(number) = self.contexts.lacking(row.weight) {
                    let row = if grain.is_outline() { summing::outlined(*row, false) } else { *row };
                    let (meaning, row) = (summing::meaning(&run.source), renumbered(row, &ids));
                    self.contexts.fill(number, Context { part, meaning, row });
                }
            }
        }
        ids
    }

    /// None if any is missing.
    pub fn finish(self) -> Option<Resolved> {
        let stacks = self.stacks.found.into_iter().collect::<Option<_>>()?;
        Some(Resolved { stacks, contexts: self.contexts.found.into_iter().collect::<Option<_>>()? })
    }
}

pub struct Resolved {
    stacks: Vec<StackId>,
    /// By a provisional row's thread.
    pub contexts: Vec<Context>,
}

impl Resolved {
    #[inline]
    pub fn row(&self, provisional: Sample) -> Sample {
        let Sample { time, duration, thread, stack, weight, count, .. } = provisional;
        Sample {
            time,
            duration,
            stack: self.stacks[stack.index()],
            weight,
            count,
            ..self.contexts[thread.index()].row
        }
    }
}

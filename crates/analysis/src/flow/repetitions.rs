//! Finds calls, and sequences of calls, that a caller makes over and over.
//!
//! The shortest repeating patterns are folded first, each into one token that forgets its count. So
//! `a b b a b b b` becomes `a b a b`, and then two rounds of `a b`: an outer loop is found even when its inner
//! loop runs a different number of times in each round. Only the methods count, and not what they call.

use std::ops::Range;

use hashbrown::HashMap;
use jetlag_profile::{Id, MethodId, TimeRange};

use super::forest::Forest;
use crate::views::CallId;

const LONGEST_PATTERN: usize = 256;

/// After a fold the search starts again from the shortest patterns, this many times. Loops nest far less deep
/// within one method, and calls in no order would go on giving chance repeats.
const MOST_RESTARTS: usize = 12;

/// A method's index, or beyond those a pattern's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Symbol(u32);

/// Rounds of one pattern, in a row.
#[derive(Clone, Debug)]
pub(super) struct Run {
    pub calls: Range<u32>,
    pub count: u32,
    pub pattern: Symbol,
    /// Of its calls.
    pub time: u64,
    /// The run among the same caller's calls that this is a part of.
    outer: Option<u32>,
    /// The costliest run of more than two rounds inside it, at any depth.
    holds: Option<u32>,
}

impl Run {
    pub fn first_call(&self) -> CallId {
        CallId(self.calls.start)
    }

    pub fn range(&self, forest: &Forest) -> TimeRange {
        forest[self.first_call()].span.range.hull(forest[CallId(self.calls.end - 1)].span.range)
    }

    /// The time of its calls within `range`. What lies between them is the caller's time, or no one's.
    pub fn time_in(&self, forest: &Forest, range: TimeRange) -> u64 {
        let own = self.range(forest);
        if own.held_to(range) == own {
            return self.time;
        }
        let calls = forest.reaching(self.calls.start as usize..self.calls.end as usize, range);
        forest.nodes[calls].iter().map(|call| call.span.range.held_to(range).duration().0).sum()
    }

    /// The part of `time` that all rounds but one take.
    pub fn cost_of(&self, time: u64) -> u64 {
        time - time / u64::from(self.count)
    }
}

const IN_NO_RUN: u32 = u32::MAX;

#[derive(Default)]
pub(super) struct Repetitions {
    /// A run comes before those that hold it.
    pub runs: Vec<Run>,
    /// By call.
    innermost: Vec<u32>,
    method_count: u32,
    patterns: Vec<Vec<Symbol>>,
}

impl Repetitions {
    pub fn detect(forest: &Forest, method_count: usize) -> Self {
        let found = Self { method_count: method_count as u32, ..Self::default() };
        let mut folder = Folder { found, ..Folder::default() };
        let callees = forest.nodes.iter().rev().map(|node| node.callees());
        for siblings in
            callees.chain(forest.lanes.iter().map(|lane| lane.level(0))).filter(|calls| calls.len() > 1)
        {
            let mut first = siblings.start as u32;
            for calls in forest.nodes[siblings].split(|node| node.span.is_past_budget) {
                folder.fold(first, calls.iter().map(|node| Symbol(node.span.method.index() as u32)));
                first += calls.len() as u32 + 1;
            }
        }
        folder.found.link(forest);
        folder.found
    }

    fn link(&mut self, forest: &Forest) {
        self.innermost = vec![IN_NO_RUN; forest.nodes.len()];
        for (position, run) in self.runs.iter_mut().enumerate().rev() {
            let calls = run.calls.start as usize..run.calls.end as usize;
            run.time =
                forest.nodes[calls.clone()].iter().map(|call| call.duration().0).fold(0, u64::saturating_add);
            let marks = &mut self.innermost[calls];
            run.outer = Some(marks[0]).filter(|outer| *outer != IN_NO_RUN);
            marks.fill(position as u32);
        }
        // By call: the innermost run that it or one of its callers is in.
        let mut around = self.innermost.clone();
        for (position, node) in forest.nodes.iter().enumerate() {
            if let Some(caller) = node.caller().filter(|_| around[position] == IN_NO_RUN) {
                around[position] = around[caller.0 as usize];
            }
        }
        for position in 0..self.runs.len() {
            let run = &self.runs[position];
            let around_caller = || forest[run.first_call()].caller().map(|caller| around[caller.0 as usize]);
            let Some(holder) = run.outer.or_else(around_caller).filter(|run| *run != IN_NO_RUN) else {
                continue;
            };
            let candidates =
                [self.runs[holder as usize].holds, run.holds, (run.count > 2).then_some(position as u32)];
            let cost = |run: &Run| run.cost_of(run.time);
            let costliest =
                candidates.into_iter().flatten().max_by_key(|run| cost(&self.runs[*run as usize]));
            self.runs[holder as usize].holds = costliest;
        }
    }

    /// The runs that a call is in among its caller's calls, from the innermost.
    pub fn around(&self, call: usize) -> impl Iterator<Item = &Run> {
        let innermost = self.runs.get(self.innermost[call] as usize);
        std::iter::successors(innermost, |run| Some(&self.runs[run.outer? as usize]))
    }

    pub fn held_by(&self, run: &Run) -> Option<&Run> {
        Some(&self.runs[run.holds? as usize])
    }

    pub fn methods(&self, symbol: Symbol) -> Vec<MethodId> {
        match symbol.0.checked_sub(self.method_count) {
            Some(pattern) => {
                self.patterns[pattern as usize].iter().flat_map(|part| self.methods(*part)).collect()
            }
            None => vec![MethodId::from_index(symbol.0 as usize)],
        }
    }
}

#[derive(Default)]
struct Folder {
    found: Repetitions,
    symbols_by_pattern: HashMap<Vec<Symbol>, Symbol>,
    /// One caller's tokens, and each one's first call. There is one more start, for the end.
    symbols: Vec<Symbol>,
    starts: Vec<u32>,
}

impl Folder {
    fn fold(&mut self, first_call: u32, methods: impl ExactSizeIterator<Item = Symbol>) {
        self.starts.clear();
        self.starts.extend(first_call..=first_call + methods.len() as u32);
        self.symbols.clear();
        self.symbols.extend(methods);
        let (mut period, mut restarts) = (1, 0);
        while period <= LONGEST_PATTERN.min(self.symbols.len() / 2) {
            let repeats = repeats(&self.symbols, period);
            if !repeats.is_empty() {
                self.replace(&repeats, period);
            }
            if !repeats.is_empty() && period > 1 && restarts < MOST_RESTARTS {
                (period, restarts) = (1, restarts + 1);
            } else {
                period += 1;
            }
        }
    }

    /// Makes each repeat one token, and so too each lone round of their patterns: a loop that ran once.
    fn replace(&mut self, repeats: &[Range<usize>], period: usize) {
        let patterns: Vec<Symbol> = repeats.iter().map(|repeat| self.symbol(repeat.start, period)).collect();
        let mut known: HashMap<Vec<Symbol>, Symbol> = HashMap::new();
        for (repeat, pattern) in repeats.iter().zip(&patterns).filter(|_| period > 1) {
            known.entry_ref(&self.symbols[repeat.start..][..period]).or_insert(*pattern);
        }
        // One bit for each pattern's two ends, which rules most places out before they are hashed.
        let bit =
            |round: &[Symbol]| 1u128 << ((round[0].0.wrapping_mul(11) ^ round[period - 1].0) % u128::BITS);
        let ends = known.keys().fold(0, |bits, round| bits | bit(round));

        let mut repeats = repeats.iter().zip(patterns).peekable();
        let (mut read, mut written) = (0, 0);
        while read < self.symbols.len() {
            let (symbol, length) = if let Some((repeat, pattern)) =
                repeats.next_if(|(repeat, _)| repeat.start == read)
            {
                let (calls, count) =
                    (self.starts[read]..self.starts[repeat.end], (repeat.len() / period) as u32);
                self.found.runs.push(Run { calls, count, pattern, time: 0, outer: None, holds: None });
                (pattern, repeat.len())
            } else {
                let free =
                    &self.symbols[read..repeats.peek().map_or(self.symbols.len(), |(next, _)| next.start)];
                let round = free.get(..period).filter(|round| ends & bit(round) != 0);
                round.and_then(|round| known.get(round)).map_or((free[0], 1), |pattern| (*pattern, period))
            };
            (self.symbols[written], self.starts[written]) = (symbol, self.starts[read]);
            (read, written) = (read + length, written + 1);
        }
        self.starts[written] = self.starts[read];
        self.symbols.truncate(written);
    }

    fn symbol(&mut self, start: usize, period: usize) -> Symbol {
        let Self { found, symbols_by_pattern, symbols, .. } = self;
        match &symbols[start..start + period] {
            [only] => *only,
            round => *symbols_by_pattern.entry_ref(round).or_insert_with(|| {
                found.patterns.push(round.into());
                Symbol(found.method_count + found.patterns.len() as u32 - 1)
            }),
        }
    }
}

/// The stretches of two or more whole rounds, from the left. Each has `period` symbols in a row that equal the
/// one a period on, so it is enough to try one place in each period.
fn repeats(symbols: &[Symbol], period: usize) -> Vec<Range<usize>> {
    let recurs = |position: &usize| symbols.get(position + period) == Some(&symbols[*position]);
    let (mut found, mut free_from, mut tried) = (Vec::new(), 0, 0);
    while tried + period < symbols.len() {
        if !recurs(&tried) {
            tried += period;
            continue;
        }
        let start = (free_from..tried).rev().take_while(recurs).last().unwrap_or(tried);
        let end = tried + (tried..symbols.len()).take_while(recurs).count();
        let rounds = (end - start) / period + 1;
        if rounds > 1 {
            free_from = start + rounds * period;
            found.push(start..free_from);
            tried = free_from;
        } else {
            tried = end + period;
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn detect(calls: &str) -> Repetitions {
        let mut folder = Folder {
            found: Repetitions { method_count: 128, ..Repetitions::default() },
            ..Folder::default()
        };
        folder.fold(0, calls.bytes().map(|letter| Symbol(letter.into())));
        folder.found
    }

    fn letters(found: &Repetitions, run: &Run) -> String {
        found.methods(run.pattern).iter().map(|method| char::from(method.index() as u8)).collect()
    }

    fn runs(calls: &str) -> String {
        let found = detect(calls);
        let words = found
            .runs
            .iter()
            .map(|run| format!("{}×{}@{}", letters(&found, run), run.count, run.calls.start));
        words.collect::<Vec<String>>().join(" ")
    }

    #[test]
    fn calls_and_sequences_repeat() {
        assert_eq!(runs("abcd"), "");
        assert_eq!(runs("xqqqy"), "q×3@1");
        assert_eq!(runs("xabcabcabcaby"), "abc×3@1");
    }

    #[test]
    fn an_outer_loop_is_found_however_often_its_inner_loop_runs() {
        assert_eq!(runs("abbababbb"), "b×2@1 b×3@6 ab×3@0");
        assert_eq!(runs("qngngcqngcqngngngc"), "ng×2@1 ng×3@11 qngc×3@0");
    }

    proptest! {
        #[test]
        fn a_loop_of_distinct_calls_has_its_count(length in 1..90u8, count in 2..50u32, before in "[!-%]{0,9}") {
            let round: String = (0..length).map(|index| char::from(b'&' + index)).collect();
            let found = detect(&(before + &round.repeat(count as usize)));
            prop_assert!(found.runs.iter().any(|run| letters(&found, run) == round && run.count == count));
        }

        #[test]
        fn no_repeat_is_missed(symbols in prop::collection::vec((0..3u32).prop_map(Symbol), 0..40), period in 1..6usize) {
            let first = symbols.windows(2 * period).position(|pair| pair[..period] == pair[period..]);
            prop_assert_eq!(repeats(&symbols, period).first().map(|repeat| repeat.start), first);
        }

        #[test]
        fn runs_nest_and_hold_only_their_patterns_methods(calls in "[abc]{0,80}") {
            let found = detect(&calls);
            for (position, run) in found.runs.iter().enumerate() {
                let (own, pattern) = (&calls[run.calls.start as usize..run.calls.end as usize], letters(&found, run));
                prop_assert!(own.len() >= pattern.len() * run.count as usize && own.chars().all(|call| pattern.contains(call)));
                for Run { calls: later, .. } in &found.runs[position + 1..] {
                    let holds = later.start <= run.calls.start && run.calls.end <= later.end;
                    prop_assert!(holds || later.end <= run.calls.start || run.calls.end <= later.start);
                }
            }
        }
    }
}

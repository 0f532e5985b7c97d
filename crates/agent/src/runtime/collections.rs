//! From pauses to collections. One pause may hold several, and a concurrent one has several pauses.

use super::Collector;
use super::pauses::{Counts, Pause};
use crate::system::clocks::Nanos;

/// After its last pause, a cycle whose end cannot be seen is taken to have ended within this time.
const LONGEST_TAIL: Nanos = Nanos::millis(10_000);
/// Its end is looked for closely during this time.
const WATCHED_TAIL: Nanos = Nanos::millis(250);

#[derive(Debug, PartialEq)]
pub struct Collection {
    pub name: &'static str,
    pub cause: Option<String>,
    pub start: Nanos,
    pub end: Nanos,
    /// Each one's start and length.
    pub pauses: Vec<(Nanos, Nanos)>,
    pub heap_before: Option<u64>,
    pub heap_after: Option<u64>,
}

impl Collection {
    fn of(name: &'static str, pause: &Pause) -> Self {
        let Pause { start, end, heap_before, heap_after, .. } = *pause;
        Self {
            name,
            cause: pause.cause.clone(),
            start,
            end,
            pauses: vec![(start, end - start)],
            heap_before,
            heap_after,
        }
    }

    /// Whether a cycle has had the fewest pauses that a whole one can have.
    fn may_be_over(&self) -> bool {
        self.pauses.len()
            >= match self.name {
                "ZGC Major" => 5,
                "ZGC Minor" | "Z" => 3,
                _ => 2,
            }
    }

    fn last_pause(&self) -> Nanos {
        self.pauses.last().map_or(self.start, |(start, length)| *start + *length)
    }

    /// A cycle frees memory after its last pause, while the program allocates. It ends where the least was in use.
    fn see(&mut self, time: Nanos, heap_used: Option<u64>) {
        if heap_used < self.heap_after {
            (self.end, self.heap_after) = (time, heap_used);
        }
    }
}

pub(super) struct Collections {
    collector: Collector,
    counts: Counts,
    /// The cycles under way: of the young generation, and of the old one or the whole heap.
    open: [Option<Collection>; 2],
    pub ended: Vec<Collection>,
}

impl Collections {
    pub fn new(collector: Collector, counts: Counts) -> Self {
        Self { collector, counts, open: [None, None], ended: Vec::new() }
    }

    pub fn add(&mut self, pause: Pause) {
        let earlier = std::mem::replace(&mut self.counts, pause.counts);
        let added = |now: Option<u64>, then: Option<u64>| Some(now?.saturating_sub(then?));
        let [young, full, concurrent] =
            std::array::from_fn(|index| added(pause.counts.runs[index], earlier.runs[index]));
        let has_begun = pause.counts.begun != earlier.begun;
        let is_cms_phase =
            pause.cause.as_ref().is_some_and(|cause| cause.starts_with("CMS ")) && young == Some(0);
        match (self.collector, young.zip(full)) {
            (Collector::GenerationalZ, _) => {
                self.add_to_cycle(usize::from(young.unwrap_or(0) == 0), &pause, has_begun)
            }
            (Collector::Z | Collector::Shenandoah, _) => self.add_to_cycle(1, &pause, has_begun),
            (Collector::Cms, _) if is_cms_phase => self.add_to_cycle(1, &pause, false),
            // JDK 8 has no counter for G1's pauses of marking.
            (Collector::G1, Some((0, 0))) if concurrent != Some(0) => self.add_to_cycle(1, &pause, false),
            (_, Some((young, full))) => {
                let nanos = std::array::from_fn(|index| {
                    added(pause.counts.nanos[index], earlier.nanos[index]).unwrap_or(0)
                });
                self.add_whole(&pause, [young, full], nanos);
            }
            (_, None) => self.ended.push(Collection::of("[unknown]", &pause)),
        }
    }

    /// Shares a pause out among its young and full collections, by the time that each sort took.
    fn add_whole(&mut self, pause: &Pause, runs: [u64; 2], nanos: [u64; 2]) {
        if runs[1] > 0 {
            self.abandon_cycles();
        }
        let sorts = [self.collector.generations()[0], self.collector.full()].into_iter().zip(runs).zip(nanos);
        let parts = sorts
            .flat_map(|((name, runs), nanos)| (0..runs).map(move |_| (name, (nanos / runs).max(1) as f64)));
        let parts = Vec::from_iter(parts);
        let (whole, mut start) = (parts.iter().map(|(_, nanos)| nanos).sum::<f64>(), pause.start);
        for (index, (name, nanos)) in parts.iter().enumerate() {
            let (is_first, is_last) = (index == 0, index + 1 == parts.len());
            let end =
                if is_last { pause.end } else { start + (pause.end - pause.start).times(nanos / whole) };
            let (heap_before, heap_after) =
                (pause.heap_before.filter(|_| is_first), pause.heap_after.filter(|_| is_last));
            self.ended
                .push(Collection::of(name, &Pause { start, end, heap_before, heap_after, ..pause.clone() }));
            start = end;
        }
    }

    fn add_to_cycle(&mut self, generation: usize, pause: &Pause, has_begun: bool) {
        let name = self.collector.generations()[generation];
        let is_over = |cycle: &mut Collection| match self.collector {
            // A major collection may begin with a young one of its own, which is counted too.
            Collector::GenerationalZ if generation == 1 => has_begun && cycle.may_be_over(),
            Collector::Shenandoah => has_begun || cycle.pauses.len() >= 4 || cycle.cause != pause.cause,
            _ => has_begun,
        };
        if let Some(mut cycle) = self.open[generation].take_if(is_over) {
            cycle.see(pause.start, pause.heap_before);
            self.ended.push(cycle);
        }
        let cycle = self.open[generation]
            .get_or_insert_with(|| Collection { pauses: Vec::new(), ..Collection::of(name, pause) });
        cycle.pauses.push((pause.start, pause.end - pause.start));
        (cycle.end, cycle.heap_after) = (pause.end, pause.heap_after);
        if !self.collector.is_concurrent() && cycle.may_be_over() {
            // It sweeps afterwards, and does not say when it has done.
            cycle.heap_after.take_if(|_| self.collector == Collector::Cms);
            self.ended.extend(self.open[generation].take());
        }
    }

    pub fn has_open_cycle(&self) -> bool {
        self.collector.is_concurrent() && self.open.iter().any(Option::is_some)
    }

    /// True if a cycle may be about to end.
    pub fn poll(&mut self, now: Nanos, heap_used: Option<u64>, is_collecting: Option<bool>) -> bool {
        for open in self.open.iter_mut().filter(|open| open.as_ref().is_some_and(Collection::may_be_over)) {
            open.iter_mut().for_each(|cycle| cycle.see(now, heap_used));
            self.ended.extend(
                open.take_if(|cycle| is_collecting == Some(false) || now - cycle.last_pause() > LONGEST_TAIL),
            );
        }
        self.open.iter().flatten().any(|cycle| cycle.may_be_over() && now - cycle.last_pause() < WATCHED_TAIL)
    }

    /// Their pauses count, and what they would have freed is unknown.
    pub fn abandon_cycles(&mut self) {
        let open = self.open.iter_mut().filter_map(Option::take);
        self.ended.extend(open.map(|cycle| Collection { heap_after: None, ..cycle }));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each pause lasts 10 ms, and is given by the totals at its end: of collections begun, and of each collector's runs.
    fn collections(collector: Collector, pauses: &[(u32, [u64; 3])]) -> Vec<(&'static str, usize)> {
        let counts =
            |(begun, runs): (u32, [u64; 3])| Counts { begun, runs: runs.map(Some), nanos: [None; 2] };
        let mut collections = Collections::new(collector, counts((0, [0; 3])));
        for (start, totals) in (0..).map(|index| Nanos::millis(100 * index)).zip(pauses) {
            collections.add(Pause {
                start,
                end: start + Nanos::millis(10),
                counts: counts(*totals),
                ..Pause::default()
            });
        }
        collections.abandon_cycles();
        let paused =
            collections.ended.iter().flat_map(|each| &each.pauses).map(|(_, length)| length.0).sum::<i64>();
        assert_eq!(paused, Nanos::millis(10 * pauses.len() as i64).0);
        collections.ended.iter().map(|each| (each.name, each.pauses.len())).collect()
    }

    #[test]
    fn one_pause_may_hold_a_young_and_a_full_collection() {
        let found = collections(Collector::Parallel, &[(1, [1, 0, 0]), (3, [2, 1, 0])]);
        assert_eq!(found, [("ParallelScavenge", 1), ("ParallelScavenge", 1), ("ParallelOld", 1)]);
    }

    #[test]
    fn young_collections_may_come_between_the_pauses_of_a_cycle() {
        let found =
            collections(Collector::G1, &[(1, [1, 0, 0]), (1, [1, 0, 1]), (2, [2, 0, 1]), (2, [2, 0, 2])]);
        assert_eq!(found, [("G1New", 1), ("G1New", 1), ("G1Old", 2)]);
    }

    #[test]
    fn a_cycle_of_shenandoah_has_two_pauses_or_four() {
        let pauses = [1, 1, 2, 2, 2, 2, 3, 3].map(|begun| (begun, [0; 3]));
        assert_eq!(
            collections(Collector::Shenandoah, &pauses),
            [2, 4, 2].map(|pauses| ("Shenandoah", pauses))
        );
    }
}

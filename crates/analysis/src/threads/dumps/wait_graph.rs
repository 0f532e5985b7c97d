//! Who waits for whom, and the cycles in that.

use hashbrown::HashMap;

use super::dump::{LockId, Thread};

/// Threads, by their positions in a dump.
#[derive(Debug, Default, PartialEq)]
pub struct Cycle {
    /// Each waits for the next, and the last for the first, which has the lowest position.
    pub members: Vec<usize>,
    /// Those that wait for a member, directly or through others.
    pub behind: Vec<usize>,
}

/// For each thread, the one that holds the lock it waits for.
pub fn blockers(threads: &[Thread]) -> Vec<Option<usize>> {
    let mut owners: HashMap<LockId, Option<usize>> = HashMap::new();
    for (index, thread) in threads.iter().enumerate() {
        for lock in &thread.holds {
            // A lock that two threads claim proves nothing about either.
            let owner = owners.entry(*lock).or_insert(Some(index));
            *owner = owner.filter(|owner| *owner == index);
        }
    }
    let blocker = |thread: &Thread| *owners.get(&thread.awaits?.id)?;
    threads
        .iter()
        .enumerate()
        .map(|(index, thread)| blocker(thread).filter(|owner| *owner != index))
        .collect()
}

/// A thread waits for one other at most, so one walk from each finds every cycle in linear time.
pub fn cycles(blockers: &[Option<usize>]) -> Vec<Cycle> {
    #[derive(Clone, Copy)]
    enum Visit {
        Pending,
        /// At this position of the current walk.
        Walking(usize),
        LeadsTo(Option<usize>),
    }

    let mut cycles: Vec<Cycle> = Vec::new();
    let mut visits = vec![Visit::Pending; blockers.len()];
    let mut walk = Vec::new();
    for start in 0..blockers.len() {
        let mut next = Some(start);
        let outcome = loop {
            let Some(thread) = next else { break None };
            match visits[thread] {
                Visit::Pending => {
                    visits[thread] = Visit::Walking(walk.len());
                    walk.push(thread);
                    next = blockers[thread];
                }
                Visit::Walking(position) => {
                    let mut members = walk.split_off(position);
                    let lowest = (0..members.len()).min_by_key(|position| members[*position]);
                    members.rotate_left(lowest.unwrap_or(0));
                    members.iter().for_each(|member| visits[*member] = Visit::LeadsTo(Some(cycles.len())));
                    cycles.push(Cycle { members, behind: Vec::new() });
                    break Some(cycles.len() - 1);
                }
                Visit::LeadsTo(outcome) => break outcome,
            }
        };
        for thread in walk.drain(..) {
            visits[thread] = Visit::LeadsTo(outcome);
            if let Some(cycle) = outcome {
                cycles[cycle].behind.push(thread);
            }
        }
    }
    cycles
}

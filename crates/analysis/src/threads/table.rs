//! Threads ranked by CPU, allocation and time in each state, and grouped by pool.

use std::cmp::Reverse;

use hashbrown::{HashMap, HashSet};
use jetlag_profile::{Id, JvmId, Kind, MethodId, Query, Sample, State, ThreadId, Track};

use crate::base::{Analyzer, Categories, Needs, Selected, Tally, View, evidence, pool_name, source_name};
use crate::request::{RequestError, Selection, ThreadOptions, ThreadOrder};
use crate::threads::dumps;
use crate::views::{EvidenceStatus, Pool, StateTimes, ThreadFigures, ThreadRow, Threads, Unit};

pub const THREADS: View<ThreadOptions, Threads> = View {
    name: "threads",
    compute: threads,
    needs: |_, _| {
        let mut query = Query { dumps: true, ..Query::kinds(&Kind::ALL) };
        query.tracks.push(Track::OtherWaits);
        Needs::totals(query)
    },
};

pub fn threads(
    analyzer: &Analyzer,
    selection: &Selection,
    options: &ThreadOptions,
) -> Result<Threads, RequestError> {
    let profile = analyzer.profile();
    let selection = &Selection { idle: true, subject: None, ..selection.clone() };
    let select = |track: Track| Selected::new(analyzer, track, selection);
    let mut figures: Vec<Option<ThreadFigures>> = vec![None; profile.threads.len()];

    let (categories, tree) = (Categories::new(analyzer, selection), analyzer.tree(Kind::Cpu, selection));
    let (cpu, responsible) = (select(Track::Kind(Kind::Cpu))?, categories.responsible(&tree));
    let mut methods: HashMap<ThreadId, Tally<MethodId>> = HashMap::new();
    let cpu_scope = cpu.scope(Kind::Cpu, |row| {
        figures[row.thread.index()].get_or_insert_default().cpu += row.weight;
        methods.entry(row.thread).or_default().add(responsible(tree.node_of(row.stack)), row.weight);
    });
    select(Track::Kind(Kind::Alloc))?
        .for_each(|row| figures[row.thread.index()].get_or_insert_default().allocated_bytes += row.weight);
    let states = add_states(analyzer, selection, &mut figures)?;

    let mut stuck = dumps::stuck_threads(analyzer, selection)?;
    let rows = profile.threads.iter().zip(figures).filter_map(|((id, thread), figures)| {
        Some(ThreadRow {
            figures: figures?,
            target: profile.target_of(thread.jvm),
            name: thread.display_name(&profile.symbols).into_owned(),
            java_id: Some(thread.java_id).filter(|id| *id != 0),
            os_id: Some(thread.os_id).filter(|id| *id != 0),
            is_virtual: thread.is_virtual,
            stuck_at: stuck.remove(&(thread.jvm, thread.java_id)).and_then(|row| row.stuck_at),
            busiest_method: methods.get(&id).and_then(Tally::heaviest).map(|method| categories.named(method)),
        })
    });
    let mut rows: Vec<ThreadRow> = rows.collect();
    rows.extend(stuck.into_values());
    let thread_count = rows.len() as u64;
    let mut pools = pools(rows, options);
    let pool_count = pools.len() as u64;
    // A stuck thread uses nothing, so the limit would always hide it.
    let beyond_limit = pools.split_off(pools.len().min(options.limit.unwrap_or(usize::MAX)));
    pools.extend(beyond_limit.into_iter().filter(|pool| pool.stuck_count > 0));

    let evidence = cpu_scope.evidence.filter(|_| thread_count == 0).map(|evidence| match evidence.status {
        EvidenceStatus::NotRecorded if states.source.is_none() => {
            evidence::not_recorded("samples or waits of any thread")
        }
        EvidenceStatus::NotRecorded => {
            evidence::nothing_happened("Widen the time range, or remove the filters on threads and stacks.")
        }
        _ => evidence,
    });
    Ok(Threads {
        from: cpu_scope.from,
        to: cpu_scope.to,
        cpu_unit: cpu.unit,
        state_unit: states.unit,
        state_source: states.source,
        pools,
        pool_count,
        thread_count,
        notes: [cpu_scope.notes, states.notes].concat(),
        evidence,
    })
}

struct StateSources {
    unit: Unit,
    source: Option<String>,
    notes: Vec<String>,
}

/// From wall samples in the JVMs that have them, and from CPU samples and wait events in the others.
fn add_states(
    analyzer: &Analyzer,
    selection: &Selection,
    figures: &mut [Option<ThreadFigures>],
) -> Result<StateSources, RequestError> {
    let wall = Selected::new(analyzer, Track::Kind(Kind::Wall), selection)?;
    let mut sources: Vec<_> = wall.sources().filter(|source| source.saw_events).collect();
    let sampled: HashSet<JvmId> = sources.iter().map(|source| source.jvm).collect();
    let mut add = |row: &Sample| {
        figures[row.thread.index()]
            .get_or_insert_default()
            .states
            .add(analyzer.profile().attributes_of(row).state, row.weight)
    };
    wall.for_each(&mut add);

    for track in [Track::Kind(Kind::Cpu), Track::Kind(Kind::Lock), Track::Kind(Kind::Io), Track::OtherWaits] {
        let mut selected = Selected::new(analyzer, track, selection)?;
        if selected.unit != wall.unit {
            continue;
        }
        // A wait that began before the recording would make a thread's time longer than the range.
        selected.range = selected.range.held_to(analyzer.profile().recorded_range().unwrap_or_default());
        sources.extend(
            selected
                .sources()
                .filter(|source| source.source_type.is_timed() && !sampled.contains(&source.jvm)),
        );
        selected.for_each(|row| {
            if !sampled.contains(&analyzer.profile().threads[row.thread].jvm) {
                add(row);
            }
        });
    }
    let has_events = sources.iter().any(|source| source.source_type.is_timed());
    let note = "States come from wait events, so short waits and waits that had not ended are missing, and a thread's \
                states need not add up to the range.";
    let source = if sampled.is_empty() {
        has_events.then(|| "wait events".to_owned())
    } else {
        source_name(sources.into_iter())
    };
    Ok(StateSources {
        unit: wall.unit,
        source,
        notes: has_events.then(|| note.to_owned()).into_iter().collect(),
    })
}

fn pools(mut rows: Vec<ThreadRow>, options: &ThreadOptions) -> Vec<Pool> {
    rows.sort_by(|one, other| {
        (rank(&one.figures, options.sort), &one.name).cmp(&(rank(&other.figures, options.sort), &other.name))
    });
    let mut by_name: HashMap<String, Pool> = HashMap::new();
    for row in rows {
        let pool = by_name
            .entry(pool_name(&row.name))
            .or_insert_with_key(|name| Pool { name: name.clone(), ..Pool::default() });
        pool.figures.add(&row.figures);
        pool.thread_count += 1;
        pool.stuck_count += u64::from(row.stuck_at.is_some());
        if pool.threads.len() < options.limit.unwrap_or(usize::MAX)
            || (row.stuck_at.is_some() && pool.stuck_count == 1)
        {
            pool.threads.push(row);
        }
    }
    let mut pools: Vec<Pool> = by_name.into_values().collect();
    pools.sort_by(|one, other| {
        (rank(&one.figures, options.sort), &one.name).cmp(&(rank(&other.figures, options.sort), &other.name))
    });
    pools
}

/// Ties go to the thread that waited longer for something other than work.
fn rank(figures: &ThreadFigures, order: ThreadOrder) -> Reverse<(u64, u64)> {
    let states = figures.states;
    let first = match order {
        ThreadOrder::Cpu => figures.cpu,
        ThreadOrder::Allocated => figures.allocated_bytes,
        ThreadOrder::Running => states.running,
        ThreadOrder::Runnable => states.runnable,
        ThreadOrder::Lock => states.lock,
        ThreadOrder::Io => states.io,
        ThreadOrder::Waiting => states.waiting,
        ThreadOrder::Sleeping => states.sleeping,
        ThreadOrder::Idle => states.idle,
        ThreadOrder::Name => return Reverse((0, 0)),
    };
    Reverse((
        first,
        [states.running, states.runnable, states.lock, states.io].into_iter().fold(0, u64::saturating_add),
    ))
}

impl StateTimes {
    fn add(&mut self, state: State, weight: u64) {
        let sum = match state {
            State::Running => &mut self.running,
            State::Runnable => &mut self.runnable,
            State::Lock => &mut self.lock,
            State::Io => &mut self.io,
            State::Waiting => &mut self.waiting,
            State::Sleeping => &mut self.sleeping,
            State::Idle => &mut self.idle,
        };
        *sum = sum.saturating_add(weight);
    }

    pub fn each(&self) -> [(State, u64); 7] {
        [
            (State::Running, self.running),
            (State::Runnable, self.runnable),
            (State::Lock, self.lock),
            (State::Io, self.io),
            (State::Waiting, self.waiting),
            (State::Sleeping, self.sleeping),
            (State::Idle, self.idle),
        ]
    }
}

impl ThreadFigures {
    fn add(&mut self, other: &Self) {
        self.cpu = self.cpu.saturating_add(other.cpu);
        self.allocated_bytes = self.allocated_bytes.saturating_add(other.allocated_bytes);
        other.states.each().into_iter().for_each(|(state, weight)| self.states.add(state, weight));
    }
}

//! From one event to one row.

use hashbrown::HashMap;
use jetlag_jfr::{Record, Type, Value};

use super::constants::{Constants, RawState};
use super::event_types::EventType as E;
use super::sources::Plan;
use super::stacks::{Wanted, WantedStacks};
use super::states::UNSURE;
use crate::attributes::{Attributes, State};
use crate::ids::{StringId, ThreadId};
use crate::kinds::{Kind, Track};
use crate::profile::Profile;
use crate::sample::Sample;
use crate::source::SourceType;
use crate::threads::Thread;
use crate::time::{Nanos, Timestamp};

/// No real event weighs more, in nanoseconds (over a year) or in bytes. It keeps sums from overflowing.
pub(super) const MAX_WEIGHT: u64 = 1 << 55;

const MOST_WAKEUPS_A_RUN: u64 = 600;

/// Where one event type has the fields that rows are made from. Producers add and reorder fields.
struct Layout {
    start: Option<usize>,
    duration: Option<usize>,
    thread: Option<usize>,
    stack: Option<usize>,
    state: Option<usize>,
    class: Option<usize>,
    amount: Option<usize>,
    holder: Option<usize>,
    thread_time: Option<usize>,
    wakeups: Option<usize>,
    biased: Option<usize>,
    /// The fields that together name a file or a remote address.
    io_target: [Option<usize>; 3],
}

impl Layout {
    fn of(described: &Type) -> Self {
        let find = |names: &[&str]| names.iter().find_map(|name| described.field_position(name));
        Self {
            start: find(&["startTime"]),
            duration: find(&["duration"]),
            thread: find(&["sampledThread", "eventThread"]),
            stack: find(&["stackTrace"]),
            state: find(&["state"]),
            class: find(&["objectClass", "monitorClass", "parkedClass", "thrownClass", "awaitedClass"]),
            amount: find(&["weight", "tlabSize", "allocationSize", "samples", "samplingPeriod", "cpuTime"]),
            holder: find(&["previousOwner"]),
            thread_time: find(&["threadTime"]),
            wakeups: find(&["wakeups"]),
            biased: find(&["biased"]),
            io_target: [find(&["path", "host"]), find(&["address"]), find(&["port"])],
        }
    }
}

/// An event with its fields found.
struct Event<'a, 'reader> {
    event_type: E,
    record: &'reader Record<'a>,
    layout: &'reader Layout,
    values: &'reader [Value<'a>],
}

impl<'a> Event<'a, '_> {
    #[inline]
    fn value(&self, position: Option<usize>) -> Value<'a> {
        position.map_or(Value::ABSENT, |position| self.values[position])
    }
}

/// Makes rows whose `stack` is a ticket from [`WantedStacks`], and whose stack has yet to settle their state.
pub(super) struct RowReader<'a, 'profile> {
    pub profile: &'profile mut Profile,
    pub stacks: WantedStacks,
    pub constants: Constants<'a>,
    /// Events whose fields run past their end, or make no sense.
    pub damaged: u64,
    pub last_wakeups: HashMap<ThreadId, Timestamp>,
}

impl<'a> RowReader<'a, '_> {
    pub fn read(&mut self, plan: &Plan, event_type: E, records: &[Record<'a>], rows: &mut Vec<Sample>) {
        rows.reserve(records.len());
        self.stacks.reserve(records.len());
        let mut values: Vec<Value> = Vec::new();
        for run in records.chunk_by(|one, next| one.type_index() == next.type_index()) {
            let layout = Layout::of(run[0].described());
            for record in run {
                if record.split(&mut values).is_err() {
                    self.damaged += 1;
                    continue;
                }
                let event = Event { event_type, record, layout: &layout, values: &values };
                let raw_state = layout
                    .state
                    .map_or(RawState::Unstated, |position| self.constants.state(values[position]));
                if !belongs(plan, raw_state) {
                    continue;
                }
                match self.measure(plan, &event, raw_state).filter(|(row, _)| row.weight <= MAX_WEIGHT) {
                    Some((row, state)) => rows.push(self.attribute(plan, &event, row, state)),
                    None => self.damaged += 1,
                }
            }
        }
    }

    /// When, how much, and in what state.
    #[inline]
    fn measure(&mut self, plan: &Plan, event: &Event, raw_state: RawState) -> Option<(Sample, State)> {
        let (start, end) = event.value(event.layout.start).interval(event.value(event.layout.duration))?;
        let (row, amount) = (
            Sample { time: Timestamp(start), count: 1, ..Sample::default() },
            event.value(event.layout.amount),
        );
        let duration = Timestamp(end).since(row.time);
        let wait = Sample { duration, weight: duration.0, ..row };
        let weighing = |weight: u64| (Sample { weight, ..row }, State::Running);
        Some(match event.event_type {
            E::CpuTimeSample => weighing(amount.nanos()?.try_into().ok()?),
            E::ExecutionSample if plan.source.source_type == SourceType::AgentCpu => {
                weighing(amount.nanos()?.try_into().ok()?)
            }
            E::AgentWallSample | E::AgentHolder => {
                // It is given where it is not the duration, as for a sample that stands for many threads.
                let thread_time = event.value(event.layout.thread_time).nanos().filter(|nanos| *nanos > 0);
                let (count, weight) = (
                    amount.unsigned()?.try_into().ok()?,
                    thread_time.map_or(duration.0, |nanos| nanos as u64),
                );
                (Sample { count, weight, ..wait }, self.sampled_state(plan, event, raw_state))
            }
            E::AgentAllocation | E::AgentException => weighing(amount.unsigned()?),
            E::ExecutionSample | E::WallClockSample | E::DatadogExecutionSample | E::DatadogMethodSample => {
                let (period, count) =
                    (plan.period_at(row.time), amount.unsigned().unwrap_or(1).max(1).try_into().ok()?);
                let is_run = event.event_type == E::WallClockSample && count > 1;
                let duration = if is_run { run_length(event.record, period, count) } else { Nanos(0) };
                let weight = period.unwrap_or(Nanos(1)).times(count.into()).0;
                (Sample { count, weight, duration, ..row }, self.sampled_state(plan, event, raw_state))
            }
            E::AllocationSample | E::AllocationInNewTlab | E::AllocationOutsideTlab => {
                let bytes = amount.unsigned().filter(|bytes| *bytes > 0);
                weighing(bytes.or_else(|| event.record.get("allocationSize").unsigned()).unwrap_or(0))
            }
            E::DatadogObjectSample => {
                weighing((event.record.get("size").float()? * amount.float().unwrap_or(1.0)) as u64)
            }
            E::ExceptionThrow => weighing(1),
            E::OldObjectSample => {
                let (allocated, _) = event.record.get("allocationTime").interval(Value::ABSENT)?;
                (Sample { time: Timestamp(allocated), weight: 1, ..row }, State::Running)
            }
            // The stack of a pinned wait must not make it idle, as its carrier is held all the same.
            E::VirtualThreadPinned | E::SystemGc => (wait, State::Running),
            E::MonitorEnter => (wait, State::Lock),
            // async-profiler records no other parks.
            E::ThreadPark if plan.source.source_type == SourceType::AsyncProfilerLocks => (wait, State::Lock),
            E::MonitorWait | E::ThreadPark => (wait, State::Waiting),
            E::ThreadSleep => (wait, State::Sleeping),
            _ => (wait, State::Io),
        })
    }

    fn sampled_state(&mut self, plan: &Plan, event: &Event, raw_state: RawState) -> State {
        let is_datadog = event.event_type == E::DatadogMethodSample;
        match raw_state {
            _ if plan.track == Track::Kind(Kind::Cpu) => State::Running,
            RawState::Runnable if is_datadog && !self.constants.is_executing(event.record.get("mode")) => {
                UNSURE
            }
            RawState::Unstated | RawState::Runnable => State::Running,
            RawState::WaitingForCpu => State::Runnable,
            RawState::InIo => State::Io,
            RawState::Contended => State::Lock,
            RawState::Blocked => State::Waiting,
        }
    }

    /// Spreads them over the run. One a second is enough to tell that a thread is not stuck.
    fn note_wakeups(&mut self, row: &Sample, wakeups: u64) {
        let step = Nanos(row.duration.0 / wakeups).max(Nanos::SECOND);
        let last = self.last_wakeups.entry(row.thread).or_insert(Timestamp::MIN);
        let times = (0..wakeups.min(MOST_WAKEUPS_A_RUN)).map(|index| row.time.plus(step.times(index)));
        for time in times.take_while(|time| *time <= row.span().end) {
            if time >= last.plus(Nanos::SECOND) {
                *last = time;
                self.profile.displaced_wait_ends.push((row.thread, time));
            }
        }
    }

    /// Which thread, where, and on what.
    #[inline]
    fn attribute(&mut self, plan: &Plan, event: &Event<'a, '_>, mut row: Sample, state: State) -> Sample {
        let (layout, jvm, mut set) =
            (event.layout, plan.source.jvm, Attributes { state, ..Default::default() });
        if matches!(plan.source.source_type, SourceType::IoEvents | SourceType::AgentWall) {
            set.subject = self
                .constants
                .io_target(layout.io_target.map(|position| event.value(position)), self.profile);
        } else if event.event_type == E::OldObjectSample {
            set.subject = self.constants.class(event.record.get("object").get("type"), self.profile);
        }
        if layout.class.is_some() && set.subject == StringId::EMPTY {
            set.subject = self.constants.class(event.value(layout.class), self.profile);
        }
        if matches!(event.event_type, E::ThreadPark | E::AgentWallSample)
            && set.state != State::Io
            && crate::waits::is_lock_class(&self.profile.symbols.strings[set.subject])
        {
            set.state = State::Lock;
        }
        if layout.holder.is_some() {
            set.holder = self.constants.thread(event.value(layout.holder), jvm, self.profile);
        }
        let unknown = Thread { jvm, name: StringId::EMPTY, java_id: 0, os_id: 0, is_virtual: false };
        let thread = self.constants.thread(event.value(layout.thread), jvm, self.profile);
        row.thread = thread.unwrap_or_else(|| self.profile.threads.intern(unknown));
        if let Some(wakeups @ 1..) = layout.wakeups.and_then(|position| event.values[position].unsigned()) {
            self.note_wakeups(&row, wakeups);
        }
        let has_failed = event.event_type == E::CpuTimeSample && event.record.get("failed").is_true();
        set.is_biased = layout.biased.is_some() && !has_failed && event.value(layout.biased).is_true();
        row.attributes = self.profile.attributes.intern(set);
        row.stack = self.stacks.want(if has_failed {
            Wanted::FailedWalk
        } else {
            event.value(layout.stack).reference().into()
        });
        row
    }
}

/// `jdk.ExecutionSample` may hold both CPU and wall samples, told apart by their states.
fn belongs(plan: &Plan, raw: RawState) -> bool {
    match (plan.source.source_type, plan.track) {
        (SourceType::AsyncProfilerCpu, _) if plan.has_wall_beside => raw == RawState::Unstated,
        (SourceType::AsyncProfilerWall, Track::Kind(Kind::Cpu)) => raw == RawState::Runnable,
        (SourceType::AsyncProfilerWall, _) => raw != RawState::Unstated,
        (SourceType::ExecutionSample, _) => matches!(raw, RawState::Unstated | RawState::Runnable),
        _ => true,
    }
}

/// How long a thread stood still, for an event that stands for a run of samples.
fn run_length(event: &Record, period: Option<Nanos>, count: u32) -> Nanos {
    let period = period.unwrap_or_default();
    let first_to_last = event.get("timeSpan").nanos().and_then(|nanos| u64::try_from(nanos).ok());
    first_to_last.map_or(period.times(count.into()), |nanos| Nanos(nanos.saturating_add(period.0)))
}

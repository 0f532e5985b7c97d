//! From one event to one row.

use hashbrown::HashMap;
use jetlag_jfr::{Record, Type, Value};

use super::constants::{Constants, RawState};
use super::event_types::EventType as E;
use super::sources::Plan;
use super::stacks::WantedStacks;
use crate::ids::{StackId, StringId};
use crate::profile::Profile;
use crate::samples::{Kind, Sample, Samples, SourceType, State, Track};
use crate::threads::Thread;
use crate::time::{Nanos, Timestamp};
use crate::waits;

/// No real event weighs more, in nanoseconds (over a year) or in bytes. It keeps sums from overflowing.
const MAX_WEIGHT: u64 = 1 << 55;

/// Where one event type has the fields that rows are made from. Producers add and reorder fields.
struct Layout {
    start: Option<usize>,
    duration: Option<usize>,
    thread: Option<usize>,
    stack: Option<usize>,
    state: Option<usize>,
    class: Option<usize>,
    amount: Option<usize>,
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
            class: find(&["objectClass", "monitorClass", "parkedClass"]),
            amount: find(&["weight", "tlabSize", "allocationSize", "samples", "samplingPeriod"]),
        }
    }
}

/// Makes rows whose `stack` is a ticket from [`WantedStacks`], and whose state [`settle`] has yet to check.
pub(super) struct RowReader<'a, 'profile> {
    pub profile: &'profile mut Profile,
    pub stacks: WantedStacks,
    pub constants: Constants,
    pub values: Vec<Value<'a>>,
    /// Events whose fields run past their end, or make no sense.
    pub damaged: u64,
}

impl<'a> RowReader<'a, '_> {
    pub fn read(&mut self, plan: &Plan, event_type: E, events: &[Record<'a>], rows: &mut Samples) {
        for run in events.chunk_by(|one, next| one.type_index() == next.type_index()) {
            let layout = Layout::of(run[0].described());
            for event in run {
                match event
                    .split(&mut self.values)
                    .ok()
                    .and_then(|()| self.row(plan, event_type, event, &layout))
                {
                    Some(Some(row)) if row.weight <= MAX_WEIGHT => rows.push(row),
                    Some(None) => {}
                    _ => self.damaged += 1,
                }
            }
        }
    }

    /// None for a damaged event, and `Some(None)` for one that belongs to another track.
    #[inline]
    fn row(
        &mut self,
        plan: &Plan,
        event_type: E,
        event: &Record<'a>,
        layout: &Layout,
    ) -> Option<Option<Sample>> {
        let value =
            |position: Option<usize>| position.map_or(Value::ABSENT, |position| self.values[position]);
        let (start, end) = value(layout.start).interval(value(layout.duration))?;
        let mut row = Sample { time: Timestamp(start), count: 1, ..Sample::default() };
        let (amount, jvm) = (value(layout.amount), plan.source.jvm);
        let mut stack = value(layout.stack).reference().into();

        match event_type {
            E::CpuTimeSample => {
                row.weight = amount.nanos()?.try_into().ok()?;
                if event.get("failed").is_true() {
                    stack = super::stacks::Wanted::FailedWalk;
                }
            }
            E::ExecutionSample | E::WallClockSample | E::DatadogExecutionSample | E::DatadogMethodSample => {
                let raw = self.constants.state(value(layout.state));
                if !belongs(plan, raw) {
                    return Some(None);
                }
                row.state = match raw {
                    _ if plan.track == Track::Kind(Kind::Cpu) => State::Running,
                    RawState::Runnable
                        if event_type == E::DatadogMethodSample
                            && !self.constants.is_executing(event.get("mode")) =>
                    {
                        UNSURE
                    }
                    RawState::Unstated | RawState::Runnable => State::Running,
                    RawState::Contended => State::Lock,
                    RawState::Blocked => State::Waiting,
                };
                let period = plan.period_at(row.time);
                if event_type != E::ExecutionSample {
                    row.count = amount.unsigned().unwrap_or(1).max(1).try_into().ok()?;
                }
                row.weight = period.unwrap_or(Nanos(1)).times(row.count.into()).0;
                if event_type == E::WallClockSample && row.count > 1 {
                    row.duration = run_length(event, period, row.count);
                }
            }
            E::AllocationSample | E::AllocationInNewTlab | E::AllocationOutsideTlab => {
                row.weight = amount
                    .unsigned()
                    .filter(|bytes| *bytes > 0)
                    .or(event.get("allocationSize").unsigned())
                    .unwrap_or(0);
            }
            E::DatadogObjectSample => {
                row.weight = (event.get("size").float()? * amount.float().unwrap_or(1.0)) as u64
            }
            _ => {
                row.duration = Timestamp(end).since(row.time);
                row.weight = row.duration.0;
                row.state = match event_type {
                    E::MonitorEnter => State::Lock,
                    E::MonitorWait | E::ThreadPark => State::Waiting,
                    E::ThreadSleep => State::Sleeping,
                    _ => State::Io,
                };
            }
        }

        if layout.class.is_some() {
            row.subject = self.constants.class(value(layout.class), self.profile);
        }
        match event_type {
            E::MonitorEnter => {
                row.holder = self.constants.thread(event.get("previousOwner"), jvm, self.profile)
            }
            E::ThreadPark if waits::is_lock_class(&self.profile.symbols.strings[row.subject]) => {
                row.state = State::Lock
            }
            E::ThreadPark if plan.source.source_type == SourceType::AsyncProfilerLocks => {
                row.state = State::Lock
            }
            E::SocketRead | E::SocketWrite => {
                row.subject = self.profile.symbols.string(&remote_address(event))
            }
            E::FileRead | E::FileWrite | E::FileForce => {
                row.subject = self.profile.symbols.string(&event.get("path").text().unwrap_or_default());
            }
            _ => {}
        }
        let unknown = Thread { jvm, name: StringId::EMPTY, java_id: 0, os_id: 0, is_virtual: false };
        let thread = self.constants.thread(value(layout.thread), jvm, self.profile);
        row.thread = thread.unwrap_or_else(|| self.profile.threads.intern(unknown));
        row.stack = self.stacks.want(stack, row.thread);
        Some(Some(row))
    }
}

/// A thread in a native call, which only its stack can tell blocked from running. No event has this state.
const UNSURE: State = State::Idle;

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

fn remote_address(event: &Record) -> String {
    let known = |field: &str| event.get(field).text().filter(|text| !text.is_empty());
    let (host, address) = (known("host"), known("address"));
    match (host.as_deref(), event.get("port").unsigned()) {
        // A Unix domain socket has a caption for its host, and its path for its address.
        (_, None | Some(0)) => address.or(host).unwrap_or_default().into_owned(),
        (_, Some(port)) => match host.or(address).unwrap_or_default() {
            name if name.contains(':') => format!("[{name}]:{port}"),
            name => format!("{name}:{port}"),
        },
    }
}

/// Gives rows their real stacks, lets each stack say what its wait was for, and keeps the track's rows.
pub(super) fn settle(plan: &Plan, rows: &Samples, stacks: &[StackId], profile: &Profile) -> Samples {
    use crate::ids::Id;
    let mut verdicts: HashMap<StackId, Option<State>> = HashMap::new();
    let is_timed = plan.source.source_type.is_timed();
    let settled = rows.iter().map(|mut row| {
        row.stack = stacks[row.stack.index()];
        if row.state != State::Running {
            let verdict = *verdicts.entry(row.stack).or_insert_with(|| {
                let methods =
                    profile.stacks.walk(row.stack).map(|frame| profile.symbols.frames[frame].method);
                waits::classify(methods.map(|method| profile.symbols.java_parts(method)))
            });
            row.state = match (row.state, verdict) {
                (UNSURE, verdict) => verdict.unwrap_or(State::Running),
                // The event knows more than the stack, but for whether the thread had work to do.
                (State::Lock | State::Io | State::Sleeping, Some(State::Idle)) => State::Idle,
                (State::Waiting, Some(State::Io)) if is_timed => State::Waiting,
                (State::Waiting, Some(state)) => state,
                (state, _) => state,
            };
        }
        row
    });
    let kept = settled.filter(|row| match plan.track {
        Track::Kind(Kind::Io) => row.state == State::Io,
        Track::Kind(Kind::Lock) => row.state == State::Lock,
        Track::OtherWaits => row.state != State::Lock,
        Track::Kind(_) => true,
    });
    kept.collect()
}

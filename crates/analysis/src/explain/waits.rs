//! `lock_contention`, `io_wait`, `off_cpu_wait` and `pinned_virtual_threads`: methods in which threads stand.

use jetlag_profile::{Kind, Sample, State, Track};

use super::Verdict;
use super::blame::{MethodCost, either};
use super::context::{Context, HOLDER, WALL};
use super::draft::{Draft, MOST_FINDINGS, Reach, Wait, link_to, short};
use crate::base::has_had_virtual_threads;
use crate::base::idle::own_loops::{Peer, Waits, may_hold_up_work};
use crate::base::stack_facts::flag;
use crate::format::{counted, duration};
use crate::views::FindingKind::{self, CpuHotspot, IoWait, LockContention, OffCpuWait, PinnedVirtualThreads};
use crate::views::Trust;

/// How many threads must wait in one method, on average.
pub const LEAST_THREADS: f64 = 0.2;
const MOST_NAMES: usize = 6;
const NO_STACKS: &str =
    "The events have no stacks. Record them with `stackTrace=true`, as `jetlag record` does.";

/// Timed events miss short waits and those that have not ended, which wall-clock samples see.
fn waiters(context: &Context, events: Track, is_taken: impl Fn(&Sample) -> bool) -> Vec<MethodCost> {
    let weigh = |row: &Sample| if is_taken(row) { row.weight } else { 0 };
    let sampled = if context.has(WALL) { context.blame(WALL, weigh) } else { Vec::new() };
    let mut all =
        either(if context.has(events) { context.blame(events, weigh) } else { Vec::new() }, sampled);
    all.retain(|cost| cost.occupies(context, LEAST_THREADS));
    all
}

/// Leaves out the threads that only wait in their own loops.
fn held_up(context: &Context, events: Track, is_taken: impl Fn(&Sample) -> bool) -> Vec<MethodCost> {
    let peer = |row: &Sample| {
        let attributes = context.profile.attributes_of(row);
        let name = &*context.profile.symbols.strings[attributes.subject];
        (attributes.state == State::Io).then(|| Peer { name, marks_clients: context.is_watched(row) })
    };
    let mut held = waiters(context, events, |row| {
        is_taken(row) && may_hold_up_work(context.stacks.of(row.stack), peer(row))
    });
    held.retain(|cost| {
        let (facts, has_peer) = (context.stacks.of(cost.stack()), cost.subject(context).is_some());
        Waits {
            facts,
            state: cost.state,
            stands_still: cost.stands_still(),
            has_peer,
            threads: cost.threads.len(),
        }
        .hold_up_work()
    });
    // That is a rule of thumb, so a note names what it left out.
    let is_doubtful = |row: &Sample| is_taken(row) && context.stacks.of(row.stack).steps > 0;
    let idle = waiters(context, events, is_doubtful).into_iter().filter_map(|cost| cost.method);
    let idle = idle.filter(|method| held.iter().all(|cost| cost.method != Some(*method)));
    context.passed_over.borrow_mut().extend(idle.map(|method| context.analyzer.method_name(method)));
    held
}

pub fn passed_over(context: &Context) -> Option<String> {
    let methods = context.passed_over.borrow();
    let names = Vec::from_iter(methods.iter().take(MOST_NAMES).map(|method| format!("`{}`", short(method))));
    let others = (methods.len() > MOST_NAMES).then(|| format!(" and {} more", methods.len() - MOST_NAMES));
    (!names.is_empty()).then(|| {
        let (names, others) = (names.join(", "), others.unwrap_or_default());
        format!("The waits in {names}{others} look like threads with nothing to do, and are not counted.")
    })
}

fn draft(context: &Context, kind: FindingKind, title: &str, cost: &MethodCost) -> Draft {
    // Many parked virtual threads share one row, so their number is unknown.
    let who = match cost.threads.heaviest().is_some_and(|thread| context.profile.threads[thread].is_virtual) {
        true => "Virtual threads".to_owned(),
        false => counted(cost.threads.len() as u64, "thread"),
    };
    let mut draft = Draft::of(context, kind, title, cost).detail(format!(
        "{who} waited here for {}, which is {:.2} threads at any time.",
        duration(cost.weight),
        cost.busy_threads(context)
    ));
    if !matches!(cost.track, Track::Kind(_)) && context.has(WALL) {
        draft.finding.link = link_to(WALL);
    }
    draft.with(cost.is_timed.then(|| duration(cost.weight / cost.count.max(1))), |draft, mean| {
        draft
            .detail(format!("A wait took {mean} on average."))
            .trust(Trust::High, "It is a lower bound, since short waits have no event.")
    })
}

pub fn locks(context: &Context) -> Verdict {
    let track = Track::Kind(Kind::Lock);
    if !context.has(track) && !context.has(WALL) {
        return Err("There are no lock events. `jetlag record` takes them, as does `asprof --lock`.");
    }
    if context.lacks_stacks(track) {
        return Err(NO_STACKS);
    }
    let waiters = waiters(context, track, |row| context.profile.attributes_of(row).state == State::Lock);
    // A deadlock has its own finding.
    let cycles = context.deadlocks.cycles.iter();
    let stuck: Vec<&String> = cycles
        .flat_map(|cycle| cycle.threads.iter().map(|thread| &thread.name).chain(&cycle.blocked_behind))
        .collect();
    let name = |thread| context.profile.threads[thread].display_name(&context.profile.symbols).into_owned();
    let is_deadlocked =
        |cost: &&MethodCost| cost.threads.heaviest().is_some_and(|thread| stuck.contains(&&name(thread)));
    let drafts = waiters.iter().filter(|cost| !is_deadlocked(cost)).take(MOST_FINDINGS).map(|cost| {
        let holder = holder(context, cost, &waiters);
        draft(context, LockContention, "Lock contention", cost)
            .with(cost.subject(context), |draft, class| draft.detail(format!("The lock is a `{class}`.")))
            .with(
                holder.as_ref().and_then(|holder| Some((holder, holder.method?))),
                |draft, (holder, method)| {
                    let doing = match context.stacks.of(holder.stack()).has(flag::BLOCKS) {
                        true => "waits",
                        false => "is",
                    };
                    draft.detail(format!(
                        "Meanwhile its holder mostly {doing} in `{}`. `--kind holder` has those stacks.",
                        short(context.analyzer.method_name(method))
                    ))
                },
            )
            .with(
                cost.holders.heaviest().or(holder.and_then(|holder| holder.threads.heaviest())),
                |draft, holder| draft.detail(format!("`{}` held it most.", name(holder))),
            )
            .advice(
                "Move I/O, sleeps and long computations out of the locked region, or split the lock by key.",
            )
            .causes(&[CpuHotspot, IoWait, OffCpuWait], Reach::Within)
    });
    Ok(drafts.collect())
}

/// The method that holds the lock of `waiter` most. Many locks may be of one class, so it must be under the waiter's own
/// method, unless hardly any other method waits for that class.
fn holder(context: &Context, waiter: &MethodCost, all: &[MethodCost]) -> Option<MethodCost> {
    let (profile, class) = (context.profile, waiter.subjects.heaviest()?);
    let of_class = |is_taken: &dyn Fn(&Sample) -> bool| {
        let fits = |row: &Sample| {
            profile.attributes_of(row).subject == class && waiter.is_in(context.jvm_of(row)) && is_taken(row)
        };
        context
            .blame(HOLDER, |row| if fits(row) { row.weight } else { 0 })
            .into_iter()
            .find(|holder| holder.method.is_some())
    };
    if all.iter().map(|other| other.subjects.get(class)).sum::<u64>() / 5 * 4 <= waiter.subjects.get(class) {
        return of_class(&|_| true);
    }
    of_class(&|row| {
        profile
            .stacks
            .walk(row.stack)
            .any(|frame| Some(profile.symbols.frames[frame].method) == waiter.method)
    })
}

pub fn io(context: &Context) -> Verdict {
    let track = Track::Kind(Kind::Io);
    if !context.has(track) {
        return Err(
            "There are no socket or file events, and no wall-clock samples. `jetlag record` takes them.",
        );
    }
    if context.lacks_stacks(track) {
        return Err(NO_STACKS);
    }
    let waiters = held_up(context, track, |row| context.profile.attributes_of(row).state == State::Io);
    let drafts = waiters.iter().take(MOST_FINDINGS).map(|cost| {
        let place = cost.subject(context);
        let may_be_local = place.is_none_or(|place| ["localhost", "127.", "[::1]"].iter().any(|host| place.starts_with(host)));
        draft(context, IoWait, "Waiting for I/O", cost)
            .with(place, |draft, place| draft.detail(format!("Most of it was for `{place}`.")))
            .with(cost.stands_still().then_some(Trust::Medium), |draft, trust| {
                draft.trust(trust, "The waits are so long that they may be a subscription or a long poll.")
            })
            .advice("Find out why the other end is slow. Then batch or cache the calls, or make them side by side.")
            .waiting_for(may_be_local.then_some(Wait::Loopback))
            // The other end may be a thread of this JVM, whose wait is the same time again.
            .causes(if may_be_local { &[OffCpuWait] } else { &[] }, Reach::Alike)
    });
    Ok(drafts.collect())
}

pub fn off_cpu(context: &Context) -> Verdict {
    if !context.has(Track::OtherWaits) && !context.has(WALL) {
        return Err(
            "There are no sleep or park events, and no wall-clock samples. `jetlag record` takes them.",
        );
    }
    let waiters = held_up(context, Track::OtherWaits, |row| {
        matches!(context.profile.attributes_of(row).state, State::Waiting | State::Sleeping)
            && !context.stacks.of(row.stack).is_stopped()
    });
    let drafts = waiters.iter().take(MOST_FINDINGS).map(|cost| {
        let (title, advice) = match cost.state {
            State::Sleeping => {
                ("Sleeping", "Remove or shorten the sleep, or wait for the event that it stands for.")
            }
            _ => (
                "Waiting for another thread",
                "Find the thread or pool that it waits for, and make that faster or larger.",
            ),
        };
        draft(context, OffCpuWait, title, cost)
            .waiting_for(Some(if cost.state == State::Sleeping { Wait::Time } else { Wait::Thread }))
            .trust(Trust::Medium, "The stack suggests that work is held up, but the wait may be meant.")
            .advice(advice)
    });
    Ok(drafts.collect())
}

pub fn pinning(context: &Context) -> Verdict {
    let has_virtual_threads = context.jvms().any(|jvm| has_had_virtual_threads(context.profile, jvm));
    if !context.has(Track::Pinning) && !context.has(WALL) && has_virtual_threads {
        return Err("`jdk.VirtualThreadPinned` was off. `jetlag record` has it on.");
    }
    let is_pinned = |row: &Sample| context.stacks.of(row.stack).has(flag::PINNED);
    let sampled = context.blame(WALL, |row| if is_pinned(row) && context.has(WALL) { row.weight } else { 0 });
    let all = either(context.blame(Track::Pinning, |row| row.weight), sampled);
    let drafts =
        all.iter().filter(|cost| cost.occupies(context, LEAST_THREADS)).take(MOST_FINDINGS).map(|cost| {
            draft(context, PinnedVirtualThreads, "Pinned virtual threads", cost)
            .detail("Each held on to its carrier meanwhile, so other virtual threads could not run.")
            .advice(
                "Do not block under a native frame or a class initialiser. Before JDK 24, also replace the \
                 `synchronized` around this call with a `ReentrantLock`.",
            )
            .causes(&[LockContention, IoWait, OffCpuWait], Reach::Around { most_ns: u64::MAX })
        });
    Ok(drafts.collect())
}

//! Which waits are idle: those for work to arrive, which hold up nothing.
//!
//! It is judged as a profile is opened for views, and never stored, so a better rule improves old data too. The rule
//! reads a wait's site, its innermost frames, since a store's charts keep no more of a stack.

mod housekeeping;
pub(crate) mod own_loops;

use hashbrown::HashMap;
use jetlag_profile::waits::{self, Role, Sites};
use jetlag_profile::{Attributes, Id, JvmId, MethodId, Profile, Sample, StackId, State, Track, names};

use self::housekeeping::is_housekeeping;
pub(super) use self::housekeeping::receives_datagrams;
use super::categories::Rule;

/// How many frames of a library's own queue may stand between a wait and the pool that it serves.
const QUEUE_FRAMES: usize = 4;

/// The part that a method plays in handing out work.
#[derive(Clone, Copy, PartialEq)]
enum Duty {
    /// Does nothing but wait for work.
    AwaitsWork,
    /// The same, unless a server owes it an answer.
    Selects,
    /// Both waits for work and runs it, so it is idle only when it blocks directly.
    WorkLoop,
    /// Takes from a blocking queue.
    Take,
    /// Runs a pool's task or a program, whose waits are for answers and not for work.
    TaskRunner,
    None,
}

/// Marks the idle rows as such. A kind of one state, such as I/O wait, loses them.
pub(crate) fn mark(profile: &mut Profile) {
    if !profile.attributes.iter().any(|set| set.state.is_waiting()) {
        return;
    }
    let (mut series, mut attributes) = (std::mem::take(&mut profile.series), profile.attributes.clone());
    let (sites, rules) = (Sites::new(profile), IdleRules::of(profile));
    let (mut duties, mut stacks) =
        (HashMap::<MethodId, Duty>::new(), HashMap::<(usize, StackId, bool), bool>::new());
    let mut is_idle = |jvm: JvmId, row: &Sample| {
        let (program, state) = (rules.program(jvm), profile.attributes_of(row).state);
        state.is_waiting()
            && *stacks.entry((program, row.stack, state == State::Io)).or_insert_with(|| {
                let site = Vec::from_iter(sites.of(row.stack).map(|(method, role)| {
                    let (class, name) = profile.symbols.java_parts(method);
                    ((class, name), role, *duties.entry(method).or_insert_with(|| duty(class, name)))
                }));
                sites.is_native_only(row.stack) || rules.for_jvm(jvm).is_idle_site(&site, state == State::Io)
            })
    };
    let as_idle = attributes.absorb(profile.attributes.iter().map(|set| match set.state.is_waiting() {
        true => Attributes { state: State::Idle, ..set },
        false => set,
    }));
    for series in &mut series {
        let (samples, jvm) = (&mut series.samples, series.source.jvm);
        match series.track {
            Track::Kind(kind) if kind.info().only_state.is_some() => {
                if samples.iter().any(|row| is_idle(jvm, &row)) {
                    *samples = samples.iter().filter(|row| !is_idle(jvm, row)).collect();
                }
            }
            Track::Kind(kind) if !kind.info().has_states => {}
            _ => samples.set_attributes(|row| {
                if is_idle(jvm, &row) { as_idle[row.attributes.index()] } else { row.attributes }
            }),
        }
    }
    (profile.series, profile.attributes) = (series, attributes);
}

/// Each JVM is judged by its own program, whatever else is in the scope. JVMs of one program share a rule.
pub(crate) struct IdleRules {
    rules: Vec<IdleRule>,
    /// For each JVM, its index in `rules`.
    programs: Vec<usize>,
}

impl IdleRules {
    pub fn of(profile: &Profile) -> Self {
        let mut known: HashMap<&str, usize> = HashMap::from([("", 0)]);
        let mut rules = vec![IdleRule(Rule::of_program(""))];
        let programs = profile.jvms.iter().map(|jvm| {
            let main = jvm.facts.main.as_deref().unwrap_or("");
            *known.entry(main).or_insert_with(|| {
                rules.push(IdleRule(Rule::of_program(main)));
                rules.len() - 1
            })
        });
        Self { programs: programs.collect(), rules }
    }

    pub fn for_jvm(&self, jvm: JvmId) -> &IdleRule {
        &self.rules[self.program(jvm)]
    }

    fn program(&self, jvm: JvmId) -> usize {
        self.programs.get(jvm.index()).copied().unwrap_or(0)
    }
}

/// A frame of a wait's site, with its class and method.
type SiteFrame<'a> = ((&'a str, &'a str), Role, Duty);

pub(crate) struct IdleRule(Rule);

impl IdleRule {
    /// Our agent calls a selector's wait I/O while a server owes it an answer.
    fn is_idle_site(&self, site: &[SiteFrame], is_io: bool) -> bool {
        let settled = |duty: Duty| match duty {
            Duty::Selects if is_io => Duty::None,
            Duty::Selects => Duty::AwaitsWork,
            other => other,
        };
        awaits_work(site.iter().map(|(_, role, duty)| (*role, settled(*duty))))
            || is_housekeeping(site.iter().map(|(frame, role, _)| (*frame, *role)), &self.0)
    }

    /// What a thread waits for, given its frames from leaf to root as class and method. None when they show no wait.
    pub fn state_of<'a>(&self, frames: impl Iterator<Item = (&'a str, &'a str)>) -> Option<State> {
        let site = waits::site(frames.map(|frame| (frame, waits::role(frame.0, frame.1))));
        let site = Vec::from_iter(site.map(|(frame, role)| (frame, role, duty(frame.0, frame.1))));
        let is_idle = self.is_idle_site(&site, false);
        is_idle.then_some(State::Idle).or_else(|| waits::classify(site.iter().map(|(_, role, _)| *role)))
    }

    /// For a thread that is neither blocked on a lock nor the carrier of a virtual thread.
    pub fn is_idle<'a>(
        &self,
        frames: impl Iterator<Item = (&'a str, &'a str)> + Clone,
        is_in_java: bool,
    ) -> bool {
        match self.state_of(frames.clone()) {
            Some(state) => state == State::Idle,
            // The JVM's service threads, and the one that takes the dump, run none of the program's code.
            None => !is_in_java && frames.map(|(class, _)| class).all(names::is_jdk_class),
        }
    }
}

fn awaits_work(mut site: impl Iterator<Item = (Role, Duty)>) -> bool {
    let (mut blocks, mut blocks_directly) = (false, true);
    while let Some((role, duty)) = site.next() {
        match (duty, role) {
            (Duty::AwaitsWork, _) => return true,
            (Duty::WorkLoop, _) if blocks_directly => return blocks,
            (Duty::Take, _) => return blocks && is_worker_loop(site.map(|(_, duty)| duty)),
            (Duty::TaskRunner, _) => return false,
            (Duty::None, Role::OtherJava) => {
                return blocks && site.take(QUEUE_FRAMES).any(|(_, duty)| duty == Duty::AwaitsWork);
            }
            _ => {}
        }
        blocks |=
            matches!(role, Role::Block | Role::EnterMonitor | Role::Refines(State::Io | State::Sleeping));
        blocks_directly &= matches!(role, Role::Block | Role::Refines(State::Sleeping));
    }
    false
}

/// Whether the callers of a queue's `take` are a pool, or the loop of a thread that does nothing else.
fn is_worker_loop(callers: impl Iterator<Item = Duty>) -> bool {
    let callers: Vec<Duty> = callers.filter(|duty| *duty != Duty::Take).take(QUEUE_FRAMES).collect();
    callers.contains(&Duty::AwaitsWork) || (callers.len() <= 2 && !callers.contains(&Duty::TaskRunner))
}

fn duty(class: &str, method: &str) -> Duty {
    let name = class.rsplit('.').next().unwrap_or(class);
    let is_network = class.starts_with("sun.nio.ch.") || class.starts_with("java.net.");
    match (name.split('$').next().unwrap_or(name), method) {
        // Pools are known by their simple names, because they are copied and shaded.
        ("ThreadPoolExecutor", "getTask")
        | ("ForkJoinPool", "awaitWork")
        | ("QueuedThreadPool", "idleJobPoll")
        | ("ReservedThreadExecutor", "reservedWait" | "waitForTask")
        | ("SingleThreadEventExecutor" | "GlobalEventExecutor", "takeTask")
        | ("HashedWheelTimer", "waitForNextTick")
        | ("ExecuteThread", "waitForRequest")
        | ("CoroutineScheduler", "park" | "tryPark")
        | ("EnhancedQueueExecutor", "park" | "getOrAddNode")
        | ("ReferenceQueue" | "NativeReferenceQueue", "remove" | "remove0")
        | ("AbstractWatchService", "take" | "poll")
        | ("PlatformRecorder" | "JVMSupport", "takeNap")
        | ("EventQueue", "getNextEvent")
        | ("StandardServer", "await") => Duty::AwaitsWork,
        ("SelectorImpl" | "EPoll" | "EPollArrayWrapper", _) if waits::polls_for_events(class, method) => {
            Duty::Selects
        }
        _ if waits::polls_for_events(class, method) => Duty::AwaitsWork,
        // These select for others, whose own waits count.
        ("Poller", "pollLoop" | "pollerLoop" | "subPollerLoop") if is_network => Duty::AwaitsWork,
        ("NioEventLoop" | "NioIoHandler", "select") => Duty::AwaitsWork,
        (_, "accept" | "socketAccept" | "implAccept" | "timedAccept") if is_network => Duty::AwaitsWork,
        (_, "waitFor") if name.ends_with("WaitStrategy") => Duty::AwaitsWork,
        ("ForkJoinPool", "runWorker" | "scan")
        | ("TimerThread", "mainLoop")
        | ("Reference", "run" | "tryHandlePending")
        | ("DelayScheduler", "loop")
        | ("EnhancedQueueExecutor", "run")
        | ("VirtualThread", "unblockVirtualThreads") => Duty::WorkLoop,
        (_, "take" | "poll" | "takeFirst" | "pollFirst") if is_blocking_queue(name) => Duty::Take,
        (_, "runWorker" | "main") if !class.is_empty() => Duty::TaskRunner,
        _ => Duty::None,
    }
}

fn is_blocking_queue(name: &str) -> bool {
    name.contains("Blocking")
        || name.ends_with("DelayedWorkQueue")
        || matches!(name, "SynchronousQueue" | "LinkedTransferQueue" | "DelayQueue")
}

#[cfg(test)]
mod tests {
    use super::*;

    const PARK: &str = "jdk.internal.misc.Unsafe.park java.util.concurrent.locks.LockSupport.park";
    const AQS: &str = "java.util.concurrent.locks.AbstractQueuedSynchronizer";
    const POOL: &str = "java.util.concurrent.ThreadPoolExecutor.runWorker java.lang.Thread.run";

    /// Frames from leaf to root, with spaces between them.
    fn check(stack: &str, expected: State) {
        let frames = stack.split(' ').map(|frame| frame.rsplit_once('.').unwrap_or(("", frame)));
        assert_eq!(IdleRule(Rule::of_program("")).state_of(frames), Some(expected), "{stack}");
    }

    #[test]
    fn waiting_for_work_is_idle() {
        let take =
            format!("{PARK} {AQS}$ConditionObject.await java.util.concurrent.LinkedBlockingQueue.take");
        for stack in [
            format!("{take} java.util.concurrent.ThreadPoolExecutor.getTask {POOL}"),
            format!("{take} org.apache.tomcat.util.threads.TaskQueue.take org.apache.tomcat.util.threads.ThreadPoolExecutor.getTask"),
            format!("{take} com.acme.Mailer.run java.lang.Thread.run"),
            format!("{PARK} java.util.concurrent.ForkJoinPool.runWorker"),
            "java.lang.Object.wait java.util.TimerThread.mainLoop".to_owned(),
            "epoll_wait sun.nio.ch.EPoll.wait sun.nio.ch.EPollSelectorImpl.doSelect a.Loop.run".to_owned(),
            "sun.nio.ch.Net.poll sun.nio.ch.NioSocketImpl.park sun.nio.ch.NioSocketImpl.timedAccept a.Server.run".to_owned(),
        ] {
            check(&stack, State::Idle);
        }
        check(&format!("{take} com.acme.Connections.borrow com.acme.Checkout.run {POOL}"), State::Waiting);
        check("java.lang.Thread.sleep com.acme.Job.run java.util.TimerThread.mainLoop", State::Sleeping);
    }

    #[test]
    fn a_short_stack_of_a_library_alone_is_idle() {
        let sleep = "java.lang.Thread.sleep org.apache.http.Evictor.pause";
        check(&format!("{sleep} org.apache.http.Evictor.run java.lang.Thread.run"), State::Idle);
        check(&format!("{sleep} com.acme.Job.run java.lang.Thread.run"), State::Sleeping);
        check(&format!("{sleep}{}", " org.apache.http.Filter.run".repeat(10)), State::Sleeping);
        // Its callers are missing.
        check(sleep, State::Sleeping);
    }
}

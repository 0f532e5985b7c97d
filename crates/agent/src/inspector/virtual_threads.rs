//! Finds virtual threads where the JDK keeps them, and tells what each is doing.

use std::ffi::CStr;
use std::os::fd::RawFd;

use super::maps::{Entry, Maps, Part};
use crate::jvm::fields::Field;
use crate::jvm::jni::{Jni, Object};
use crate::jvm::jvmti::Jvmti;

/// Each pool registers one, whether it has virtual threads or not.
const CONTAINERS_A_ROUND: usize = 128;
/// Scopes of structured concurrency within each other.
const DEEPEST_SCOPES: usize = 16;

const SET: &CStr = c"Ljava/util/Set;";
const POLLERS: &CStr = c"[Lsun/nio/ch/Poller;";

#[derive(Clone, Copy, PartialEq)]
pub enum Phase {
    /// It has a carrier, is changing over, or has ended.
    Other,
    /// For a carrier.
    Queued,
    Parked,
    /// In `Object.wait`.
    Notifiable,
    /// For a monitor.
    Blocked,
}

/// It is given a thread, and how many that stands for.
pub type Visit<'a> = &'a mut dyn FnMut(Jni, Object, u64);

pub struct VirtualThreads<'a> {
    jvmti: Jvmti,
    maps: Maps<'a>,
    /// The number of each state that is not [`Phase::Other`].
    phases: Vec<(i64, Phase)>,
    state: Field<'a>,
    carrier: Field<'a>,
    continuation: Field<'a>,
    newest_chunk: Field<'a>,
    older_chunk: Field<'a>,
    /// Those that were started in no executor or scope.
    loose: Field<'a>,
    registry: Field<'a>,
    referent: Field<'a>,
    /// The threads of each sort of container.
    members: [Field<'a>; 3],
    flock: Field<'a>,
    scopes: Field<'a>,
    outer_scope: Field<'a>,
    /// JDK 21 has the pollers in static fields, and later ones in one object.
    static_pollers: [Field<'a>; 2],
    all_pollers: Field<'a>,
    pollers: [Field<'a>; 2],
    polled: Field<'a>,
    descriptor: Field<'a>,
}

impl<'a> VirtualThreads<'a> {
    pub fn new(jni: Jni<'a>, jvmti: Jvmti) -> Self {
        let field = |class: &CStr, name, descriptor| Field::new(jni.loaded_class(class), name, descriptor);
        let [thread, poller, pollers] =
            [c"java.lang.VirtualThread", c"sun.nio.ch.Poller", c"sun.nio.ch.Poller$Pollers"]
                .map(|name| jni.loaded_class(name));
        let phases: [(Phase, &[&'static CStr]); 4] = [
            (Phase::Queued, &[c"STARTED", c"RUNNABLE", c"UNPARKED", c"YIELDED"]),
            (Phase::Parked, &[c"PARKED", c"TIMED_PARKED"]),
            (Phase::Notifiable, &[c"WAIT", c"TIMED_WAIT"]),
            (Phase::Blocked, &[c"BLOCKED", c"UNBLOCKED"]),
        ];
        let phases = phases.into_iter().flat_map(|(phase, names)| {
            names
                .iter()
                .filter_map(move |name| Some((Field::new(thread, name, c"I").static_int(jni, jvmti)?, phase)))
        });
        Self {
            jvmti,
            maps: Maps::new(jni),
            phases: phases.collect(),
            state: Field::new(thread, c"state", c"I"),
            carrier: Field::new(thread, c"carrierThread", c"Ljava/lang/Thread;"),
            continuation: Field::new(thread, c"cont", c"Ljdk/internal/vm/Continuation;"),
            newest_chunk: field(c"jdk.internal.vm.Continuation", c"tail", c"Ljdk/internal/vm/StackChunk;"),
            older_chunk: field(c"jdk.internal.vm.StackChunk", c"parent", c"Ljdk/internal/vm/StackChunk;"),
            loose: field(
                c"jdk.internal.vm.ThreadContainers$RootContainer$TrackingRootContainer",
                c"VTHREADS",
                SET,
            ),
            registry: field(c"jdk.internal.vm.ThreadContainers", c"CONTAINER_REGISTRY", SET),
            referent: field(c"java.lang.ref.Reference", c"referent", c"Ljava/lang/Object;"),
            members: [
                field(c"java.util.concurrent.ThreadPerTaskExecutor", c"threads", SET),
                field(c"jdk.internal.vm.SharedThreadContainer", c"virtualThreads", SET),
                field(c"jdk.internal.misc.ThreadFlock", c"threads", SET),
            ],
            flock: field(
                c"jdk.internal.misc.ThreadFlock$ThreadContainerImpl",
                c"flock",
                c"Ljdk/internal/misc/ThreadFlock;",
            ),
            scopes: field(c"java.lang.Thread", c"headStackableScopes", c"Ljdk/internal/vm/StackableScope;"),
            outer_scope: field(
                c"jdk.internal.vm.StackableScope",
                c"previous",
                c"Ljdk/internal/vm/StackableScope;",
            ),
            static_pollers: [c"READ_POLLERS", c"WRITE_POLLERS"].map(|name| Field::new(poller, name, POLLERS)),
            all_pollers: Field::new(poller, c"POLLERS", c"Lsun/nio/ch/Poller$Pollers;"),
            pollers: [c"readPollers", c"writePollers"].map(|name| Field::new(pollers, name, POLLERS)),
            polled: Field::new(poller, c"map", c"Ljava/util/Map;"),
            descriptor: field(c"java.lang.Integer", c"value", c"I"),
        }
    }

    /// Takes `part` of each container. False if some are in none, as under `-Djdk.trackAllThreads=false`.
    pub fn sample(&self, jni: Jni, part: Part, visit: Visit) -> bool {
        let loose = jni.scoped(|jni| {
            self.threads_of(jni, self.loose.static_object(jni, self.jvmti)?, (part, 1, 0), visit)
        });
        let containers = if matches!(part, Part::All) { Part::All } else { Part::About(CONTAINERS_A_ROUND) };
        let registered = jni.scoped(|jni| {
            let registry = self.registry.static_object(jni, self.jvmti)?;
            self.maps.sample_set(jni, registry, containers, &mut |jni, Entry { key, weight, .. }| {
                self.referent
                    .object(jni, key)
                    .inspect(|container| self.members_of(jni, *container, (part, weight, 0), visit));
            })
        });
        if self.flock.is_used(self.jvmti) {
            jni.scoped(|jni| {
                self.jvmti
                    .all_threads(jni)?
                    .into_iter()
                    .for_each(|owner| self.forks_of(jni, owner, (part, 1, 0), visit));
                Some(())
            });
        }
        loose.and(registered).is_some() && !self.phases.is_empty()
    }

    fn members_of(&self, jni: Jni, container: Object, choice: (Part, u64, usize), visit: Visit) {
        if let Some(set) = self.members.iter().find_map(|members| members.object(jni, container)) {
            self.threads_of(jni, set, choice, visit);
        }
    }

    fn threads_of(
        &self,
        jni: Jni,
        set: Object,
        (part, times, depth): (Part, u64, usize),
        visit: Visit,
    ) -> Option<()> {
        let has_scopes = depth < DEEPEST_SCOPES && self.flock.is_used(self.jvmti);
        self.maps.sample_set(jni, set, part, &mut |jni, Entry { key: thread, weight, .. }| {
            if self.state.is_in(jni, thread) {
                visit(jni, thread, weight * times);
                if has_scopes {
                    self.forks_of(jni, thread, (part, weight * times, depth + 1), visit);
                }
            }
        })
    }

    /// The threads of a scope are known only to the thread that opened it.
    fn forks_of(&self, jni: Jni, owner: Object, choice: (Part, u64, usize), visit: Visit) {
        jni.scoped(|jni| {
            let scopes = std::iter::successors(self.scopes.object(jni, owner), |scope| {
                self.outer_scope.object(jni, *scope)
            });
            let flocks = scopes.take(DEEPEST_SCOPES / 2).filter_map(|scope| self.flock.object(jni, scope));
            flocks.for_each(|flock| self.members_of(jni, flock, choice, visit));
            Some(())
        });
    }

    /// Takes about `count` of those that wait for a socket, each with its descriptor. False if they cannot be listed.
    pub fn sample_polled(
        &self,
        jni: Jni,
        count: usize,
        visit: &mut dyn FnMut(Jni, Object, u64, RawFd),
    ) -> bool {
        let sample = |jni: Jni| {
            let all = self.all_pollers.static_object(jni, self.jvmti);
            for (fixed, field) in self.static_pollers.iter().zip(&self.pollers) {
                let pollers = match all {
                    Some(all) => field.array(jni, all)?,
                    None => fixed.as_array(jni, fixed.static_object(jni, self.jvmti)?)?,
                };
                let part = Part::About(count.div_ceil(pollers.length.max(1)));
                let mut visit_entry = |jni: Jni, Entry { key, node, weight }: Entry| {
                    let thread =
                        self.maps.value.object(jni, node).filter(|thread| self.state.is_in(jni, *thread));
                    if let Some((thread, descriptor)) = thread.zip(self.descriptor.number(jni, key)) {
                        visit(jni, thread, weight, descriptor as RawFd);
                    }
                };
                for index in 0..pollers.length {
                    pollers.visit(jni, index, |jni, poller| {
                        self.polled
                            .object(jni, poller)
                            .and_then(|map| self.maps.sample(jni, map, part, &mut visit_entry));
                    });
                }
            }
            Some(())
        };
        jni.scoped(sample).is_some()
    }

    pub fn phase(&self, jni: Jni, thread: Object) -> Phase {
        let state = self.state.number(jni, thread);
        self.phases
            .iter()
            .find(|(number, _)| Some(*number) == state)
            .map_or(Phase::Other, |(_, phase)| *phase)
    }

    pub fn has_carrier(&self, jni: Jni, thread: Object) -> bool {
        jni.scoped(|jni| self.carrier.object(jni, thread).map(drop)).is_some()
    }

    /// Reads the way to its frames through the JVM, which repairs any stale reference. False if it has yet to run.
    pub fn refresh_frames(&self, jni: Jni, thread: Object) -> bool {
        let chunks = jni.scoped(|jni| {
            let newest = self.newest_chunk.object(jni, self.continuation.object(jni, thread)?)?;
            Some(
                std::iter::successors(Some(newest), |chunk| self.older_chunk.object(jni, *chunk))
                    .take(60)
                    .count(),
            )
        });
        chunks.is_some()
    }
}

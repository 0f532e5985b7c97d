//! Takes one sample, in a signal handler. Nothing here may allocate, lock, or use thread-local storage.

use std::sync::atomic::Ordering::Relaxed;

use jetlag_walker::Walk;

use super::lanes::{Occasion, Sample};
use crate::control;
use crate::system::clocks::{self, Nanos};
use crate::system::signals::{Cause, Interruption};
use crate::system::{Tid, triggers};

/// A thread gets this many times as long for its own work as its last walk took.
const REST_FACTOR: i64 = 4;

/// A walk that seems to take longer was descheduled.
const LONGEST_WALK: Nanos = Nanos::millis(1);

pub fn on_signal(cause: Cause, mut interruption: Interruption) {
    let Some(agent) = control::agent() else { return };
    interruption.undo_side_effects(agent.memory);
    let slot = match cause {
        Cause::Timer(number) | Cause::Request(number) => agent.slots.get(number),
        Cause::Perf(descriptor) => agent.slots.by_descriptor(descriptor),
    };
    let Some(slot) = slot.filter(|slot| slot.is_of(Tid::current())) else { return };
    if let Cause::Perf(descriptor) = cause
        && let period @ 1.. = slot.next_period.swap(0, Relaxed)
    {
        triggers::set_period(descriptor, Nanos(period));
    }

    // Signals that are pending together arrive as one, so any of them answers the wall clock.
    let is_wall = slot.wants_wall_sample.swap(false, Relaxed);
    let clock = (!matches!(cause, Cause::Request(_))).then(clocks::own_cpu_time);
    let clock = clock.filter(|clock| clock.0 >= slot.rests_until.load(Relaxed));
    let cpu_time = clock.map_or(Nanos::ZERO, |clock| slot.take(clock));
    let asked_about = slot.held_lock.try_with(Option::take).flatten();
    if !is_wall && cpu_time == Nanos::ZERO && asked_about.is_none() {
        return;
    }

    let (vm, registers) = (agent.vm(), interruption.registers());
    // Without registers, a read that faults could not be caught.
    let thread = slot.java_thread().filter(|_| registers.is_some());
    let awaited = is_wall.then(|| thread.map(|thread| agent.awaited(thread)).unwrap_or_default());
    let held = asked_about
        .map(|asked| (asked, vm.while_unmoved(|| Some(vm.holds(thread?, asked.lock))) == Some(true)));
    let sample = Sample {
        thread: slot.serial(),
        time: clocks::now(),
        occasion: Occasion::Signal { cpu_time, awaited, held },
    };
    let is_kept = agent.lanes.add(sample, |rules, frames| {
        registers.map_or(0, |_| {
            Walk::new(agent.vm(), &agent.libraries, rules, slot.java_thread(), frames).run(registers)
        })
    });
    if !is_kept {
        slot.unbuffered.fetch_add(cpu_time.0, Relaxed);
    }
    if let Some(clock) = clock {
        slot.rests_until
            .store(clock.0 + REST_FACTOR * (clocks::now() - sample.time).min(LONGEST_WALK).0, Relaxed);
    }
}

//! The processors that a JVM may use, and whether its own limit holds it back.

use jetlag_profile::{Counter, Id, JvmId, Profile, Reading, TimeRange};

use crate::views::Trust;

/// From this share of the scheduler's periods on, a JVM is throttled.
pub const LEAST_THROTTLED: f64 = 0.2;
/// The kernel counts only the periods in which the container ran, so an idle one's share can be of a handful.
const LEAST_PERIODS_A_SECOND: f64 = 1.0;

/// Of one JVM in a range.
pub struct CpuSupply<'a> {
    pub profile: &'a Profile,
    pub jvm: JvmId,
    pub range: TimeRange,
}

pub fn mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    (count > 0.0).then(|| sum / count)
}

impl<'a> CpuSupply<'a> {
    pub fn values(&self, counter: &Counter) -> impl Iterator<Item = f64> + use<'a> {
        let Self { profile, jvm, range } = *self;
        let all = profile.runtime.readings(counter).iter();
        all.filter(move |reading| reading.jvm == jvm && range.contains(reading.time))
            .map(|reading| reading.value)
    }

    /// At least one, since a moment's rate says nothing.
    pub fn seconds(&self) -> f64 {
        (self.range.covered_by(&self.profile.jvms[self.jvm.index()].recorded).0 as f64 / 1e9).max(1.0)
    }

    pub fn machine_processors(&self) -> Option<f64> {
        Some(self.profile.jvms[self.jvm.index()].facts.hardware_threads? as f64)
    }

    /// The least of all that is known to bound it.
    pub fn processors(&self) -> Option<f64> {
        let allowed = self.profile.accounts.processors.get(&self.jvm).filter(|known| !known.is_guess);
        let allowed = allowed
            .map(|known| known.count)
            .or(self.profile.jvms[self.jvm.index()].facts.container_processors);
        [allowed.map(|count| count as f64), self.machine_processors(), self.limit()]
            .into_iter()
            .flatten()
            .reduce(f64::min)
    }

    /// It is written as a chunk begins, which may be before the range.
    pub fn limit(&self) -> Option<f64> {
        let is_in_force = |reading: &&Reading| reading.jvm == self.jvm && reading.time < self.range.end;
        self.profile
            .runtime
            .readings(&Counter::CPU_LIMIT)
            .iter()
            .rfind(is_in_force)
            .map(|reading| reading.value)
    }

    /// The share of periods that were throttled, and what says so.
    pub fn throttled(&self) -> Option<(f64, Trust, &'static str)> {
        let growth = |counter: &Counter| match Vec::from_iter(self.values(counter))[..] {
            [first, .., last] => Some(last - first),
            _ => None,
        };
        if let Some((periods, throttled)) =
            growth(&Counter::CPU_PERIODS).zip(growth(&Counter::CPU_THROTTLED_PERIODS))
        {
            let periods = periods.max(LEAST_PERIODS_A_SECOND * self.seconds() / LEAST_THROTTLED);
            let reason = "The kernel counted the periods (`jdk.ContainerCPUThrottling`).";
            return Some((throttled / periods, Trust::High, reason));
        }
        if let Some(share) = mean(self.values(&Counter::CONTAINER_THROTTLING)) {
            return Some((share, Trust::High, "The kernel counted the periods (`container.cpu.throttled`)."));
        }
        // The JDK's own settings read the counts only every 30 s.
        let (limit, processors) = (self.limit()?, self.machine_processors()?);
        let is_at_limit = |load: f64| f64::from(limit < processors && load * processors >= 0.9 * limit);
        let reason = "There are no counts of periods, so the share is that of the seconds in which the JVM used its whole limit.";
        Some((mean(self.values(&Counter::JVM_CPU).map(is_at_limit))?, Trust::Medium, reason))
    }
}

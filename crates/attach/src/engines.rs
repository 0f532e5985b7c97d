//! The choice of what records a JVM: the agent, the JDK's recorder, or both.
//!
//! Every kind of recording decides it here. Each starts with what its plan asks for, and reports what it learns
//! about the JVM. This module says what is left, and with which warning or error.

use crate::memory::{Memory, NEEDED_BY_AGENT};
use crate::{Agent, Error, Facts, Obstacle, Plan, RecorderRisk, Result, Settings};

/// Before this, only the JDK's recorder can sample allocations.
const FIRST_WITH_AGENTS_ALLOCATIONS: u32 = 11;

/// Whether the JDK's recorder runs beside the agent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JdkEvents {
    On,
    Off,
    /// Only where the agent cannot run, or cannot record every kind.
    WhereNeeded,
}

#[derive(Clone, Debug)]
pub struct Engines {
    agent: Option<Agent>,
    has_recorder: bool,
    jdk_events: JdkEvents,
    settings: Settings,
    has_reserve_sampler: bool,
    obstacle: Option<Obstacle>,
    risk: Option<RecorderRisk>,
}

impl Engines {
    pub fn of(plan: &Plan) -> Self {
        Self::running(plan, true, plan.agent.is_none() || plan.jdk_events == JdkEvents::On)
    }

    /// For a session that an earlier process started, whose reasons are no longer known.
    pub(crate) fn running(plan: &Plan, has_agent: bool, has_recorder: bool) -> Self {
        Self {
            agent: plan.agent.filter(|_| has_agent),
            has_recorder,
            jdk_events: plan.jdk_events,
            settings: plan.settings,
            has_reserve_sampler: false,
            obstacle: None,
            risk: None,
        }
    }

    /// None when the JDK samples.
    pub fn agent(&self) -> Option<Agent> {
        self.agent
    }

    /// False when the agent records alone.
    pub fn has_recorder(&self) -> bool {
        self.has_recorder
    }

    /// The settings for the JDK's recorder, which leaves the sampling to the agent.
    pub fn settings(&self) -> Settings {
        let is_jdk_sampling = self.agent.is_none();
        Settings {
            sampler: self.settings.sampler.filter(|_| is_jdk_sampling || self.has_reserve_sampler),
            may_take_signal: self.settings.may_take_signal && is_jdk_sampling,
            ..self.settings
        }
    }

    /// Why the agent does not run.
    pub fn obstacle(&self) -> Option<&Obstacle> {
        self.obstacle.as_ref()
    }

    /// Why the JDK's recorder does not run.
    pub fn risk(&self) -> Option<RecorderRisk> {
        self.risk
    }

    /// Falls back to the JDK's sampler. Gives a warning if the agent was going to run.
    pub fn rule_out_agent(&mut self, obstacle: Obstacle) -> Result<Option<String>> {
        if let Some(risk) = self.risk {
            return Err(Error::RecorderUnsafe { risk, obstacle: Some(obstacle) });
        }
        if self.agent.is_some_and(|agent| agent.is_required) {
            return Err(Error::NoAgent(obstacle));
        }
        if self.jdk_events == JdkEvents::Off && self.agent.is_some() {
            return Err(Error::NoEngine(obstacle));
        }
        self.has_recorder = true;
        let warning = self.agent.take().map(|_| {
            format!("using the JDK's sampler, which misses samples and has no wall clock, because {obstacle}")
        });
        self.obstacle = Some(obstacle);
        Ok(warning)
    }

    /// Falls back to the agent alone, and gives a warning.
    pub fn rule_out_recorder(&mut self, risk: RecorderRisk) -> Result<String> {
        let fits = |agent: Agent| match risk {
            // Tracing loads each class that it rewrites once more.
            RecorderRisk::Short(shortage) => {
                shortage.leaves_room_for_agent && agent.trace.patterns.is_empty()
            }
            RecorderRisk::LostJdk | RecorderRisk::LowMemory { .. } | RecorderRisk::Missing { .. } => true,
        };
        if !self.agent.is_some_and(fits) {
            return Err(Error::RecorderUnsafe { risk, obstacle: self.obstacle.clone() });
        }
        (self.has_recorder, self.risk) = (false, Some(risk));
        Ok(risk.warning())
    }

    /// Rules out what a running JVM cannot bear, as far as that is known without touching it. Gives the warnings.
    /// `memory` is None if it has no limit, or the user takes the risk.
    pub fn fit(
        &mut self,
        jvm: &Facts,
        memory: Option<Memory>,
        obstacle: Option<Obstacle>,
    ) -> Result<Vec<String>> {
        let mut warnings = Vec::new();
        match (obstacle, memory) {
            (Some(Obstacle::LowMemory), Some(memory)) => memory.check_for_agent()?,
            (Some(obstacle), _) => warnings.extend(self.rule_out_agent(obstacle)?),
            (None, _) => {}
        }
        let is_old = jvm.version.is_some_and(|version| version.feature < FIRST_WITH_AGENTS_ALLOCATIONS);
        let lacks_kinds = is_old || self.agent.is_some_and(|agent| agent.wall.is_none());
        self.has_recorder |= self.jdk_events == JdkEvents::WhereNeeded && lacks_kinds;
        if self.has_recorder {
            warnings.extend(self.risk_in(jvm, memory)?.map(|risk| self.rule_out_recorder(risk)).transpose()?);
        }
        Ok(warnings)
    }

    /// Why the recorder cannot run there. That is an error, unless the agent can.
    pub fn risk_in(&self, jvm: &Facts, memory: Option<Memory>) -> Result<Option<RecorderRisk>> {
        let agents = if self.agent.is_some() { NEEDED_BY_AGENT / 2 } else { 0 };
        let has_room = || memory.map_or(Ok(()), |memory| memory.less(agents).check(jvm));
        match (jvm.check_recorder().and_then(|()| has_room()), memory.filter(|_| self.agent.is_some())) {
            (Err(Error::NoRecorder { remedy }), _) if self.agent.is_some() => {
                Ok(Some(RecorderRisk::Missing { remedy }))
            }
            (Err(Error::LowMemory { needed, .. }), Some(memory)) => {
                Ok(Some(RecorderRisk::LowMemory { headroom: memory.headroom(), needed: needed + agents }))
            }
            (outcome, _) => outcome.map(|()| None),
        }
    }

    /// Takes the recorder back in, once the risk has passed.
    pub fn allow_recorder(&mut self) {
        (self.has_recorder, self.risk) = (true, None);
    }

    /// Keeps the JDK's sampler on beside an agent that may yet fail to start. An import uses one of the two.
    pub fn keep_reserve_sampler(&mut self) {
        self.has_reserve_sampler = true;
    }

    /// For a JVM that may load another profiler, which would take SIGPROF from the agent and from the JDK.
    pub fn expect_other_profiler(&mut self) {
        (self.has_reserve_sampler, self.settings.may_take_signal) = (true, false);
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::Trace;

    fn engines(is_required: bool) -> Engines {
        let (interval, trace) = (Duration::from_millis(10), Trace::default());
        let agent = Agent { library: b"", is_required, interval, wall: None, uses_perf: true, trace };
        Engines::of(&Plan { agent: Some(agent), ..Plan::default() })
    }

    #[test]
    fn the_jdk_samples_only_without_the_agent() {
        let mut optional = engines(false);
        assert!(optional.settings().sampler.is_none());
        assert!(optional.rule_out_agent(Obstacle::Musl).unwrap().unwrap().contains("musl"));
        assert!(optional.agent().is_none() && optional.settings().sampler.is_some());
        assert_eq!(optional.rule_out_agent(Obstacle::Jcmd).unwrap(), None);
        assert!(matches!(engines(true).rule_out_agent(Obstacle::Musl), Err(Error::NoAgent(Obstacle::Musl))));
    }

    #[test]
    fn ruling_out_both_gives_both_reasons_in_either_order() {
        let (mut first, mut second) = (engines(false), engines(false));
        first.rule_out_agent(Obstacle::Musl).unwrap();
        second.rule_out_recorder(RecorderRisk::LostJdk).unwrap();
        let message = first.rule_out_recorder(RecorderRisk::LostJdk).unwrap_err().to_string();
        assert!(message.contains("JDK was removed") && message.contains("musl"), "{message}");
        assert_eq!(second.rule_out_agent(Obstacle::Musl).unwrap_err().to_string(), message);
    }
}

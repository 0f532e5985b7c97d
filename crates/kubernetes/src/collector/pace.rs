//! When a JVM's next batch is due.

use std::time::{Duration, Instant};

use jetlag_profile::{Nanos, Timestamp};

use super::chunk_file::AgentProgress;
use super::discovery::ProcessId;
use super::{BATCH_PERIOD, TICK};

const PERIOD: Duration = Duration::from_nanos(BATCH_PERIOD.0);
/// Most of an idle JVM's chunk is the JDK's description of its events, so such a JVM gets fewer chunks.
const PERIODS_WHILE_IDLE: u32 = 4;
/// Of one core. Being profiled takes a part of it.
const IDLE_CPU_SHARE: f64 = 0.03;
/// The agent flushes each second, and is given a moment for it.
const BETWEEN_FLUSHES: Nanos = Nanos::MILLISECOND.times(1_100);
/// How far a period may bend to end with the agent's chunk.
const SLACK: Duration = Duration::from_secs(5);
/// An agent that has not flushed for this long is in a JVM that does not run.
pub const LONGEST_SILENCE: Duration = Duration::from_secs(20);

pub struct Pace {
    process: ProcessId,
    period_began: Instant,
    cpu_time: Nanos,
    /// How many more periods may pass without a batch. The first batch is never put off.
    periods_to_skip: u32,
    agent: Option<AgentProgress>,
    flush_seen_at: Instant,
}

impl Pace {
    pub fn new(process: ProcessId) -> Self {
        Self {
            process,
            period_began: Instant::now(),
            cpu_time: cpu_time(process),
            periods_to_skip: 0,
            agent: None,
            flush_seen_at: Instant::now(),
        }
    }

    /// A period ends with the agent's chunk, so that a batch's two kinds of chunk cover the same time.
    pub fn is_due(&mut self, agent: Option<AgentProgress>) -> bool {
        if agent.map(|now| now.flushed) != self.agent.map(|before| before.flushed) {
            self.flush_seen_at = Instant::now();
        }
        let elapsed = self.period_began.elapsed();
        let has_ended = match (std::mem::replace(&mut self.agent, agent), agent) {
            (Some(before), Some(now)) if now.finished > before.finished => elapsed >= PERIOD - SLACK,
            (_, Some(_)) => elapsed >= PERIOD + SLACK,
            (_, None) => elapsed >= PERIOD,
        };
        if !has_ended {
            return false;
        }
        let before = std::mem::replace(&mut self.cpu_time, cpu_time(self.process));
        let is_idle =
            Duration::from_nanos(self.cpu_time.0.saturating_sub(before.0)) < elapsed.mul_f64(IDLE_CPU_SHARE);
        self.period_began = Instant::now();
        let is_due = !is_idle || self.periods_to_skip == 0;
        self.periods_to_skip = if is_due { PERIODS_WHILE_IDLE } else { self.periods_to_skip } - 1;
        is_due
    }

    pub fn is_agent_silent(&self) -> bool {
        self.agent.is_some() && self.flush_seen_at.elapsed() > LONGEST_SILENCE
    }

    /// Until just after the agent's next flush.
    pub fn pause(&self) -> Duration {
        let until_flush = self.agent.map(|agent| agent.flushed.plus(BETWEEN_FLUSHES).since(Timestamp::now()));
        let is_near = |time: &Nanos| (Nanos::MILLISECOND.times(100)..=BETWEEN_FLUSHES).contains(time);
        until_flush.filter(is_near).map_or(TICK, |time| Duration::from_nanos(time.0))
    }
}

fn cpu_time(process: ProcessId) -> Nanos {
    process.stat().map_or(Nanos(0), |stat| stat.cpu_time)
}

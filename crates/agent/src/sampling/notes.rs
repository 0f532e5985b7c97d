//! What other threads hand to the sampler, outside signal handlers.

use jetlag_walker::{Class, Frame};

use super::holders::Contended;
use super::lanes::Sample;
use super::slots::Serial;
use crate::jvm::threads::JavaIdentity;
use crate::output::{Period, State};
use crate::runtime::pauses::Pause;

pub enum Note {
    /// No lane had room for its stack.
    Unbuffered(Sample),
    Pause(Box<Pause>),
    /// One round of the virtual threads that have no carrier.
    Parked(Period, Vec<Parked>),
    /// None if the holder was not caught.
    Holding(Contended, Option<(Holder, Vec<Frame>)>),
    Deadlocks(DeadlockCheck),
}

pub struct Parked {
    pub thread: JavaIdentity,
    /// How many threads it stands for.
    pub weight: u64,
    /// Empty if it has yet to run.
    pub frames: Vec<Frame>,
    pub state: State,
    pub class: Option<Class>,
    pub place: Option<String>,
}

pub enum Holder {
    Platform(Serial),
    Virtual(JavaIdentity),
}

#[derive(Default)]
pub struct DeadlockCheck {
    pub time: crate::system::clocks::Nanos,
    pub lists_all_threads: bool,
    pub knows_all_owners: bool,
    /// The threads of each cycle, and those that wait behind them.
    pub threads: Vec<Deadlocked>,
}

pub struct Deadlocked {
    pub id: i64,
    pub name: String,
    pub is_monitor: bool,
    pub class: Option<Class>,
    /// The same for all that wait for one lock.
    pub lock_id: u64,
    pub owner_id: i64,
    pub frames: Vec<Frame>,
}

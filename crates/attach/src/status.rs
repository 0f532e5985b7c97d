//! `/proc/PID/status` and `/proc/PID/stat`.

use std::fmt;

/// Each use says whether it is in our namespace or in that of the JVM's container.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Pid(pub u32);

impl fmt::Display for Pid {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Status {
    pub name: String,
    pub pid: Pid,
    pub inner_pid: Pid,
    #[cfg_attr(not(target_os = "linux"), expect(dead_code))]
    pub parent: Option<Pid>,
    /// The effective ids.
    pub uid: u32,
    pub gid: u32,
    #[cfg_attr(not(target_os = "linux"), expect(dead_code))]
    pub groups: Vec<u32>,
    #[cfg_attr(not(target_os = "linux"), expect(dead_code))]
    pub has_capabilities: bool,
    pub state: char,
    pub catches_quit: bool,
    pub catches_profiling_signal: bool,
}

impl Status {
    pub fn parse(text: &str) -> Option<Self> {
        const SIGQUIT: u32 = 3;
        const SIGPROF: u32 = 27;
        let field = |name: &str| {
            text.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(':')).map(str::trim)
        };
        let numbers = |name: &str| -> Vec<u32> {
            field(name).unwrap_or_default().split_whitespace().filter_map(|word| word.parse().ok()).collect()
        };
        let pid = Pid(*numbers("Tgid").first()?);
        let mask = |name: &str| field(name).and_then(|mask| u128::from_str_radix(mask, 16).ok()).unwrap_or(0);
        let caught = mask("SigCgt");
        Some(Self {
            name: field("Name")?.to_owned(),
            pid,
            inner_pid: numbers("NStgid").last().copied().map_or(pid, Pid),
            parent: numbers("PPid").first().copied().map(Pid),
            uid: *numbers("Uid").get(1)?,
            gid: *numbers("Gid").get(1)?,
            groups: numbers("Groups"),
            has_capabilities: mask("CapPrm") != 0,
            state: field("State")?.chars().next()?,
            catches_quit: caught & (1 << (SIGQUIT - 1)) != 0,
            catches_profiling_signal: caught & (1 << (SIGPROF - 1)) != 0,
        })
    }
}

/// Its times are in clock ticks.
pub struct Stat<'a> {
    pub name: &'a str,
    pub cpu_ticks: u64,
    /// Tells a process from a later one with its pid.
    pub start_ticks: u64,
}

impl<'a> Stat<'a> {
    /// None for a process that has ended and is not yet reaped.
    pub fn parse(text: &'a str) -> Option<Self> {
        let (name, rest) = text.split_once('(')?.1.rsplit_once(") ")?;
        let number = |position: usize| rest.split(' ').nth(position)?.parse::<u64>().ok();
        let stat =
            Self { name, cpu_ticks: number(11)?.saturating_add(number(12)?), start_ticks: number(19)? };
        (!rest.starts_with(['Z', 'X'])).then_some(stat)
    }
}

//! Lets each row's stack say what it waited in.

use super::sources::Plan;
use super::stacks::Resolved;
use crate::attributes::{AttributeSets, Attributes, State};
use crate::ids::{AttributesId, Id, StringId};
use crate::kinds::{Kind, Track};
use crate::profile::Profile;
use crate::sample::Sample;
use crate::series::Samples;
use crate::source::SourceType;
use crate::waits::{self, Role, Sites};

/// A thread in a native call, which only its stack can tell blocked from running. No event has this state.
pub(super) const UNSURE: State = State::Idle;

struct Stack {
    resolved: Resolved,
    /// What it waits in, once that is known.
    wait: Option<Option<State>>,
}

pub(super) struct RowFinisher<'a> {
    profile: &'a Profile,
    sites: Sites<'a>,
    /// By the ticket that rows have for a stack.
    stacks: Vec<Stack>,
    /// Those that rows have while they are read.
    read: &'a AttributeSets,
    pub attributes: AttributeSets,
}

impl<'a> RowFinisher<'a> {
    pub fn new(profile: &'a Profile, stacks: Vec<Resolved>) -> Self {
        let stacks = stacks.into_iter().map(|resolved| Stack { resolved, wait: None }).collect();
        Self {
            profile,
            sites: Sites::new(profile),
            stacks,
            read: &profile.attributes,
            attributes: Default::default(),
        }
    }

    /// Gives rows their real stacks and states, and keeps those that belong to the plan's track.
    pub fn finish(&mut self, plan: &Plan, mut rows: Vec<Sample>) -> Samples {
        let is_timed = plan.source.source_type.is_timed();
        // Other events come from calls, whose place in the code the JVM knows exactly.
        let can_skid = matches!(plan.track, Track::Kind(Kind::Cpu | Kind::Wall));
        // A stack's rows mostly have the same attributes, so each remembers what became of the last.
        let mut last: Vec<Option<(AttributesId, Option<AttributesId>)>> = vec![None; self.stacks.len()];
        rows.retain_mut(|row| {
            let (stack, last) = (&mut self.stacks[row.stack.index()], &mut last[row.stack.index()]);
            let known = last.filter(|(read, _)| *read == row.attributes);
            let (_, finished) = *last.insert(known.unwrap_or_else(|| {
                let set = self.read[row.attributes];
                let mut state = stack.refine(set.state, is_timed, &self.sites);
                let mut subject = set.subject;
                if plan.source.source_type == SourceType::AgentWall {
                    (state, subject) = stack.complete(state, subject, &self.sites, self.profile);
                }
                let set = Attributes {
                    state,
                    subject,
                    is_inlined: can_skid && stack.resolved.is_leaf_inlined,
                    ..set
                };
                (row.attributes, plan.track.takes(state).then(|| self.attributes.intern(set)))
            }));
            (row.stack, row.attributes) = (stack.resolved.stack, finished.unwrap_or_default());
            finished.is_some()
        });
        Samples::pack(&rows)
    }
}

impl Stack {
    /// What the stack adds to our agent's word on a wait.
    fn complete(
        &self,
        state: State,
        subject: StringId,
        sites: &Sites,
        profile: &Profile,
    ) -> (State, StringId) {
        const LOCKS: &str = "java.util.concurrent.locks.";
        let (symbols, mut site) = (&profile.symbols, sites.of(self.resolved.stack));
        if !state.is_waiting() {
            // A thread spins for a monitor before the JVM notes which.
            let spins = site.next().is_some_and(|(_, role)| role == Role::EnterMonitor);
            return (if spins { State::Lock } else { state }, subject);
        }
        if !(symbols.strings[subject].starts_with(LOCKS)
            && symbols.strings[subject].ends_with("$ConditionObject"))
        {
            return (state, subject);
        }
        // All conditions have one class. The caller's says more, such as that of a queue.
        let classes = site.map(|(method, _)| symbols.methods[method].class);
        let mut callers = classes
            .skip_while(|class| *class != subject)
            .skip_while(|class| symbols.strings[*class].starts_with(LOCKS));
        (state, callers.next().unwrap_or(subject))
    }

    fn refine(&mut self, state: State, is_timed: bool, sites: &Sites) -> State {
        if !matches!(state, UNSURE | State::Waiting) {
            return state;
        }
        let stack = self.resolved.stack;
        let wait = *self.wait.get_or_insert_with(|| match sites.is_native_only(stack) {
            true => Some(State::Waiting),
            false => waits::classify(sites.of(stack).map(|(_, role)| role)),
        });
        match (state, wait) {
            (UNSURE, None) => State::Running,
            // The call's own event counts this time already.
            (State::Waiting, Some(State::Io)) if is_timed => State::Waiting,
            _ => wait.unwrap_or(state),
        }
    }
}

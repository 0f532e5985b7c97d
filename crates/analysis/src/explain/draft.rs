//! A finding as a rule writes it, before it has a rank.

use jetlag_profile::{JvmId, Kind, Origin, StackId, ThreadId, Track, names};

use super::blame::MethodCost;
use super::context::Context;
use crate::base::Tally;
use crate::base::stack_facts::StackFacts;
use crate::format;
use crate::views::{Finding, FindingFrame, FindingKind, FindingLink, Trust};

/// Of one kind. Further ones are in the view that the first links to.
pub const MOST_FINDINGS: usize = 3;
const MOST_FRAMES: usize = 64;

pub struct Draft {
    pub finding: Finding,
    /// The kinds that it brings about, and where.
    pub effects: Vec<(FindingKind, Reach)>,
    /// Of its stack.
    pub facts: StackFacts,
    /// Empty for a finding that is of no thread.
    pub threads: Tally<ThreadId>,
    pub wait: Option<Wait>,
    /// Its cost sums all that its method calls, and so includes that of any finding there.
    pub is_a_sum: bool,
}

/// What some waits are for, which says whether another finding may be the same time again.
#[derive(Clone, Copy, PartialEq)]
pub enum Wait {
    Time,
    Thread,
    /// The other end may be a thread of this JVM.
    Loopback,
}

#[derive(Clone, Copy)]
pub enum Reach {
    Anywhere,
    /// In its own method, or in what that calls.
    Within,
    /// The same, or in the method that calls it, and only up to this cost.
    Around {
        most_ns: u64,
    },
    /// In any method, at a cost that is near its own.
    Alike,
}

impl Draft {
    /// The title gets ` in METHOD` once someone is blamed.
    pub fn new(kind: FindingKind, title: &str, cost_ns: u64, link: FindingLink) -> Self {
        let finding = Finding {
            kind,
            title: title.to_owned(),
            method: None,
            line: None,
            stack: Vec::new(),
            target: None,
            cost_ns,
            detail: String::new(),
            trust: Trust::High,
            basis: String::new(),
            advice: String::new(),
            link,
            caused_by: None,
        };
        Self {
            finding,
            effects: Vec::new(),
            facts: StackFacts::default(),
            threads: Tally::default(),
            wait: None,
            is_a_sum: false,
        }
    }

    /// For a finding whose cost is the time in one method.
    pub fn of(context: &Context, kind: FindingKind, title: &str, cost: &MethodCost) -> Self {
        Self::new(kind, title, cost.weight, link_to(cost.track)).blaming(context, cost)
    }

    /// It also says what the evidence for that method is.
    pub fn blaming(mut self, context: &Context, cost: &MethodCost) -> Self {
        self.threads = cost.threads.clone();
        let noun =
            if cost.is_timed || cost.track == Track::Kind(Kind::Exception) { "event" } else { "sample" };
        let basis = format!("{} from {}.", format::counted(cost.count, noun), cost.source);
        let trust = match cost.count {
            _ if cost.is_timed => Trust::High,
            ..10 => Trust::Low,
            10..50 => Trust::Medium,
            _ => Trust::High,
        };
        self.at_stack(context, cost.stack()).in_jvm(context, cost.worst(context).0).trust(trust, &basis)
    }

    pub fn at_stack(mut self, context: &Context, stack: StackId) -> Self {
        let (symbols, facts) = (&context.profile.symbols, context.stacks.of(stack));
        self.facts = facts;
        let Some(own) = facts.frame.map(|frame| symbols.frames[frame]) else { return self };
        let frames = context.profile.stacks.walk(stack).map(|frame| symbols.frames[frame]).filter(|frame| {
            let (class, name) = symbols.java_parts(frame.method);
            symbols.methods[frame.method].origin == Origin::Java && !names::is_plumbing(class, name)
        });
        let known = |line: u32| Some(line).filter(|line| *line > 0);
        let frames = frames.map(|frame| FindingFrame {
            method: context.categories.named(frame.method),
            line: known(frame.line),
        });
        let draft = self.at(context.analyzer.method_name(own.method), known(own.line), frames.collect());
        if facts.is_application {
            return draft;
        }
        draft.trust(
            Trust::Medium,
            "The stack has no application frame. It may be cut short, or `--app` may be needed.",
        )
    }

    pub fn at(mut self, method: &str, line: Option<u32>, mut stack: Vec<FindingFrame>) -> Self {
        let own = stack.iter().position(|frame| frame.method.name == method).unwrap_or(0);
        stack.truncate(own + MOST_FRAMES);
        let finding = &mut self.finding;
        finding.title = format!("{} in {}", finding.title, short(method));
        (finding.method, finding.line, finding.stack) = (Some(method.to_owned()), line, stack);
        self
    }

    pub fn in_jvm(mut self, context: &Context, jvm: JvmId) -> Self {
        self.finding.target = context.profile.target_of(jvm);
        self
    }

    pub fn detail(mut self, sentence: impl AsRef<str>) -> Self {
        append(&mut self.finding.detail, sentence.as_ref());
        self
    }

    /// It is trusted no more than `most`, for this reason.
    pub fn trust(mut self, most: Trust, reason: &str) -> Self {
        self.finding.trust = self.finding.trust.min(most);
        append(&mut self.finding.basis, reason);
        self
    }

    pub fn advice(mut self, sentence: &str) -> Self {
        append(&mut self.finding.advice, sentence);
        self
    }

    pub fn causes(mut self, kinds: &[FindingKind], reach: Reach) -> Self {
        self.effects.extend(kinds.iter().map(|kind| (*kind, reach)));
        self
    }

    pub fn waiting_for(self, wait: Option<Wait>) -> Self {
        Self { wait, ..self }
    }

    /// Applies `change` when there is something to apply it with.
    pub fn with<T>(self, value: Option<T>, change: impl FnOnce(Self, T) -> Self) -> Self {
        match value {
            Some(value) => change(self, value),
            None => self,
        }
    }
}

fn append(text: &mut String, sentence: &str) {
    *text = format!("{text} {sentence}").trim().to_owned();
}

pub fn link_to(track: Track) -> FindingLink {
    match track {
        Track::Kind(kind) => FindingLink::Profile { kind },
        _ => FindingLink::Threads,
    }
}

/// `Class.method`.
pub fn short(method: &str) -> &str {
    method.rmatch_indices('.').nth(1).map_or(method, |(dot, _)| &method[dot + 1..])
}

//! Weight that only moved between methods that share a compiled frame.
//!
//! The JIT inlines differently in each run, and within a compiled method the JVM may name any of the methods that went
//! into it. So what one of them gains while the others lose it is no change.

use std::collections::BTreeSet;

use hashbrown::{HashMap, HashSet};
use jetlag_profile::{FrameType, Kind};

use super::chance::{RISK, critical};
use super::estimate::{Estimate, Mass};
use super::measured::Measured;
use super::parts::{Owner, Part};

/// Other kinds come from calls, whose place in the code the JVM knows exactly.
pub fn can_move(kind: Kind) -> bool {
    matches!(kind, Kind::Cpu | Kind::Wall)
}

/// Positions among the parts.
#[derive(Default)]
struct CompiledFrame {
    inside: HashSet<usize>,
    /// What it called, with the share of those calls on each side.
    called: HashMap<usize, [f64; 2]>,
}

/// In the order of the parts.
pub struct Inlining {
    /// The others that each may be taken for.
    pub mates: Vec<BTreeSet<usize>>,
    /// The share that each may have gained or lost with calls that one side made and the other inlined.
    pub strayed: Vec<f64>,
}

pub fn find(sides: &[Measured; 2], owner: Owner, parts: &[Part]) -> Inlining {
    let mut frames: HashMap<&str, CompiledFrame> = HashMap::new();
    for (index, side) in sides.iter().enumerate().filter(|(_, side)| can_move(side.side.scope.kind)) {
        let (analyzer, profile, owner) = (side.analyzer, side.analyzer.profile(), owner.by_node(side));
        // The recorders of JDK 8 and 11 call inlined frames compiled.
        let marks_inlining =
            profile.symbols.frames.iter().any(|(_, frame)| frame.frame_type == FrameType::Inlined);
        for (stack, weight) in &side.stacks {
            let method = owner(side.weights.tree.node_of(*stack));
            let Ok(part) = parts.binary_search_by_key(&analyzer.method_name(method), |part| part.name) else {
                continue;
            };
            let path = profile.stacks.walk(*stack).map(|frame| profile.symbols.frames[frame]);
            let mut real = path
                .skip_while(|frame| analyzer.namesake(frame.method) != method)
                .filter(|frame| frame.frame_type != FrameType::Inlined);
            let Some(own) = real.next() else { continue };
            frames.entry(analyzer.method_name(own.method)).or_default().inside.insert(part);
            if let Some(caller) = real.next() {
                let CompiledFrame { inside, called } =
                    frames.entry(analyzer.method_name(caller.method)).or_default();
                if !marks_inlining && own.frame_type == FrameType::Compiled {
                    inside.insert(part);
                } else {
                    called.entry(part).or_default()[index] += side.share(*weight);
                }
            }
        }
    }
    // The compiler numbers a method's lambdas anew in each build, so they too are taken for each other.
    for (index, part) in parts.iter().enumerate().filter(|(_, part)| part.name.contains(".lambda$")) {
        let stem = part.name.trim_end_matches(|last: char| last.is_ascii_digit());
        frames.entry(stem).or_default().inside.insert(index);
    }

    let (mut mates, mut strayed) = (vec![BTreeSet::new(); parts.len()], vec![0f64; parts.len()]);
    for (name, CompiledFrame { inside, called }) in &frames {
        // Where most of the calls are gone, the callee may have been inlined, and the JVM may never name it.
        let has_lost_calls = |shares: &[f64; 2]| shares[0].min(shares[1]) < shares[0].max(shares[1]) / 2.0;
        let hidden =
            Vec::from_iter(called.iter().filter(|(_, shares)| has_lost_calls(shares)).map(|(part, _)| part));
        if let Ok(caller) = parts.binary_search_by_key(name, |part| part.name) {
            // A callee that is new or gone was not inlined: it is a change.
            for callee in hidden.iter().filter(|callee| ***callee != caller && inside.contains(**callee)) {
                let lost = (called[*callee][0] - called[*callee][1]).abs();
                [caller, **callee].into_iter().for_each(|part| strayed[part] = strayed[part].max(lost));
            }
        }
        for one in inside {
            for other in inside.iter().chain(hidden.iter().copied()).filter(|other| *other != one) {
                mates[*one].insert(*other);
                mates[*other].insert(*one);
            }
        }
    }
    Inlining { mates, strayed }
}

/// As much of `change` as its mates make up for: those that changed the other way, or all of them together if their
/// sum did. Each mate comes with whether it is unchanged. `estimate` must not rest on the method itself.
pub fn moved(
    change: f64,
    mates: impl Iterator<Item = (Mass, bool)>,
    estimate: impl Fn(&Mass) -> Estimate,
) -> f64 {
    let (mut together, mut apart) = (Mass::default(), 0.0);
    for (mass, is_unchanged) in mates {
        together = together + mass;
        if !is_unchanged {
            apart += (-estimate(&mass).change * change.signum()).max(0.0);
        }
    }
    let together = estimate(&together);
    let is_clear = -together.score() * change.signum() > critical(RISK);
    apart.max(if is_clear { together.change.abs() } else { 0.0 }).min(change.abs()).copysign(change)
}

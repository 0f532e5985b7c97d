//! The frames that a view mode shows.

use jetlag_profile::{
    Frame, FrameId, FrameType, Id, Marker, MethodId, Origin, Profile, StackId, Symbols, names,
};

use super::Analyzer;
use crate::request::{Selection, ViewMode};

/// Which frames are shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct FrameRule {
    mode: ViewMode,
    keeps_native_callees: bool,
    folds_inlined: bool,
}

impl FrameRule {
    pub fn new(selection: &Selection, symbols: &Symbols) -> Self {
        let has_native =
            symbols.methods.iter().any(|(_, method)| !matches!(method.origin, Origin::Java | Origin::Marker));
        // Rules that show the same frames share a tree.
        let (mode, keeps_native_callees) = match selection.view {
            ViewMode::Machine => (ViewMode::Machine, true),
            mode if has_native => (mode, selection.native),
            _ => (ViewMode::User, false),
        };
        Self { mode, keeps_native_callees, folds_inlined: selection.fold_inlined }
    }

    /// `is_called_by_java` says whether there is a Java frame between this one and the root.
    pub fn shows(self, frame: FrameFacts, is_called_by_java: bool) -> bool {
        match frame.origin {
            _ if self.folds_inlined && frame.frame_type == FrameType::Inlined => false,
            // A lambda's hidden class may be the compiled method that its body is folded into.
            Origin::Java if self.folds_inlined && frame.frame_type == FrameType::Compiled => true,
            _ if self.mode == ViewMode::Machine => true,
            Origin::Java => !frame.is_plumbing,
            Origin::Marker => true,
            Origin::Jvm | Origin::Native | Origin::Kernel => self.keeps_native_callees && is_called_by_java,
        }
    }

    pub fn shows_without_java(self, frame: FrameFacts) -> bool {
        match frame.origin {
            _ if self.keeps_native_callees => true,
            Origin::Jvm | Origin::Native => self.mode == ViewMode::Expert,
            Origin::Kernel => false,
            Origin::Java | Origin::Marker => true,
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct FrameFacts {
    pub method: MethodId,
    pub origin: Origin,
    is_plumbing: bool,
    frame_type: FrameType,
}

impl FrameFacts {
    pub fn by_frame(analyzer: &Analyzer) -> &[Self] {
        let symbols = &analyzer.profile().symbols;
        analyzer.frame_facts.get_or_init(|| {
            let methods = symbols.methods.iter().map(|(id, method)| {
                let (class, name) = symbols.java_parts(id);
                Self {
                    method: analyzer.namesake(id),
                    origin: method.origin,
                    is_plumbing: names::is_plumbing(class, name),
                    frame_type: FrameType::Unknown,
                }
            });
            let methods: Vec<Self> = methods.collect();
            symbols
                .frames
                .iter()
                .map(|(_, frame)| Self { frame_type: frame.frame_type, ..methods[frame.method.index()] })
                .collect()
        })
    }
}

/// Reads single stacks, for the views that keep lines or events apart and so have no use for a call tree.
pub(crate) struct StackReader<'a> {
    profile: &'a Profile,
    facts: &'a [FrameFacts],
    rule: FrameRule,
    /// Frames that are not Java's, and wait to learn whether Java code called them.
    undecided: Vec<FrameId>,
    shown: Vec<Frame>,
}

impl<'a> StackReader<'a> {
    pub fn new(analyzer: &'a Analyzer, selection: &Selection) -> Self {
        let (profile, facts) = (analyzer.profile(), FrameFacts::by_frame(analyzer));
        let rule = FrameRule::new(selection, &profile.symbols);
        Self { profile, facts, rule, undecided: Vec::new(), shown: Vec::new() }
    }

    /// At most `depth` frames, from the leaf. There is always one.
    pub fn read(&mut self, stack: StackId, depth: usize) -> &[Frame] {
        let Self { profile, facts, rule, undecided, shown } = self;
        let frame = |id: FrameId| Frame { method: facts[id.index()].method, ..profile.symbols.frames[id] };
        let mut has_java = false;
        shown.clear();
        for id in profile.stacks.walk(stack) {
            undecided.push(id);
            if facts[id.index()].origin == Origin::Java {
                has_java = true;
                shown.extend(undecided.drain(..).filter(|id| rule.shows(facts[id.index()], true)).map(frame));
                if shown.len() >= depth {
                    break;
                }
            }
        }
        let outermost = undecided.drain(..).filter(|id| match facts[id.index()] {
            facts if has_java => rule.shows(facts, false),
            facts => rule.shows_without_java(facts),
        });
        shown.extend(outermost.map(frame));
        shown.truncate(depth);
        if shown.is_empty() {
            shown.push(Frame {
                method: Marker::NoJavaFrames.method(),
                line: 0,
                frame_type: FrameType::Unknown,
            });
        }
        shown
    }
}

//! Which stacks hold a named method, class or package. It serves filters and colours alike.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, PoisonError};

use jetlag_profile::{Id, MethodId, StackId};

use super::{Analyzer, group_name};
use crate::request::{Grouping, MAX_NAMES, RequestError};

/// Bit `i` is set for the name at index `i`.
pub(crate) type Marks = u8;

const _: () = assert!(MAX_NAMES == Marks::BITS as usize);

/// A page asks with its filters, its colours and perhaps a class's source.
const REMEMBERED: usize = 4;

/// The marks of the last few lists of names, since each takes a pass over every stack.
pub(crate) type RecentMarks = Mutex<VecDeque<(Vec<String>, StackMarks)>>;

/// Whether `name` is `method`, or a class, outer class or package that it lies in.
pub(crate) fn covers(name: &str, method: &str) -> bool {
    let rest = method.strip_prefix(name);
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '$']) || rest.starts_with("::"))
}

/// Also knows the names that the tables give to libraries and to the default package.
pub(crate) fn marks_of(analyzer: &Analyzer, names: &[String], method: MethodId) -> Marks {
    let groups = [Grouping::Class, Grouping::Package].map(|grouping| group_name(analyzer, method, grouping));
    let holds = |name: &String| covers(name, analyzer.method_name(method)) || groups.contains(&name.as_str());
    names.iter().rev().fold(0, |marks, name| marks << 1 | Marks::from(holds(name)))
}

/// Frames count whether or not the view mode shows them.
#[derive(Clone, Default)]
pub(crate) struct StackMarks {
    /// Empty when there are no names.
    by_stack: Arc<[Marks]>,
    all: Marks,
}

impl StackMarks {
    pub fn new(analyzer: &Analyzer, names: &[String]) -> Result<Self, RequestError> {
        match names.len() {
            0 => return Ok(Self::default()),
            1..=MAX_NAMES => {}
            _ => return Err(RequestError::TooManyNames),
        }
        let mut recent = analyzer.recent_marks.lock().unwrap_or_else(PoisonError::into_inner);
        let known = recent.iter().position(|(known, _)| known == names).and_then(|at| recent.remove(at));
        let marks = known.map_or_else(|| Self::compute(analyzer, names), |(_, marks)| marks);
        recent.push_front((names.to_vec(), marks.clone()));
        recent.truncate(REMEMBERED);
        Ok(marks)
    }

    fn compute(analyzer: &Analyzer, names: &[String]) -> Self {
        let profile = analyzer.profile();
        let by_method: Vec<Marks> = analyzer.methods().map(|(id, _)| marks_of(analyzer, names, id)).collect();
        let by_frame: Vec<Marks> =
            profile.symbols.frames.iter().map(|(_, frame)| by_method[frame.method.index()]).collect();
        let mut by_stack = vec![0; profile.stacks.node_count()];
        for (index, (parent, frame)) in (1..).zip(profile.stacks.nodes()) {
            by_stack[index] = by_stack[parent.index()] | by_frame[frame.index()];
        }
        Self { by_stack: by_stack.into(), all: Marks::MAX >> (MAX_NAMES - names.len()) }
    }

    pub fn is_empty(&self) -> bool {
        self.all == 0
    }

    /// Whether no stack at all holds one of the names.
    pub fn has_unknown_name(&self) -> bool {
        self.by_stack.iter().fold(0, |seen, marks| seen | marks) != self.all
    }

    #[inline]
    pub fn of(&self, stack: StackId) -> Marks {
        self.by_stack.get(stack.index()).copied().unwrap_or(0)
    }

    #[inline]
    pub fn has_all(&self, stack: StackId) -> bool {
        self.of(stack) == self.all
    }
}

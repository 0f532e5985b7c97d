//! Turns a dump's stacks and locks into their views.

use jetlag_profile::names;

use super::dump::{Lock, LockId, Thread};
use crate::base::idle::{IdleRule, own_loops};
use crate::base::{Categories, ThreadFilter, covers};
use crate::request::{Selection, ViewMode};
use crate::views::{AwaitedLock, Category, DumpFrame};

impl Thread<'_> {
    pub fn is_idle(&self, rule: &IdleRule) -> bool {
        let is_in_java = self.frames.first().is_some_and(|leaf| !leaf.is_native());
        !self.is_blocked() && self.carries.is_none() && rule.is_idle(borrowed(&self.methods()), is_in_java)
    }

    pub fn keeps_the_jvm_alive(&self) -> bool {
        !self.is_blocked() && own_loops::keeps_the_jvm_alive(&self.name, borrowed(&self.methods()))
    }

    /// Each frame's class and method.
    fn methods(&self) -> Vec<(String, &str)> {
        self.frames.iter().map(|frame| (frame.class_name(), frame.method)).collect()
    }

    pub fn is_selected(&self, filter: &ThreadFilter, selection: &Selection) -> bool {
        let holds = |name: &String| {
            self.frames.iter().any(|frame| covers(name, &format!("{}.{}", frame.class_name(), frame.method)))
        };
        filter.takes_name(&self.name) && selection.contains.iter().all(holds)
    }
}

fn borrowed<'a>(methods: &'a [(String, &'a str)]) -> impl Iterator<Item = (&'a str, &'a str)> + Clone {
    methods.iter().map(|(class, method)| (class.as_str(), *method))
}

pub fn frames(thread: &Thread, categories: &Categories, mode: ViewMode) -> Vec<DumpFrame> {
    let frames = thread.frames.iter().filter_map(|frame| {
        let class = frame.class_name();
        let is_hidden =
            mode == ViewMode::User && frame.remarks.is_empty() && names::is_plumbing(&class, frame.method);
        (!is_hidden).then(|| {
            let method = format!("{class}.{}", frame.method);
            DumpFrame {
                category: categories.of_java(&class, &method),
                method,
                location: frame.location.to_owned(),
                locks: frame.remarks.iter().map(|remark| remark.replace("  <", " <")).collect(),
            }
        })
    });
    frames.collect()
}

/// The innermost application frame, or else the leaf.
pub fn responsible_method(frames: &[DumpFrame]) -> Option<String> {
    let frame = frames.iter().find(|frame| frame.category == Category::Application).or(frames.first());
    frame.map(|frame| frame.method.clone())
}

pub fn lock(lock: Lock) -> AwaitedLock {
    let (class, address) = match (lock.id, lock.class.strip_prefix("java.lang.Class for ")) {
        (LockId::Initialization(class), _) => {
            (format!("{} (class initialization)", names::class_name(class)), "")
        }
        (LockId::Monitor(address), Some(class)) => (format!("{}.class", names::class_name(class)), address),
        (LockId::Monitor(address) | LockId::Synchronizer(address), _) => {
            (names::class_name(lock.class), address)
        }
    };
    AwaitedLock { kind: lock.kind(), class, address: address.to_owned() }
}

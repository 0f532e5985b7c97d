//! A profile, with the indexes that views share.

use std::any::Any;
use std::hash::Hash;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use hashbrown::HashMap;
use jetlag_profile::{Id, Kind, MethodId, Profile, TimeRange};

use super::{CallTree, FrameFacts, FrameRule, RecentMarks};
use crate::request::{RequestError, Selection};

/// Values that are built on first use. A request for one key does not wait for another key's.
pub(crate) struct Memo<K, V>(Mutex<HashMap<K, Arc<OnceLock<Arc<V>>>>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Eq + Hash, V> Memo<K, V> {
    pub fn get(&self, key: K, build: impl FnOnce() -> V) -> Arc<V> {
        let slot = self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_default().clone();
        slot.get_or_init(|| Arc::new(build())).clone()
    }
}

/// Holds one view's own index, whose type this module need not know.
#[derive(Default)]
pub(crate) struct ViewIndex(OnceLock<Box<dyn Any + Send + Sync>>);

impl ViewIndex {
    pub fn get<T: Any + Send + Sync>(&self, build: impl FnOnce() -> T) -> &T {
        self.0.get_or_init(|| Box::new(build())).downcast_ref().expect("only one view uses each index")
    }
}

/// The indexes change no result, only how soon it comes.
pub struct Analyzer {
    profile: Profile,
    method_names: Vec<String>,
    /// The first method with each one's name. One native symbol may be in several libraries.
    namesakes: Vec<MethodId>,
    trees: Memo<(Kind, FrameRule), CallTree>,
    pub(crate) frame_facts: OnceLock<Vec<FrameFacts>>,
    pub(crate) recent_marks: RecentMarks,
    pub(crate) lanes: ViewIndex,
    pub(crate) forests: ViewIndex,
}

impl Analyzer {
    pub fn new(mut profile: Profile) -> Self {
        super::idle::mark(&mut profile);
        let symbols = &profile.symbols;
        let method_names: Vec<String> =
            symbols.methods.iter().map(|(id, _)| symbols.method_name(id)).collect();
        let mut first: HashMap<&str, MethodId> = HashMap::new();
        let namesakes =
            symbols.methods.iter().map(|(id, _)| *first.entry(&method_names[id.index()]).or_insert(id));
        let namesakes: Vec<MethodId> = namesakes.collect();
        drop(first);
        let (trees, frame_facts, recent_marks, lanes, forests) = Default::default();
        Self { namesakes, method_names, profile, trees, frame_facts, recent_marks, lanes, forests }
    }

    pub fn profile(&self) -> &Profile {
        &self.profile
    }

    pub(crate) fn range(&self, selection: &Selection) -> Result<TimeRange, RequestError> {
        selection.range(self.profile.range().start)
    }

    pub(crate) fn method_name(&self, method: MethodId) -> &str {
        &self.method_names[method.index()]
    }

    pub(crate) fn methods(&self) -> impl ExactSizeIterator<Item = (MethodId, &str)> {
        self.method_names.iter().enumerate().map(|(index, name)| (MethodId::from_index(index), name.as_str()))
    }

    pub(crate) fn namesake(&self, method: MethodId) -> MethodId {
        self.namesakes[method.index()]
    }

    /// Builds the index that a view of this selection needs, so that the view comes sooner.
    pub fn warm_up(&self, selection: &Selection) {
        self.tree(selection.kind, selection);
    }

    pub(crate) fn tree(&self, kind: Kind, selection: &Selection) -> Arc<CallTree> {
        let rule = FrameRule::new(selection, &self.profile.symbols);
        self.trees.get((kind, rule), || CallTree::build(self, kind, rule))
    }
}

//! Stack paths in a form that is short enough for a URL, and the same in every profile.

use jetlag_profile::MethodId;

use super::{Analyzer, CallTree, Node};

/// FNV-1a of a method's name. Only siblings need to be told apart, and links must outlive releases.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct MethodKey(u32);

impl MethodKey {
    pub fn of(analyzer: &Analyzer, method: MethodId) -> Self {
        Self::named(analyzer.method_name(method))
    }

    pub fn named(method: &str) -> Self {
        let step = |hash: u32, byte: u8| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
        Self(method.bytes().fold(0x811c_9dc5, step))
    }
}

impl std::fmt::Display for MethodKey {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{:x}", self.0)
    }
}

/// A step that is no key is None, and matches no method.
pub(crate) fn parse(path: Option<&str>) -> impl Iterator<Item = Option<MethodKey>> {
    path.unwrap_or("").split_terminator('.').map(|step| u32::from_str_radix(step, 16).ok().map(MethodKey))
}

/// FNV-1a, for keys that stand in links and must differ among many.
pub(crate) fn stable_hash(bytes: impl Iterator<Item = u8>) -> u64 {
    bytes.fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3))
}

/// The node that `path` leads to from the root.
pub(crate) fn find(analyzer: &Analyzer, tree: &CallTree, path: Option<&str>) -> Option<Node> {
    parse(path).try_fold(Node::ROOT, |node, key| {
        tree.children(node).find(|child| Some(MethodKey::of(analyzer, tree.method(*child))) == key)
    })
}

pub(crate) fn path_to(analyzer: &Analyzer, tree: &CallTree, node: Node) -> String {
    let mut keys: Vec<String> =
        tree.ancestors(node).map(|node| MethodKey::of(analyzer, tree.method(node)).to_string()).collect();
    keys.reverse();
    keys.join(".")
}

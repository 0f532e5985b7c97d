//! From the ids of a stored dictionary to those of an answer.

use hashbrown::HashMap;
use jetlag_profile::{
    Dictionary, Id, JvmId, Marker, Method, Origin, Renumbering, StackId, StringId, Thread, ThreadId,
};

use crate::format::deltas::Tables;
use crate::request::{Grain, Request, TargetId};
use crate::summing;

/// Takes into `whole` the symbols, the threads of the request's targets, and the stacks that are `used`.
pub fn renumbering(
    whole: &mut Dictionary,
    tables: &Tables,
    used: impl Iterator<Item = StackId>,
    request: &Request,
    grain: Grain,
) -> Renumbering {
    let (mut ids, frames) = whole.absorb_symbols(&tables.symbols, request.query.detail);
    let jvms: HashMap<TargetId, JvmId> = request.jvms().collect();
    let threads = tables.threads.iter().map(|(target, name, thread)| match jvms.get(target) {
        Some(&jvm) => whole.threads.intern(Thread { jvm, name: whole.symbols.string(name), ..*thread }),
        None => ThreadId::default(),
    });
    ids.threads = threads.collect();
    if grain.is_outline() {
        let java = whole.symbols.methods.intern(Method {
            class: StringId::EMPTY,
            name: StringId::EMPTY,
            origin: Origin::Java,
        });
        ids.stacks = vec![StackId::ROOT; 2];
        for (has_java, method) in [(false, Marker::NoJavaFrames.method()), (true, java)] {
            let frame = whole.symbols.plain_frame(method);
            ids.stacks[summing::outline_stack(has_java).index()] = whole.stacks.child(StackId::ROOT, frame);
        }
        return ids;
    }
    let mut is_used = vec![false; tables.stacks.node_count()];
    for stack in used {
        for node in tables.stacks.ancestors(stack) {
            if std::mem::replace(&mut is_used[node.index()], true) {
                break;
            }
        }
    }
    ids.stacks = whole.absorb_stacks(&tables.stacks, &frames, |node| is_used[node]);
    ids
}

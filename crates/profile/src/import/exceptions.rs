//! The JVM writes an exception's event from inside its constructors, and an `Error`'s twice.

use hashbrown::HashMap;

use crate::ids::{StackId, StringId};
use crate::profile::Profile;
use crate::sample::Sample;
use crate::source::SourceType;

/// Leaves one row for each exception, whose stack ends at the code that created it.
pub fn move_to_creators(profile: &mut Profile) {
    let mut series = std::mem::take(&mut profile.series);
    for series in series.iter_mut().filter(|series| series.source.source_type == SourceType::ExceptionEvents)
    {
        let mut creators: HashMap<(StackId, StringId), Option<StackId>> = HashMap::new();
        let moved = series.samples.iter().filter_map(|row| {
            let class = profile.attributes_of(&row).subject;
            let stack =
                creators.entry((row.stack, class)).or_insert_with(|| creator(profile, row.stack, class));
            Some(Sample { stack: (*stack)?, ..row })
        });
        series.samples = moved.collect();
    }
    profile.series = series;
}

/// None for an `Error`'s second event.
fn creator(Profile { stacks, symbols, .. }: &Profile, stack: StackId, class: StringId) -> Option<StackId> {
    let method = |node: &StackId| symbols.java_parts(symbols.frames[stacks.item(*node)].method);
    if method(&stack) == ("java.lang.Error", "<init>") {
        return None;
    }
    let is_own = |node: &StackId| method(node).0 == &*symbols.strings[class];
    let constructors = stacks.ancestors(stack).take_while(|node| method(node).1 == "<init>");
    let outermost = constructors.skip_while(|node| !is_own(node)).take_while(is_own).last();
    Some(outermost.map(|node| stacks.parent(node)).filter(|caller| *caller != StackId::ROOT).unwrap_or(stack))
}

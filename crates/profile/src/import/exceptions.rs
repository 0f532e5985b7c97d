//! An exception is recorded from inside its constructors. The JDK's recorder also writes an `Error`'s event twice.

use hashbrown::HashMap;

use crate::ids::{StackId, StringId};
use crate::kinds::{Kind, Track};
use crate::profile::Profile;
use crate::sample::Sample;

/// Leaves one row for each exception, whose stack ends at the code that created it.
pub fn move_to_creators(profile: &mut Profile) {
    let mut series = std::mem::take(&mut profile.series);
    for series in series.iter_mut().filter(|series| series.track == Track::Kind(Kind::Exception)) {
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
    let stack = stacks.ancestors(stack).find(|node| method(node).1 != "fillInStackTrace").unwrap_or(stack);
    let is_own = |node: &StackId| method(node).0 == &*symbols.strings[class];
    let constructors = stacks.ancestors(stack).take_while(|node| method(node).1 == "<init>");
    let outermost = constructors.skip_while(|node| !is_own(node)).take_while(is_own).last();
    Some(outermost.map(|node| stacks.parent(node)).filter(|caller| *caller != StackId::ROOT).unwrap_or(stack))
}

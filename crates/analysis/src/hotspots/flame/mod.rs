//! The flame graph in either direction, from the roots, the leaves or one method.

mod graph;

use jetlag_profile::{Detail, Id, MethodId, Track};
use regex::RegexBuilder;

pub(crate) use self::graph::Sizes;
use self::graph::{Graph, weight_of};
use crate::base::focus::{self, MethodKey};
use crate::base::{Analyzer, Categories, Needs, Selected, View, Weights, group_name, samples_query};
use crate::fidelity;
use crate::request::{FlameOptions, Grouping, RequestError, Selection};
use crate::views::{Category, Flame, FlameMethod};

const NARROW_FRAMES: &str = "[narrow frames]";
const NO_SAMPLE: &str = "[no sample]";

/// A graph with no more blocks than this is sent whole.
const SMALL_GRAPH: usize = 10_000;

/// Deep stacks can give more at any resolution, which is then lowered.
const MAX_BLOCKS: usize = 150_000;

pub const FLAME: View<FlameOptions, Flame> = View {
    name: "flame",
    compute: flame,
    needs: |selection, options| {
        Needs::totals(match options.missing {
            true => fidelity::fidelity_query(selection.kind),
            false => samples_query(selection.kind, Detail::Methods),
        })
    },
};

pub fn flame(
    analyzer: &Analyzer,
    selection: &Selection,
    options: &FlameOptions,
) -> Result<Flame, RequestError> {
    let selected = Selected::new(analyzer, Track::Kind(selection.kind), selection)?;
    let (weights, scope) = Weights::new(analyzer, selection, &selected, selection.kind, None);
    let graph = Graph { analyzer, weights: &weights, direction: options.direction };
    let mut members = graph.base(options.method.as_deref());
    let root = weight_of(&members);

    let mut path: Vec<MethodId> = Vec::new();
    for key in focus::parse(options.focus.as_deref()) {
        if !path.is_empty() {
            members = graph.step(&members);
        }
        let found = graph
            .blocks(members)
            .into_iter()
            .find(|block| Some(MethodKey::of(analyzer, block.method)) == key);
        let Some(block) = found else {
            let (methods, focus, blocks, missing) = Default::default();
            return Ok(Flame {
                scope,
                methods,
                root,
                missing,
                focus,
                focus_missing: true,
                blocks,
                matched: None,
            });
        };
        path.push(block.method);
        members = block.members;
    }

    let width = weight_of(&members);
    let mut narrowest = width / u64::from(options.resolution.unwrap_or(2_000).max(1));
    let mut drawn = graph.draw(&path, &members, 0, SMALL_GRAPH);
    let drawn = loop {
        match drawn {
            Some(drawn) => break drawn,
            None => drawn = graph.draw(&path, &members, narrowest, MAX_BLOCKS),
        }
        narrowest = narrowest.saturating_mul(2).max(1);
    };

    let matches = options
        .search
        .as_deref()
        .filter(|search| !search.is_empty())
        .map(|search| matching(analyzer, search));
    let matched = matches.as_ref().map(|matches| {
        if path.iter().any(|method| matches[method.index()]) {
            width
        } else {
            graph.matched(&members, matches)
        }
    });
    let categories = Categories::new(analyzer, selection);
    let methods = drawn
        .methods
        .iter()
        .map(|method| describe(analyzer, &categories, *method, matches.as_deref()))
        .collect();
    let focus = drawn.blocks.method[..path.len()].to_vec();
    let mut flame = Flame {
        scope,
        methods,
        root,
        missing: 0,
        focus,
        focus_missing: false,
        blocks: drawn.blocks,
        matched,
    };
    if options.missing && path.is_empty() && options.method.is_none() {
        flame.missing = fidelity::undrawn_time(analyzer, selection, &mut flame.scope)?;
    }
    if flame.missing > 0 {
        flame.root = root.saturating_add(flame.missing);
        flame.blocks.push(flame.methods.len() as u32, 0, Sizes { total: flame.missing, ..Sizes::default() });
        let [name, class, package] = [NO_SAMPLE; 3].map(str::to_owned);
        flame.methods.push(FlameMethod {
            name,
            class,
            package,
            ..describe(analyzer, &categories, None, None)
        });
    }
    Ok(flame)
}

fn matching(analyzer: &Analyzer, search: &str) -> Vec<bool> {
    let pattern = RegexBuilder::new(search).case_insensitive(true).build().ok();
    let text = search.to_lowercase();
    // Names are full of `$`, `[` and `(`, so a pasted one must match itself even where it is a valid pattern.
    let is_match = |name: &str| {
        pattern.as_ref().is_some_and(|pattern| pattern.is_match(name)) || name.to_lowercase().contains(&text)
    };
    analyzer.methods().map(|(_, name)| is_match(name)).collect()
}

pub(crate) fn describe(
    analyzer: &Analyzer,
    categories: &Categories,
    method: Option<MethodId>,
    matches: Option<&[bool]>,
) -> FlameMethod {
    let name = |grouping: Grouping| {
        method.map_or(NARROW_FRAMES, |method| group_name(analyzer, method, grouping)).to_owned()
    };
    FlameMethod {
        name: name(Grouping::Method),
        class: name(Grouping::Class),
        package: name(Grouping::Package),
        category: method.map_or(Category::Marker, |method| categories.of(method)),
        key: method.map_or(String::new(), |method| MethodKey::of(analyzer, method).to_string()),
        matches_search: method.zip(matches).is_some_and(|(method, matches)| matches[method.index()]),
    }
}

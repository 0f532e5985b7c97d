//! Whose code each method is, and the guess at which is the application's.

use std::collections::BTreeSet;

use jetlag_profile::{Id, MethodId, Origin, Query, StringId, names};

use super::{Analyzer, CallTree, Needs, Node, View, libraries};
use crate::request::{Grouping, NoOptions, RequestError, Selection};
use crate::views::{ApplicationPackages, Category, MethodName};

pub const APPLICATION: View<NoOptions, ApplicationPackages> = View {
    name: "application",
    compute: |analyzer, selection, _| application(analyzer, selection),
    needs: |selection, _| Needs::totals(Query::kinds(&[selection.kind])),
};

/// The packages that the views treat as the application's.
pub fn application(analyzer: &Analyzer, selection: &Selection) -> Result<ApplicationPackages, RequestError> {
    let categories = Categories::new(analyzer, selection);
    if !categories.rule.is_guess {
        return Ok(ApplicationPackages { guessed: false, prefixes: categories.rule.prefixes });
    }
    let own = analyzer.methods().filter(|(method, _)| categories.of(*method) == Category::Application);
    let roots: BTreeSet<&str> =
        own.map(|(method, _)| root_package(analyzer.profile().symbols.java_parts(method).0)).collect();
    Ok(ApplicationPackages { guessed: true, prefixes: roots.into_iter().map(str::to_owned).collect() })
}

/// Tells whose code a frame is from its origin, class and name, for frames that may be in no sample.
pub fn categorizer<'a>(
    analyzer: &'a Analyzer,
    selection: &Selection,
) -> impl Fn(Origin, &str, &str) -> Category + use<'a> {
    let rule = Rule::new(analyzer, selection);
    move |origin, class, name| match origin {
        Origin::Java if rule.claims(name) => Category::Application,
        Origin::Java => rule.unclaimed(class),
        other => of_origin(other),
    }
}

/// The row of the table by `grouping` that a method belongs to.
pub(crate) fn group_name(analyzer: &Analyzer, id: MethodId, grouping: Grouping) -> &str {
    let symbols = &analyzer.profile().symbols;
    let (method, class) = (symbols.methods[id], &*symbols.strings[symbols.methods[id].class]);
    match (grouping, method.origin) {
        (Grouping::Method, _) | (_, Origin::Marker) => analyzer.method_name(id),
        (Grouping::Package, Origin::Java) => {
            class.rsplit_once('.').map_or("[default package]", |(package, _)| package)
        }
        (_, Origin::Kernel) => "[kernel]",
        (_, Origin::Jvm) if class.is_empty() => "[JVM]",
        _ if class.is_empty() => "[native]",
        _ => class,
    }
}

fn of_origin(origin: Origin) -> Category {
    match origin {
        Origin::Java => Category::Library,
        Origin::Jvm => Category::Jvm,
        Origin::Native => Category::Native,
        Origin::Kernel => Category::Kernel,
        Origin::Marker => Category::Marker,
    }
}

pub(crate) struct Categories<'a> {
    analyzer: &'a Analyzer,
    rule: Rule,
    by_method: Vec<Category>,
}

impl<'a> Categories<'a> {
    pub fn new(analyzer: &'a Analyzer, selection: &Selection) -> Self {
        let (rule, symbols) = (Rule::new(analyzer, selection), &analyzer.profile().symbols);
        let mut by_class: hashbrown::HashMap<StringId, Category> = hashbrown::HashMap::new();
        let by_method = symbols.methods.iter().map(|(id, method)| match method.origin {
            Origin::Java if rule.claims(analyzer.method_name(id)) => Category::Application,
            Origin::Java => *by_class
                .entry(method.class)
                .or_insert_with(|| rule.unclaimed(&symbols.strings[method.class])),
            other => of_origin(other),
        });
        Self { analyzer, by_method: by_method.collect(), rule }
    }

    #[inline]
    pub fn of(&self, method: MethodId) -> Category {
        self.by_method[method.index()]
    }

    /// For a Java method that may be in no sample, such as one in a thread dump.
    pub fn of_java(&self, class: &str, method_name: &str) -> Category {
        if self.rule.claims(method_name) { Category::Application } else { self.rule.unclaimed(class) }
    }

    pub fn named(&self, method: MethodId) -> MethodName {
        MethodName { name: self.analyzer.method_name(method).to_owned(), category: self.of(method) }
    }

    /// Gives, for a node, the innermost application method on its path, or else its own.
    pub fn responsible<'tree>(&self, tree: &'tree CallTree) -> impl Fn(Node) -> MethodId + use<'tree> {
        // A marker is never the application's, so the first can stand for "none".
        let none = MethodId::default();
        let innermost =
            tree.inherit(
                none,
                |outer, method| if self.of(method) == Category::Application { method } else { outer },
            );
        move |node| {
            Some(innermost[node.index()]).filter(|method| *method != none).unwrap_or(tree.method(node))
        }
    }
}

pub(super) struct Rule {
    prefixes: Vec<String>,
    is_guess: bool,
    /// Every JVM's main class names its owner, so that other owners' packages are libraries.
    knows_owner: bool,
}

impl Rule {
    fn new(analyzer: &Analyzer, selection: &Selection) -> Self {
        let named = selection.app.iter().map(|prefix| prefix.trim().trim_end_matches('*').replace('/', "."));
        let prefixes: Vec<String> = named.filter(|prefix| !prefix.is_empty()).collect();
        if !prefixes.is_empty() {
            return Self { prefixes, is_guess: false, knows_owner: true };
        }
        Self::guess(analyzer.profile().recorded_jvms().map(|jvm| jvm.facts.main.as_deref().unwrap_or("")))
    }

    /// For one JVM with this main class or jar, without `--app`.
    pub fn of_program(main: &str) -> Self {
        Self::guess(std::iter::once(main))
    }

    fn guess<'a>(mains: impl Iterator<Item = &'a str>) -> Self {
        let (mut prefixes, mut knows_owner) = (BTreeSet::new(), true);
        for main in mains {
            let class = main.rsplit('/').next().unwrap_or(main);
            let is_file = [".jar", ".war", ".java"].iter().any(|extension| class.ends_with(extension));
            // A container's or launcher's main class says nothing about whose code it runs.
            let is_own = !is_file
                && class.contains('.')
                && !names::is_jdk_class(class)
                && !libraries::is_library(class);
            prefixes.extend(if is_own { Some(root_package(class)) } else { libraries::program_of(class) });
            knows_owner &= is_own;
        }
        knows_owner &= !prefixes.is_empty();
        Self { prefixes: prefixes.into_iter().map(str::to_owned).collect(), is_guess: true, knows_owner }
    }

    pub fn is_library(&self, class: &str, method: &str) -> bool {
        self.unclaimed(class) == Category::Library && !self.claims(&format!("{class}.{method}"))
    }

    fn claims(&self, method_name: &str) -> bool {
        self.prefixes.iter().any(|prefix| method_name.starts_with(prefix))
    }

    fn unclaimed(&self, class: &str) -> Category {
        if names::is_jdk_class(class) {
            Category::Jdk
        } else if !self.is_guess
            || libraries::is_library(class)
            || (self.knows_owner && is_reversed_domain(class))
        {
            Category::Library
        } else {
            Category::Application
        }
    }
}

fn is_reversed_domain(class: &str) -> bool {
    class
        .split_once('.')
        .is_some_and(|(top, _)| top.len() == 2 || ["com", "org", "net", "edu", "dev"].contains(&top))
}

/// The part of a class name that says whose it is, with its final dot. A class in no package is its own.
fn root_package(class: &str) -> &str {
    let shared_hosts = [
        "io.github.",
        "com.github.",
        "io.gitlab.",
        "org.apache.",
        "org.eclipse.",
        "com.sun.",
        "uk.co.",
        "au.com.",
        "br.com.",
        "jp.co.",
    ];
    let segments = if shared_hosts.iter().any(|host| class.starts_with(host)) {
        3
    } else {
        1 + usize::from(is_reversed_domain(class))
    };
    match class.match_indices('.').take(segments).last() {
        Some((end, _)) => &class[..=end],
        None => class.split('$').next().unwrap_or(class),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn category(main: &str, class: &str) -> Category {
        let rule = Rule::guess([main].into_iter());
        if rule.claims(class) { Category::Application } else { rule.unclaimed(class) }
    }

    #[test]
    fn the_main_class_names_the_owner() {
        assert_eq!(category("shop/com.acme.shop.Main", "com.acme.billing.Invoice"), Category::Application);
        assert_eq!(category("com.acme.shop.Main", "billing.Invoice"), Category::Application);
        assert_eq!(category("com.acme.shop.Main", "com.acmeparts.Client"), Category::Library);
        assert_eq!(category("io.github.ada.Main", "io.github.bob.Client"), Category::Library);
        assert_eq!(category("com.acme.shop.Main", "java.util.HashMap"), Category::Jdk);
        assert_eq!(category("org.h2.tools.Server", "org.h2.mvstore.Page"), Category::Application);
    }

    #[test]
    fn without_an_owner_all_but_known_libraries_is_the_application() {
        for main in ["", "Main", "/opt/shop.jar", "org.apache.catalina.startup.Bootstrap"] {
            assert_eq!(category(main, "com.acme.shop.Cart"), Category::Application, "{main}");
            assert_eq!(
                category(main, "org.apache.catalina.core.StandardHostValve"),
                Category::Library,
                "{main}"
            );
            assert_eq!(category(main, "javax.servlet.http.HttpServlet"), Category::Library, "{main}");
        }
    }
}

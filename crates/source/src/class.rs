//! Tells which file declares a class. A recording names no files, and Kotlin's need not match their classes.

use std::sync::LazyLock;

use jetlag_profile::names;
use regex::Regex;

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is a constant")
}

static PACKAGE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)^[ \t\u{feff}]*(?:.*\*/[ \t]*)?package\s+([\w.`$]+)"));
/// On a line that is no comment.
static TYPE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?m)^(?:[^*/\n]*?[\s@])?(?:(?:enum\s+)?class|interface|enum|record|object)\s+([\w$]+)")
});
static JVM_NAME: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"@file:\s*(?:kotlin\.jvm\.)?JvmName\(\s*"([^"]+)""#));

/// Why a file is worth reading, from the best reason.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Likelihood {
    NameAndFolder,
    Name,
    Folder,
    /// Kotlin may declare any class anywhere.
    Kotlin,
}

impl Likelihood {
    pub fn has_its_name(self) -> bool {
        self <= Self::Name
    }
}

/// A top-level class.
pub(crate) struct Class<'a> {
    package: &'a str,
    name: &'a str,
    /// The package as a path, after a slash.
    folder: String,
}

impl<'a> Class<'a> {
    pub fn of(method: &'a str) -> Self {
        let class = names::top_level_class(method);
        let (package, name) = class.rsplit_once('.').unwrap_or(("", class));
        Self { package, name, folder: format!("/{}", package.replace('.', "/")) }
    }

    pub fn likelihood(&self, path: &str) -> Option<Likelihood> {
        let (folder, file) = path.rsplit_once('/').unwrap_or(("", path));
        let is_in_folder = folder.ends_with(&self.folder) || folder == &self.folder[1..];
        let has_name =
            file.rsplit_once('.').is_some_and(|(stem, _)| stem == self.name) || self.is_facade_of(file);
        match (has_name, is_in_folder) {
            (true, true) => Some(Likelihood::NameAndFolder),
            (true, false) => Some(Likelihood::Name),
            (false, true) => Some(Likelihood::Folder),
            (false, false) => {
                (file.ends_with(".kt") && !names::is_jdk_class(self.package)).then_some(Likelihood::Kotlin)
            }
        }
    }

    pub fn is_declared_in(&self, path: &str, text: &str) -> bool {
        let package = PACKAGE.captures(text).map(|found| found[1].replace('`', ""));
        let names_it = |pattern: &Regex| pattern.captures_iter(text).any(|found| &found[1] == self.name);
        let file = path.rsplit('/').next().unwrap_or(path);
        package.unwrap_or_default() == self.package
            && (file.strip_suffix(".java") == Some(self.name)
                || self.is_facade_of(file)
                || names_it(&TYPE)
                || names_it(&JVM_NAME))
    }

    /// Kotlin puts the functions of `my-text.kt` in `My_textKt`, or in `Facade__My_textKt`.
    fn is_facade_of(&self, file: &str) -> bool {
        let part = self.name.rsplit("__").next().and_then(|part| part.strip_suffix("Kt"));
        part.zip(file.strip_suffix(".kt")).is_some_and(|(part, stem)| {
            stem.replace(|each: char| !each.is_alphanumeric(), "_").eq_ignore_ascii_case(part)
        })
    }
}

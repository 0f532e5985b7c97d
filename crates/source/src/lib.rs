//! Finds the source file of a method, in the folders and archives that the user named.
//!
//! A name from a recording or a request never becomes a path. It only picks from a listing of those roots.

mod class;
mod jdk;
mod root;

use std::path::PathBuf;
use std::sync::OnceLock;

use jetlag_profile::Jvm;
use serde::Serialize;
use utoipa::ToSchema;

use self::class::Class;
pub use self::root::UnusableRoot;
use self::root::{Entry, SourceRoot};

/// Earlier roots win.
#[derive(Default)]
pub struct Sources {
    roots: Vec<SourceRoot>,
    /// Listed at the first search, so that a large tree does not delay the start.
    entries: OnceLock<Vec<Entry>>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Lookup {
    pub file: Option<SourceFile>,
    /// The folders and archives that were looked in.
    pub searched: Vec<String>,
    /// Why the file may be the wrong one, or why one was passed over. They may hold `code` in backticks.
    pub notes: Vec<String>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct SourceFile {
    /// Within `place`.
    pub path: String,
    pub place: String,
    pub text: String,
}

impl Sources {
    pub fn at(paths: &[PathBuf]) -> Result<Self, UnusableRoot> {
        let roots = paths.iter().map(|path| SourceRoot::open(path)).collect::<Result<_, _>>()?;
        Ok(Self { roots, ..Self::default() })
    }

    /// Files that are at hand already, as their paths and texts.
    pub fn add_given(&mut self, name: &str, files: impl Iterator<Item = (String, String)>) {
        self.roots.push(SourceRoot::Given(name.to_owned(), files.collect()));
    }

    /// Adds the `src.zip` of the JDK in `JAVA_HOME` or on `PATH`, if it has one.
    pub fn with_installed_jdk(mut self) -> Self {
        self.roots.extend(jdk::installed_source().and_then(|archive| SourceRoot::open(&archive).ok()));
        self
    }

    /// `method` is `package.Class.method`. The JVMs are those that ran it.
    pub fn find(&self, method: &str, jvms: &[Jvm]) -> Lookup {
        let class = Class::of(method);
        let entries = self.entries.get_or_init(|| self.roots.iter().flat_map(SourceRoot::entries).collect());
        let likely = entries.iter().filter_map(|entry| Some((class.likelihood(&entry.path)?, entry)));
        let mut likely: Vec<_> = likely.collect();
        likely.sort_by_key(|(likelihood, _)| *likelihood);

        let mut notes: Vec<String> = Vec::new();
        let file = likely.into_iter().find_map(|(likelihood, entry)| match entry.read() {
            Ok(text) if class.is_declared_in(&entry.path, &text) => {
                notes = jdk::version_note(entry.container(), jvms).into_iter().collect();
                Some(SourceFile {
                    path: entry.path.clone(),
                    place: entry.container().display().to_string(),
                    text,
                })
            }
            Err(error) if likelihood.has_its_name() => {
                notes.push(format!("`{}` could not be read: {error}.", entry.path));
                None
            }
            _ => None,
        });
        Lookup { file, searched: self.roots.iter().map(SourceRoot::name).collect(), notes }
    }
}

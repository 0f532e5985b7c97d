//! Finds the source file of a method, in the folders and archives that the user named.
//!
//! A name from a recording or a request never becomes a path. It only picks from a listing of those places.

mod class;
mod jdk;
mod place;

use std::path::PathBuf;
use std::sync::OnceLock;

use jetlag_profile::Jvm;
use serde::Serialize;
use utoipa::ToSchema;

use self::class::Class;
pub use self::place::UnusablePlace;
use self::place::{Entry, Place};

/// Earlier places win.
#[derive(Default)]
pub struct Sources {
    places: Vec<Place>,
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
    pub fn at(paths: &[PathBuf]) -> Result<Self, UnusablePlace> {
        let places = paths.iter().map(|path| Place::open(path)).collect::<Result<_, _>>()?;
        Ok(Self { places, ..Self::default() })
    }

    /// Files that are at hand already, as their paths and texts.
    pub fn add_given(&mut self, name: &str, files: impl Iterator<Item = (String, String)>) {
        self.places.push(Place::Given(name.to_owned(), files.collect()));
    }

    /// Adds the `src.zip` of the JDK in `JAVA_HOME` or on `PATH`, if it has one.
    pub fn with_installed_jdk(mut self) -> Self {
        self.places.extend(jdk::installed_source().and_then(|archive| Place::open(&archive).ok()));
        self
    }

    /// `method` is `package.Class.method`. The JVMs are those that ran it.
    pub fn find(&self, method: &str, jvms: &[Jvm]) -> Lookup {
        let class = Class::of(method);
        let entries = self.entries.get_or_init(|| self.places.iter().flat_map(Place::entries).collect());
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
        Lookup { file, searched: self.places.iter().map(Place::name).collect(), notes }
    }
}

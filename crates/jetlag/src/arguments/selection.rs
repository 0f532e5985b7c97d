//! The flags that choose samples.

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use jetlag_analysis::request::{Selection, ViewMode};
use jetlag_profile::{Kind, TimeSpec};
use serde::de::{DeserializeOwned, IntoDeserializer};

#[derive(Args, Clone)]
#[command(next_help_heading = "Selection")]
pub struct SelectionFlags {
    /// What to measure
    #[arg(long, default_value = "cpu", value_parser = choice::<Kind>(Kind::NAMES))]
    kind: Kind,
    /// Java threads and frames; those and the JVM's own threads; or every recorded frame
    #[arg(long, default_value = "user", value_parser = choice::<ViewMode>(&["user", "expert", "machine"]))]
    view: ViewMode,
    /// Only threads whose name matches
    #[arg(long, value_name = "REGEX")]
    thread: Option<String>,
    /// RFC 3339, an offset into the recording (30s), or a time ago (-15m)
    #[arg(long, value_name = "TIME", allow_hyphen_values = true)]
    from: Option<TimeSpec>,
    /// The end of the range, written like --from
    #[arg(long, value_name = "TIME", allow_hyphen_values = true)]
    to: Option<TimeSpec>,
    /// The application's packages or classes, in place of the guess. May be repeated
    #[arg(long, value_name = "PREFIX", value_delimiter = ',')]
    app: Vec<String>,
    /// Only stacks that hold this method, class or package. May be repeated, and then all must be held
    #[arg(long, value_name = "NAME")]
    contains: Vec<String>,
    /// Only this lock class, address, file or allocated class
    #[arg(long, value_name = "NAME")]
    subject: Option<String>,
    /// Include idle time: pool threads waiting for work, accept, idle selectors
    #[arg(long)]
    idle: bool,
    /// Keep the native frames that Java code called
    #[arg(long)]
    native: bool,
    /// Give inlined frames' time to the compiled method that really ran, where skid cannot mislead
    #[arg(long)]
    fold_inlined: bool,
}

impl SelectionFlags {
    pub fn selection(&self) -> Selection {
        let Self { kind, view, thread, from, to, app, contains, subject, idle, native, fold_inlined } =
            self.clone();
        Selection {
            kind,
            view,
            thread,
            from,
            to,
            app,
            contains,
            subject,
            idle,
            native,
            fold_inlined,
            ..Selection::default()
        }
    }
}

/// For the commands that take a range only on a server.
#[derive(Args)]
pub struct ServerRange {
    /// RFC 3339, or a time ago [default: -15m]
    #[arg(
        long,
        value_name = "TIME",
        allow_hyphen_values = true,
        requires = "server",
        help_heading = "A server"
    )]
    from: Option<TimeSpec>,
    /// The end of the range, written like --from [default: now]
    #[arg(
        long,
        value_name = "TIME",
        allow_hyphen_values = true,
        requires = "server",
        help_heading = "A server"
    )]
    to: Option<TimeSpec>,
}

impl ServerRange {
    pub fn selection(&self) -> Selection {
        Selection { from: self.from, to: self.to, ..Selection::default() }
    }
}

/// Reads a word as the API reads it.
pub fn choice<T: DeserializeOwned + Clone + Send + Sync + 'static>(
    words: &'static [&str],
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(words.iter().copied()).try_map(
        |word: String| -> Result<T, serde::de::value::Error> { T::deserialize(word.into_deserializer()) },
    )
}

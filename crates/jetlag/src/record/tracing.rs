//! The flags that trace calls.

use clap::Args;
use clap::error::ErrorKind;
use jetlag_agent_protocol::{DEFAULT_TRACE_BUDGET, Pattern};
use jetlag_attach::Trace;

/// HotSpot takes an attach argument of 1,024 bytes, and the other options need their share.
const MOST_PATTERN_BYTES: usize = 700;

#[derive(Args, Default)]
pub struct Tracing {
    /// Record every call in this package, class or method, such as 'com.acme.*'. May be repeated, and a
    /// pattern after `!` is left out
    #[arg(long, value_name = "PATTERN")]
    trace: Vec<Pattern>,
    /// The calls to record one by one. Later ones are counted and timed in sum
    #[arg(long, value_name = "CALLS", default_value_t = DEFAULT_TRACE_BUDGET, requires = "trace")]
    trace_budget: u64,
}

impl Tracing {
    pub fn check(&self, has_agent: bool) -> Result<(), clap::Error> {
        let bytes: usize = self.trace.iter().map(|pattern| format!("trace={pattern},").len()).sum();
        let fault = match &self.trace[..] {
            [] => return Ok(()),
            _ if !has_agent => "--trace needs the agent. Leave out `--engine jfr`",
            patterns if patterns.iter().all(|pattern| pattern.excludes) => {
                "every --trace pattern leaves methods out. Add one that names what to trace"
            }
            _ if bytes > MOST_PATTERN_BYTES => {
                "the --trace patterns are too long for the JVM to take. Name packages, or shorten them with `*`"
            }
            _ => return Ok(()),
        };
        Err(clap::Error::raw(ErrorKind::ValueValidation, format!("{fault}\n")))
    }

    pub fn trace(&self) -> Trace {
        Trace { patterns: self.trace.clone().leak(), budget: self.trace_budget }
    }
}

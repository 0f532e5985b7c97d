//! Which threads a selection names, and the pools that threads form.

use jetlag_profile::{Symbols, Thread};
use regex::Regex;

use crate::request::{RequestError, Selection};

pub struct ThreadFilter<'a> {
    pattern: Option<Regex>,
    names: &'a [String],
    pools: &'a [String],
}

impl<'a> ThreadFilter<'a> {
    pub fn new(selection: &'a Selection) -> Result<Self, RequestError> {
        let pattern =
            selection.thread.as_deref().filter(|pattern| !pattern.is_empty()).map(Regex::new).transpose()?;
        Ok(Self { pattern, names: &selection.thread_name, pools: &selection.pool })
    }

    pub fn takes_all(&self) -> bool {
        self.pattern.is_none() && self.names.is_empty() && self.pools.is_empty()
    }

    pub fn takes_name(&self, name: &str) -> bool {
        self.takes_all()
            || self.pattern.as_ref().is_some_and(|pattern| pattern.is_match(name))
            || self.names.iter().any(|wanted| wanted == name)
            || (!self.pools.is_empty() && self.pools.contains(&pool_name(name)))
    }

    pub fn takes(&self, thread: &Thread, symbols: &Symbols) -> bool {
        self.takes_all() || self.takes_name(&thread.display_name(symbols))
    }
}

/// A thread's name with `*` for the number that counts it within its pool.
pub(crate) fn pool_name(thread: &str) -> String {
    let bytes = thread.as_bytes();
    let is_part = |byte: &u8| byte.is_ascii_digit() || *byte == b'.';
    // A counter in parentheses comes before a peer's address: `RMI TCP Connection(7)-10.0.0.1`.
    if let Some((stem, rest)) = thread.split_once('(')
        && rest.split_once(')').is_some_and(|(number, _)| number.parse::<u64>().is_ok())
    {
        return format!("{stem}(*)");
    }
    let Some(last) = bytes.iter().rposition(u8::is_ascii_digit) else { return thread.to_owned() };
    let first = bytes[..last].iter().rposition(|byte| !is_part(byte)).map_or(0, |before| before + 1);
    // `G1`, `C2` and `log4j` are words.
    let is_initial = first > 0
        && bytes[first - 1].is_ascii_uppercase()
        && !bytes[..first - 1].last().is_some_and(u8::is_ascii_alphabetic);
    let is_inside_word = bytes.get(last + 1).is_some_and(u8::is_ascii_alphabetic);
    if is_inside_word || (is_initial && last + 1 < bytes.len()) {
        return thread.to_owned();
    }
    format!("{}*{}", &thread[..first], &thread[last + 1..])
}

#[cfg(test)]
mod tests {
    use super::pool_name;

    #[test]
    fn a_pool_is_a_name_without_its_counter() {
        for (thread, pool) in [
            ("http-nio-8080-exec-12", "http-nio-8080-exec-*"),
            ("pool-2-thread-10", "pool-2-thread-*"),
            ("GC Thread#3", "GC Thread#*"),
            ("C2 CompilerThread0", "C2 CompilerThread*"),
            ("RMI TCP Connection(7)-10.0.0.1", "RMI TCP Connection(*)"),
            ("[virtual thread 4711]", "[virtual thread *]"),
            ("wörker 🚀7 of queue", "wörker 🚀* of queue"),
            ("G1 Service", "G1 Service"),
            ("log4j-flusher", "log4j-flusher"),
            ("main", "main"),
        ] {
            assert_eq!(pool_name(thread), pool);
        }
    }
}

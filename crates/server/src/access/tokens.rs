//! The tokens that a server knows, and what each allows.

use std::collections::HashMap;

use jetlag_batch::Digest;
use thiserror::Error;

const FEWEST_CHARACTERS: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    Ingest,
    Read,
}

/// It never quotes the text, any word of which may be a secret.
#[derive(Debug, Error, PartialEq)]
pub enum TokenError {
    #[error("it does not begin with a role. Write `ingest` or `read`, the token, and then any namespaces")]
    Role,
    #[error(
        "a token has at least {FEWEST_CHARACTERS} characters, all letters, digits or `-._~+/=`. Make one with \
         `openssl rand -hex 24`"
    )]
    Form,
    #[error("the token was given this role before. Name all its namespaces on one line")]
    Repeated,
}

/// Tokens are looked up by their hashes, so the time that takes says nothing of them.
#[derive(Default)]
pub struct Tokens(HashMap<(Digest, Role), Option<Vec<String>>>);

fn hash(token: &str) -> Digest {
    Digest::of([token.as_bytes()])
}

impl Tokens {
    /// A line is `ingest` or `read`, a token, and any namespaces. An error comes with its line's number.
    pub fn parse(text: &str) -> Result<Self, (usize, TokenError)> {
        let mut tokens = Self::default();
        for (number, line) in (1..).zip(text.lines().flat_map(|line| line.split('\r'))) {
            let words =
                line.split(|next: char| next.is_whitespace() || next == ',').filter(|word| !word.is_empty());
            let mut words = words.take_while(|word| !word.starts_with('#'));
            let role = match words.next().map(str::to_ascii_lowercase).as_deref() {
                None => continue,
                Some("ingest") => Role::Ingest,
                Some("read") => Role::Read,
                Some(_) => return Err((number, TokenError::Role)),
            };
            let (token, namespaces) = (words.next().unwrap_or(""), Vec::from_iter(words.map(str::to_owned)));
            let is_limited = !namespaces.is_empty() && namespaces != ["*"];
            tokens.add(role, token, is_limited.then_some(namespaces)).map_err(|error| (number, error))?;
        }
        Ok(tokens)
    }

    pub fn add(
        &mut self,
        role: Role,
        token: &str,
        namespaces: Option<Vec<String>>,
    ) -> Result<(), TokenError> {
        let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-._~+/=".contains(&byte);
        if token.len() < FEWEST_CHARACTERS || !token.bytes().all(is_allowed) {
            return Err(TokenError::Form);
        }
        self.0.insert((hash(token), role), namespaces).map_or(Ok(()), |_| Err(TokenError::Repeated))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// If the token has the role, the namespaces that it is limited to.
    pub(super) fn namespaces(&self, role: Role, token: &str) -> Option<&Option<Vec<String>>> {
        self.0.get(&(hash(token), role))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TOKEN: &str = "0123456789abcdef";

    #[test]
    fn a_file_may_have_comments_commas_and_any_line_ending() {
        let tokens =
            Tokens::parse(&format!("# Ours\r\n\r\n READ\t{TOKEN} shop, bank # both\ringest {TOKEN}"))
                .unwrap();
        assert_eq!(tokens.namespaces(Role::Read, TOKEN), Some(&Some(vec!["shop".into(), "bank".into()])));
        assert_eq!(tokens.namespaces(Role::Ingest, TOKEN), Some(&None));
        assert_eq!(tokens.namespaces(Role::Ingest, &TOKEN[1..]), None);
    }

    #[test]
    fn a_mistake_is_found_with_its_line() {
        for (line, error) in [
            (TOKEN.to_owned(), TokenError::Role),
            ("read short".into(), TokenError::Form),
            (format!("read \"{TOKEN}\""), TokenError::Form),
            (format!("ingest {TOKEN} shop"), TokenError::Repeated),
        ] {
            assert_eq!(Tokens::parse(&format!("ingest {TOKEN}\r\n{line}")).err(), Some((2, error)));
        }
    }
}

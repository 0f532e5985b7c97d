//! Java's version numbers, in the old scheme and the new.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version {
    /// Such as 8 or 21.
    pub feature: u32,
    /// The 262 of 8u262, or the 7 of 21.0.7.
    pub update: u32,
}

impl Version {
    pub const fn new(feature: u32, update: u32) -> Self {
        Self { feature, update }
    }

    /// Takes `1.8.0_262-b10`, `21.0.7+6-LTS` or `25-ea`.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim().split(|next: char| !next.is_ascii_digit() && !"._".contains(next)).next()?;
        let numbers: Vec<u32> = text.split(['.', '_']).map_while(|number| number.parse().ok()).collect();
        let numbers = numbers.strip_prefix(&[1]).unwrap_or(&numbers);
        Some(Self::new(*numbers.first()?, numbers.get(2).copied().unwrap_or(0)))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self { feature, update: 0 } => write!(formatter, "{feature}"),
            Self { feature: feature @ ..=8, update } => write!(formatter, "{feature}u{update}"),
            Self { feature, update } => write!(formatter, "{feature}.0.{update}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_schemes_are_read() {
        let texts = ["1.8.0_262-b10", "11.0.16.1+1", "21.0.7+6-LTS", "25-ea", "1.8.0-internal", "ea", ""];
        let read = texts.map(|text| Version::parse(text).map_or("?".into(), |version| version.to_string()));
        assert_eq!(read, ["8u262", "11.0.16", "21.0.7", "25", "8", "?", "?"]);
    }
}

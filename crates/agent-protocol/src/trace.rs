//! Which methods are traced.

use std::fmt;
use std::str::FromStr;

/// The calls that are recorded one by one, unless told otherwise.
pub const DEFAULT_TRACE_BUDGET: u64 = 2_000_000;

/// A package, class or method by its full name, where `*` stands for any text. After `!`, it is left out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pattern {
    pub excludes: bool,
    glob: String,
}

impl FromStr for Pattern {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let glob = text.strip_prefix('!').unwrap_or(text).replace("::", ".").replace(['/', '#'], ".");
        let is_name = |part: &str| {
            !part.is_empty() && part.chars().all(|each| each.is_alphanumeric() || "_$*<>-".contains(each))
        };
        if !glob.split('.').all(is_name) {
            return Err(format!(
                "{text:?} is no package, class or method. Write one for each --trace, like 'com.acme.*', \
                 com.acme.Cart or com.acme.Cart.total"
            ));
        }
        Ok(Self { excludes: text.starts_with('!'), glob })
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}{}", if self.excludes { "!" } else { "" }, self.glob)
    }
}

impl Pattern {
    /// Whether it names a method, or a class or package that holds it. Classes have dots here.
    pub fn covers(&self, class: &str, method: &str) -> bool {
        self.covers_class(class) || self.read(&[class, ".", method]).0.contains(&self.glob.len())
    }

    /// Whether it names all of a class.
    pub fn covers_class(&self, class: &str) -> bool {
        let (places, has_ended) = self.read(&[class, "."]);
        has_ended || places.iter().any(|place| self.glob.as_bytes()[*place..] == *b"*")
    }

    pub fn may_cover_part_of(&self, class: &str) -> bool {
        let (places, has_ended) = self.read(&[class, "."]);
        has_ended || places.iter().any(|place| !self.glob.as_bytes()[*place..].contains(&b'.'))
    }

    /// The places in the glob that `texts` can lead to, and whether all of it matched up to a `.` or a `$`.
    fn read(&self, texts: &[&str]) -> (Vec<usize>, bool) {
        let glob = self.glob.as_bytes();
        let reach = |places: &mut Vec<usize>, place: usize| {
            let stars = glob[place..].iter().take_while(|each| **each == b'*').count();
            let known = places.last().map_or(0, |last| last + 1);
            places.extend(place.max(known)..=place + stars);
        };
        let (mut places, mut next, mut has_ended) = (Vec::new(), Vec::new(), false);
        reach(&mut places, 0);
        for byte in texts.iter().flat_map(|text| text.bytes()) {
            for place in places.drain(..) {
                match glob.get(place) {
                    None => has_ended |= matches!(byte, b'.' | b'$'),
                    Some(b'*') => reach(&mut next, place),
                    Some(expected) if *expected == byte => reach(&mut next, place + 1),
                    Some(_) => {}
                }
            }
            std::mem::swap(&mut places, &mut next);
        }
        (places, has_ended)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pattern(text: &str) -> Pattern {
        text.parse().unwrap()
    }

    #[test]
    fn a_pattern_names_whole_packages_classes_and_methods() {
        let covers = |text: &str| pattern(text).covers("com.acme.shop.Cart$Line", "total");
        for text in ["*", "com.acme", "com/acme/*", "com.acme.shop.Cart", "*.Cart$Line::total", "*Line.t**l"]
        {
            assert!(covers(text) && pattern(text).may_cover_part_of("com.acme.shop.Cart$Line"), "{text}");
        }
        for text in ["com.ac", "acme.*", "com.acme.shop.Car", "com.acme.shop.Cart.total", "*.tot", "Cart"] {
            assert!(!covers(text), "{text}");
        }
    }

    #[test]
    fn most_classes_are_settled_without_their_methods() {
        assert!(pattern("com.acme.Cart.*").covers_class("com.acme.Cart"));
        assert!(!pattern("com.acme.Cart.total").covers_class("com.acme.Cart"));
        assert!(!pattern("*Repository.*").may_cover_part_of("com.acme.Cart"));
        assert!(!pattern("com.acme.Cart.total").may_cover_part_of("com.acme.Carts"));
    }

    #[test]
    fn nothing_that_could_pose_as_another_option_is_a_pattern() {
        for text in ["", "!", "a,wall=off", "a b", "a..b", "Cart.total()", "a\"b"] {
            assert!(text.parse::<Pattern>().unwrap_err().contains("com.acme.Cart.total"), "{text}");
        }
    }
}

//! Enums that are stored or sent. Each variant states its number and its name, so that their order means nothing.

/// Binary formats get the number, and JSON the name. Never change or reuse either.
#[macro_export]
macro_rules! stable_enum {
    (
        $(#[$outer:meta])*
        $visibility:vis enum $name:ident {
            $($(#[$inner:meta])* $variant:ident = $id:literal as $text:literal,)*
        }
    ) => {
        $(#[$outer])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, utoipa::ToSchema)]
        $visibility enum $name {
            $($(#[$inner])* #[schema(rename = $text)] $variant = $id,)*
        }

        impl $name {
            pub const ALL: [Self; [$($id),*].len()] = [$(Self::$variant),*];
            pub const NAMES: &[&str] = &[$($text),*];

            pub const fn id(self) -> u8 {
                self as u8
            }

            pub fn with_id(id: u8) -> Option<Self> {
                Self::ALL.into_iter().find(|each| each.id() == id)
            }

            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)*
                }
            }

            pub fn named(name: &str) -> Option<Self> {
                match name {
                    $($text => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }

        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, output: S) -> std::result::Result<S::Ok, S::Error> {
                if output.is_human_readable() { output.serialize_str(self.name()) } else { output.serialize_u8(self.id()) }
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(input: D) -> std::result::Result<Self, D::Error> {
                use serde::de::Error;
                if input.is_human_readable() {
                    let name = String::deserialize(input)?;
                    return Self::named(&name).ok_or_else(|| Error::unknown_variant(&name, Self::NAMES));
                }
                Self::with_id(u8::deserialize(input)?).ok_or_else(|| Error::custom("an unknown number"))
            }
        }
    };
}

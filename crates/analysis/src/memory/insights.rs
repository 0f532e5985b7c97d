//! The usual reasons for allocation, told by the allocated class and the code that made it.

use crate::views::InsightKind;

const SERIALISERS: [&str; 16] = [
    "java.io.Object",
    "com.fasterxml.jackson.",
    "tools.jackson.",
    "com.google.gson.",
    "com.google.protobuf.",
    "com.alibaba.fastjson",
    "com.esotericsoftware.kryo.",
    "com.squareup.moshi.",
    "org.apache.avro.",
    "org.apache.thrift.",
    "org.json.",
    "org.bson.",
    "org.yaml.",
    "kotlinx.serialization.",
    "com.sun.xml.bind.",
    "org.glassfish.jaxb.",
];

/// What is allocated under this method, up to the next application frame, is for this.
pub(crate) fn of_method(class: &str, method: &str) -> Option<InsightKind> {
    let grows = [
        "grow",
        "resize",
        "rehash",
        "transfer",
        "ensureCapacity",
        "doubleCapacity",
        "tryGrow",
        "expandCapacity",
    ];
    if SERIALISERS.iter().any(|prefix| class.starts_with(prefix)) {
        Some(InsightKind::Serialisation)
    } else if is_string(class) {
        Some(InsightKind::Strings)
    } else if grows.contains(&method)
        && (class.starts_with("java.util.") || class == "java.io.ByteArrayOutputStream")
    {
        Some(InsightKind::CollectionGrowth)
    } else {
        (class == "java.lang.Throwable").then_some(InsightKind::Exceptions)
    }
}

pub(crate) fn of_class(class: &str) -> Option<InsightKind> {
    let boxes = ["Integer", "Long", "Double", "Float", "Short", "Byte", "Character", "Boolean"];
    if class.strip_prefix("java.lang.").is_some_and(|name| boxes.contains(&name)) {
        Some(InsightKind::Boxing)
    } else if class.ends_with("[]") {
        Some(InsightKind::Arrays)
    } else if is_string(class) {
        Some(InsightKind::Strings)
    } else {
        (class.ends_with("Exception") || class.ends_with("Error")).then_some(InsightKind::Exceptions)
    }
}

fn is_string(class: &str) -> bool {
    ["java.lang.String", "java.lang.AbstractStringBuilder", "java.util.Formatter", "java.util.StringJoiner"]
        .iter()
        .any(|prefix| class.starts_with(prefix))
}

/// A title and advice.
pub(crate) fn describe(kind: InsightKind) -> (&'static str, &'static str) {
    match kind {
        InsightKind::Serialisation => {
            ("Serialisation", "Reuse mappers, stream instead of building trees, and send fewer fields.")
        }
        InsightKind::CollectionGrowth => {
            ("Collection growth", "Give these collections their expected size when you create them.")
        }
        InsightKind::Boxing => {
            ("Boxing", "Use primitives, primitive streams or primitive collections on this path.")
        }
        InsightKind::Strings => {
            ("Strings", "Build each string once, and avoid formatting, splitting and concatenating in loops.")
        }
        InsightKind::Exceptions => {
            ("Exceptions", "Each exception copies its stack. Avoid them on the ordinary path.")
        }
        InsightKind::Arrays => ("Arrays and buffers", "Reuse buffers, or size them to the data."),
    }
}

//! A batch that a collector of format 1 left in the spool. It is converted as it is sent, so the spool needs no room
//! for that, and a kill loses nothing.

use jetlag_batch::Envelope;
use jetlag_profile::import::RecordingContext;
use serde::Deserialize;

#[derive(Deserialize)]
struct OldEnvelope {
    hindsight: OldContext,
}

#[derive(Deserialize)]
struct OldContext {
    sampled_threads: Vec<u64>,
}

/// None for a batch that needs no change.
pub fn migrate(batch: &[u8]) -> Option<Vec<u8>> {
    let (line, chunks) = batch.split_at(batch.iter().position(|byte| *byte == b'\n')? + 1);
    let old: OldEnvelope = serde_json::from_slice(line).ok()?;
    let context = Some(RecordingContext::live(old.hindsight.sampled_threads, true));
    Some(Envelope { context, ..Envelope::parse(line).ok()? }.seal(chunks))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const ENVELOPE: &str = r#"{"version":1,"id":"node-7","collector":"node","target":{"namespace":"shop","service":"cart","pod":"cart-0"},"covers":null,"status":null,"losses":[],"counters":[],"hindsight":{"facts":{},"settings":{},"known_bytes":0,"rulings":{},"sampled_threads":[3,41]}}"#;

    #[test]
    fn a_batch_keeps_its_id_target_threads_and_chunks() {
        let batch = migrate(format!("{ENVELOPE}\nFLR\0\nchunks").as_bytes()).unwrap();
        let (line, chunks) = batch.split_at(batch.iter().position(|byte| *byte == b'\n').unwrap() + 1);
        let envelope: serde_json::Value = serde_json::from_slice(line).unwrap();
        assert_eq!((&envelope["id"], &envelope["target"]["pod"]), (&json!("node-7"), &json!("cart-0")));
        let context = &envelope["context"];
        assert_eq!((&context["is_live"], &context["sampled_threads"]), (&json!(true), &json!([3, 41])));
        assert_eq!(chunks, b"FLR\0\nchunks");
        assert_eq!(migrate(&batch), None);
    }
}

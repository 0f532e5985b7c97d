//! Hands a dropped file to the other servers of a store.
//!
//! A recording may hold secrets, so it is encrypted under its id, which only the page's URL has.

use std::io::{self, Read};

use jetlag_batch::Digest;
use jetlag_events::Recording;
use jetlag_store::SharedFiles;
use ring::aead::{Aad, CHACHA20_POLY1305, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};

use crate::error::ApiError;

/// The name among the shared files, which tells nothing of the key. Each key seals once, so one nonce does for all.
fn secrets(id: &str) -> Result<(u64, LessSafeKey, Nonce), ApiError> {
    let [name, key] = ["name", "key"].map(|purpose| Digest::of([purpose.as_bytes(), id.as_bytes()]).0);
    let key = LessSafeKey::new(UnboundKey::new(&CHACHA20_POLY1305, &key).map_err(ApiError::internal)?);
    Ok((u64::from_le_bytes(name.as_chunks().0[0]), key, Nonce::assume_unique_for_key([0; NONCE_LEN])))
}

pub fn share(files: &dyn SharedFiles, id: &str, recording: &Recording) -> Result<(), ApiError> {
    let (name, key, nonce) = secrets(id)?;
    let copy = recording.open().and_then(|content| zstd::encode_all(content, 1));
    let mut copy = copy.map_err(ApiError::internal)?;
    copy.extend(recording.name.bytes().chain((recording.name.len() as u64).to_le_bytes()));
    key.seal_in_place_append_tag(nonce, Aad::empty(), &mut copy).map_err(ApiError::internal)?;
    Ok(files.put(name, copy)?)
}

/// The file's name and content.
pub fn fetch(files: &dyn SharedFiles, id: &str) -> Result<Option<(String, impl Read + use<>)>, ApiError> {
    let (name, key, nonce) = secrets(id)?;
    let Some(mut bytes) = files.get(name)? else { return Ok(None) };
    let opened = key.open_in_place(nonce, Aad::empty(), &mut bytes).ok();
    let Some((rest, length)) = opened.and_then(|opened| opened.split_last_chunk()) else { return Ok(None) };
    let (copy, file_name) = rest.split_at(rest.len() - u64::from_le_bytes(*length) as usize);
    let (size, file_name) = (copy.len(), String::from_utf8_lossy(file_name).into_owned());
    bytes.truncate(size);
    Ok(Some((file_name, zstd::Decoder::new(io::Cursor::new(bytes)).map_err(ApiError::internal)?)))
}

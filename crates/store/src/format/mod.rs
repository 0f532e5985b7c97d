//! The blobs that profiles are stored as.
//!
//! They hold the model's structs as postcard writes them, field by field, and its enums by their stable ids. So a change
//! to such a struct needs a new format. A test opens a store of each format.

pub mod deltas;
pub mod part;
pub mod planes;
pub mod rows;
pub mod segment;

use std::cell::RefCell;
use std::io::Write;

use serde::Serialize;
use serde::de::DeserializeOwned;
use zstd::zstd_safe::{self, CCtx, DCtx, ResetDirective};

use crate::error::{Result, StoreError};

/// A shorter section is not worth entropy tables of its own.
const OWN_BLOCK_BYTES: usize = 256;

thread_local! {
    static COMPRESSOR: RefCell<CCtx<'static>> = RefCell::default();
    static DECOMPRESSOR: RefCell<DCtx<'static>> = RefCell::default();
}

/// Sections of unlike bytes each get a block, so that none blurs another's statistics.
pub fn compress(sections: &[Vec<u8>]) -> Result<Vec<u8>> {
    COMPRESSOR.with_borrow_mut(|context| {
        context.reset(ResetDirective::SessionOnly).map_err(damage)?;
        let mut encoder = zstd::Encoder::with_context(Vec::new(), context);
        encoder.set_pledged_src_size(Some(sections.iter().map(|section| section.len() as u64).sum()))?;
        encoder.include_checksum(true)?;
        for section in sections {
            encoder.write_all(section)?;
            if section.len() >= OWN_BLOCK_BYTES {
                encoder.flush()?;
            }
        }
        Ok(encoder.finish()?)
    })
}

pub fn decompress(blob: &[u8]) -> Result<Vec<u8>> {
    let size = zstd_safe::get_frame_content_size(blob).ok().flatten().filter(|size| *size <= u32::MAX.into());
    let mut bytes =
        Vec::with_capacity(size.ok_or(StoreError::Damaged("a blob has no size".into()))? as usize);
    DECOMPRESSOR.with_borrow_mut(|context| context.decompress(&mut bytes, blob)).map_err(damage)?;
    Ok(bytes)
}

fn damage(code: zstd_safe::ErrorCode) -> StoreError {
    StoreError::Damaged(zstd_safe::get_error_name(code).into())
}

/// Not compressed.
pub fn to_bytes(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("it has only numbers and text")
}

pub fn encode<T: Serialize>(value: &T) -> Result<Vec<u8>> {
    compress(&[to_bytes(value)])
}

pub fn decode<T: DeserializeOwned>(blob: &[u8]) -> Result<T> {
    Ok(postcard::from_bytes(&decompress(blob)?)?)
}

//! What `scripts/test` tells the tests. A test that needs more than a JDK is marked `#[ignore = "needs ..."]`, so that
//! the script can leave it out by name. None returns early, which would report ok.

use std::path::PathBuf;

/// The folder of other projects' recordings.
pub fn public_recordings() -> PathBuf {
    std::env::var_os("JETLAG_RECORDINGS").expect("this test needs JETLAG_RECORDINGS").into()
}

//! Reads of any address. One that faults returns None.

use std::ffi::c_void;
use std::sync::OnceLock;

use jetlag_walker::{Address, Memory};
use libc::{SIGBUS, SIGSEGV, c_int, siginfo_t};

use super::signals::{self, Handler};
use super::x86_64::{self, jetlag_load_1, jetlag_load_2, jetlag_load_4, jetlag_load_8};

/// The JVM's handlers, which it needs for null checks, safepoints and stack overflows.
static JVM_HANDLERS: OnceLock<[Handler; 2]> = OnceLock::new();

/// Proof that faults are caught.
#[derive(Clone, Copy)]
pub struct Guarded(());

impl Guarded {
    /// Goes in front of the JVM's handlers, for good: others may come in front of us and pass faults on.
    pub fn install() -> Option<Self> {
        if JVM_HANDLERS.get().is_none() {
            let actions = [signals::action(SIGSEGV), signals::action(SIGBUS)];
            JVM_HANDLERS.set([signals::handler_of(&actions[0])?, signals::handler_of(&actions[1])?]).ok()?;
            // The JVM's flags and mask stay, so its handler runs just as it did.
            for (signal, action) in [SIGSEGV, SIGBUS].into_iter().zip(actions) {
                signals::set_action(
                    signal,
                    &libc::sigaction { sa_sigaction: on_fault as *const () as usize, ..action },
                );
            }
        }
        Some(Self(()))
    }

    /// A C string, cut at `limit` bytes.
    pub fn c_string(self, address: Address, limit: u64) -> String {
        let bytes = (0..limit).map_while(|offset| self.read::<1>(address + offset).filter(|byte| *byte != 0));
        String::from_utf8_lossy(&bytes.map(|byte| byte as u8).collect::<Vec<u8>>()).into_owned()
    }
}

extern "C" fn on_fault(signal: c_int, info: *mut siginfo_t, context: *mut c_void) {
    // SAFETY: the kernel passes this thread's saved context, which nothing else refers to meanwhile.
    let saved = unsafe { &mut *context.cast() };
    if x86_64::recover_load(saved) {
        return;
    }
    super::fault::note_if_ours(saved);
    if let Some([on_segv, on_bus]) = JVM_HANDLERS.get() {
        (if signal == SIGSEGV { on_segv } else { on_bus })(signal, info, context);
    }
}

impl Memory for Guarded {
    #[inline]
    fn read<const BYTES: usize>(&self, Address(address): Address) -> Option<u64> {
        // A fault costs microseconds, and small numbers are the commonest garbage.
        if !(1 << 16..1 << 56).contains(&address) {
            return None;
        }
        // SAFETY: the functions only load, and `on_fault` catches their faults. A load that races with a store
        // gives either value, as it is done in machine code.
        let loaded = unsafe {
            match BYTES {
                1 => jetlag_load_1(address),
                2 => jetlag_load_2(address),
                4 => jetlag_load_4(address),
                _ => jetlag_load_8(address),
            }
        };
        (loaded.is_read != 0).then_some(loaded.value)
    }

    #[inline]
    fn bytes(&self, address: Address, bytes: &mut [u8]) -> Option<()> {
        let (words, rest) = bytes.as_chunks_mut::<8>();
        let after_words = address + 8 * words.len() as u64;
        for (offset, word) in (0..).step_by(8).zip(words) {
            *word = self.read::<8>(address + offset)?.to_le_bytes();
        }
        for (offset, byte) in (0..).zip(rest) {
            *byte = self.read::<1>(after_words + offset)? as u8;
        }
        Some(())
    }
}

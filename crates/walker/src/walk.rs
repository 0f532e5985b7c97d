//! One whole stack: runs of native frames and of Java frames, by turns.

use crate::call_frames::{Libraries, NativeRules};
use crate::frame::{Failure, Frame};
use crate::heap::Object;
use crate::java::{JavaEnd, Stop};
use crate::layout::Layout;
use crate::memory::Memory;
use crate::native::NativeEnd;
use crate::thread::{Anchor, JavaThread};
use crate::x86_64::Registers;

/// A JVM to read from.
pub struct Vm<'a, M> {
    pub memory: &'a M,
    pub layout: &'a Layout,
}

pub struct Walk<'a, M> {
    pub(crate) vm: Vm<'a, M>,
    pub(crate) libraries: &'a dyn Libraries,
    pub(crate) rules: &'a mut NativeRules,
    /// None for a thread that runs no Java code, or that is not known to.
    pub(crate) thread: Option<JavaThread>,
    frames: &'a mut [Frame],
    pub(crate) depth: usize,
    /// Bounds the work on guesses that lead nowhere.
    steps_left: usize,
}

impl<'a, M: Memory> Walk<'a, M> {
    pub fn new(
        vm: Vm<'a, M>,
        libraries: &'a dyn Libraries,
        rules: &'a mut NativeRules,
        thread: Option<JavaThread>,
        frames: &'a mut [Frame],
    ) -> Self {
        Self { vm, libraries, rules, thread, depth: 0, steps_left: 3 * frames.len(), frames }
    }

    /// Fills the frames from the leaf on, and returns their number. The thread must stand still meanwhile.
    /// Without its registers, only the frames from its last Java frame on can be found.
    pub fn run(mut self, registers: Option<Registers>) -> usize {
        let outcome = self.runs(registers);
        self.finish(outcome)
    }

    /// The same for a virtual thread that has no carrier.
    pub fn run_unmounted(mut self, thread: Object) -> usize {
        let outcome = self.frames_in_heap(thread);
        self.finish(outcome)
    }

    fn finish(self, outcome: Result<(), Stop>) -> usize {
        let last = match outcome {
            Ok(()) => return self.depth,
            Err(Stop::Full) => Frame::Truncated,
            Err(Stop::Failed(failure)) => Frame::Broken(failure),
        };
        self.frames.get_mut(self.depth).map_or(0, |slot| {
            *slot = last;
            self.depth + 1
        })
    }

    fn runs(&mut self, mut registers: Option<Registers>) -> Result<(), Stop> {
        let mut anchor: Option<Anchor> = self.thread.and_then(|thread| self.vm.anchor(thread));
        let mut has_java = false;
        loop {
            let native_end = registers.map(|registers| self.native_frames(registers));
            let anchored = anchor.and_then(|anchor| Registers::at_anchor(self.vm.memory, anchor));
            let end = match (native_end, anchored) {
                // Generated code sets the anchor a little before its call, and clears it a little after.
                (Some(NativeEnd::Generated(top)), Some(anchored)) if top.is_interrupted => {
                    let depth = self.depth;
                    self.java_frames(top).or_else(|_| {
                        self.depth = depth;
                        self.java_frames(anchored)
                    })?
                }
                (Some(NativeEnd::Generated(_)) | None, Some(anchored)) => self.java_frames(anchored)?,
                (Some(_), Some(anchored)) => {
                    self.push(Frame::NativeGap)?;
                    self.java_frames(anchored)?
                }
                // A short call that cannot stop for the collector leaves no anchor.
                (Some(NativeEnd::Generated(caller)), None) => self.java_frames(caller)?,
                (Some(NativeEnd::Root), None) => return Ok(()),
                // What started the thread is of no interest.
                (_, None) if has_java => return Ok(()),
                (_, None) => return Err(self.failed(Failure::NativeFrame)),
            };
            let JavaEnd::CalledFromNative { caller, anchor: outer } = end else { return Ok(()) };
            (registers, anchor, has_java) = (Some(caller), outer, true);
        }
    }

    /// Keeps the last place free for the marker that ends a stack.
    pub(crate) fn push(&mut self, frame: Frame) -> Result<(), Stop> {
        self.steps_left = self.steps_left.checked_sub(1).ok_or(Stop::Failed(Failure::UnknownCode))?;
        let Some([slot, _, ..]) = self.frames.get_mut(self.depth..) else { return Err(Stop::Full) };
        *slot = frame;
        self.depth += 1;
        Ok(())
    }

    fn failed(&self, failure: Failure) -> Stop {
        if self.depth + 1 >= self.frames.len() { Stop::Full } else { Stop::Failed(failure) }
    }
}

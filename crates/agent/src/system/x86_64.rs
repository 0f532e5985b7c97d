//! The agent's machine code and system call numbers for x86-64. The stack's layout is the walker's affair.

use std::arch::global_asm;

use jetlag_walker::{Address, Memory, Registers};
use libc::{REG_RIP, ucontext_t};

use super::guarded::Guarded;

/// Returned in two registers.
#[repr(C)]
pub(super) struct Loaded {
    pub value: u64,
    pub is_read: u64,
}

// Each load is the first instruction of a function with no frame, so a fault can resume at `jetlag_load_failed`.
global_asm!(
    ".macro jetlag_function name",
    ".globl \\name",
    ".hidden \\name",
    "\\name:",
    ".endm",
    ".text",
    ".p2align 6",
    "jetlag_function jetlag_load_1",
    "movzx eax, byte ptr [rdi]",
    "mov edx, 1",
    "ret",
    "jetlag_function jetlag_load_2",
    "movzx eax, word ptr [rdi]",
    "mov edx, 1",
    "ret",
    "jetlag_function jetlag_load_4",
    "mov eax, dword ptr [rdi]",
    "mov edx, 1",
    "ret",
    "jetlag_function jetlag_load_8",
    "mov rax, qword ptr [rdi]",
    "mov edx, 1",
    "ret",
    "jetlag_function jetlag_load_failed",
    "xor edx, edx",
    "ret",
);

unsafe extern "C" {
    pub(super) fn jetlag_load_1(address: u64) -> Loaded;
    pub(super) fn jetlag_load_2(address: u64) -> Loaded;
    pub(super) fn jetlag_load_4(address: u64) -> Loaded;
    pub(super) fn jetlag_load_8(address: u64) -> Loaded;
    fn jetlag_load_failed() -> Loaded;
}

/// If the fault came from one of the loads, makes that return a failure.
pub(super) fn recover_load(context: &mut ucontext_t) -> bool {
    let pc = &mut context.uc_mcontext.gregs[REG_RIP as usize];
    let loads = jetlag_load_1 as *const () as i64..jetlag_load_failed as *const () as i64;
    let is_ours = loads.contains(pc);
    if is_ours {
        *pc = loads.end;
    }
    is_ours
}

pub(super) fn registers(context: &ucontext_t) -> Registers {
    Registers::interrupted(&context.uc_mcontext.gregs)
}

pub(super) fn pc(context: &ucontext_t) -> Address {
    Address(context.uc_mcontext.gregs[REG_RIP as usize] as u64)
}

/// Linux does not restart these calls after a signal, and programs may take that for an error or a timeout, as old JDKs
/// do (JDK-8237858). Our signals go only to threads that run, so the call had only just begun. To the program, it is as
/// if the signal had come before it.
pub(super) fn restart_wait(context: &mut ucontext_t, memory: Guarded, is_wanted: impl FnOnce() -> bool) {
    use libc::*;
    #[rustfmt::skip]
    const CALLS: [i64; 17] = [
        SYS_poll, SYS_ppoll, SYS_select, SYS_pselect6, SYS_epoll_wait, SYS_epoll_pwait, SYS_nanosleep,
        SYS_clock_nanosleep, SYS_pause, SYS_rt_sigtimedwait, SYS_semtimedop, SYS_accept, SYS_accept4, SYS_recvfrom,
        SYS_recvmsg, SYS_sendto, SYS_sendmsg,
    ];
    // The kernel has overwritten the call's number, which `mov eax, NUMBER; syscall` still tells.
    let call = pc(context) - 7;
    let registers = &mut context.uc_mcontext.gregs;
    if registers[REG_RAX as usize] == -i64::from(EINTR)
        && memory.holds(call, &[0xb8])
        && memory.holds(call + 5, &[0x0f, 0x05])
        && memory.read::<4>(call + 1).is_some_and(|number| CALLS.contains(&(number as i64)))
        && is_wanted()
    {
        registers[REG_RIP as usize] = call.0 as i64;
    }
}

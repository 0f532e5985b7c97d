//! The agent's machine code and system call numbers for x86-64. The stack's layout is the walker's affair.

use std::arch::global_asm;

use jetlag_walker::{Address, Memory, Registers};
use libc::{REG_RAX, REG_RDX, REG_RIP, ucontext_t};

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

/// Linux never restarts `poll` after a signal, and old JDKs take that for a timeout in `accept`, even where
/// none was set (JDK-8237858). To the program, this is as if the signal had come just before the call.
pub(super) fn restart_endless_poll(context: &mut ucontext_t, memory: Guarded) {
    const MOV_EAX_POLL_SYSCALL: [u8; 7] = [0xb8, libc::SYS_poll as u8, 0, 0, 0, 0x0f, 0x05];
    let registers = &mut context.uc_mcontext.gregs;
    let call = Address(registers[REG_RIP as usize] as u64) - MOV_EAX_POLL_SYSCALL.len() as u64;
    let is_endless = (registers[REG_RDX as usize] as i32) < 0;
    if registers[REG_RAX as usize] == -i64::from(libc::EINTR)
        && is_endless
        && memory.holds(call, &MOV_EAX_POLL_SYSCALL)
    {
        registers[REG_RIP as usize] = call.0 as i64;
    }
}

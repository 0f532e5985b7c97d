//! The exact frames of stacks that are whole, half built or broken.

use jetlag_walker::{Address, Bci, Registers};

use crate::jvm::{METHOD_STUBS, STACK_BASE};
use crate::libraries::function_named;
use crate::thread::{CALL_SITE, JUNK, Thread};

/// The frames of [`Thread::in_main`].
const MAIN: &str = "main@1 call_helper start_thread";

/// One for each layout of frames, compressed numbers and debug information.
const VERSIONS: [u32; 4] = [8, 17, 21, 25];

#[test]
fn interpreted_and_compiled_frames_call_each_other() {
    for version in VERSIONS {
        let mut thread = Thread::in_main(version);
        assert_eq!(thread.sample(), MAIN);
        thread.interpreted("serve", 20).compiled(&[("handle", 7), ("parse", 300), ("next", 0)]);
        let callers = format!("(next@0 parse@300 handle@7) serve@20 {MAIN}");
        assert_eq!(thread.sample(), callers, "JDK {version}");
        thread.compiled(&[("lookup", 4)]).interpreted("load", 399);
        assert_eq!(thread.sample(), format!("load@399 (lookup@4) {callers}"), "JDK {version}");
    }
}

#[test]
fn a_method_has_its_names_and_a_line_for_each_position() {
    for version in VERSIONS {
        let mut thread = Thread::new(version);
        let method = thread.jvm.method("run");
        let symbols = thread.read(|vm| vm.method_symbols(method)).unwrap();
        let names = [symbols.class, symbols.name, symbols.descriptor].map(|symbol| thread.text(symbol));
        assert_eq!(names, ["a/A", "run", "()V"]);
        let lines = [0, 9, 10, 299, 300, 399].map(|bci| thread.read(|vm| vm.line(method, Bci(bci))));
        assert_eq!(lines, [500, 500, 502, 502, 499, 499].map(Some), "JDK {version}");
    }
}

#[test]
fn the_running_interpreter_has_its_position_in_a_register() {
    let mut thread = Thread::in_main(21);
    thread.interpreted("loop", 5).interpreted("step", 5);
    thread.r13 = thread.r13 + 30;
    assert_eq!(thread.sample(), format!("step@35 loop@5 {MAIN}"));
    thread.r13 = Address(JUNK);
    assert_eq!(thread.sample(), format!("step@5 loop@5 {MAIN}"));
}

#[test]
fn an_instruction_belongs_to_the_first_scope_that_ends_at_or_after_it() {
    let mut thread = Thread::in_main(21);
    let code =
        thread.jvm.compile(4, &[(32, &[("run", 1)]), (40, &[("run", 2), ("hash", 9)]), (60, &[("run", 3)])]);
    thread.call(code).link().push_junk(2);
    for (offset, leaf) in
        [(32, "run@1"), (33, "hash@9 run@2"), (40, "hash@9 run@2"), (41, "run@3"), (60, "run@3"), (61, "run")]
    {
        thread.pc = code + offset;
        assert_eq!(thread.sample(), format!("({leaf}) {MAIN}"), "at {offset}");
    }
}

/// An instruction's bytes, whether it is part of its method's body, and what it does.
type Instruction = (&'static [u8], bool, fn(&mut Thread));

const CHECK_STACK: Instruction = (&[0x89, 0x84, 0x24, 0x00, 0xc0, 0xfe, 0xff], false, |_| {});
const PUSH_RBP: Instruction = (&[0x55], false, |thread| _ = thread.push(thread.fp.0));
const MOV_RBP_RSP: Instruction = (&[0x48, 0x8b, 0xec], false, |thread| thread.fp = thread.sp);
const SUB_RSP_32: Instruction = (&[0x48, 0x83, 0xec, 0x20], false, |thread| _ = thread.push_junk(4));
const SUB_RSP_40: Instruction = (&[0x48, 0x81, 0xec, 0x28, 0, 0, 0], false, |thread| _ = thread.push_junk(5));
const SAVE_RBP: Instruction =
    (&[0x48, 0x89, 0x6c, 0x24, 0x20], false, |thread| thread.jvm.write_words(thread.sp + 32, &[thread.fp.0]));
const NOP_1: Instruction = (&[0x90], false, |_| {});
const NOP_4: Instruction = (&[0x0f, 0x1f, 0x40, 0x00], false, |_| {});
const XOR_EBP: Instruction = (&[0x33, 0xed], true, |thread| thread.fp = Address::NULL);
const ADD_RSP_32: Instruction = (&[0x48, 0x83, 0xc4, 0x20], true, |thread| thread.sp = thread.sp + 32);
const POP_RBP: Instruction = (&[0x5d], false, |thread| thread.fp = thread.pop());
const TEST_POLLING_PAGE: Instruction = (&[0x85, 0x05, 0, 0, 0, 0], false, |_| {});
const LOAD_POLLING_PAGE: Instruction = (&[0x4d, 0x8b, 0x97, 0x08, 0x01, 0, 0], false, |_| {});
const TEST_R10: Instruction = (&[0x41, 0x85, 0x02], false, |_| {});
const CMP_RSP: Instruction = (&[0x49, 0x3b, 0x67, 0x28], false, |_| {});
const JA: Instruction = (&[0x0f, 0x87, 0, 0, 0, 0], false, |_| {});
const RET: Instruction = (&[0xc3], false, |_| {});

#[test]
fn at_every_instruction_of_a_prologue_or_an_epilogue_the_callers_are_found() {
    let prologues: [&[Instruction]; 3] = [
        &[CHECK_STACK, PUSH_RBP, SUB_RSP_32, NOP_4],
        &[CHECK_STACK, PUSH_RBP, MOV_RBP_RSP, SUB_RSP_32, NOP_1],
        &[SUB_RSP_40, SAVE_RBP, NOP_4],
    ];
    let polls: [&[Instruction]; 3] = [&[TEST_POLLING_PAGE], &[LOAD_POLLING_PAGE, TEST_R10], &[CMP_RSP, JA]];
    for (prologue, poll) in prologues.into_iter().zip(polls) {
        let instructions = [prologue, &[XOR_EBP, ADD_RSP_32, POP_RBP], poll, &[RET]].concat();
        // An interpreted caller is lost without the right `rbp`. A compiled one is skipped if the frame is taken for too large.
        for callers in ["", "(inner@3) (outer@2) "] {
            let mut thread = Thread::in_main(21);
            if !callers.is_empty() {
                thread.compiled(&[("outer", 2)]).compiled(&[("inner", 3)]);
            }
            let code = thread.jvm.compile(6, &[(CALL_SITE, &[("run", 4), ("hash", 5)])]);
            thread.jvm.write(code, &Vec::from_iter(instructions.iter().flat_map(|each| each.0.to_vec())));
            thread.call(code);
            for (bytes, is_in_body, execute) in &instructions {
                let leaf = if *is_in_body { "hash@5 run@4" } else { "run" };
                assert_eq!(thread.sample(), format!("({leaf}) {callers}{MAIN}"), "before {bytes:02x?}");
                execute(&mut thread);
                thread.pc = thread.pc + bytes.len() as u64;
            }
        }
    }
}

#[test]
fn while_the_interpreter_builds_a_frame_the_sample_is_its_compiled_callers() {
    let mut thread = Thread::in_main(21);
    thread.compiled(&[("outer", 2)]).compiled(&[("inner", 3)]);
    let callers = format!("(inner@3) (outer@2) {MAIN}");
    thread.r13 = thread.sp;
    thread.call(thread.jvm.interpreter.start);
    assert_eq!(thread.sample(), callers, "at the entry");
    thread.rax = thread.pop();
    thread.push_junk(2);
    assert_eq!(thread.sample(), callers, "with the return address in a register");
    thread.push(thread.rax.0).rax = Address(JUNK);
    assert_eq!(thread.sample(), callers, "with it below the local variables");
    thread.link();
    assert_eq!(thread.sample(), callers, "with `rbp` saved");
    thread.push(thread.r13.0).push(0);
    assert_eq!(thread.sample(), callers, "with a part of the frame");
}

#[test]
fn a_frame_that_awaits_deoptimisation_keeps_its_place() {
    let mut thread = Thread::in_main(21);
    thread.compiled(&[("run", 4), ("hash", 5)]);
    thread.jvm.write_words(thread.sp + 8, &[thread.pc.0]);
    thread.pc = thread.pc - u64::from(CALL_SITE) + METHOD_STUBS + 16;
    assert_eq!(thread.compiled(&[("leaf", 6)]).sample(), format!("(leaf@6) (hash@5 run@4) {MAIN}"));
}

#[test]
fn a_stub_is_left_by_its_return_address_or_its_frame_pointer() {
    let mut thread = Thread::in_main(21);
    let (stub, expected) = (thread.jvm.blob("arraycopy", 0), format!("<arraycopy> (copy@2) {MAIN}"));
    assert_eq!(thread.compiled(&[("copy", 2)]).call(stub).sample(), expected, "at its entry");
    assert_eq!(thread.link().push_junk(3).sample(), expected, "with a frame");
}

#[test]
fn a_return_address_left_by_an_earlier_call_is_not_taken_for_a_stubs_caller() {
    let mut thread = Thread::in_main(21);
    thread.compiled(&[("run", 2)]);
    let (pc, sp, stub) = (thread.pc, thread.sp, thread.jvm.blob("barrier", 0));
    thread.compiled(&[("returned", 3)]).compiled(&[("also_returned", 4)]);
    (thread.pc, thread.sp) = (pc, sp);
    // The stub makes room to save registers, which still holds the old frames.
    thread.call(stub).sp = sp - 80;
    assert_eq!(thread.sample(), format!("<barrier> (run@2) {MAIN}"));
}

#[test]
fn native_frames_are_unwound_by_their_tables_or_their_frame_pointers() {
    let mut thread = Thread::new(21);
    thread.native("stripped_with_rbp").native("deflate").native("call_helper").native("deflate");
    let callers = "deflate call_helper deflate stripped_with_rbp start_thread";
    assert_eq!(thread.sample(), callers);

    thread.call(function_named("deflate").1);
    assert_eq!(thread.sample(), format!("deflate {callers}"), "at the entry");
    thread.push(thread.fp.0);
    thread.pc = thread.pc + 1;
    assert_eq!(thread.sample(), format!("deflate {callers}"), "with `rbp` saved");
}

#[test]
fn java_calls_the_jvm_through_a_stub_and_the_jvm_calls_java_again() {
    for version in VERSIONS {
        let mut thread = Thread::in_main(version);
        let stub = thread.jvm.blob("new_instance", 6);
        thread.compiled(&[("create", 2)]).call(stub + 32).link().push_junk(4);
        // An anchor without an address stands for the return address below it.
        thread.set_anchor(Address::NULL).native("deflate");
        let callers = format!("deflate <new_instance> (create@2) {MAIN}");
        assert_eq!(thread.sample(), callers);
        assert_eq!(thread.call_java().sample(), format!("call_helper {callers}"), "in the call stub");
        assert_eq!(thread.interpreted("<clinit>", 3).sample(), format!("<clinit>@3 call_helper {callers}"));
    }
}

#[test]
fn a_short_native_call_needs_no_anchor() {
    let mut thread = Thread::in_main(21);
    assert_eq!(
        thread.compiled(&[("pack", 2)]).native("deflate").sample(),
        format!("deflate (pack@2) {MAIN}")
    );
}

#[test]
fn the_anchor_finds_the_java_frames_behind_native_code_that_cannot_be_unwound() {
    let mut thread = Thread::in_main(21);
    thread.compiled(&[("read", 2)]);
    thread.set_anchor(thread.pc).native("stripped").native("deflate");
    assert_eq!(thread.sample(), format!("deflate stripped NativeGap (read@2) {MAIN}"));
    let blocked = thread.frames(Some(Registers::blocked(thread.pc, thread.sp)), 64);
    assert_eq!(thread.describe(&blocked), thread.sample());
    assert_eq!(thread.describe(&thread.frames(None, 64)), format!("(read@2) {MAIN}"), "without registers");
}

#[test]
fn native_code_that_cannot_be_unwound_and_has_no_anchor_is_marked() {
    let mut thread = Thread::new(21);
    assert_eq!(thread.native("stripped").native("deflate").sample(), "deflate stripped Broken(NativeFrame)");
}

#[test]
fn a_stack_that_is_deeper_than_the_room_keeps_its_leaf_and_is_marked() {
    let mut thread = Thread::in_main(21);
    thread.compiled(&[("outer", 2)]).interpreted("inner", 3);
    let in_room = |room| thread.describe(&thread.frames(Some(thread.registers()), room));
    assert_eq!([0, 1, 3].map(in_room), ["", "Truncated", "inner@3 (outer@2) Truncated"]);
    assert_eq!(in_room(6), format!("inner@3 (outer@2) {MAIN}"));
}

#[test]
fn an_unreadable_stack_gives_the_frames_up_to_there_and_is_marked() {
    let mut thread = Thread::in_main(21);
    let below_main = thread.sp;
    thread.compiled(&[("a", 2)]).compiled(&[("b", 3)]).compiled(&[("c", 4)]);
    thread.jvm.unreadable = below_main..STACK_BASE;
    assert_eq!(thread.sample(), "(c@4) (b@3) (a@2) Broken(InterpretedFrame)");
    thread.jvm.unreadable = thread.sp..STACK_BASE;
    assert_eq!(thread.sample(), "(c@4) Broken(CompiledFrame)");
}

#[test]
fn a_damaged_frame_ends_the_stack_with_the_reason() {
    let damaged = |damage: fn(&mut Thread, Address)| {
        let mut thread = Thread::in_main(21);
        let frame = thread.interpreted("a", 2).fp;
        damage(thread.interpreted("b", 3).interpreted("c", 4), frame);
        thread.sample()
    };
    let return_address = damaged(|thread, frame| thread.jvm.write_words(frame + 8, &[JUNK]));
    assert_eq!(return_address, "c@4 b@3 a@2 Broken(UnknownCode)");
    let method = damaged(|thread, frame| thread.jvm.write_words(frame - 24, &[JUNK]));
    assert_eq!(method, "c@4 b@3 Broken(InterpretedFrame)");
    let cycle = damaged(|thread, frame| thread.jvm.write_words(frame - 8, &[thread.sp.0, frame.0]));
    assert_eq!(cycle, "c@4 b@3 a@2 Broken(UnknownCode)");
}

#[test]
fn code_that_was_freed_or_replaced_is_never_given_a_name() {
    let mut thread = Thread::in_main(21);
    let code = thread.compiled(&[("run", 2)]).pc - u64::from(CALL_SITE);
    let frames = thread.frames(Some(thread.registers()), 64);
    thread.jvm.set(code, "nmethod::_compile_id", 1);
    assert_eq!(thread.describe(&frames), format!("(gone) {MAIN}"));
    thread.jvm.free(code);
    assert_eq!(thread.sample(), "Broken(UnknownCode)");
}

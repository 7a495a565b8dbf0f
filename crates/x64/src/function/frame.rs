//! The stack frame: its layout, the prologue that opens it, and the parameters that arrive in it.

use martite_machine::{Passing, Value, ValueKind};

use super::call::{ARGUMENT_REGISTERS, Assignment, Place, SSE_ARGUMENTS};
use super::{Compiler, Outcome, Unsupported};
use crate::bytes::Bytes;
use crate::encode::{Arithmetic, Operand, R10, R11, RAX, RBP, RCX, RDX, RSP, Register, Width};

/// Offsets up to this leave room to add two of them in 32 bits.
pub(super) const LARGEST_OFFSET: u64 = 1 << 29;
const STACK_ALIGNMENT: u32 = 16;
/// The saved RBP and the return address lie between RBP and the arguments.
const FIRST_ARGUMENT: i32 = 16;
const SAVED_GENERAL_REGISTERS: i32 = 8 * ARGUMENT_REGISTERS.len() as i32;

#[derive(Default)]
pub(super) struct Frame {
    /// The bytes in use below RBP.
    size: u64,
    /// Homes of 8 and of 16 bytes whose values are dead.
    free_homes: [Vec<i32>; 2],
    /// The bytes that calls need above RSP, and their alignment.
    outgoing: u64,
    outgoing_align: u32,
    /// The fields that wait for the frame's size, the size of the outgoing area, and the mask that aligns RSP.
    size_field: u32,
    outgoing_fields: Vec<u32>,
    mask_fields: Vec<u32>,
    /// In a variadic function, where the argument registers are saved, and where its fixed parameters end.
    variadic: Option<(i32, Assignment)>,
}

impl Frame {
    fn reserve(&mut self, size: u64, align: u32) -> i32 {
        self.size = (self.size + size.clamp(1, LARGEST_OFFSET)).next_multiple_of(align.into());
        // A frame that is too large is refused once it is complete.
        -(self.size.min(LARGEST_OFFSET) as i32)
    }

    pub fn reserve_home(&mut self, size: u32) -> i32 {
        self.reserve(size.max(8).into(), 8)
    }

    pub fn borrow_home(&mut self, size: u32) -> i32 {
        self.free_homes[usize::from(size > 8)].pop().unwrap_or_else(|| self.reserve_home(size))
    }

    pub fn return_home(&mut self, size: u32, home: i32) {
        self.free_homes[usize::from(size > 8)].push(home);
    }

    pub fn make_room_for(&mut self, arguments: &Assignment) {
        self.outgoing = self.outgoing.max(arguments.stack);
        self.outgoing_align = self.outgoing_align.max(arguments.stack_align);
    }
}

impl Compiler<'_> {
    pub(super) fn open_frame(&mut self) -> Outcome {
        // push rbp; mov rbp, rsp; sub rsp, size. `unwind.rs` describes these.
        self.asm.raw(&[0x55, 0x48, 0x89, 0xE5, 0x48, 0x81, 0xEC, 0, 0, 0, 0]);
        self.frame.size_field = self.asm.here() - 4;
        let function = self.function;
        let is_overaligned =
            |passing| matches!(passing, Passing::CopiedToStack { align, .. } if align > STACK_ALIGNMENT);
        if function.calls().any(|call| call.signature.parameters.iter().any(|it| is_overaligned(it.passing))) {
            self.align_stack_pointer();
        }
        for (index, &(_, kind)) in function.values.iter().enumerate() {
            if let ValueKind::Slot { size, align } = kind {
                self.place_slot(Value(index as u32), size, align);
            }
        }
        let (places, assignment) = Assignment::of(&function.signature.parameters)?;
        if function.signature.variadic_after.is_some() {
            self.save_argument_registers(assignment);
        }
        for (index, (parameter, place)) in function.signature.parameters.iter().zip(places).enumerate() {
            let value = Value(index as u32);
            match (place, parameter.passing) {
                (Place::Stack(at), Passing::CopiedToStack { .. }) => {
                    self.state(value).frame_address = FIRST_ARGUMENT + at
                }
                (Place::Stack(at), _) => self.state(value).home = FIRST_ARGUMENT + at,
                (Place::Register(register), passing) => self.receive(value, register, passing),
            }
        }
        Ok(())
    }

    fn place_slot(&mut self, slot: Value, size: u64, align: u32) {
        if align <= STACK_ALIGNMENT {
            self.state(slot).frame_address = self.frame.reserve(size, align);
            return;
        }
        // RBP is not aligned so well, so the address is worked out on entry.
        let slack = align - STACK_ALIGNMENT;
        let start = self.frame.reserve(size + u64::from(slack), STACK_ALIGNMENT);
        self.asm.load_address(RAX, Operand::Memory(RBP, start.wrapping_add_unsigned(slack)));
        self.asm.arithmetic_immediate(Arithmetic::And, Width::Quad, RAX, align.wrapping_neg() as i32);
        self.state(slot).leaves_trace = true;
        let home = self.new_home(slot);
        self.asm.store(Width::Quad, home, RAX);
    }

    fn receive(&mut self, value: Value, register: Register, passing: Passing) {
        if let Passing::ResultAddress { .. } = passing {
            // Every return gives it back.
            let state = self.state(value);
            (state.uses, state.leaves_trace) = (state.uses + 1, true);
            self.result_address = Some(value);
        }
        let kept_in = match register {
            RDX => R10,
            RCX => R11,
            other => other,
        };
        if self.state(value).uses != 0 {
            self.asm.copy(kept_in, register);
            self.define(value, kept_in);
        }
    }

    fn save_argument_registers(&mut self, fixed: Assignment) {
        let area = self.frame.reserve(SAVED_GENERAL_REGISTERS as u64 + 16 * u64::from(SSE_ARGUMENTS), 16);
        for (register, index) in ARGUMENT_REGISTERS.into_iter().zip(0..) {
            self.asm.store(Width::Quad, Operand::Memory(RBP, area + 8 * index), register);
        }
        for index in 0..SSE_ARGUMENTS {
            let place = Operand::Memory(RBP, area + SAVED_GENERAL_REGISTERS + 16 * i32::from(index));
            self.asm.store_sse(16, place, Register::sse(index));
        }
        self.frame.variadic = Some((area, fixed));
    }

    /// Fills in the System V `va_list`: the offsets of the next saved registers, then the two areas.
    pub(super) fn start_variadic(&mut self, record: Value) {
        let (area, fixed) = self.frame.variadic.expect("the function is variadic");
        let (base, at) = self.memory(record, 0);
        let field = |offset| Operand::Memory(base, at + offset);
        self.asm.store_immediate(Width::Double, field(0), 8 * i32::from(fixed.general));
        self.asm.store_immediate(Width::Double, field(4), SAVED_GENERAL_REGISTERS + 16 * i32::from(fixed.sse));
        for (offset, address) in [(8, FIRST_ARGUMENT + fixed.stack as i32), (16, area)] {
            self.asm.load_address(RAX, Operand::Memory(RBP, address));
            self.asm.store(Width::Quad, field(offset), RAX);
        }
    }

    fn align_stack_pointer(&mut self) {
        self.asm.arithmetic_immediate(Arithmetic::And, Width::Quad, RSP, i32::MIN);
        self.frame.mask_fields.push(self.asm.here() - 4);
    }

    /// The outgoing area moves down, and the new memory lies just above it.
    pub(super) fn allocate(&mut self, result: Value, size: Value) {
        self.extend_to(RAX, size, crate::encode::Sign::Unsigned);
        self.asm.arithmetic(Arithmetic::Subtract, Width::Quad, RSP, RAX);
        self.align_stack_pointer();
        self.asm.load_address(RAX, Operand::Memory(RSP, i32::MAX));
        self.frame.outgoing_fields.push(self.asm.here() - 4);
        self.define_from(result, RAX);
    }

    pub(super) fn close_frame(&mut self) -> Outcome {
        let (frame, bytes) = (&self.frame, &mut self.asm.bytes);
        let outgoing = frame.outgoing.next_multiple_of(STACK_ALIGNMENT.into());
        let size = frame.size.next_multiple_of(STACK_ALIGNMENT.into()) + outgoing;
        if size >= LARGEST_OFFSET {
            return Err(Unsupported);
        }
        bytes.patch_u32(frame.size_field as usize, size as u32);
        let mask = frame.outgoing_align.max(STACK_ALIGNMENT).wrapping_neg();
        frame.mask_fields.iter().for_each(|&at| bytes.patch_u32(at as usize, mask));
        frame.outgoing_fields.iter().for_each(|&at| bytes.patch_u32(at as usize, outgoing as u32));
        Ok(())
    }
}

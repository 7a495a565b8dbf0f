//! Calls and returns, with the registers that System V gives each value.

use martite_machine::{BlockId, Call, Callee, Parameter, Passing, Value};
use smallvec::SmallVec;

use super::frame::LARGEST_OFFSET;
use super::memory::LARGEST_INLINE_COPY;
use super::values::{Class, class_of, size_of};
use super::{Compiler, Outcome, Unsupported};
use crate::code::{Field, Target};
use crate::encode::{Operand, R8, R9, R11, RAX, RCX, RDI, RDX, RSI, RSP, Register, Sign, Width, XMM15};

pub(super) const ARGUMENT_REGISTERS: [Register; 6] = [RDI, RSI, RDX, RCX, R8, R9];
pub(super) const SSE_ARGUMENTS: u8 = 8;
const RESULT_REGISTERS: [Register; 2] = [RAX, RDX];

#[derive(Clone, Copy)]
pub(super) enum Place {
    Register(Register),
    /// By its offset from the first argument there.
    Stack(i32),
}

/// How much of each kind of room a list of parameters takes.
#[derive(Clone, Copy, Default)]
pub(super) struct Assignment {
    pub general: u8,
    pub sse: u8,
    pub stack: u64,
    pub stack_align: u32,
}

impl Assignment {
    pub fn of(parameters: &[Parameter]) -> Outcome<(SmallVec<[Place; 8]>, Assignment)> {
        let mut taken = Assignment::default();
        let places = parameters.iter().map(|&parameter| taken.place(parameter)).collect();
        if taken.stack < LARGEST_OFFSET { Ok((places, taken)) } else { Err(Unsupported) }
    }

    fn place(&mut self, Parameter { ty, passing }: Parameter) -> Place {
        let (size, align) = match (passing, class_of(ty)) {
            (Passing::CopiedToStack { size, align }, _) => (size, align),
            (_, Class::General) if let Some(&register) = ARGUMENT_REGISTERS.get(usize::from(self.general)) => {
                self.general += 1;
                return Place::Register(register);
            }
            (_, Class::Sse) if self.sse < SSE_ARGUMENTS => {
                self.sse += 1;
                return Place::Register(Register::sse(self.sse - 1));
            }
            _ if size_of(ty) > 8 || ty != ty.element() => (16, 16),
            _ => (8, 8),
        };
        let offset = self.stack.next_multiple_of(align.into());
        self.stack = offset + size.next_multiple_of(8);
        self.stack_align = self.stack_align.max(align);
        Place::Stack(offset as i32)
    }
}

fn extension(passing: Passing) -> Option<Sign> {
    match passing {
        Passing::SignExtended => Some(Sign::Signed),
        Passing::ZeroExtended => Some(Sign::Unsigned),
        _ => None,
    }
}

/// A value that must get to a register.
#[derive(Clone, Copy)]
struct Move {
    to: Register,
    value: Value,
    passing: Passing,
}

impl Compiler<'_> {
    pub(super) fn call(&mut self, call: &Call) -> Outcome {
        let (pointer, target) = match call.callee {
            Callee::Direct(symbol) => (None, Some(Target::Symbol(symbol))),
            Callee::Indirect(pointer) => (Some(pointer), None),
            Callee::Intrinsic(ref name) => return self.intrinsic(name, &call.arguments, &call.results),
            Callee::Assembly(_) | Callee::Llvm(_) => return Err(Unsupported),
        };
        let taken = self.pass_arguments(&call.signature.parameters, &call.arguments, pointer)?;
        if call.signature.variadic_after.is_some() {
            self.asm.load_immediate(RAX, taken.sse.into());
        }
        self.transfer(target, call.unwind);
        self.receive_results(&call.results)
    }

    /// Calls a C function whose parameters and results have the types of these values.
    pub(super) fn call_library(&mut self, name: &'static str, arguments: &[Value], results: &[Value]) -> Outcome {
        let parameters: SmallVec<[_; 3]> = arguments.iter().map(|&it| Parameter::plain(self.type_of(it))).collect();
        self.pass_arguments(&parameters, arguments, None)?;
        self.transfer(Some(Target::Library(name)), None);
        self.receive_results(results)
    }

    /// Without a target, the call goes through R11.
    fn transfer(&mut self, target: Option<Target>, landing: Option<BlockId>) {
        let start = self.asm.here();
        match target {
            Some(target) => {
                self.asm.raw(&[0xE8, 0, 0, 0, 0]);
                self.refer(Field::Call, target);
            }
            None => self.asm.call_through(R11),
        }
        self.handlers.note_call(start..self.asm.here(), landing);
    }

    fn pass_arguments(
        &mut self,
        parameters: &[Parameter],
        arguments: &[Value],
        pointer: Option<Value>,
    ) -> Outcome<Assignment> {
        let (places, taken) = Assignment::of(parameters)?;
        self.frame.make_room_for(&taken);
        let mut moves = SmallVec::<[Move; 8]>::new();
        for ((parameter, &value), place) in parameters.iter().zip(arguments).zip(places) {
            match place {
                Place::Register(to) => moves.push(Move { to, value, passing: parameter.passing }),
                Place::Stack(offset) => self.pass_on_stack(value, parameter.passing, offset),
            }
        }
        moves.extend(pointer.map(|value| Move { to: R11, value, passing: Passing::Plain }));
        self.save_registers(arguments);
        self.move_all(&moves);
        self.forget_registers();
        Ok(taken)
    }

    fn pass_on_stack(&mut self, value: Value, passing: Passing, offset: i32) {
        let place = Operand::Memory(RSP, offset);
        match passing {
            Passing::CopiedToStack { size, .. } if size <= LARGEST_INLINE_COPY => {
                let from = self.memory(value, 0);
                self.copy_inline((RSP, offset), from, size as i32);
            }
            Passing::CopiedToStack { size, .. } => {
                self.save_registers(&[]);
                self.forget_registers();
                self.copy_to(RSI, value);
                self.asm.load_address(RDI, place);
                self.asm.load_immediate(RCX, size);
                // rep movsb
                self.asm.raw(&[0xF3, 0xA4]);
            }
            _ if let Some(sign) = extension(passing) => {
                self.extend_to(RAX, value, sign);
                self.asm.store(Width::Quad, place, RAX);
            }
            _ => self.store_value(place, value),
        }
        self.unpin();
    }

    /// Makes all the moves as if at once.
    fn move_all(&mut self, moves: &[Move]) {
        let mut pending = SmallVec::<[(Register, Register); 8]>::new();
        for it in moves {
            pending.extend(self.state(it.value).register.filter(|&from| from != it.to).map(|from| (it.to, from)));
        }
        while !pending.is_empty() {
            match pending.iter().position(|&(to, _)| pending.iter().all(|&(_, from)| from != to)) {
                Some(index) => {
                    let (to, from) = pending.swap_remove(index);
                    self.asm.copy(to, from);
                }
                // What is left is cycles.
                None => {
                    let blocked = pending[0].1;
                    let spare = if blocked.is_sse() { XMM15 } else { RAX };
                    self.asm.copy(spare, blocked);
                    pending.iter_mut().filter(|(_, from)| *from == blocked).for_each(|(_, from)| *from = spare);
                }
            }
        }
        for &Move { to, value, passing } in moves {
            match (self.state(value).register, extension(passing)) {
                (Some(_), None) => {}
                (Some(_), Some(sign)) => self.asm.load(self.width(value), sign, to, to),
                (None, None) => self.copy_to(to, value),
                (None, Some(sign)) => self.extend_to(to, value, sign),
            }
        }
    }

    /// The register of each result. Those without one are on the x87's stack, the first on top.
    fn result_registers(&self, values: &[Value]) -> Outcome<SmallVec<[Option<Register>; 2]>> {
        let (mut general, mut sse) = (RESULT_REGISTERS.into_iter(), (0..2).map(Register::sse));
        let register = |&value: &Value| match class_of(self.type_of(value)) {
            Class::General => general.next(),
            Class::Sse => sse.next(),
            Class::X87 => None,
        };
        if values.len() <= 2 { Ok(values.iter().map(register).collect()) } else { Err(Unsupported) }
    }

    fn receive_results(&mut self, results: &[Value]) -> Outcome {
        for (&result, register) in results.iter().zip(self.result_registers(results)?) {
            match register {
                Some(register) if register.is_sse() => self.define(result, register),
                Some(register) => self.define_from(result, register),
                None => self.pop_x87(result),
            }
        }
        Ok(())
    }

    pub(super) fn return_values(&mut self, values: &[Value]) -> Outcome {
        let mut moves = SmallVec::<[Move; 2]>::new();
        let results = &self.function.signature.results;
        for ((&value, result), register) in values.iter().zip(results).zip(self.result_registers(values)?).rev() {
            match register {
                Some(to) => moves.push(Move { to, value, passing: result.passing }),
                None => self.push_x87(value),
            }
        }
        moves.extend(self.result_address.map(|value| Move { to: RAX, value, passing: Passing::Plain }));
        self.move_all(&moves);
        // leave; ret
        self.asm.raw(&[0xC9, 0xC3]);
        self.returns.push(self.asm.here() - 1);
        Ok(())
    }
}

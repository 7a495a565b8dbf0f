//! The interpreter's loop, calls and unwinding.

use martite_ir::Form;
use martite_model::Func;

use crate::bytecode::{CallSite, Callee, Code, Op, Registers};
use crate::fault::{Outcome, Stop, fault};
use crate::machine::Machine;
use crate::memory::Pointer;
use crate::number;

/// A call under way.
#[derive(Clone, Copy)]
struct Activation<'c> {
    code: &'c Code,
    registers: Registers,
    /// The next instruction.
    position: usize,
    /// The stack and its named slots, as they were before the call.
    stack_top: usize,
    stack_slots: usize,
}

/// Why a call stopped running its own instructions.
enum Transfer<'c> {
    Call(&'c CallSite),
    Return { from: *const u8, size: usize },
}

impl Machine<'_> {
    /// Calls a function from a built-in. `inputs` are the result's address, the context, then the arguments.
    pub(crate) fn call(&mut self, function: Pointer, inputs: &[u64]) -> Outcome<u128> {
        let (top, slots) = (self.state.stack.top, self.state.memory.stack_slots);
        let result = match self.callee(function)? {
            Callee::Code(code) => self.run(code, inputs),
            Callee::Builtin(builtin, func) => self.run_builtin(builtin, func, inputs),
        };
        self.state.stack.top = top;
        self.state.memory.close_slots(slots);
        result
    }

    pub(crate) fn call_function(&mut self, func: Func, inputs: &[u64]) -> Outcome<u128> {
        let function = self.function_pointer(func);
        self.call(function, inputs)
    }

    /// Leaves the call's registers and slots for the caller to release.
    pub(crate) fn run(&mut self, code: &Code, inputs: &[u64]) -> Outcome<u128> {
        let depth = self.depth;
        let registers = self.state.stack.next(8 * inputs.len())?;
        registers.copy_from(0, inputs.as_ptr().cast(), 8 * inputs.len());
        self.entries += 1;
        let result = self.enter(code).and_then(|first| self.run_calls(first));
        (self.entries, self.depth) = (self.entries - 1, depth);
        result
    }

    fn run_calls(&mut self, mut current: Activation<'_>) -> Outcome<u128> {
        let mut callers: Vec<Activation<'_>> = Vec::new();
        loop {
            let stop = match self.interpret(&mut current) {
                Ok(Transfer::Call(site)) => match self.start_call(site, current.registers) {
                    Ok(callee) => {
                        callers.extend(callee.map(|callee| std::mem::replace(&mut current, callee)));
                        continue;
                    }
                    Err(stop) => stop,
                },
                Ok(Transfer::Return { from, size }) => {
                    let Some(caller) = callers.pop() else {
                        let mut result = 0u128;
                        Registers((&raw mut result).cast()).copy_from(0, from, size.min(size_of::<u128>()));
                        return Ok(result);
                    };
                    self.leave(&std::mem::replace(&mut current, caller));
                    if let Op::Call { site } = current.code.ops[current.position - 1] {
                        let site = &current.code.calls[site as usize];
                        match size.min(site.result_size as usize) {
                            0 => {}
                            8 => current.registers.copy_from(site.result, from, 8),
                            size => current.registers.copy_from(site.result, from, size),
                        }
                    }
                    continue;
                }
                Err(stop) => stop,
            };
            current = self.unwind(stop, current, &mut callers)?;
        }
    }

    /// Gives the callee's activation, unless it is a built-in, which is over at once.
    #[inline]
    fn start_call(&mut self, site: &CallSite, registers: Registers) -> Outcome<Option<Activation<'static>>> {
        let function = registers.get(site.callee);
        let callee = match site.last.get() {
            Some((last, callee)) if last == function => callee,
            _ => self.callee(function).inspect(|&callee| site.last.set(Some((function, callee))))?,
        };
        match callee {
            Callee::Code(code) => {
                let next = self.state.stack.next(8 * site.inputs.len())?;
                for (&input, register) in site.inputs.iter().zip((0..).step_by(8)) {
                    next.set(register, registers.get(input));
                }
                self.enter(code).map(Some)
            }
            Callee::Builtin(builtin, func) => {
                let inputs: smallvec::SmallVec<[u64; 8]> =
                    site.inputs.iter().map(|&input| registers.get(input)).collect();
                let result = self.run_builtin(builtin, func, &inputs)?.to_le_bytes();
                registers.copy_from(site.result, result.as_ptr(), result.len().min(site.result_size as usize));
                Ok(None)
            }
        }
    }

    /// The inputs are in place at the top of the stack.
    #[inline]
    fn enter<'c>(&mut self, code: &'c Code) -> Outcome<Activation<'c>> {
        if self.depth >= self.deepest {
            return too_deep(code, self.deepest);
        }
        let (stack, memory) = (&mut self.state.stack, &mut self.state.memory);
        let registers = stack.next(code.register_bytes())?;
        for &(pointer, element, size) in &code.heap_slots {
            registers.set(
                pointer,
                memory
                    .allocate(crate::memory::Kind::Array(element), size)
                    .map_or_else(crate::machine::out_of_memory, Ok)?,
            );
        }
        let activation =
            Activation { code, registers, position: 0, stack_top: stack.top, stack_slots: memory.stack_slots };
        self.depth += 1;
        stack.top += code.register_bytes();
        registers.clear(&code.slots);
        registers.copy_from(code.first_constant, code.constants.as_ptr().cast(), 8 * code.constants.len());
        for slot in &code.addressed_slots {
            registers.set(slot.pointer, memory.open_slot(registers.at(slot.data), slot.size));
        }
        Ok(activation)
    }

    #[inline]
    fn leave(&mut self, activation: &Activation<'_>) {
        self.depth -= 1;
        self.state.stack.top = activation.stack_top;
        self.state.memory.close_slots(activation.stack_slots);
    }

    /// Leaves calls until one has a landing for the exception. A fault leaves them all.
    #[cold]
    fn unwind<'c>(
        &mut self,
        mut stop: Box<Stop>,
        mut current: Activation<'c>,
        callers: &mut Vec<Activation<'c>>,
    ) -> Outcome<Activation<'c>> {
        if let Stop::Reported = *stop {
            self.ask(|checker| checker.blame_last(current.code.spans[current.position - 1]));
        }
        loop {
            let position = current.position - 1;
            let landings = &current.code.landings;
            if let (&Stop::Thrown(object), Ok(index)) =
                (&*stop, landings.binary_search_by_key(&position, |it| it.0 as usize))
            {
                self.in_flight = object;
                return Ok(Activation { position: landings[index].1 as usize, ..current });
            }
            stop.pass(current.code.spans[position]);
            let Some(caller) = callers.pop() else { return Err(stop) };
            self.leave(&std::mem::replace(&mut current, caller));
        }
    }

    #[inline(always)]
    fn interpret<'c>(&mut self, activation: &mut Activation<'c>) -> Outcome<Transfer<'c>> {
        let (code, r) = (activation.code, activation.registers);
        let (ops, mut position) = (code.ops.as_slice(), activation.position);
        macro_rules! attempt {
            ($outcome:expr) => {
                match $outcome {
                    Ok(value) => value,
                    Err(stop) => break Err(stop),
                }
            };
        }
        macro_rules! load {
            ($ty:ty, $base:expr, $offset:expr) => {
                attempt!(self.read::<$ty>(r.get($base).wrapping_add($offset as u64)))
            };
        }
        macro_rules! store {
            ($ty:ty, $from:expr, $base:expr, $offset:expr) => {
                attempt!(self.write(r.get($base).wrapping_add($offset as u64), r.read::<$ty>($from)))
            };
        }
        macro_rules! jump {
            ($target:expr) => {{
                self.clock.jumps_left -= 1;
                if self.clock.jumps_left == 0 {
                    attempt!(self.look_at_clock(code.spans[position - 1]));
                }
                position = $target as usize;
            }};
        }
        macro_rules! jump_if {
            ($condition:expr, $target:expr) => {
                if $condition {
                    jump!($target);
                }
            };
        }
        let transfer = loop {
            position += 1;
            match ops[position - 1] {
                Op::Move { to, from } => r.set(to, r.get(from)),
                Op::Move16 { to, from } => r.write(to, r.read::<[u64; 2]>(from)),
                Op::MoveBytes { to, from, size: 4 } => r.write(to, r.read::<u32>(from)),
                Op::MoveBytes { to, from, size } => r.copy_from(to, r.at(from), size as usize),
                Op::Pair { to, first, second } => r.write(to, [r.get(first), r.get(second)]),
                Op::Wrap { width, to, from } => r.set(to, width.wrap(r.get(from))),
                Op::Load1 { to, base, offset } => r.set(to, load!(u8, base, offset).into()),
                Op::Load2 { width, to, base, offset } => r.set(to, width.wrap(load!(u16, base, offset).into())),
                Op::Load4 { width, to, base, offset } => r.set(to, width.wrap(load!(u32, base, offset).into())),
                Op::Load8 { to, base, offset } => r.set(to, load!(u64, base, offset)),
                Op::Load16 { to, base, offset } => r.write(to, load!([u64; 2], base, offset)),
                Op::Store1 { from, base, offset } => store!(u8, from, base, offset),
                Op::Store2 { from, base, offset } => store!(u16, from, base, offset),
                Op::Store4 { from, base, offset } => store!(u32, from, base, offset),
                Op::Store8 { from, base, offset } => store!(u64, from, base, offset),
                Op::Store16 { from, base, offset } => store!([u64; 2], from, base, offset),
                Op::Copy { to, from, size } => attempt!(self.copy(r.get(to), r.get(from), r.get(size))),
                Op::Index { scale, to, base, index } => {
                    r.set(to, r.get(base).wrapping_add(r.get(index).wrapping_mul(scale.into())));
                }
                Op::Add { width, to, left, right } => r.set(to, width.wrap(r.get(left).wrapping_add(r.get(right)))),
                Op::Subtract { width, to, left, right } => {
                    r.set(to, width.wrap(r.get(left).wrapping_sub(r.get(right))))
                }
                Op::Multiply { width, to, left, right } => {
                    r.set(to, width.wrap(r.get(left).wrapping_mul(r.get(right))))
                }
                Op::And { to, left, right } => r.set(to, r.get(left) & r.get(right)),
                Op::Or { to, left, right } => r.set(to, r.get(left) | r.get(right)),
                Op::Xor { to, left, right } => r.set(to, r.get(left) ^ r.get(right)),
                Op::Integer { op, basic, to, left, right } => {
                    r.set(to, attempt!(number::integer(op, basic, r.get(left), r.get(right))));
                }
                Op::Floating { op, basic, to, left, right } => {
                    r.set_value(to, Form::Number(basic), number::floating(op, basic, r.read(left), r.read(right)));
                }
                Op::Compare { comparison, basic, to, left, right } => {
                    r.set(to, number::compare(comparison, basic, r.read(left), r.read(right)).into());
                }
                Op::CheckIndex { index, length } => attempt!(check_index(r.get(index), r.get(length))),
                Op::CheckSlice { lower, upper, length } => {
                    attempt!(check_slice(r.get(lower), r.get(upper), r.get(length)))
                }
                Op::Jump { target } => jump!(target),
                Op::JumpIfEqual { left, right, target } => jump_if!(r.get(left) == r.get(right), target),
                Op::JumpIfNotEqual { left, right, target } => jump_if!(r.get(left) != r.get(right), target),
                Op::JumpIfLess { left, right, target } => jump_if!(r.read::<i64>(left) < r.read(right), target),
                Op::JumpIfNotLess { left, right, target } => jump_if!(r.read::<i64>(left) >= r.read(right), target),
                Op::JumpIfBelow { left, right, target } => jump_if!(r.get(left) < r.get(right), target),
                Op::JumpIfNotBelow { left, right, target } => jump_if!(r.get(left) >= r.get(right), target),
                Op::Switch { value, site } => {
                    let switch = &code.switches[site as usize];
                    let case = switch.cases.binary_search_by_key(&r.get(value), |case| case.0);
                    jump!(case.map_or(switch.default, |index| switch.cases[index].1));
                }
                Op::Call { site } => break Ok(Transfer::Call(&code.calls[site as usize])),
                Op::Return { from, size } => break Ok(Transfer::Return { from: r.at(from), size: size as usize }),
                Op::Resume { exception } => break Err(Box::new(Stop::Thrown(r.get(exception)))),
                Op::ReadVoid => break fault("ctfe-uninitialized", "this reads a variable that is still `void`"),
                Op::Halt => {
                    break fault("ctfe-halt", "compile-time evaluation reached code that should be unreachable");
                }
                Op::Captured { to, frame, site } => {
                    r.set(to, attempt!(self.captured(r.get(frame), &code.captures[site as usize])));
                }
                Op::Other { site } => {
                    attempt!(self.run_other(code, &code.others[site as usize], r, code.spans[position - 1]))
                }
            }
        };
        activation.position = position;
        transfer
    }
}

#[inline(always)]
fn check_index(index: u64, length: u64) -> Outcome<()> {
    #[cold]
    fn failure(index: u64, length: u64) -> Outcome<()> {
        fault("ctfe-bounds", format!("index {index} is out of bounds for an array of length {length}"))
    }
    if index < length { Ok(()) } else { failure(index, length) }
}

#[inline(always)]
fn check_slice(lower: u64, upper: u64, length: u64) -> Outcome<()> {
    #[cold]
    fn failure(lower: u64, upper: u64, length: u64) -> Outcome<()> {
        fault("ctfe-bounds", format!("slice `[{lower} .. {upper}]` is out of bounds for an array of length {length}"))
    }
    if lower <= upper && upper <= length { Ok(()) } else { failure(lower, upper, length) }
}

#[cold]
fn too_deep<T>(code: &Code, limit: usize) -> Outcome<T> {
    let error = fault(
        "ctfe-limit",
        format!("compile-time calls are nested more than {limit} deep; -ctfe-depth raises the limit"),
    );
    error.map_err(|mut stop| {
        code.func.into_iter().for_each(|func| stop.pass(func.span));
        stop
    })
}

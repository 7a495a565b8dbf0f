//! Bounds checks, and what a failed check does.

use martite_ir::{self as ir, Failure};
use martite_machine::{BinaryOp, Comparison, Terminator, Type, Value};
use martite_model::{CheckAction, Checked};

use super::call::HookArgument;
use super::{Held, Translator};
use crate::abi::Shape;
use crate::target::System;

const OUT_OF_BOUNDS: &str = "array index out of bounds";

impl Translator<'_, '_> {
    pub(super) fn check_index(&mut self, index: ir::Value, length: ir::Value) -> Checked<Held> {
        if !self.checks_bounds {
            return Ok(Held::Nothing);
        }
        let (index, length) = (self.scalar(index)?, self.scalar(length)?);
        if let (Some(index), Some(length)) = (self.builder.constant_bits(index), self.builder.constant_bits(length))
            && index < length
        {
            return Ok(Held::Nothing);
        }
        let is_outside = self.builder.compare(Comparison::AboveOrEqual, index, length);
        self.leave_if(is_outside, |this| this.fail_bounds("_d_arraybounds_index", &[index, length]))
    }

    pub(super) fn check_slice(
        &mut self,
        lower: ir::Value,
        upper: ir::Value,
        length: Option<ir::Value>,
    ) -> Checked<Held> {
        if !self.checks_bounds {
            return Ok(Held::Nothing);
        }
        let (lower, upper, length) =
            (self.scalar(lower)?, self.scalar(upper)?, length.map(|it| self.scalar(it)).transpose()?);
        let mut is_outside = None;
        for (smaller, larger) in [(lower, Some(upper)), (upper, length)] {
            if let Some(larger) =
                larger.filter(|&larger| larger != smaller && self.builder.constant_bits(smaller) != Some(0))
            {
                let exceeds = self.builder.compare(Comparison::Above, smaller, larger);
                is_outside =
                    Some(is_outside.map_or(exceeds, |earlier| self.builder.binary(BinaryOp::Or, earlier, exceeds)));
            }
        }
        let Some(is_outside) = is_outside else { return Ok(Held::Nothing) };
        let length = length.unwrap_or_else(|| self.builder.word(0));
        self.leave_if(is_outside, |this| this.fail_bounds("_d_arraybounds_slice", &[lower, upper, length]))
    }

    pub(super) fn check_copy(&mut self, to: ir::Value, from: ir::Value, element_size: u64) -> Checked<Held> {
        if !self.checks_bounds && !self.emitter.model.options.checks.asserts {
            return Ok(Held::Nothing);
        }
        let ((to_length, to), (from_length, from)) = (self.held(to)?.pair(), self.held(from)?.pair());
        let [to_start, from_start] = [to, from].map(|pointer| self.pointer_to_word(pointer));
        let builder = &mut self.builder;
        let element_size = builder.word(element_size);
        let size = builder.binary(BinaryOp::Multiply, to_length, element_size);
        let mut is_wrong = builder.compare(Comparison::NotEqual, to_length, from_length);
        for (later, earlier) in [(to_start, from_start), (from_start, to_start)] {
            let distance = builder.binary(BinaryOp::Subtract, later, earlier);
            let overlaps = builder.compare(Comparison::Below, distance, size);
            is_wrong = builder.binary(BinaryOp::Or, is_wrong, overlaps);
        }
        self.leave_if(is_wrong, |this| {
            if !this.fail_without_druntime(|this| this.c_string("array lengths differ, or arrays overlap"))? {
                // It makes the same test, and throws an error that says what is wrong.
                let arguments = [to, to_length, from, from_length, element_size].map(Held::from);
                this.call_external("_d_array_slice_copy", &arguments, Shape::Nothing, true)?;
            }
            Ok(())
        })
    }

    fn fail_bounds(&mut self, function: &str, details: &[Value]) -> Checked<()> {
        if !self.fail_without_druntime(|this| this.c_string(OUT_OF_BOUNDS))? {
            let arguments: Vec<Held> =
                self.place(Type::I32).into_iter().chain(details.iter().copied().map(Held::from)).collect();
            self.call_external(function, &arguments, Shape::Nothing, true)?;
        }
        Ok(())
    }

    pub(super) fn fail(&mut self, failure: Failure) -> Checked<Held> {
        match failure {
            Failure::Throw(object) => {
                let object = self.held(object)?;
                self.call_external("_d_throw_exception", &[object], Shape::Nothing, true)?;
            }
            Failure::Assert(message, condition) => {
                let message = message.map(|message| self.held(message)).transpose()?;
                let describe =
                    |this: &mut Self| message.map_or_else(|| this.c_string(&condition.to_string()), |it| it.pair().1);
                if !self.fail_without_druntime(describe)? {
                    let arguments: Vec<Held> = message.into_iter().chain(self.place(Type::I32)).collect();
                    let function = if message.is_some() { "_d_assert_msg" } else { "_d_assert" };
                    self.call_external(function, &arguments, Shape::Nothing, true)?;
                }
            }
            Failure::Switch => {
                if !self.fail_without_druntime(|this| this.c_string("no switch default"))? {
                    let (model, [file, line]) = (self.emitter.model, self.place(self.emitter.target.word));
                    let arguments =
                        [HookArgument::Value(file, model.string()), HookArgument::Value(line, model.size_t())];
                    self.call_hook("__switch_error", &[], &arguments)?;
                }
            }
            Failure::SliceCast { slice, from, to } => {
                if !self.fail_without_druntime(|this| this.c_string("array cast misalignment"))? {
                    // It makes the same test, and throws an error that names the types and sizes.
                    let slice = HookArgument::Value(self.held(slice)?, self.emitter.model.slice_of(from));
                    self.call_hook("__ArrayCast", &[from, to], &[slice])?;
                }
            }
            Failure::MissingKey => self.fail_bounds("_d_arraybounds", &[])?,
        }
        Ok(Held::Nothing)
    }

    fn c_string(&mut self, text: &str) -> Value {
        self.builder.address_of(self.emitter.text(text))
    }

    /// The current file, as a slice, and line.
    fn place(&mut self, line_type: Type) -> [Held; 2] {
        let location = self.emitter.model.sources.location(self.emitter.span);
        let name = self.builder.address_of(self.emitter.string(location.file.as_bytes(), 1));
        let file = Held::Pair(self.builder.word(location.file.len() as u64), name);
        [file, self.builder.constant(line_type, location.line.into()).into()]
    }

    /// Fails as `-checkaction` says, unless that is to throw. Gives whether it did.
    fn fail_without_druntime(&mut self, message: impl FnOnce(&mut Self) -> Value) -> Checked<bool> {
        match self.emitter.model.options.check_action {
            CheckAction::D | CheckAction::Context => return Ok(false),
            CheckAction::Halt => {
                self.builder.terminate(Terminator::Trap);
                let after = self.builder.new_block();
                self.builder.switch_to(after);
            }
            CheckAction::C => {
                let (message, function) = (message(self).into(), self.c_string(self.func.name.as_str()).into());
                let [file, line] = self.place(Type::I32);
                let file = file.pair().1.into();
                let (name, arguments): (_, &[Held]) = match self.emitter.target.system {
                    System::Apple => ("__assert_rtn", &[function, file, line, message]),
                    System::Windows => ("_assert", &[message, file, line]),
                    System::Elf | System::Bare => ("__assert_fail", &[message, file, line, function]),
                };
                self.call_external(name, arguments, Shape::Nothing, true)?;
            }
        }
        Ok(true)
    }
}

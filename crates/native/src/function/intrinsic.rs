//! Calls to the functions that LDC's pragmas make into operations.

use martite_ir::{self as ir, Handling};
use martite_machine::{
    Access, Address, BinaryOp, Callee, Comparison, Conversion, Instruction, Parameter, Signature, Symbol, Type,
    UnaryOp, Value,
};
use martite_model::{Checked, Entity, Func, Reported};

use super::call::VARIADIC_RECORD;
use super::{Held, Translator};

use crate::emitter::Emitter;
use crate::item::Item;

/// The name of a pragma, and its string argument.
type Pragma = (&'static str, &'static str);

/// The pragmas that leave a function an ordinary one.
const MODIFIERS: [&str; 6] = [
    "LDC_extern_weak",
    "LDC_never_inline",
    "LDC_allow_inline",
    "LDC_profile_instr",
    "LDC_no_typeinfo",
    "LDC_no_moduleinfo",
];

/// The pragma that makes the function, or the template of which it is an instance, an operation.
pub(super) fn pragma_of(func: Func) -> Option<Pragma> {
    let of_template = || func.instance().filter(|_| !func.has_body)?.template.extras().ldc_pragma;
    func.extras().ldc_pragma.or_else(of_template).filter(|(name, _)| !MODIFIERS.contains(name))
}

fn template_arguments(func: Func) -> &'static [Entity] {
    func.instance().map_or(&[], |instance| instance.arguments)
}

impl Emitter<'_> {
    pub fn function_address(&mut self, func: Func) -> Checked<Symbol> {
        if pragma_of(func).is_some() {
            return Err(
                self.error("address-of-intrinsic", format!("`{}` is an intrinsic, so it has no address", func.name))
            );
        }
        self.symbol(Item::Function(func))
    }

    pub fn refuse_intrinsic_with_body(&mut self, func: Func) -> Checked<()> {
        match pragma_of(func) {
            Some((pragma, _)) if func.has_body => {
                self.span = func.span;
                Err(self.error(
                    "intrinsic-with-body",
                    format!("`{}` has `pragma({pragma})`, so it cannot have a body", func.name),
                ))
            }
            _ => Ok(()),
        }
    }
}

impl Translator<'_, '_> {
    pub(super) fn intrinsic(&mut self, func: Func, pragma: Pragma, call: &ir::Call) -> Checked<Held> {
        self.emitter.refuse_intrinsic_with_body(func)?;
        let values = call.arguments.iter().filter_map(|argument| argument.value);
        let arguments: Vec<Held> = values.map(|value| self.held(value)).collect::<Checked<_>>()?;
        let scalars: Vec<Value> = arguments.iter().flat_map(|argument| argument.values()).collect();
        match (pragma, &scalars[..]) {
            (("LDC_va_start", _), &[list, ..]) => {
                let record = self.start_variadic()?;
                self.store_scalar(record, list.into());
            }
            (("LDC_va_copy", _), &[list, original]) => {
                let record = self.variadic_record()?;
                self.builder.copy(record.into(), original.into(), VARIADIC_RECORD.size, VARIADIC_RECORD.align);
                self.store_scalar(record, list.into());
            }
            (("LDC_va_end", _), _) => {}
            (("LDC_alloca", _), &[size]) => {
                return Ok(self.builder.compute(Type::Pointer, |result| Instruction::Allocate { result, size }).into());
            }
            (("LDC_intrinsic", "ldc.bitop.vld"), &[address]) => return self.volatile_load(func, address, call),
            (("LDC_intrinsic", "ldc.bitop.vst"), &[address, value]) => {
                let (value, address) = (self.widen_bool(value), address.into());
                let align = self.builder.type_of(value).bits().unwrap_or(8) / 8;
                self.builder.push(Instruction::Store { value, address, align, access: Access::Volatile });
            }
            (("LDC_intrinsic", name), &[words, bit]) if name.starts_with("ldc.bitop.bt") => {
                return Ok(self.test_bit(name, words, bit).into());
            }
            (("LDC_intrinsic", name), _) if name.starts_with("llvm.") => {
                let name = self.overloaded_name(func, name)?;
                return self.operation(Callee::Intrinsic(name.into()), call, &scalars);
            }
            (("LDC_inline_ir", _), _) => return self.inline_ir(func, call, &arguments),
            (("LDC_inline_asm", _), _) => return self.assembly_expression(func, call),
            _ => return self.atomic(func, pragma, call, &arguments),
        }
        Ok(Held::Nothing)
    }

    pub(super) fn misdeclared(&mut self, func: Func) -> Reported {
        let message = format!("`{}` is not an intrinsic that martite knows, or has the wrong parameters", func.name);
        self.emitter.error("unknown-intrinsic", message)
    }

    fn volatile_load(&mut self, func: Func, address: Value, call: &ir::Call) -> Checked<Held> {
        let Handling::Direct(form) = Handling::of_result(call.signature) else { return Err(self.misdeclared(func)) };
        let (ty @ (Type::I8 | Type::I16 | Type::I32 | Type::I64), None) = self.emitter.types_of(form)? else {
            return Err(self.misdeclared(func));
        };
        let (address, align, access) = (address.into(), ty.bits().unwrap_or(8) / 8, Access::Volatile);
        Ok(self.builder.compute(ty, |result| Instruction::Load { result, address, align, access }).into())
    }

    /// `bt`, `bts`, `btr` and `btc`, which give -1 if the bit was set.
    fn test_bit(&mut self, name: &str, words: Value, bit: Value) -> Value {
        let (word, size) = (self.emitter.target.word, self.emitter.target.word_size);
        let [word_bits, one] = [size * 8, 1].map(|value| self.builder.word(value));
        let index = self.builder.binary(BinaryOp::DivideUnsigned, bit, word_bits);
        let shift = self.builder.binary(BinaryOp::RemainderUnsigned, bit, word_bits);
        let mask = self.builder.binary(BinaryOp::ShiftLeft, one, shift);
        let address = self.builder.index(words, index, size).into();
        let old = self.load_scalar(word, address);
        let change = match name {
            "ldc.bitop.bts" => Some((BinaryOp::Or, mask)),
            "ldc.bitop.btc" => Some((BinaryOp::Xor, mask)),
            "ldc.bitop.btr" => Some((BinaryOp::And, self.builder.unary(UnaryOp::Complement, mask))),
            _ => None,
        };
        if let Some((op, operand)) = change {
            let new = self.builder.binary(op, old, operand);
            self.store_scalar(new, address);
        }
        let selected = self.builder.binary(BinaryOp::And, old, mask);
        let was_set = self.compare_with_zero(Comparison::NotEqual, selected);
        self.builder.convert(Conversion::SignExtend, was_set, Type::I32)
    }

    /// Replaces `i#` or `f#` by LLVM's name for the template's type.
    fn overloaded_name(&mut self, func: Func, name: &str) -> Checked<String> {
        if !name.contains('#') {
            return Ok(name.into());
        }
        let handling = template_arguments(func).first().and_then(|argument| argument.as_type()).map(Handling::of);
        let Some(Handling::Direct(form)) = handling else { return Err(self.misdeclared(func)) };
        let (ty, _) = self.emitter.types_of(form)?;
        let lanes = if let Type::Vector(_, count) = ty { format!("v{count}") } else { String::new() };
        let spelled = format!("{lanes}{}{}", if ty.is_float() { 'f' } else { 'i' }, ty.element().bits().unwrap_or(64));
        Ok(name.replace("i#", &spelled).replace("f#", &spelled))
    }

    fn operation(&mut self, callee: Callee, call: &ir::Call, arguments: &[Value]) -> Checked<Held> {
        let is_scalar = |argument: &ir::Argument| matches!(Handling::of(argument.ty), Handling::Direct(it) if it != ir::Form::Slice);
        if !call.arguments.iter().all(is_scalar) {
            return Err(self
                .emitter
                .error("unknown-intrinsic", "an intrinsic takes only numbers, pointers and vectors"));
        }
        let parameters = arguments.iter().map(|&argument| Parameter::plain(self.builder.type_of(argument))).collect();
        self.operation_with(callee, call, parameters, arguments)
    }

    /// No calling convention applies: the fields of a struct that it gives are its several results.
    pub(super) fn operation_with(
        &mut self,
        callee: Callee,
        call: &ir::Call,
        parameters: Vec<Parameter>,
        arguments: &[Value],
    ) -> Checked<Held> {
        let result = call.signature.result;
        let parts = match result.as_struct() {
            Some(aggregate) => {
                self.emitter.checker.layout(aggregate)?.fields.iter().map(|it| (it.ty(), it.offset.get())).collect()
            }
            None if Handling::of(result) == Handling::Nothing => Vec::new(),
            None => vec![(result, 0)],
        };
        let mut signature = Signature { parameters, ..Signature::default() };
        for &(ty, _) in &parts {
            let types =
                if let Handling::Direct(form) = Handling::of(ty) { Some(self.emitter.types_of(form)?) } else { None };
            let Some((ty, None)) = types else {
                return Err(self
                    .emitter
                    .error("unknown-intrinsic", "an intrinsic gives only numbers, pointers and vectors"));
            };
            signature.results.push(Parameter::plain(ty));
        }
        let results = self.builder.call(callee, signature, arguments, None);
        let Some(address) = call.result_address else { return Ok(Held::of(&results)) };
        let address = Address::from(self.scalar(address)?);
        parts.iter().zip(results).for_each(|(&(_, offset), value)| self.store_scalar(value, address.plus(offset)));
        Ok(Held::Nothing)
    }
}

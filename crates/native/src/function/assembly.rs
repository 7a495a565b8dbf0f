//! Inline assembly: GCC's and DMD's styles of statement, and `ldc.llvmasm.__asm`, all put in LLVM's notation.

use martite_ir::{self as ir, Handling, Op};
use martite_machine::{Callee, Conversion, InlineAssembly, Instruction, Parameter, Passing, Signature, Type, Value};
use martite_model::{self as model, Asm, AsmOperand, Checked, Func};

use smallvec::SmallVec;

use super::{Held, Translator};
use crate::attributes::constant_text;

/// The letters by which GCC names single x86 registers.
const REGISTER_LETTERS: [(&str, &str); 8] =
    [("a", "ax"), ("b", "bx"), ("c", "cx"), ("d", "dx"), ("S", "si"), ("D", "di"), ("t", "st"), ("u", "st(1)")];

/// What LLVM needs to know of an assembly statement's operands.
#[derive(Default)]
struct Operands {
    constraints: Vec<String>,
    signature: Signature,
    arguments: Vec<Value>,
    /// Where each result is stored.
    destinations: Vec<Value>,
}

/// A constraint's letters, or its register in braces.
fn spell_constraint(code: &str) -> String {
    let register = REGISTER_LETTERS.iter().find(|(letter, _)| *letter == code).map(|&(_, register)| register);
    let is_register_name = code.len() > 1
        && !code.starts_with('{')
        && !code.bytes().all(|byte| byte.is_ascii_digit())
        && (code.contains(|it: char| it.is_ascii_digit())
            || code == "st"
            || code.ends_with(['x', 'p'])
            || code.ends_with("si")
            || code.ends_with("di"));
    match register.or(is_register_name.then_some(code)) {
        Some(register) => format!("{{{register}}}"),
        None => code.replace('g', "imr"),
    }
}

/// Rewrites `%0`, `%k1` and `%[name]`, and escapes `$`. As in ldc2, any other `%` stays, so registers need only one.
fn spell_template(template: &str, names: &[Option<&str>]) -> String {
    let mut spelled = String::new();
    let mut rest = template;
    while let Some(at) = rest.find(['%', '$']) {
        let (sigil, after) = (&rest[at..=at], &rest[at + 1..]);
        spelled.push_str(&rest[..at]);
        let (replacement, length) = match (sigil, after.as_bytes().first()) {
            ("$", _) => ("$$".into(), 0),
            (_, Some(b'%')) => ("%".into(), 1),
            (_, Some(b'=')) => ("${:uid}".into(), 1),
            _ => operand_reference(after, names).unwrap_or(("%".into(), 0)),
        };
        spelled.push_str(&replacement);
        rest = &after[length..];
    }
    spelled + rest
}

/// The reference that `text` starts with, in LLVM's notation, and its length.
fn operand_reference(text: &str, names: &[Option<&str>]) -> Option<(String, usize)> {
    let (modifier, rest) = text.split_at(usize::from(text.starts_with(|it: char| it.is_ascii_alphabetic())));
    let (index, length) = match rest.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
        Some((name, _)) => (names.iter().position(|&known| known == Some(name))?, name.len() + 2),
        None => {
            let digits = rest.bytes().take_while(u8::is_ascii_digit).count();
            (rest[..digits].parse().ok().filter(|&index| index < names.len())?, digits)
        }
    };
    let separator = if modifier.is_empty() { "" } else { ":" };
    Some((format!("${{{index}{separator}{modifier}}}"), modifier.len() + length))
}

impl Translator<'_, '_> {
    pub(super) fn assembly_statement(&mut self, statement: &Asm, values: &[ir::Argument]) -> Checked<Held> {
        let mut held = Vec::new();
        for argument in values {
            match argument.value.map(|value| self.held(value)).transpose()? {
                Some(Held::Scalar(value)) => held.push(value),
                _ => return Err(self.emitter.error("unsupported-assembly", "an operand does not fit one register")),
            }
        }
        match *statement {
            Asm::Gcc { template, outputs, inputs, clobbers } => {
                self.gcc_statement(template, (outputs, inputs), clobbers, &held)
            }
            Asm::Intel { template, operands, clobbers, .. } => {
                self.intel_statement(template, operands, clobbers, &held)
            }
        }
    }

    /// A comment that makes the assembler place its errors in the source file.
    fn line_marker(&self) -> String {
        let location = self.emitter.written_location(self.emitter.span);
        format!("\n# {} \"{}\"\n", location.line, location.file.replace(['"', '\\', '$', '\n'], "_"))
    }

    fn intel_statement(
        &mut self,
        template: &str,
        inputs: &[AsmOperand],
        clobbers: &[&str],
        held: &[Value],
    ) -> Checked<Held> {
        let mut operands = Operands::default();
        for (input, &value) in inputs.iter().zip(held) {
            match input.constraint {
                "m" => self.add_memory_operand(&mut operands, "*m".into(), value, input.value.ty)?,
                _ => self.add_input(&mut operands, "^Ws".into(), value),
            }
        }
        let always = ["memory", "flags", "fpsr", "dirflag"];
        operands.constraints.extend(clobbers.iter().chain(&always).map(|name| format!("~{{{name}}}")));
        operands.constraints.extend((0..16).map(|number| format!("~{{xmm{number}}}")));
        let code = InlineAssembly {
            template: self.line_marker() + template,
            constraints: operands.constraints.join(","),
            is_intel_syntax: true,
        };
        self.builder.call(Callee::Assembly(Box::new(code)), operands.signature, &operands.arguments, None);
        Ok(Held::Nothing)
    }

    /// Whether this is the end of a function that may leave its result to its assembly.
    pub(super) fn may_run_off_its_end(&mut self) -> Checked<bool> {
        let has_assembly = self.builder.function.attributes.has_raw_assembly && !self.is_naked;
        Ok(has_assembly && self.emitter.checker.body(self.func)?.is_some_and(|body| body.end == self.emitter.span))
    }

    /// If the current block ends with assembly in DMD's style, what that has left in the registers for results.
    pub(super) fn results_of_assembly(&mut self) -> Option<SmallVec<[Value; 2]>> {
        let function = &self.builder.function;
        let (last, _) = function.blocks[self.builder.current_block().0 as usize].instructions.last()?;
        let Instruction::Call(call) = last else { return None };
        if !matches!(&call.callee, Callee::Assembly(code) if code.is_intel_syntax) {
            return None;
        }
        let types: Vec<Type> = function.signature.results.iter().map(|result| result.ty).collect();
        let mut registers =
            [["={ax}", "={dx}"], ["={xmm0}", "={xmm1}"], ["={st}", "={st(1)}"]].map(IntoIterator::into_iter);
        let class = |ty: Type| if ty == Type::F80 { 2 } else { usize::from(ty.is_float() || ty != ty.element()) };
        let constraints = types.iter().filter_map(|&ty| registers[class(ty)].next()).collect::<Vec<_>>().join(",");
        let held: Vec<Type> = types.iter().map(|&ty| if ty == Type::Bool { Type::I8 } else { ty }).collect();
        let code = InlineAssembly { template: String::new(), constraints, is_intel_syntax: false };
        let values = self.builder.call(Callee::Assembly(Box::new(code)), Signature::plain(&[], &held), &[], None);
        Some(
            values
                .into_iter()
                .zip(types)
                .map(|(value, ty)| self.builder.convert(Conversion::Truncate, value, ty))
                .collect(),
        )
    }

    fn gcc_statement(
        &mut self,
        template: &str,
        (outputs, inputs): (&[AsmOperand], &[AsmOperand]),
        clobbers: &[&str],
        held: &[Value],
    ) -> Checked<Held> {
        let mut operands = Operands::default();
        for (output, &address) in outputs.iter().zip(held) {
            self.add_output(&mut operands, output, address)?;
        }
        for (input, &value) in inputs.iter().zip(&held[outputs.len()..]) {
            if input.constraint == "m" && input.value.is_lvalue() {
                self.add_memory_operand(&mut operands, "*m".into(), value, input.value.ty)?;
            } else {
                let value = self.in_register(value, input.value.ty)?;
                self.add_input(&mut operands, spell_constraint(input.constraint), value);
            }
        }
        // An output that is read too is also an input, after those that the template can name.
        for (index, (output, &address)) in outputs.iter().zip(held).enumerate() {
            match output.constraint {
                "+m" => self.add_memory_operand(&mut operands, "*m".into(), address, output.value.ty)?,
                constraint if constraint.starts_with('+') => {
                    let ty = self.register_type(output.value.ty)?;
                    let value = self.load_scalar(ty, address.into());
                    self.add_input(&mut operands, index.to_string(), value);
                }
                _ => {}
            }
        }
        operands.constraints.extend(clobbers.iter().map(|name| format!("~{{{}}}", name.trim_start_matches('%'))));
        if clobbers.contains(&"cc") {
            operands.constraints.push("~{flags}".into());
        }

        let names: Vec<_> =
            outputs.iter().chain(inputs).map(|operand| operand.name.map(|name| name.as_str())).collect();
        let code = InlineAssembly {
            template: self.line_marker() + &spell_template(template, &names),
            constraints: operands.constraints.join(","),
            is_intel_syntax: false,
        };
        let results =
            self.builder.call(Callee::Assembly(Box::new(code)), operands.signature, &operands.arguments, None);
        results
            .into_iter()
            .zip(operands.destinations)
            .for_each(|(value, address)| self.store_scalar(value, address.into()));
        Ok(Held::Nothing)
    }

    fn add_output(&mut self, operands: &mut Operands, output: &AsmOperand, address: Value) -> Checked<()> {
        let code = output.constraint.trim_start_matches(['=', '+', '&']);
        if code == "m" {
            return self.add_memory_operand(operands, "=*m".into(), address, output.value.ty);
        }
        let early_clobber = if output.constraint.contains('&') { "&" } else { "" };
        // A result cannot be in memory, so a choice between that and a register is made here.
        let code = if matches!(code, "rm" | "mr" | "g") { "r" } else { code };
        operands.constraints.push(format!("={early_clobber}{}", spell_constraint(code)));
        operands.signature.results.push(Parameter::plain(self.register_type(output.value.ty)?));
        operands.destinations.push(address);
        Ok(())
    }

    fn add_input(&mut self, operands: &mut Operands, constraint: String, value: Value) {
        operands.constraints.push(constraint);
        operands.signature.parameters.push(Parameter::plain(self.builder.type_of(value)));
        operands.arguments.push(value);
    }

    fn add_memory_operand(
        &mut self,
        operands: &mut Operands,
        constraint: String,
        address: Value,
        ty: model::Type,
    ) -> Checked<()> {
        let passing = Passing::MemoryOperand { size: self.emitter.checker.size_of(ty)? };
        operands.constraints.push(constraint);
        operands.signature.parameters.push(Parameter { ty: Type::Pointer, passing });
        operands.arguments.push(address);
        Ok(())
    }

    fn register_type(&mut self, ty: model::Type) -> Checked<Type> {
        let register = match Handling::of(ty) {
            Handling::Direct(form) if form != ir::Form::BOOL => {
                Some(self.emitter.types_of(form)?).filter(|(_, second)| second.is_none()).map(|(first, _)| first)
            }
            _ => Type::integer(self.emitter.checker.size_of(ty)?),
        };
        register.ok_or_else(|| self.emitter.error("unsupported-assembly", format!("`{ty}` does not fit one register")))
    }

    fn in_register(&mut self, value: Value, ty: model::Type) -> Checked<Value> {
        let register = self.register_type(ty)?;
        Ok(match Handling::of(ty) {
            Handling::Memory => self.load_scalar(register, value.into()),
            _ => self.builder.convert(Conversion::ZeroExtend, value, register),
        })
    }

    /// `__asm(code, constraints, operands...)`, whose text is in LLVM's notation already.
    pub(super) fn assembly_expression(&mut self, func: Func, call: &ir::Call) -> Checked<Held> {
        let [template, constraints, values @ ..] = &call.arguments[usize::from(call.signature.is_d_variadic())..]
        else {
            return Err(self.misdeclared(func));
        };
        let (Some(template), Some(constraints)) = (self.literal_text(template), self.literal_text(constraints)) else {
            return Err(self
                .emitter
                .error("intrinsic-needs-constant", "the code and constraints of `__asm` must be string literals"));
        };
        if let Some(fault) = fault_in(&constraints, values.len(), !call.signature.result.is_void()) {
            return Err(self.emitter.error("bad-asm", format!("the constraints of this `__asm` {fault}")));
        }
        let mut operands = Operands::default();
        for (argument, constraint) in
            values.iter().zip(constraints.split(',').map(str::trim).filter(|it| takes_argument(it)))
        {
            let Some(Held::Scalar(value)) = argument.value.map(|value| self.held(value)).transpose()? else {
                return Err(self.emitter.error("unsupported-assembly", "an operand does not fit one register"));
            };
            match argument.ty.pointee().filter(|_| constraint.contains('*')) {
                Some(pointee) => self.add_memory_operand(&mut operands, String::new(), value, pointee)?,
                None => {
                    let value = self.in_register(value, argument.ty)?;
                    self.add_input(&mut operands, String::new(), value);
                }
            }
        }
        let code = Box::new(InlineAssembly { template, constraints, is_intel_syntax: false });
        self.operation_with(Callee::Assembly(code), call, operands.signature.parameters, &operands.arguments)
    }

    fn literal_text(&self, argument: &ir::Argument) -> Option<String> {
        if let ir::Origin::Zero = self.source.origin(argument.value?) {
            return Some(String::new());
        }
        let mut instructions = self.source.blocks.iter().flat_map(|block| &block.instructions);
        match instructions.find(|instruction| instruction.result == argument.value)?.op {
            Op::Constant(constant) => constant_text(constant),
            _ => None,
        }
    }
}

fn is_result(constraint: &str) -> bool {
    constraint.starts_with('=') && !constraint.contains('*')
}

fn takes_argument(constraint: &str) -> bool {
    !constraint.is_empty() && !constraint.starts_with('~') && !is_result(constraint)
}

/// What LLVM would crash on, or refuse without saying where.
fn fault_in(constraints: &str, operands: usize, has_result: bool) -> Option<&'static str> {
    let list = || constraints.split(',').map(str::trim);
    let names_memory = |it: &str| !it.contains(['{', '^']) && it.contains(['m', 'o', 'V']);
    if list().any(is_result) != has_result {
        Some("must have an output, like `=r`, exactly if it returns a value")
    } else if list().filter(|it| takes_argument(it)).count() != operands {
        Some("must name one input for each operand")
    } else {
        list()
            .any(|it| is_result(it) && names_memory(it))
            .then_some("put the result in memory; an output to memory is `=*m`, and takes a pointer")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn templates_take_llvm_notation() {
        let spelled = spell_template("add $1, %0; mov %k[n], %%eax; mov %r8, %rax; l%=:", &[None, Some("n")]);
        assert_eq!(spelled, "add $$1, ${0}; mov ${1:k}, %eax; mov %r8, %rax; l${:uid}:");
    }

    #[test]
    fn constraints_must_fit_the_call() {
        assert_eq!(fault_in("={xmm0},=*m,r,~{memory}", 2, true), None);
        assert_eq!(fault_in("", 0, false), None);
        for (constraints, operands, has_result) in
            [("r", 1, true), ("=r", 0, false), ("=r,r", 2, true), ("=m", 0, true)]
        {
            assert!(fault_in(constraints, operands, has_result).is_some(), "{constraints}");
        }
    }

    #[test]
    fn registers_get_braces_and_classes_do_not() {
        let spelled = ["a", "st(1)", "r10", "eax", "r", "ri", "x", "0"].map(spell_constraint);
        assert_eq!(spelled, ["{ax}", "{st(1)}", "{r10}", "{eax}", "r", "ri", "x", "0"]);
    }
}

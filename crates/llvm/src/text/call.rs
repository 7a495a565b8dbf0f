//! Writes calls: to functions, to intrinsics, and to inline assembly and IR.

use std::fmt::{Arguments, Display};

use martite_machine::{Call, Callee, InlineLlvm, Passing, Signature};

use super::UnitWriter;
use super::function::FunctionWriter;
use super::spelling::{Escaped, ParameterTypes, PassingAttribute, ResultType, Results, Ty};

impl UnitWriter<'_> {
    /// Declares an intrinsic, once, and gives its quoted name.
    pub(super) fn intrinsic(
        &mut self,
        result: impl Display,
        name: Arguments<'_>,
        parameters: impl FnOnce() -> String,
    ) -> String {
        let name = format!("\"{name}\"");
        if !self.appended.contains(&name) {
            put!(self.appendix, "declare {result} @{name}({})\n", parameters());
            self.appended.insert(name.clone());
        }
        name
    }

    /// Wraps IR that the user wrote in a function that is always inlined, and gives its name.
    fn wrap_inline_ir(&mut self, code: &InlineLlvm, signature: &Signature) -> String {
        put!(self.appendix, "{}{}\n", crate::session::PLACE_COMMENT, code.place.replace(char::is_control, " "));
        for text in &code.globals {
            if self.appended.insert(text.clone()) {
                put!(self.appendix, "{text}\n");
            }
        }
        let name = format!("inline.ir.{}", self.appendix.len());
        let (result, parameters) = (ResultType(&signature.results), ParameterTypes(signature));
        let end = if signature.results.is_empty() { "ret void\n" } else { "" };
        put!(
            self.appendix,
            "define internal {result} @{name}({parameters}) alwaysinline #0 {{\n{}\n{end}}}\n",
            code.body
        );
        name
    }
}

impl<'a> FunctionWriter<'_, 'a> {
    pub(super) fn write_call(&mut self, call: &'a Call) {
        let signature = &call.signature;
        let whole = match call.results[..] {
            [] => None,
            [only] => Some(self.operand(only)),
            _ => Some(self.temporary()),
        };
        if let Some(whole) = whole {
            put!(self.unit.out, "{whole} = ");
        }
        put!(
            self.unit.out,
            "{} {} ",
            if call.unwind.is_some() { "invoke" } else { "call" },
            Results(&signature.results)
        );
        if signature.variadic_after.is_some() {
            put!(self.unit.out, "({}) ", ParameterTypes(signature));
        }
        self.write_callee(call);
        self.unit.out.push('(');
        for (index, (parameter, &argument)) in signature.parameters.iter().zip(&call.arguments).enumerate() {
            let (separator, argument) = (if index == 0 { "" } else { ", " }, self.operand(argument));
            put!(self.unit.out, "{separator}{} {}{argument}", Ty(parameter.ty), PassingAttribute(parameter.passing));
        }
        self.unit.out.push(')');
        if signature.never_returns {
            self.unit.out.push_str(" noreturn cold");
        }
        if let Some(Passing::FreshMemory { size }) = signature.results.first().map(|result| result.passing) {
            // This lets LLVM drop an allocation that is only written to, such as the closure of an inlined call.
            put!(self.unit.out, " allockind(\"alloc\") \"{}\"=\"{size}\"", crate::stack::SIZE_ATTRIBUTE);
        }
        // Unwinding splits LLVM's block, though not ours.
        let continuation = call.unwind.map(|pad| (self.next_number(), pad));
        if let Some((next, pad)) = continuation {
            put!(self.unit.out, " to label %c{next} unwind label %b{}", pad.0);
        }
        self.end_line();
        if let Some((next, _)) = continuation {
            put!(self.unit.out, "c{next}:\n");
        }
        if let (Some(whole), [_, _, ..]) = (whole, &call.results[..]) {
            self.extract(&call.results, ResultType(&signature.results), whole);
        }
    }

    fn write_callee(&mut self, call: &'a Call) {
        let signature = &call.signature;
        match &call.callee {
            Callee::Direct(symbol) => {
                self.unit.called_as.entry(*symbol).or_insert(signature);
                let name = self.unit.name(*symbol);
                put!(self.unit.out, "{name}");
            }
            Callee::Indirect(pointer) => {
                let pointer = self.operand(*pointer);
                put!(self.unit.out, "{pointer}");
            }
            Callee::Intrinsic(name) => {
                let (result, name) = (ResultType(&signature.results), Escaped(name.as_bytes()));
                let name =
                    self.unit.intrinsic(result, format_args!("{name}"), || ParameterTypes(signature).to_string());
                put!(self.unit.out, "@{name}");
            }
            Callee::Assembly(code) => {
                let (template, constraints) = (Escaped(code.template.as_bytes()), Escaped(code.constraints.as_bytes()));
                let dialect = if code.is_intel_syntax { "inteldialect " } else { "" };
                put!(self.unit.out, "asm sideeffect {dialect}\"{template}\", \"{constraints}\"");
            }
            Callee::Llvm(code) => {
                let name = self.unit.wrap_inline_ir(code, signature);
                put!(self.unit.out, "@{name}");
            }
        }
    }
}

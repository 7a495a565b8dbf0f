//! Calls of `pragma(LDC_inline_ir)` templates, whose body is text in LLVM's IR.

use martite_ir::{self as ir, Form, Handling};
use martite_machine::{Callee, InlineLlvm, Signature, Type};
use martite_model::{self as model, Checked, Entity, Func, TypeKind};

use super::{Held, Translator};
use crate::attributes::constant_text;

fn spell_scalar(ty: Type) -> String {
    match ty {
        Type::Pointer => "ptr".into(),
        Type::F32 => "float".into(),
        Type::F64 => "double".into(),
        Type::F80 => "x86_fp80".into(),
        Type::Vector(lane, count) => format!("<{count} x {}>", spell_scalar(lane.scalar())),
        integer => format!("i{}", integer.bits().unwrap_or(0)),
    }
}

/// Whether LLVM sees the type as an array or a pair, which the machine's IR has no values for.
fn is_composite(ty: model::Type) -> bool {
    matches!(Handling::of(ty), Handling::Memory | Handling::Direct(Form::Slice | Form::Delegate))
}

impl Translator<'_, '_> {
    /// The user's text becomes a function of its own, which a wrapper calls with composite values read from memory.
    pub(super) fn inline_ir(&mut self, func: Func, call: &ir::Call, arguments: &[Held]) -> Checked<Held> {
        let text = |argument: &Entity| if let Entity::Value(value) = argument { constant_text(value.0) } else { None };
        let texts: Vec<_> =
            func.instance().into_iter().flat_map(|instance| instance.arguments).map_while(text).collect();
        let (prefix, body, suffix) = match &texts[..] {
            [body] => ("", body, ""),
            [prefix, body, suffix] => (&**prefix, body, &**suffix),
            _ => return Err(self.misdeclared(func)),
        };
        let (mut values, mut types, mut passed, mut wrapper) = (Vec::new(), Vec::new(), Vec::new(), String::new());
        for (index, (argument, &held)) in call.arguments.iter().zip(arguments).enumerate() {
            let ty = self.spell_type(argument.ty)?;
            if is_composite(argument.ty) {
                wrapper += &format!("%whole{index} = load {ty}, ptr %{index}, align 1\n");
            }
            passed.push(format!("{ty} %{}{index}", if is_composite(argument.ty) { "whole" } else { "" }));
            values.push(if let Held::Scalar(value) = held { value } else { self.spill(held) });
            types.push(ty);
        }

        let (result, name) = (call.signature.result, format!("@inline.ir.of.{}", func.id));
        let (spelled, handling) = (self.spell_type(result)?, Handling::of(result));
        let invocation = format!("call {spelled} {name}({})", passed.join(", "));
        let (mut results, mut room) = (Vec::new(), None);
        match handling {
            Handling::Nothing => wrapper += &invocation,
            Handling::Direct(form) if !is_composite(result) => {
                wrapper += &format!("%result = {invocation}\nret {spelled} %result");
                results.push(self.emitter.types_of(form)?.0);
            }
            _ => {
                wrapper += &format!("%result = {invocation}\nstore {spelled} %result, ptr %{}, align 1", values.len());
                let address = call.result_address.map(|address| self.scalar(address)).transpose()?;
                values.push(*room.insert(address.unwrap_or_else(|| self.builder.slot(16, 8))));
            }
        }
        let end = if handling == Handling::Nothing { "ret void\n" } else { "" };
        let function =
            format!("define internal {spelled} {name}({}) alwaysinline {{\n{body}\n{end}}}", types.join(", "));
        let written = func.instance().and_then(|instance| {
            if let Some(Entity::Value(text)) = instance.arguments.first() { Some(text.0.span) } else { None }
        });
        let place = self.emitter.model.sources.location(written.unwrap_or(func.span));
        let code = InlineLlvm {
            place: format!("{}:{}:{}", place.file, place.line, place.column),
            globals: vec![prefix.into(), function, suffix.into()],
            body: wrapper,
        };
        let parameters: Vec<Type> = values.iter().map(|&value| self.builder.type_of(value)).collect();
        let given =
            self.builder.call(Callee::Llvm(Box::new(code)), Signature::plain(&parameters, &results), &values, None);
        match (handling, room) {
            (Handling::Direct(form), Some(room)) => self.load_form(form, room.into()),
            _ => Ok(Held::of(&given)),
        }
    }

    fn spell_type(&mut self, ty: model::Type) -> Checked<String> {
        Ok(match (Handling::of(ty), ty.base_kind()) {
            (Handling::Nothing, _) => "void".into(),
            (Handling::Direct(form), _) => match self.emitter.types_of(form)? {
                (first, Some(second)) => format!("{{ {}, {} }}", spell_scalar(first), spell_scalar(second)),
                (only, None) => spell_scalar(only),
            },
            (_, TypeKind::Array(element, length)) if element.is(model::Basic::Bool) => format!("[{length} x i8]"),
            (_, TypeKind::Array(element, length)) => format!("[{length} x {}]", self.spell_type(element)?),
            _ => {
                return Err(self.emitter.error("unknown-intrinsic", format!("inline IR cannot take or give a `{ty}`")));
            }
        })
    }
}

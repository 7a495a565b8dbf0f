//! What C compilers know without a declaration. Those that are plain functions are D, in `builtins.d`.

use super::{C, c};
use crate::prelude::*;

const PREFIX: &str = "__builtin_";

/// `__builtin_memcpy` is `memcpy`, whether or not a header has declared that.
const LIBRARY_MODULES: [&str; 4] = ["string", "stdlib", "stdio", "math"];

impl C<'_> {
    fn builtins_module(&mut self) -> Checked<Module> {
        self.sema.embedded_module("__c_builtins", include_str!("builtins.d"))
    }

    fn exported(&mut self, span: Span, module: Module, name: Name) -> Checked<Option<Operand>> {
        let entity = self.sema.exported_member(Some(self.site.scope.module), span, module, name)?;
        entity.map(|entity| self.sema.found(self.site.scope, span, entity)).transpose()
    }

    fn own_builtin(&mut self, span: Span, name: &str) -> Checked<Operand> {
        let (module, name) = (self.builtins_module()?, self.m.name(name));
        self.exported(span, module, name)?.ok_or_else(|| self.sema.undefined_name(span, name))
    }

    pub(super) fn builtin(&mut self, span: Span, name: Name) -> Checked<Option<Operand>> {
        let text = name.as_str();
        if let ("__func__" | "__FUNCTION__" | "__PRETTY_FUNCTION__", Some(func)) = (text, self.site.scope.function) {
            let unit = self.m.const_of(self.m.basic(Basic::Char));
            return Ok(Some(Operand::Value(self.string(span, func.name.as_str().as_bytes(), unit))));
        }
        // `importc.h` turns two of the built-in functions into these.
        if !text.starts_with("__") && !matches!(text, "isnan" | "finite") {
            return Ok(None);
        }
        let own = self.builtins_module()?;
        if let Some(operand) = self.exported(span, own, name)? {
            return Ok(Some(operand));
        }
        if let Some(plain) = text.strip_prefix(PREFIX).map(|plain| self.m.name(plain)) {
            for library in LIBRARY_MODULES {
                let module = self.sema.module_named(&["core", "stdc", library].map(|part| self.m.name(part)));
                if let Some(operand) = self.exported(span, module, plain)? {
                    return Ok(Some(operand));
                }
            }
        }
        let of_runtime = self.sema.module_named(&[self.m.name("__importc_builtins")]);
        self.exported(span, of_runtime, name)
    }

    /// The built-in functions whose operands or result no D function could have.
    pub(super) fn special_builtin(
        &mut self,
        span: Span,
        name: Name,
        arguments: &'static [&'static c::Expr],
    ) -> Checked<Option<Expr>> {
        let int = self.m.int();
        Ok(Some(match (name.as_str().strip_prefix(PREFIX).unwrap_or_default(), arguments) {
            ("", &[condition]) if name.as_str() == "__check" => {
                self.m.expr(span, self.m.void(), ExprKind::Assert(self.condition(condition)?, None))
            }
            ("expect" | "expect_with_probability", &[value, ..]) => {
                let value = self.value(value)?;
                self.convert(value, self.m.ptrdiff_t())?
            }
            ("constant_p", &[value]) => {
                let is_known =
                    matches!(self.value(value)?.kind, ExprKind::Int(_) | ExprKind::Float(_) | ExprKind::String(_));
                self.sema.int_expr(span, int, is_known.into())
            }
            ("choose_expr", &[condition, then, otherwise]) => {
                let chosen = if self.integer(condition)? != 0 { then } else { otherwise };
                self.expr(chosen)?
            }
            ("object_size" | "dynamic_object_size", &[_, kind]) => {
                let unknown = if self.integer(kind)? < 2 { u64::MAX } else { 0 };
                self.sema.size_expr(span, unknown)
            }
            ("assume", [_]) => self.cast_to(self.sema.int_expr(span, int, 0), self.m.void()),
            ("va_start", &[list, ..]) => self.va_start(span, list)?,
            ("va_end", &[list]) => self.value(list).map(|list| self.cast_to(list, self.m.void()))?,
            ("va_copy", &[to, from]) => self.va_copy(span, to, from)?,
            (constant, [] | [_]) if let Some((basic, value)) = float_constant(constant) => {
                self.sema.float_expr(span, self.m.basic(basic), value)
            }
            _ => return Ok(None),
        }))
    }

    /// Where C's `va_list` is an array, D's is a pointer to its element. D's functions get a variable of their own type.
    fn with_d_list(&mut self, span: Span, function: Operand, list: Expr, rest: &[Expr]) -> Checked<(Expr, Expr)> {
        let (first, place) = match list.ty.array_length() {
            None => (None, list),
            Some(_) => {
                let pointer = self.decay(list);
                let var = self.sema.temporary(self.site.scope, span, pointer.ty, Storage::empty());
                let place = self.sema.local_expr(span, var);
                (Some(self.m.expr(span, place.ty, ExprKind::Assign(place, pointer))), place)
            }
        };
        let call = self.sema.call(self.site.scope, span, function, &[&[place], rest].concat())?;
        Ok((self.sema.after(first, call), place))
    }

    fn va_start(&mut self, span: Span, written: &'static c::Expr) -> Checked<Expr> {
        let function = self.site.function.filter(|function| function.body.func.signature().variadic != Variadic::None);
        let Some(&last) = function.and_then(|function| function.body.params.get().last()) else {
            fail!(self, span, "not-variadic", "`va_start` can only be used in a variadic function")
        };
        let (list, start) = (self.expr(written)?, self.own_builtin(span, "__va_start")?);
        let (call, place) = self.with_d_list(span, start, list, &[self.sema.local_expr(span, last)])?;
        if list.ty.array_length().is_none() {
            return Ok(call);
        }
        self.copy_record(span, list, place).map(|copy| self.sema.after(Some(call), copy))
    }

    fn va_copy(&mut self, span: Span, to: &'static c::Expr, from: &'static c::Expr) -> Checked<Expr> {
        let (to, from) = (self.expr(to)?, self.value(from)?);
        if to.ty.array_length().is_some() {
            return self.copy_record(span, to, from);
        }
        let copy = self.own_builtin(span, "__va_copy")?;
        self.sema.call(self.site.scope, span, copy, &[to, from])
    }

    /// `*list = *pointer`
    fn copy_record(&mut self, span: Span, list: Expr, pointer: Expr) -> Checked<Expr> {
        let to = self.decay(list);
        let from = self.convert(pointer, to.ty)?;
        let (to, from) = (self.deref(span, to)?, self.deref(span, from)?);
        Ok(self.cast_to(self.m.expr(span, to.ty, ExprKind::Assign(to, from)), self.m.void()))
    }

    pub(super) fn va_arg(&mut self, span: Span, list: &'static c::Expr, ty: &'static c::Type) -> Checked<Expr> {
        let (list, ty) = (self.expr(list)?, self.m.unqualified(self.resolve(ty)?));
        // One instance serves every pointer.
        let read = if ty.pointee().is_some() { self.m.void_pointer() } else { ty.base() };
        let template = self.own_builtin(span, "__va_arg")?;
        let function = self.sema.with_template_arguments(self.site.scope, span, template, &[Entity::Type(read)])?;
        let value = self.with_d_list(span, function, list, &[])?.0;
        self.convert(value, ty)
    }
}

fn float_constant(name: &str) -> Option<(Basic, Real)> {
    let stems = [("inf", Real::INFINITY), ("huge_val", Real::INFINITY), ("nan", Real::NAN)];
    let (suffix, value) = stems.into_iter().find_map(|(stem, value)| Some((name.strip_prefix(stem)?, value)))?;
    match suffix {
        "f" | "f32" => Some((Basic::Float, value)),
        "" | "f64" => Some((Basic::Double, value)),
        "l" => Some((Basic::Real, value)),
        _ => None,
    }
}

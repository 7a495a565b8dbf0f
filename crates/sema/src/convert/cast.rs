//! Explicit casts, and which of them `@safe` code may use.

use super::{MAX_ALIAS_THIS_STEPS, unit_size};
use crate::prelude::*;

impl Sema {
    pub(crate) fn cast(&mut self, scope: Scope, span: Span, expr: Expr, to: Type) -> Checked<Expr> {
        let expr = match expr.kind {
            ExprKind::Unresolved(_) if self.function_converts(scope, expr, to).is_some() => {
                return self.convert_function(scope, expr, to);
            }
            _ => self.settle(expr)?,
        };
        if let Some((prefix, values)) = self.split_tuple(expr).filter(|_| !to.is_void()) {
            let cast = match (to.kind, values) {
                (TypeKind::Tuple(params), _) if params.len() == values.len() => {
                    let values = values
                        .iter()
                        .zip(params)
                        .map(|(&value, param)| self.cast(scope, span, value, param.ty))
                        .collect::<Checked<Vec<_>>>()?;
                    self.tuple_expr(span, &values)
                }
                (_, &[only]) => self.cast(scope, span, only, to)?,
                _ if !matches!(to.kind, TypeKind::Tuple(_)) && !values.is_empty() => {
                    let values =
                        values.iter().map(|&value| self.cast(scope, span, value, to)).collect::<Checked<Vec<_>>>()?;
                    self.tuple_expr(span, &values)
                }
                _ => fail!(self, span, "cannot-cast", "a sequence of {} values cannot be cast to `{to}`", values.len()),
            };
            return Ok(self.after(prefix, cast));
        }
        if to.is_noreturn() && !expr.ty.is_noreturn() {
            return self.init_expr(span, to).map(|halt| self.after(Some(expr), halt));
        }
        if to.is_void() {
            return Ok(self.m.expr(span, to, ExprKind::Cast(expr)));
        }
        if expr.ty != to && self.has_op_cast(expr.ty)? {
            let result = self.call_op_cast(scope, span, expr, to)?;
            return self.convert(scope, result, to);
        }
        if to.as_struct().is_some_and(|target| expr.ty.as_struct() != Some(target))
            && let Some(built) = self.attempt(|sema| sema.construct(scope, span, to.base(), &[expr]))
            && built.ty.as_struct() == to.as_struct()
        {
            return Ok(self.coerce(built, to));
        }
        match self.builtin_cast(scope, span, expr, to, MAX_ALIAS_THIS_STEPS)? {
            Some(result) => Ok(result),
            None => fail!(self, span, "cannot-cast", "`{expr}` of type `{}` cannot be cast to `{to}`", expr.ty),
        }
    }

    fn builtin_cast(&mut self, scope: Scope, span: Span, expr: Expr, to: Type, steps: usize) -> Checked<Option<Expr>> {
        let (from, target) = (expr.ty.base(), to.base());
        match expr.kind {
            ExprKind::String(text)
                if from.is_slice() && target.next().is_some_and(|it| it.is_integral() || it.is_void()) =>
            {
                return self.cast_string(scope, span, expr, text, to);
            }
            ExprKind::ArrayLiteral(elements) if casts_elementwise(elements.len() as u64, target) => {
                return self
                    .map_elements(expr, elements, to, |sema, part, ty| sema.cast(scope, span, part, ty))
                    .map(Some);
            }
            ExprKind::ArrayLiteral(elements) if let Some(pointee) = target.pointee().filter(|it| !it.is_void()) => {
                let slice = self.map_elements(expr, elements, self.m.slice_of(pointee), |sema, part, ty| {
                    sema.cast(scope, span, part, ty)
                })?;
                return Ok(Some(self.coerce(slice, to)));
            }
            ExprKind::AssocLiteral(pairs) if let TypeKind::Assoc { key, value } = target.kind => {
                let pairs = pairs
                    .iter()
                    .map(|it| Ok((self.cast(scope, span, it.0, key)?, self.cast(scope, span, it.1, value)?)));
                let pairs = pairs.collect::<Checked<Vec<_>>>()?;
                return Ok(Some(self.m.expr(span, to, ExprKind::AssocLiteral(self.m.slice(&pairs)))));
            }
            _ => {}
        }
        if from.is_arithmetic() && target.is_arithmetic() {
            return Ok(Some(self.coerce(expr, to)));
        }
        if self.direct_match(scope, expr, target).is_some() {
            let converted = self.convert_matched(scope, expr, target)?;
            return Ok(Some(self.coerce(converted, to)));
        }
        let is_upcast = from
            .aggregate()
            .zip(target.aggregate())
            .is_some_and(|(own, other)| own == other || own.is_reference() && self.is_derived(own, other));
        if steps > 0
            && !is_upcast
            && !(from.as_class().is_some() && target.pointee().is_some_and(Type::is_void))
            && let Some(inner) = from.aggregate().and_then(|_| self.alias_this(scope, expr))
            && (from.as_class().is_none() || target.as_class().is_none())
            && let Some(Some(result)) = self.attempt(|sema| match sema.has_op_cast(inner.ty)? {
                true => sema.cast(scope, span, inner, to).map(Some),
                false => sema.builtin_cast(scope, span, inner, to, steps - 1),
            })
        {
            return Ok(Some(result));
        }
        if !self.can_reinterpret(expr, from, target)? {
            return Ok(None);
        }
        if matches!((from.kind, target.kind), (TypeKind::Delegate(_), TypeKind::Pointer(_))) {
            let text = "casting a delegate to a pointer is deprecated; take its `.ptr`".into();
            self.warn(scope, martite_diagnostics::Severity::Deprecation, span, "deprecated", text);
        }
        if !self.is_safe_cast(from, target)? {
            self.unsafe_operation(scope, span, "this cast")?;
        } else if self.reinterprets_fragile_bits(from, target)? {
            self.future_unsafe_operation(scope, span, "reinterpreting a `bool` or a `@system` field")?;
        }
        Ok(Some(self.coerce(expr, to)))
    }

    /// A cast settles a literal's type.
    fn cast_string(
        &mut self,
        scope: Scope,
        span: Span,
        expr: Expr,
        text: &'static Text,
        to: Type,
    ) -> Checked<Option<Expr>> {
        let (mut bytes, size) = (self.recode(text, expr.ty, to), unit_size(to));
        if to.pointee().is_none() && !bytes.len().is_multiple_of(size) {
            return Ok(None);
        }
        if let Some(length) = to.array_length() {
            bytes = &bytes[..bytes.len().min((length as usize).saturating_mul(size))];
        } else if to.next().is_some_and(Type::is_mutable) && expr.ty.next().is_some_and(|own| !own.is_mutable()) {
            self.unsafe_operation(scope, span, "casting a string literal to mutable")?;
        }
        let text = self.m.alloc(Text { bytes, is_committed: true, is_hex: false });
        Ok(Some(self.m.expr(span, to, ExprKind::String(text))))
    }

    fn can_reinterpret(&mut self, expr: Expr, from: Type, to: Type) -> Checked<bool> {
        use TypeKind::{Array, Assoc, Class, Delegate, Null, Pointer, Slice, Struct, Vector};
        if from.is_scalar() && to.is_scalar() {
            return Ok(true);
        }
        Ok(match (from.kind, to.kind) {
            (Null, _) => to.is_arithmetic(),
            (_, Vector(_)) if from.is_arithmetic() => true,
            (Struct(left), Struct(right)) if left == right => true,
            (Struct(_) | Array(..) | Vector(_), Struct(_) | Array(..) | Vector(_)) => {
                self.size_of(from)? == self.size_of(to)?
            }
            (Array(own, _), Slice(element)) if self.size_of(element)? == 0 => self.size_of(own)? == 0,
            (Array(..), Slice(element)) => self.size_of(from)?.is_multiple_of(self.size_of(element)?),
            (Slice(_), Array(..)) if matches!(expr.kind, ExprKind::ArrayLiteral(_)) => false,
            (Slice(element), Array(..)) => match self.known_length(expr) {
                Some(length) => length.checked_mul(self.size_of(element)?) == Some(self.size_of(to)?),
                None => false,
            },
            (Class(left), Class(right)) => {
                // Lowering needs to know which way the cast goes.
                self.bases(left)?;
                self.bases(right)?;
                true
            }
            (Class(_) | Assoc { .. }, TypeKind::Basic(Basic::Bool)) => false,
            (Array(..) | Slice(_) | Delegate(_), Pointer(_)) | (Slice(_), Slice(_)) | (Delegate(_), Delegate(_)) => {
                true
            }
            (Pointer(_) | Class(_) | Assoc { .. }, Pointer(_) | Class(_) | Assoc { .. }) => true,
            _ => false,
        })
    }

    /// `cast(const) value`, which never calls `opCast`.
    pub(crate) fn cast_qualifiers(
        &mut self,
        scope: Scope,
        span: Span,
        value: Expr,
        qualifiers: Qualifiers,
    ) -> Checked<Expr> {
        let to = self.m.requalify(value.ty, qualifiers);
        if to.aggregate().is_none() {
            return self.cast(scope, span, value, to);
        }
        if !self.direct_type_match(value.ty, to).is_some() && !self.is_safe_cast(value.ty.base(), to.base())? {
            self.unsafe_operation(scope, span, "this cast")?;
        }
        Ok(self.coerce(value, to))
    }

    fn is_safe_cast(&mut self, from: Type, to: Type) -> Checked<bool> {
        // Nothing can be read or written through a `void*`.
        if !self.has_pointers(to)? || to.pointee().is_some_and(Type::is_void) && from.pointee().is_none() {
            return Ok(true);
        }
        let (source, target) = match (from.kind, to.kind) {
            (TypeKind::Class(left), TypeKind::Class(right)) => {
                let is_checked = !left.is_cpp() && !right.is_cpp() || self.is_derived(left, right);
                return Ok(is_checked && from.qualifiers.converts_to(to.qualifiers));
            }

            (TypeKind::Slice(left) | TypeKind::Array(left, _), TypeKind::Slice(right))
            | (TypeKind::Pointer(left), TypeKind::Pointer(right)) => (left.base(), right.base()),
            _ => return Ok(false),
        };
        let is_opaque =
            |ty: Type| ty.is_function() || ty.as_enum().is_some() || ty.as_struct().is_some_and(|it| it.is_opaque);
        if is_opaque(source) || is_opaque(target) || !source.qualifiers.converts_to(target.qualifiers) {
            return Ok(false);
        }
        let holds_pointers = source.is_void() || self.has_pointers(source)?;
        let can_corrupt = holds_pointers && target.is_mutable();
        Ok(!can_corrupt
            && (target.is_void() || !self.has_pointers(target)?)
            && (to.is_slice() || self.size_of(target)? <= self.size_of(source)?))
    }

    fn reinterprets_fragile_bits(&mut self, from: Type, to: Type) -> Checked<bool> {
        let Some((source, target)) = from.next().zip(to.next()).filter(|_| to.is_slice() || to.pointee().is_some())
        else {
            return Ok(false);
        };
        if target.is_void() || self.m.unqualified(source.base()) == self.m.unqualified(target.base()) {
            return Ok(false);
        }
        Ok(self.hazards_of(target)?.fragile_bits || target.is_mutable() && self.hazards_of(source)?.fragile_bits)
    }
}

fn casts_elementwise(count: u64, to: Type) -> bool {
    match to.kind {
        TypeKind::Slice(element) => !element.is_void(),
        TypeKind::Array(element, length) => length == count && !element.is_void(),
        _ => to.lanes().is_some_and(|(lane, length)| count <= length && !lane.is_void()),
    }
}

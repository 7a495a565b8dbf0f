//! Assigning to slices, static arrays and lengths.

use crate::prelude::*;

impl Sema {
    pub(super) fn set_length(&mut self, scope: Scope, span: Span, array: Expr, length: Expr) -> Checked<Expr> {
        let array = self.check_modifiable(scope, array)?;
        let element = array.ty.element().expect("it is a slice");
        if self.special_of(element)?.is_some_and(|special| special.disables_default_construction) {
            fail!(
                self,
                span,
                "no-default-construction",
                "the length cannot be set, because the default construction of `{element}` is disabled"
            );
        }
        let length = self.convert(scope, length, self.m.size_t())?;
        if length.as_int() == Some(0) {
            // Emptying is slicing, and needs no collector.
            let (prefix, array) = self.evaluate_once(scope, array);
            let empty = self.m.expr(span, array.ty, ExprKind::Slice(array, Some(self.m.alloc([length; 2]))));
            return Ok(self
                .after(Some(self.after(prefix, self.m.expr(span, array.ty, ExprKind::Assign(array, empty)))), length));
        }
        Ok(self.m.expr(span, self.m.size_t(), ExprKind::SetLength(array, length)))
    }

    /// `target[] = value`.
    pub(super) fn assign_slice(&mut self, scope: Scope, span: Span, target: Expr, value: Expr) -> Checked<Expr> {
        let element = target.ty.element().expect("it is a slice");
        let is_initial = match target.kind {
            ExprKind::Slice(whole, None) if element.is_mutable() && whole.ty.array_length().is_some() => {
                self.is_initialization(scope, whole)
            }
            _ => !element.is_mutable() && self.initialized_variable(scope, target).is_some(),
        };
        if !is_initial && (!element.is_mutable() || self.has_fixed_field(element)?) {
            fail!(self, span, "not-mutable", "the elements of a `{}` cannot be modified", target.ty);
        }
        if self.is_array_operation(value) {
            return self.array_assignment(scope, span, None, target, value);
        }
        self.store_elements(scope, span, target, value, if is_initial { Store::Construct } else { Store::Assign })
    }

    fn store_elements(&mut self, scope: Scope, span: Span, target: Expr, value: Expr, store: Store) -> Checked<Expr> {
        let element = target.ty.element().expect("it is a slice");
        let is_copy = value.ty.element().is_some_and(|own| self.copies_into(own, element));
        if !is_copy && !element.is_void() && self.fills(scope, value, element) {
            let value = if element.array_length().is_some() && !(value.is_lvalue() && value.ty == element) {
                self.initialize(scope, value, element)?
            } else {
                self.convert(scope, value, element)?
            };
            // An rvalue that no code copies has its bits repeated, and is not destroyed itself.
            let is_repeated = store == Store::Assign
                && element.as_struct().is_some()
                && !crate::expr::value::is_stored(value)
                && self.attempt(|sema| sema.find_copier(span, element, element)).flatten().is_none();
            let value = if is_repeated {
                self.m.expr(span, value.ty, ExprKind::Move(value))
            } else {
                self.use_copier(scope, span, element, element).map(|_| value)?
            };
            return Ok(self.m.expr(span, target.ty, ExprKind::SliceFill(target, value, store)));
        }
        let source = match value.kind {
            _ if is_copy => self.slice_operand(scope, value, element)?,
            ExprKind::String(_) if !element.is_void() => self.slice_operand(scope, value, element)?,
            _ => self.convert(
                scope,
                value,
                if element.is_void() { self.m.slice_of(self.m.const_of(element)) } else { self.m.slice_of(element) },
            )?,
        };
        if let Some((own, other)) =
            self.known_length(target).zip(self.known_length(source)).filter(|(own, other)| own != other)
        {
            fail!(self, span, "array-length-mismatch", "{other} elements cannot be assigned to {own}");
        }
        if element.is_void() {
            self.check_void_copy(span, element, value)?;
            self.unsafe_operation(scope, span, "copying into a `void[]`")?;
        }
        let source = if let ExprKind::ArrayLiteral(elements) = source.kind {
            self.stack_array(span, source.ty, elements)
        } else {
            source
        };
        if source.movable_array().is_none() {
            self.use_copier(scope, span, element, element)?;
        }
        Ok(self.m.expr(span, target.ty, ExprKind::SliceCopy(target, source, store)))
    }

    pub(super) fn assign_array(&mut self, scope: Scope, span: Span, target: Expr, value: Expr) -> Checked<Expr> {
        let ty = target.ty;
        let is_whole = !self.is_array_operation(value)
            && (self.expr_converts(scope, value, ty) != Match::None
                || matches!(value.kind, ExprKind::String(_)) && ty.element().is_some_and(Type::is_character));
        if is_whole && !self.needs_destructor(ty)? {
            let value = self.initialize(scope, value, ty)?;
            return Ok(self.m.expr(span, ty, ExprKind::Assign(target, value)));
        }
        let (prefix, target) = self.evaluate_once(scope, target);
        let value = if is_whole && value.ty.array_length().is_none() { self.convert(scope, value, ty)? } else { value };
        let slice = self.as_slice(target);
        let stored = self.assign_slice(scope, span, slice, value)?;
        Ok(self.after(Some(self.after(prefix, stored)), target))
    }

    /// Under `-preview=fixImmutableConv`, a `void[]` may not take on pointers to what cannot be modified.
    pub(in crate::expr) fn check_void_copy(&mut self, span: Span, element: Type, source: Expr) -> Checked<()> {
        let is_strict =
            self.m.options.previews.contains(Previews::FIX_IMMUTABLE_CONV) && element.is_void() && element.is_mutable();
        if let Some(given) = source.ty.element().filter(|given| is_strict && !given.is_mutable())
            && (given.is_void() || self.holds_pointers(given)?)
        {
            fail!(self, span, "cannot-convert", "a `{}` cannot be copied into a `void[]`", source.ty);
        }
        Ok(())
    }
}

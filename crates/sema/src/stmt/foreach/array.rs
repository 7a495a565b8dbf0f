//! `foreach` over slices and static arrays.

use super::{CheckBody, Head, is_ref};
use crate::prelude::*;

impl Sema {
    pub(super) fn loop_over_array(&mut self, head: Head, array: Expr, body: CheckBody) -> Checked<Stmt> {
        let Head { scope, span, .. } = head;
        let (index, value) = self.index_and_value(head)?;
        let written = self.written_type(scope, value)?;
        let element = array.ty.element().expect("it is an array");
        let index_type = index.map(|index| self.written_type(scope, index)).transpose()?.flatten();
        if let Some(ty) = index_type.filter(|ty| !ty.is_integral()) {
            fail!(self, span, "bad-foreach-variable", "the index of an array is an integer, not a `{ty}`");
        }
        if let Some(wanted) = written
            .filter(|wanted| wanted.is_character() && element.is_character() && wanted.basic() != element.basic())
        {
            return self.loop_transcoding(head, array, wanted, body);
        }
        if let Some((ty, length)) = index_type
            .and_then(Type::basic)
            .zip(array.ty.array_length())
            .filter(|&(ty, length)| i128::from(length) - 1 > ty.range().1)
        {
            fail!(self, span, "bad-foreach-variable", "a `{}` cannot index all {length} elements", ty.keyword());
        }
        if let Some(narrow) = index_type
            .and_then(Type::basic)
            .filter(|basic| array.ty.is_slice() && basic.bits() < self.m.options.target.pointer_size * 8)
            && self.known_length(array).is_none_or(|length| i128::from(length) - 1 > narrow.range().1)
        {
            let text = format!("a `{}` may not hold every index; declare the index as `size_t`", narrow.keyword());
            self.warn(scope, martite_diagnostics::Severity::Deprecation, span, "narrow-index", text);
        }
        let mut out = Vec::new();
        let array = if is_ref(value) { array } else { self.without_heap(scope, array, written)? };
        let (element, known_length) = (array.ty.element().unwrap_or(element), array.ty.array_length());
        // A static constructor initialises `const` elements through the variable.
        let initializes = is_ref(value)
            && element.qualifiers == Qualifiers::CONST
            && self.initialized_variable(scope, array).is_some_and(|(_, var)| var.kind == VarKind::Global);
        let element = if initializes { self.m.unqualified(element) } else { element };
        let slice = if known_length.is_some() {
            let place = if array.is_lvalue() { array } else { self.hold(scope, array, Storage::empty(), &mut out) };
            self.m.expr(span, self.m.slice_of(element), ExprKind::Slice(place, None))
        } else {
            // The address of an element may be kept, unless `scope` is checked.
            if !is_ref(value) || self.has_dip1000() {
                self.mark_scoped(array);
            }
            array
        };
        let slice = self.hold(scope, slice, Storage::empty(), &mut out);
        let length = self.m.expr(span, self.m.size_t(), ExprKind::Length(slice));
        let zero = self.size_expr(span, 0);
        let counter = self.hold(scope, if head.is_reverse { length } else { zero }, Storage::empty(), &mut out);
        let (first, limit) = if head.is_reverse { (zero, counter) } else { (counter, length) };
        let counted = self.counting_loop(head, first, limit, &mut |sema, scope, counter, inner| {
            // Only a `ref` index can take the counter out of bounds.
            let base = if index.is_some_and(is_ref) { slice } else { sema.coerce(slice, sema.m.pointer_to(element)) };
            if let Some(index) = index {
                let position = index_type.filter(|_| !is_ref(index)).map_or(counter, |ty| sema.coerce(counter, ty));
                let var = sema.declare_binding(scope, index, position, inner)?;
                if let Some(length) = known_length.filter(|_| !var.ty().is_mutable()) {
                    sema.variable_ranges.insert(var, (0, i128::from(length) - 1));
                }
            }
            sema.declare_binding(
                scope,
                value,
                sema.m.expr(value.span, element, ExprKind::Index(base, counter)),
                inner,
            )?;
            body(sema, scope)
        })?;
        out.push(counted);
        Ok(self.block(span, &out))
    }

    /// A literal that is only iterated over becomes a static array, of the variable's type if it can.
    fn without_heap(&mut self, scope: Scope, array: Expr, wanted: Option<Type>) -> Checked<Expr> {
        let (ExprKind::ArrayLiteral(elements @ [_, ..]), TypeKind::Slice(own)) = (array.kind, array.ty.kind) else {
            return Ok(array);
        };
        let wanted = wanted.map(|wanted| self.m.array_of(wanted, elements.len() as u64));
        match wanted.filter(|&wanted| self.expr_converts(scope, array, wanted).is_some()) {
            Some(wanted) => self.convert(scope, array, wanted),
            None => Ok(self.coerce(array, self.m.array_of(own, elements.len() as u64))),
        }
    }
}

//! Equality, identity and ordering.

use ast::BinaryOp as Op;

use crate::prelude::*;

fn comparison_of(op: Op) -> Comparison {
    match op {
        Op::Equal => Comparison::Equal,
        Op::NotEqual => Comparison::NotEqual,
        Op::Is => Comparison::Identical,
        Op::NotIs => Comparison::NotIdentical,
        Op::Less => Comparison::Less,
        Op::LessEqual => Comparison::LessOrEqual,
        Op::Greater => Comparison::Greater,
        _ => Comparison::GreaterOrEqual,
    }
}

/// Whether the value is an array, or a `null` that stands for one.
fn is_array_beside(value: Expr, other: Expr) -> bool {
    value.ty.element().is_some() || matches!(value.ty.kind, TypeKind::Null) && other.ty.element().is_some()
}

impl Sema {
    fn compare(&mut self, span: Span, op: Op, left: Expr, right: Expr) -> Expr {
        let ty = match left.ty.lanes().filter(|_| !matches!(op, Op::Is | Op::NotIs)) {
            Some((lane, count)) => {
                let mask = match lane.basic() {
                    Some(Basic::Float) => self.m.basic(Basic::Int),
                    Some(Basic::Double) => self.m.basic(Basic::Long),
                    _ => self.m.unqualified(lane),
                };
                self.m.plain(TypeKind::Vector(self.m.array_of(mask, count)))
            }
            None => self.m.bool(),
        };
        self.fold(self.m.expr(span, ty, ExprKind::Compare(comparison_of(op), left, right)))
    }

    /// Both operands as one type.
    fn comparable(&mut self, scope: Scope, span: Span, op: Op, left: Expr, right: Expr) -> Checked<(Expr, Expr)> {
        if let Some(mut ty) = self.arithmetic_type(left.ty, right.ty) {
            // An imaginary number equals a real one only as complex numbers do.
            let is_imaginary = |ty: Type| ty.basic().is_some_and(Basic::is_imaginary);
            if is_imaginary(left.ty) != is_imaginary(right.ty) && matches!(op, Op::Equal | Op::NotEqual) {
                ty = self.arithmetic_type(ty, self.m.basic(Basic::Cfloat)).unwrap_or(ty);
            }
            return Ok((self.coerce(left, ty), self.coerce(right, ty)));
        }
        let (left, right) = (self.settle(left)?, self.settle(right)?);
        let both = self.common_type(scope, left, right).filter(|both| !both.0.ty.is_void());
        // Pointers and references are comparable even where their qualifiers have nothing in common.
        let both = both.or_else(|| {
            let plain = |sema: &mut Self, value: Expr| sema.coerce(value, sema.m.deeply_unqualified(value.ty));
            let (left, right) = (plain(self, left), plain(self, right));
            self.common_type(scope, left, right).filter(|both| !both.0.ty.is_void())
        });
        both.ok_or_else(|| self.incompatible_operands(span, op.spelling(), left, right))
    }

    pub(super) fn identity(&mut self, scope: Scope, span: Span, op: Op, left: Expr, right: Expr) -> Checked<Expr> {
        if let Some(result) = self.compare_sequences(scope, span, op, left, right)? {
            return Ok(result);
        }
        let (mut left, mut right) = self.comparable(scope, span, op, left, right)?;
        if left.ty.array_length().is_some() {
            (left, right) = (self.as_slice(left), self.as_slice(right));
        }
        Ok(self.compare(span, op, left, right))
    }

    pub(super) fn equality(&mut self, scope: Scope, span: Span, op: Op, left: Expr, right: Expr) -> Checked<Expr> {
        if let Some(result) = self.compare_sequences(scope, span, op, left, right)? {
            return Ok(result);
        }
        if let Some((own, other)) = left.ty.as_enum().zip(right.ty.as_enum())
            && own != other
            && left.ty.is_integral()
            && ![own, other].iter().any(|it| it.name.as_str().starts_with("__c_"))
            && self.direct_type_match(left.ty, right.ty).max(self.direct_type_match(right.ty, left.ty)) == Match::None
        {
            fail!(
                self,
                span,
                "incompatible-types",
                "`{}` and `{}` are different enums, so they cannot be compared",
                left.ty,
                right.ty
            );
        }
        let equal = if left.ty.aggregate().is_some() || right.ty.aggregate().is_some() {
            self.aggregate_equality(scope, span, left, right)?
        } else if is_array_beside(left, right) && is_array_beside(right, left) {
            self.array_equality(scope, span, left, right)?
        } else {
            let (left, right) = self.comparable(scope, span, op, left, right)?;
            return Ok(self.compare(span, op, left, right));
        };
        if op == Op::Equal { Ok(equal) } else { self.unary(scope, span, ast::UnaryOp::Not, equal) }
    }

    fn compare_sequences(
        &mut self,
        scope: Scope,
        span: Span,
        op: Op,
        left: Expr,
        right: Expr,
    ) -> Checked<Option<Expr>> {
        let (Some((first, own)), Some((second, other))) = (self.split_tuple(left), self.split_tuple(right)) else {
            if [left, right].iter().any(|side| {
                side.ty.aggregate().is_some()
                    && self.alias_this_type(side.ty).is_some_and(|inner| matches!(inner.kind, TypeKind::Tuple(_)))
            }) {
                return Ok(None);
            }
            // A sequence of one value stands for that value.
            let only = |side: Expr| {
                self.split_tuple(side)
                    .and_then(|(prefix, values)| (values.len() == 1).then(|| self.after(prefix, values[0])))
            };
            return match (only(left), only(right)) {
                (None, None) => Ok(None),
                (own, other) => self.binary(scope, span, op, own.unwrap_or(left), other.unwrap_or(right)).map(Some),
            };
        };
        if own.len() != other.len() && !(is_all_constant(own) && is_all_constant(other)) {
            fail!(
                self,
                span,
                "sequence-length",
                "sequences of {} and {} values cannot be compared",
                own.len(),
                other.len()
            );
        }
        if own.len() != other.len() {
            return Ok(Some(self.bool_expr(span, !matches!(op, Op::Equal | Op::Is))));
        }
        let wants_equal = matches!(op, Op::Equal | Op::Is);
        let mut all = self.bool_expr(span, wants_equal);
        for (&own, &other) in own.iter().zip(other) {
            let pair = self.binary(scope, span, op, own, other)?;
            all = self.binary(scope, span, if wants_equal { Op::AndAnd } else { Op::OrOr }, all, pair)?;
        }
        Ok(Some(self.after(first, self.after(second, all))))
    }

    fn aggregate_equality(&mut self, scope: Scope, span: Span, left: Expr, right: Expr) -> Checked<Expr> {
        if let (Some(own), Some(other)) = (left.ty.as_class(), right.ty.as_class())
            && !own.is_cpp()
            && !other.is_cpp()
        {
            let object = self.object_class("Object", span)?.ty();
            let as_object = |value: Expr, class: Aggregate| {
                if class.is_interface() {
                    self.m.expr(span, self.m.qualify(object, value.ty.qualifiers), ExprKind::Cast(value))
                } else {
                    value
                }
            };
            return self.call_runtime(scope, span, "opEquals", None, &[as_object(left, own), as_object(right, other)]);
        }
        let is_null = |value: Expr| matches!(value.kind, ExprKind::Null) && matches!(value.ty.kind, TypeKind::Null);
        if left.ty.as_class().is_some() && is_null(right) || right.ty.as_class().is_some() && is_null(left) {
            fail!(self, span, "compared-with-null", "an object is compared with `null` by `is`, not by `==`");
        }
        if let Some((call, _)) = self.try_either_side(scope, span, left, right, ["opEquals"; 2], None)? {
            return Ok(call);
        }
        let is_same = left.ty.aggregate() == right.ty.aggregate();
        let has_method = self.has_operator(left.ty, "opEquals")?;
        if let Some(aggregate) = left.ty.as_struct().filter(|_| is_same && !has_method) {
            return self.field_equality(scope, span, aggregate, left, right);
        }
        let forwarded =
            self.try_forwarded(scope, span, [left, right], ["opEquals", "opEqualsRight"], |sema, left, right| {
                sema.binary(scope, span, Op::Equal, left, right)
            })?;
        match forwarded {
            Some(result) => Ok(result),
            None if has_method => self.call_method(scope, span, left, "opEquals", None, &[right]),
            None if left.ty.as_struct().is_none() && right.ty.as_struct().is_none() => {
                self.identity(scope, span, Op::Is, left, right)
            }
            None => Err(self.incompatible_operands(span, "==", left, right)),
        }
    }

    /// A union of one field is compared as that field.
    fn overlays_fields(&mut self, aggregate: Aggregate) -> Checked<bool> {
        Ok(aggregate.kind == AggregateKind::Union && self.fields(aggregate)?.len() != 1)
    }

    fn field_equality(
        &mut self,
        scope: Scope,
        span: Span,
        aggregate: Aggregate,
        left: Expr,
        right: Expr,
    ) -> Checked<Expr> {
        if self.overlays_fields(aggregate)? || self.is_bit_comparable(left.ty)? {
            return Ok(self.compare(span, Op::Is, left, self.paint(right, left.ty)));
        }
        let ((first, left), (second, right)) = (self.evaluate_once(scope, left), self.evaluate_once(scope, right));
        let mut all = self.bool_expr(span, true);
        for field in self.listed_fields(aggregate)? {
            let (own, other) = (self.field_expr(span, left, field), self.field_expr(span, right, field));
            let pair = if field.is(VarFlags::OVERLAPPED) {
                self.compare(span, Op::Is, own, self.paint(other, own.ty))
            } else if let Some(inner) = own.ty.as_struct()
                && !self.has_own_equality(inner)?
            {
                self.field_equality(scope, span, inner, own, other)?
            } else {
                self.binary(scope, span, Op::Equal, own, other)?
            };
            let pair = if pair.ty.lanes().is_some() { self.compare(span, Op::Is, own, other) } else { pair };
            all = self.binary(scope, span, Op::AndAnd, all, pair)?;
        }
        Ok(self.after(first, self.after(second, all)))
    }

    /// Whether the struct has an `opEquals` that takes its own type.
    fn has_own_equality(&mut self, aggregate: Aggregate) -> Checked<bool> {
        let Some(Entity::Symbol(symbol)) = self.find_declared(aggregate.into(), self.names.op_equals)? else {
            return Ok(false);
        };
        let (scope, span) = (self.aggregate_scope(aggregate)?.with(ScopeFlags::UNEVALUATED), aggregate.span);
        Ok([Qualifiers::MUTABLE, Qualifiers::IMMUTABLE, Qualifiers::SHARED].into_iter().any(|qualifiers| {
            let ty = self.m.qualify(aggregate.ty(), qualifiers);
            let callable =
                Callable { receiver: Receiver::This(self.placeholder(span, ty, true)), ..Callable::of(symbol) };
            [true, false].into_iter().any(|is_lvalue| {
                let other = [self.placeholder(span, ty, is_lvalue)];
                self.attempt(|sema| sema.choose_overload(scope, span, callable, super::Arguments::positional(&other)))
                    .is_some()
            })
        }))
    }

    /// Whether two values are equal exactly when their bytes are.
    pub(crate) fn is_bit_comparable(&mut self, ty: Type) -> Checked<bool> {
        match ty.innermost().kind {
            TypeKind::Basic(basic) => Ok(!basic.is_floating()),
            TypeKind::Pointer(_) | TypeKind::Null | TypeKind::Delegate(_) => Ok(true),
            TypeKind::Struct(aggregate) if !self.has_own_equality(aggregate)? => {
                let layout = self.layout_of(aggregate)?;
                let mut covered = 0;
                let is_overlaid = self.overlays_fields(aggregate)?;
                for field in layout.fields.iter().filter(|_| !is_overlaid) {
                    if field.bit_field.get().is_some()
                        || !field.is(VarFlags::OVERLAPPED) && !self.is_bit_comparable(field.ty())?
                    {
                        return Ok(false);
                    }
                    covered += self.size_and_alignment(field.span, field.ty())?.0;
                }
                // Padding may hold anything.
                Ok(is_overlaid || covered >= layout.size)
            }
            _ => Ok(false),
        }
    }

    pub(crate) fn as_slice(&mut self, array: Expr) -> Expr {
        match (array.ty.base_kind(), array.kind) {
            (TypeKind::Array(element, _), _) => {
                self.m.expr(array.span, self.m.slice_of(element), ExprKind::Slice(array, None))
            }
            _ => self.coerce(array, array.ty.base()),
        }
    }

    /// Both arrays as slices; a literal takes the other's element type, and needs no heap.
    fn array_operands(&mut self, scope: Scope, left: Expr, right: Expr) -> [Expr; 2] {
        [(left, right), (right, left)].map(|(own, other)| {
            let is_literal =
                |value: Expr| matches!(value.kind, ExprKind::ArrayLiteral(_) | ExprKind::String(_) | ExprKind::Null);
            let wanted = other
                .ty
                .element()
                .filter(|element| !element.is_void() || own.ty.element().is_none())
                .map(|element| self.m.slice_of(self.m.const_of(element)));
            let is_open = |value: Expr| matches!(value.kind, ExprKind::String(text) if !text.is_committed);
            let width = |value: Expr| value.ty.element().and_then(Type::basic).map(Basic::bits);
            let gives_way = is_open(own)
                && matches!(other.kind, ExprKind::String(_))
                && width(own) != width(other)
                && (!is_open(other) || width(own) < width(other));
            let adapts =
                is_literal(own) && (!is_literal(other) || gives_way || own.ty.element().is_none_or(Type::is_void));
            let own = wanted
                .filter(|_| adapts)
                .and_then(|wanted| self.attempt(|sema| sema.convert(scope, own, wanted)))
                .unwrap_or(own);
            match own.kind {
                ExprKind::ArrayLiteral(elements) if own.ty.is_slice() && !scope.is(ScopeFlags::COMPILE_TIME) => {
                    self.compared_literal(scope, own, elements)
                }
                _ if own.ty.element().is_none() => {
                    let slice = self.m.slice_of(other.ty.element().unwrap_or(self.m.void()));
                    self.coerce(own, slice)
                }
                _ => self.as_slice(own),
            }
        })
    }

    /// The literal on the stack. As in ldc2, its elements are not destroyed.
    fn compared_literal(&mut self, scope: Scope, literal: Expr, elements: &[Expr]) -> Expr {
        let (span, slice) = (literal.span, self.stack_array(literal.span, literal.ty.base(), elements));
        let ExprKind::Slice(array, None) = slice.kind else { return slice };
        if scope.function.is_none() || self.attempt(|sema| sema.needs_destructor(array.ty)) != Some(true) {
            return slice;
        }
        let held = self.temporary(scope, span, array.ty, Storage::empty());
        held.mark(VarFlags::NO_DESTROY);
        let declared = self.m.expr(span, self.m.void(), ExprKind::Declare(held, array));
        self.after(Some(declared), self.m.expr(span, slice.ty, ExprKind::Slice(self.local_expr(span, held), None)))
    }

    fn array_equality(&mut self, scope: Scope, span: Span, left: Expr, right: Expr) -> Checked<Expr> {
        let [mut left, mut right] = self.array_operands(scope, left, right);
        if let Some(bytes) = [left.ty, right.ty].into_iter().find(|ty| ty.element().is_some_and(Type::is_void)) {
            (left, right) = (self.coerce(left, bytes), self.coerce(right, bytes));
        }
        let [own, other] =
            [left, right].map(|array| self.m.deeply_unqualified(array.ty.element().expect("it is a slice").base()));
        if own == other && self.is_bit_comparable(own)? {
            let right = self.coerce(right, left.ty);
            return Ok(self.compare(span, Op::Equal, left, right));
        }
        if own.is_character() && other.is_character() {
            return Err(self.incompatible_operands(span, "==", left, right));
        }
        self.call_runtime(scope, span, "__equals", None, &[left, right])
    }

    /// Delegates are ordered by their function, then by their context.
    fn delegate_ordering(&mut self, scope: Scope, span: Span, op: Op, left: Expr, right: Expr) -> Checked<Expr> {
        let ((first, left), (second, right)) = (self.evaluate_once(scope, left), self.evaluate_once(scope, right));
        let parts =
            |part: fn(Expr) -> ExprKind| [left, right].map(|side| self.m.expr(span, self.m.void_pointer(), part(side)));
        let (functions, contexts) = (parts(ExprKind::DelegateFunction), parts(ExprKind::DelegateContext));
        let is_same = self.compare(span, Op::Is, functions[0], functions[1]);
        let [by_context, by_function] = [contexts, functions].map(|[own, other]| self.compare(span, op, own, other));
        let order = self.conditional(scope, span, is_same, by_context, by_function)?;
        Ok(self.after(first, self.after(second, order)))
    }

    pub(super) fn ordering(&mut self, scope: Scope, span: Span, op: Op, left: Expr, right: Expr) -> Checked<Expr> {
        let zero = self.int_expr(span, self.m.int(), 0);
        // The runtime orders `null` before any object.
        if [left, right].iter().all(|side| side.ty.as_class().is_some_and(|class| !class.is_cpp())) {
            let direct = self.attempt(|sema| sema.try_either_side(scope, span, left, right, ["opCmp"; 2], None));
            let is_swapped = direct.flatten().is_some_and(|(_, is_swapped)| is_swapped);
            let (prefix, left) = if is_swapped { self.evaluate_early(scope, left) } else { (None, left) };
            let objects = if is_swapped { [right, left] } else { [left, right] };
            if let Some(order) = self.attempt_fully(|sema| sema.call_runtime(scope, span, "__cmp", None, &objects)) {
                let order = self.after(prefix, order);
                let (first, second) = if is_swapped { (zero, order) } else { (order, zero) };
                return self.binary(scope, span, op, first, second);
            }
        }
        if left.ty.aggregate().is_some() || right.ty.aggregate().is_some() {
            if let Some((order, is_swapped)) = self.try_either_side(scope, span, left, right, ["opCmp"; 2], None)? {
                return if is_swapped {
                    self.binary(scope, span, op, zero, order)
                } else {
                    self.binary(scope, span, op, order, zero)
                };
            }
            let forwarded =
                self.try_forwarded(scope, span, [left, right], ["opCmp", "opCmpRight"], |sema, left, right| {
                    sema.binary(scope, span, op, left, right)
                })?;
            return forwarded.ok_or_else(|| self.incompatible_operands(span, op.spelling(), left, right));
        }
        if is_array_beside(left, right) && is_array_beside(right, left) {
            if let (Some(own), Some(other)) = (left.ty.element(), right.ty.element())
                && own.is_arithmetic()
                && other.is_arithmetic()
                && self.m.unqualified(own) != self.m.unqualified(other)
                && ![left, right].iter().any(|side| matches!(side.kind, ExprKind::String(_)))
            {
                return Err(self.incompatible_operands(span, op.spelling(), left, right));
            }
            let [left, right] = self.array_operands(scope, left, right);
            if matches!((left.kind, right.kind), (ExprKind::String(_), ExprKind::String(_)))
                && left.ty == right.ty
                && let folded @ Expr(&ExprData { kind: ExprKind::Int(_), .. }) = self.compare(span, op, left, right)
            {
                return Ok(folded);
            }
            let order = self.call_runtime(scope, span, "__cmp", None, &[left, right])?;
            return self.binary(scope, span, op, order, zero);
        }
        let (own, other) = self.comparable(scope, span, op, left, right)?;
        if matches!(own.ty.base_kind(), TypeKind::Delegate(_)) {
            return self.delegate_ordering(scope, span, op, own, other);
        }
        let is_ordered = own.ty.is_scalar() && !own.ty.basic().is_some_and(Basic::is_complex)
            || own.ty.lanes().is_some()
            || matches!(own.ty.kind, TypeKind::Null);
        if is_ordered {
            Ok(self.compare(span, op, own, other))
        } else {
            Err(self.incompatible_operands(span, op.spelling(), left, right))
        }
    }
}

fn is_all_constant(values: &[Expr]) -> bool {
    values.iter().copied().all(is_constant)
}

//! `new`: of classes, structs, scalars, arrays and associative arrays, on the heap or in place.

use super::Arguments;
use crate::prelude::*;

impl Sema {
    pub(crate) fn check_new(&mut self, scope: Scope, span: Span, syntax: &'static ast::New) -> Checked<Expr> {
        let outer = syntax.outer.map(|outer| self.check_expr(scope, outer)).transpose()?;
        let place = syntax.placement.map(|place| self.check_expr(scope, place)).transpose()?;
        let (ty, length) = match syntax.target {
            // After `outer.new`, the members of `outer` are in scope.
            ast::NewTarget::Type(written) if let Some(outer) = outer => {
                let inside = scope.child(self.m, ScopeKind::With(self.m.alloc(Operand::Type(outer.ty))));
                (self.resolve_type(inside, written)?, None)
            }
            ast::NewTarget::Type(written) if let Some(class) = outer.and_then(|outer| outer.ty.as_class()) => {
                let inner = scope.child(self.m, ScopeKind::With(self.m.alloc(Operand::Type(class.ty()))));
                self.allocated_type(inner, written)?
            }
            ast::NewTarget::Type(written) => self.allocated_type(scope, written)?,
            ast::NewTarget::AnonymousClass(class) => (self.anonymous_class(scope, class)?.ty(), None),
        };
        let list = self.check_arguments(scope, syntax.args)?;
        let arguments = list.view();
        if outer.is_some() && ty.as_class().is_none() {
            fail!(self, span, "bad-new", "only an inner class has an outer object, and `{ty}` is none");
        }
        if ty.aggregate().is_none() && arguments.names.iter().any(Option::is_some) {
            fail!(self, span, "bad-new", "the arguments of `new {ty}` cannot have names");
        }
        let value = match (ty.base_kind(), arguments.values) {
            (TypeKind::Class(class), _) => return self.new_object(scope, span, (class, ty), (outer, place), arguments),
            (TypeKind::Slice(_) | TypeKind::Assoc { .. }, _) if place.is_some() => {
                fail!(self, span, "bad-new", "a `{ty}` cannot be made in place")
            }
            (TypeKind::Slice(_), []) if let Some(length) = length => return self.new_array(scope, span, ty, &[length]),
            (TypeKind::Slice(_), lengths) if length.is_none() => return self.new_array(scope, span, ty, lengths),
            (TypeKind::Assoc { .. }, []) => return Ok(self.m.expr(span, ty, ExprKind::NewAssoc)),
            (TypeKind::Struct(aggregate), values) => {
                self.refuse_disabled_new(span, aggregate, place)?;
                if values.is_empty() {
                    self.default_construct(scope, span, ty)?
                } else {
                    self.construct_with(scope, span, ty, arguments)?
                }
            }
            (TypeKind::Array(..), []) if place.is_some() => self.default_construct(scope, span, ty)?,
            (TypeKind::Basic(_) | TypeKind::Pointer(_) | TypeKind::Vector(_) | TypeKind::Null, values)
                if !ty.is_void() =>
            {
                match *values {
                    [] => self.init_expr(span, ty)?,
                    [value] => self.pass_value(scope, value, ty)?,
                    _ => fail!(self, span, "bad-new", "`new {ty}` takes at most one argument"),
                }
            }
            _ => fail!(self, span, "bad-new", "`new` cannot make a `{ty}` from these arguments"),
        };
        let size = self.size_and_alignment(span, ty)?.0;
        let address = place.map(|place| self.placement_address(scope, place, size)).transpose()?;
        Ok(self.m.expr(span, self.m.pointer_to(ty), ExprKind::NewValue(value, address)))
    }

    /// In `new T[n]` the brackets hold a run-time length, and the type is a slice.
    fn allocated_type(&mut self, scope: Scope, written: &'static ast::Type) -> Checked<(Type, Option<Expr>)> {
        match written.kind {
            ast::TypeKind::Qualified(storage, inner) if matches!(inner.kind, ast::TypeKind::Index(..)) => {
                let (ty, length) = self.allocated_type(scope, inner)?;
                return Ok((self.m.qualify(ty, qualifiers_of(storage)), length));
            }
            ast::TypeKind::Index(element, index) => {
                if let Operand::Type(element) = self.resolve_operand(scope, ast::TypeOrExpr::Type(element))?
                    && !matches!(element.kind, TypeKind::Tuple(_))
                {
                    return match self.resolve_operand(scope, index)? {
                        Operand::Type(key) | Operand::Sequence(&[Entity::Type(key)]) => {
                            Ok((self.assoc_type(written.span, key, element)?, None))
                        }
                        length => Ok((self.m.slice_of(element), Some(self.to_value(scope, written.span, length)?))),
                    };
                }
            }
            _ => {}
        }
        Ok((self.resolve_type(scope, written)?, None))
    }

    fn anonymous_class(&mut self, scope: Scope, syntax: &'static ast::Aggregate) -> Checked<Aggregate> {
        let stem = self.name("__anonclass");
        let number = self.count_name(scope.owner, stem) + 1;
        let name = self.name(&format!("{stem}{number}"));
        let class = self.new_aggregate(Origin { scope, attrs: Attrs::NONE }, name, syntax);
        self.define_local_aggregate(class, false).map(|()| class)
    }

    fn new_array(&mut self, scope: Scope, span: Span, ty: Type, lengths: &[Expr]) -> Checked<Expr> {
        if lengths.is_empty() {
            fail!(self, span, "bad-new", "`new {ty}` needs a length");
        }
        let (mut element, mut checked) = (ty, Vec::new());
        for &length in lengths {
            element = match element.base_kind() {
                TypeKind::Slice(inner) => inner,
                _ => fail!(self, span, "bad-new", "`new {ty}` is given more lengths than it has dimensions"),
            };
            let length = self.convert(scope, length, self.m.size_t())?;
            if length.as_int().is_some_and(|value| (value as i64) < 0) {
                fail!(self, length.span, "bad-array-length", "an array cannot have a negative length");
            }
            checked.push(length);
        }
        self.size_and_alignment(span, element)?;
        if self.special_of(element)?.is_some_and(|special| special.disables_default_construction) {
            fail!(
                self,
                span,
                "no-default-construction",
                "an array of `{element}` cannot be made, because its default construction is disabled"
            );
        }
        Ok(self.m.expr(span, ty, ExprKind::NewArray(self.m.slice(&checked))))
    }

    /// `@disable new();` forbids the heap.
    fn refuse_disabled_new(&mut self, span: Span, aggregate: Aggregate, place: Option<Expr>) -> Checked<()> {
        if aggregate.is_opaque {
            fail!(self, span, "bad-new", "`{}` is declared without members, so `new` cannot make one", aggregate.ty());
        }
        self.aggregate_scope(aggregate)?;
        if place.is_none() && self.aggregate_state(aggregate).disables_new.get() {
            fail!(self, span, "bad-new", "`{}` has `@disable new();`", aggregate.ty());
        }
        Ok(())
    }

    pub(super) fn new_object(
        &mut self,
        scope: Scope,
        span: Span,
        (class, ty): (Aggregate, Type),
        (outer, place): (Option<Expr>, Option<Expr>),
        arguments: Arguments<'_>,
    ) -> Checked<Expr> {
        if class.is_interface() {
            fail!(self, span, "bad-new", "`{ty}` is an interface, so it has no instances of its own");
        }
        if self.scoped_new != Some(span) {
            self.refuse_disabled_new(span, class, place)?;
        }
        if !self.aggregate_state(class).shape.is_running()
            && !self.is_incomplete(class)
            && self.attempt(|sema| sema.shape_of(class)).is_some_and(|shape| shape.is_abstract)
        {
            fail!(self, span, "abstract-class", "`{ty}` is abstract, so it has no instances of its own");
        }
        let context = match (self.context_field(class)?, outer) {
            (Some(field), Some(outer)) if field.ty().as_class().is_some() => {
                Some((field, self.convert(scope, outer, self.m.qualify(field.ty(), ty.qualifiers))?))
            }
            (_, Some(_)) => fail!(self, span, "bad-new", "only an inner class has an outer object, and `{ty}` is none"),
            (Some(field), None) => Some((field, self.context_value(scope, span, class)?)),
            (None, None) => None,
        };
        let constructor = match self.class_constructor(class)? {
            Some(constructors) => Some(self.constructor_call(scope, span, constructors, ty, arguments)?),
            None if arguments.values.is_empty() => None,
            None => fail!(self, span, "no-constructor", "`{ty}` has no constructor to take these arguments"),
        };
        let place = match place {
            Some(place) => {
                let size = self.layout_of(class)?.size;
                Allocation::At(self.placement_address(scope, place, size)?)
            }
            None => Allocation::Heap,
        };
        let new = NewClass { class, place, contexts: self.m.slice(context.as_slice()), constructor };
        Ok(self.m.expr(span, ty, ExprKind::NewClass(self.m.alloc(new))))
    }

    /// The address of the storage in `new (place) T`, which must have room for `size` bytes.
    fn placement_address(&mut self, scope: Scope, place: Expr, size: u64) -> Checked<Expr> {
        let (span, pointer) = (place.span, self.m.void_pointer());
        self.unsafe_operation(scope, span, "placement `new`")?;
        if place.ty.is_slice() && place.ty.next().is_some_and(Type::is_void) && !place.is_lvalue() {
            return Ok(self.m.expr(span, pointer, ExprKind::Cast(place)));
        }
        if !place.is_lvalue() || !place.ty.is_mutable() {
            fail!(self, span, "bad-placement", "`{place}` is not a mutable lvalue, so nothing can be built in it");
        }
        let room = self.size_and_alignment(span, place.ty)?.0;
        if room < size {
            fail!(self, span, "bad-placement", "`{place}` has {room} bytes, but {size} are needed");
        }
        Ok(self.m.expr(span, pointer, ExprKind::AddressOf(place)))
    }
}

//! C's types as D's.

use super::{C, c};
use crate::prelude::*;

/// No alignment is larger in an object file.
const LARGEST_ALIGNMENT: i128 = 1 << 28;

impl C<'_> {
    pub(super) fn resolve(&mut self, ty: &'static c::Type) -> Checked<Type> {
        let span = ty.span;
        Ok(match ty.kind {
            c::TypeKind::Basic(basic) => self.basic(span, basic)?,
            c::TypeKind::Typedef(entity) => {
                let symbol = self.symbol(entity);
                let operand = self.sema.found(self.site.scope, span, Entity::Symbol(symbol))?;
                self.sema.to_type(span, operand)?
            }
            c::TypeKind::Unbound(name) => {
                let operand = self.unbound(span, name)?;
                self.sema.to_type(span, operand)?
            }
            c::TypeKind::Tag(tag) => match self.tag_symbol(tag) {
                Symbol::Enum(declaration) => self.sema.enum_type(declaration)?,
                record => record.as_aggregate().expect("a tag is an enum or a record").ty(),
            },
            c::TypeKind::Typeof(expr) => self.type_of(expr)?,
            c::TypeKind::Inferred => {
                fail!(self, span, "cannot-infer", "`__auto_type` needs a plain name and an initialiser")
            }
            c::TypeKind::Const(inner) => self.resolve(inner).map(|inner| self.constant_type(inner))?,
            c::TypeKind::Pointer(pointee) => self.m.pointer_to(self.resolve(pointee)?),
            c::TypeKind::Array(element, length) => {
                let element = self.resolve(element)?;
                if element.is_void() || element.is_function() {
                    fail!(self, span, "bad-array", "there can be no array of `{element}`");
                }
                self.m.array_of(element, length.map_or(Ok(0), |length| self.array_length(length))?)
            }
            c::TypeKind::Function(signature) => self.m.function_type(self.signature(signature)?),
            c::TypeKind::Vector(lane, size) => self.vector(lane, size)?,
            c::TypeKind::Mode(base, mode) => self.with_mode(base, mode)?,
        })
    }

    pub(super) fn basic(&mut self, span: Span, written: c::BasicType) -> Checked<Type> {
        match crate::types::basic_of(written) {
            Some(basic) => Ok(self.m.basic(basic)),
            None => fail!(self, span, "unsupported", "`__int128` is not supported"),
        }
    }

    /// D's `const` reaches through pointers and C's does not, so a constant pointer to mutable data stays mutable.
    pub(super) fn constant_type(&self, ty: Type) -> Type {
        fn is_transitive(ty: Type) -> bool {
            match ty.kind {
                TypeKind::Pointer(pointee) => !pointee.is_mutable() || pointee.is_function(),
                TypeKind::Array(element, _) => is_transitive(element),
                _ => !ty.is_function(),
            }
        }
        if is_transitive(ty) { self.m.const_of(ty) } else { ty }
    }

    /// The operand of `typeof` or `sizeof`, which may turn out to name a type.
    pub(super) fn type_of(&mut self, expr: &'static c::Expr) -> Checked<Type> {
        if let c::ExprKind::Unbound(name) = expr.kind
            && let Some(Operand::Type(ty)) = self.sema.attempt(|sema| sema.c_at(self.site).unbound(expr.span, name))
        {
            return Ok(ty);
        }
        Ok(self.expr(expr)?.ty)
    }

    fn array_length(&mut self, length: &'static c::Expr) -> Checked<u64> {
        let value = self.value(length)?;
        if value.any(&mut |part| matches!(part.kind, ExprKind::Var(var) if var.is_automatic())) {
            fail!(self, length.span, "unsupported", "variable-length arrays are not supported");
        }
        let count = self.integer_value(value)?;
        u64::try_from(count)
            .map_err(|_| error!(self, length.span, "bad-array", "an array cannot have {count} elements"))
    }

    fn vector(&mut self, lane: &'static c::Type, size: &'static c::Expr) -> Checked<Type> {
        let (lane, bytes) = (self.resolve(lane)?, self.power_of_two(size)?);
        let lane = if lane.is(Basic::Char) { self.m.basic(Basic::Byte) } else { lane.base() };
        let lanes = u64::from(bytes) / self.size_of(size.span, lane)?.max(1);
        if lanes == 0 || !lane.basic().is_some_and(|basic| basic.is_integral() || basic.is_real()) {
            fail!(self, size.span, "bad-vector", "there is no vector of `{lane}` with {bytes} bytes");
        }
        Ok(self.m.plain(TypeKind::Vector(self.m.array_of(self.m.unqualified(lane), lanes))))
    }

    fn with_mode(&mut self, base: &'static c::Type, mode: &'static str) -> Checked<Type> {
        let (signed, unsigned) = match mode {
            "QI" | "byte" => (Basic::Byte, Basic::Ubyte),
            "HI" => (Basic::Short, Basic::Ushort),
            "SI" => (Basic::Int, Basic::Uint),
            "word" | "pointer" | "unwind_word" if self.m.options.target.pointer_size == 4 => (Basic::Int, Basic::Uint),
            "DI" | "word" | "pointer" | "unwind_word" => (Basic::Long, Basic::Ulong),
            _ => fail!(self, base.span, "unsupported", "the mode `{mode}` is not supported"),
        };
        Ok(self.m.basic(if self.resolve(base)?.is_unsigned() { unsigned } else { signed }))
    }

    fn signature(&mut self, written: &'static c::Signature) -> Checked<Signature> {
        let result = self.resolve(written.result)?;
        if result.is_function() || result.array_length().is_some() {
            fail!(self, written.result.span, "bad-result", "a function cannot return a `{result}`");
        }
        let mut params = Vec::new();
        for &param in written.params {
            let ty = self.m.unqualified(self.parameter_type(param)?);
            // With no prototype, callers promote their arguments.
            let ty = if ty.is(Basic::Float) && !written.is_prototype { self.m.basic(Basic::Double) } else { ty };
            let name = Some(param.name).filter(|name| !name.as_str().is_empty());
            params.push(Param { name, ..Param::of(ty, Storage::empty()) });
        }
        Ok(Signature {
            params: self.m.slice(&params),
            variadic: if written.is_variadic { Variadic::Untyped } else { Variadic::None },
            result: self.m.unqualified(result),
            linkage: if written.is_stdcall { Linkage::Windows } else { Linkage::C },
            attributes: Storage::empty(),
            this: Qualifiers::MUTABLE,
        })
    }

    /// An array or a function is passed as a pointer.
    pub(super) fn parameter_type(&mut self, param: &'static c::Entity) -> Checked<Type> {
        let Some(written) = param.declarations().first().map(|declaration| declaration.ty) else {
            fail!(self, param.span, "undefined-name", "`{}` is not a type", param.name)
        };
        if let c::TypeKind::Array(element, length) = written.kind {
            length.map(|length| self.value(length)).transpose()?;
            return Ok(self.m.pointer_to(self.resolve(element)?));
        }
        let ty = self.resolve(written)?;
        Ok(match ty.kind {
            TypeKind::Array(element, _) => self.m.pointer_to(element),
            TypeKind::Function(_) => self.m.pointer_to(ty),
            _ if ty.is_void() => fail!(self, param.span, "bad-parameter", "a parameter cannot have the type `void`"),
            _ => ty,
        })
    }

    fn power_of_two(&mut self, bytes: &'static c::Expr) -> Checked<u32> {
        match self.integer(bytes)? {
            value @ 1..=LARGEST_ALIGNMENT if value.count_ones() == 1 => Ok(value as u32),
            value => {
                fail!(self, bytes.span, "bad-alignment", "{value} is not a power of two up to {LARGEST_ALIGNMENT}")
            }
        }
    }

    /// The largest that `_Alignas` and `aligned` ask for.
    pub(super) fn requested_alignment(&mut self, attributes: &[c::Attribute]) -> Checked<Option<u32>> {
        let mut largest = None;
        for attribute in attributes {
            largest = largest.max(match *attribute {
                c::Attribute::Aligned(None) => Some(16),
                c::Attribute::Aligned(Some(c::TypeOrExpr::Type(ty))) => Some(self.alignment(ty)?),
                c::Attribute::Aligned(Some(c::TypeOrExpr::Expr(bytes))) if self.integer(bytes)? != 0 => {
                    Some(self.power_of_two(bytes)?)
                }
                _ => None,
            });
        }
        Ok(largest)
    }

    /// A typedef can change the alignment of its type, which D's types have no way to say.
    pub(super) fn typedef_alignment(&mut self, ty: &'static c::Type) -> Checked<Option<u32>> {
        match ty.kind {
            c::TypeKind::Const(inner) | c::TypeKind::Array(inner, _) => self.typedef_alignment(inner),
            c::TypeKind::Typedef(entity) => {
                let declaration = entity.declarations()[0];
                let own = self.requested_alignment(declaration.attrs.list)?;
                if own.is_some() { Ok(own) } else { self.typedef_alignment(declaration.ty) }
            }
            _ => Ok(None),
        }
    }

    pub(super) fn alignment(&mut self, written: &'static c::Type) -> Checked<u32> {
        let ty = self.resolve(written)?;
        let natural = self.sema.size_and_alignment(written.span, ty)?.1;
        Ok(self.typedef_alignment(written)?.unwrap_or(natural))
    }
}

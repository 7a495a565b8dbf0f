//! Traits of types.

use super::{Answer, Query};
use crate::prelude::*;

/// The type of a vector's lanes, or the type itself.
fn scalar(ty: Type) -> Type {
    ty.lanes().map_or(ty, |lanes| lanes.0)
}

impl Sema {
    pub(super) fn type_trait(&mut self, query: Query) -> Answer {
        let test: fn(&mut Sema, Type) -> Checked<bool> = match query.name {
            "isArithmetic" => |_, ty| Ok(scalar(ty).is_arithmetic()),
            "isFloating" => |_, ty| Ok(scalar(ty).is_floating()),
            "isIntegral" => |_, ty| Ok(scalar(ty).is_integral()),
            "isScalar" => |_, ty| Ok(scalar(ty).is_scalar()),
            "isUnsigned" => |_, ty| Ok(scalar(ty).is_unsigned()),
            "isStaticArray" => |_, ty| Ok(ty.array_length().is_some()),
            "isAssociativeArray" => |_, ty| Ok(matches!(ty.base_kind(), TypeKind::Assoc { .. })),
            "isAbstractClass" => |sema, ty| {
                ty.as_class()
                    .filter(|class| !class.is_opaque)
                    .map_or(Ok(false), |class| Ok(class.is_interface() || sema.class_shape(class)?.is_abstract))
            },
            "isFinalClass" => |_, ty| Ok(ty.as_class().is_some_and(|class| class.has(Storage::FINAL))),
            "isCOMClass" => |sema, ty| ty.as_class().map_or(Ok(false), |class| sema.is_com(class)),
            "isPOD" => {
                |sema, ty| ty.innermost().as_struct().map_or(Ok(true), |aggregate| sema.is_plain_data(aggregate))
            }
            "isZeroInit" => |sema, ty| sema.is_zero_initialized(ty),
            "isCopyable" => Self::is_copyable,
            "needsDestruction" => Self::needs_destructor,
            "hasPostblit" => |sema, ty| Ok(sema.special_of(ty)?.is_some_and(|special| special.postblit.is_some())),
            "hasCopyConstructor" => {
                |sema, ty| Ok(sema.special_of(ty)?.is_some_and(|special| !special.copy_constructors.is_empty()))
            }
            "hasMoveConstructor" => {
                |sema, ty| Ok(sema.special_of(ty)?.is_some_and(|special| !special.move_constructors.is_empty()))
            }
            _ => return self.layout_trait(query),
        };

        self.verdict_on_each(query, |sema, argument| match argument {
            Operand::Symbol(symbol) if !matches!(symbol, Symbol::Var(_)) => Ok(false),
            _ => sema.type_of_argument(query, argument).and_then(|ty| test(sema, ty)),
        })
    }

    fn is_com(&mut self, class: Aggregate) -> Checked<bool> {
        self.bases(class)?;
        let mut bases = class.base.get().into_iter().chain(class.interfaces.get().iter().copied());
        bases.try_fold(class.is_interface() && class.name.as_str() == "IUnknown", |found, base| {
            Ok(found || self.is_com(base)?)
        })
    }

    fn is_copyable(&mut self, ty: Type) -> Checked<bool> {
        let Some(special) = self.special_of(ty)? else { return Ok(true) };
        if let Some(postblit) = special.postblit.filter(|_| special.copy_constructors.is_empty()) {
            return Ok(!postblit.has(Storage::DISABLE));
        }
        let element = ty.innermost();
        Ok(match self.attempt(|sema| sema.copier(element, element)) {
            Some(Some(Copier::Postblit(func) | Copier::Constructor(func))) => !func.has(Storage::DISABLE),
            found => found.is_some(),
        })
    }

    fn layout_trait(&mut self, query: Query) -> Answer {
        match query.name {
            "classInstanceSize" | "classInstanceAlignment" => {
                let Some(class) = self.only_type(query)?.as_class() else {
                    return self.wrong_argument(query, "a class");
                };
                let layout = self.layout(class)?;
                self.size_answer(
                    query,
                    if query.name == "classInstanceSize" { layout.size } else { layout.align.into() },
                )
            }
            "initSymbol" => {
                let aggregate = self.only_type(query)?.aggregate().filter(|aggregate| !aggregate.is_interface());
                let Some(aggregate) = aggregate else {
                    return self.wrong_argument(query, "a struct, a union or a class");
                };
                self.layout(aggregate)?;
                let ty = self.m.const_of(self.m.slice_of(self.m.void()));
                Ok(Some(Operand::Value(self.m.expr(query.span, ty, ExprKind::InitSymbol(aggregate)))))
            }
            "getPointerBitmap" => self
                .only_type(query)
                .and_then(|ty| self.pointer_bitmap(query.span, ty))
                .map(|bitmap| Some(Operand::Value(bitmap))),
            "toType" => {
                let [operand] = self.exactly(query)?;
                let text = self.text_argument(query, operand)?;
                let found = self
                    .m
                    .known_types()
                    .into_iter()
                    .find(|&ty| self.attempt(|sema| mangle::ty(sema, ty)).is_some_and(|name| name == text));
                found.map_or_else(
                    || self.wrong_argument(query, "the mangled name of a type that the program has"),
                    |ty| Ok(Some(Operand::Type(ty))),
                )
            }
            _ => Ok(None),
        }
    }

    /// The size, then a bit for each word that may hold a pointer.
    fn pointer_bitmap(&mut self, span: Span, ty: Type) -> Checked<Expr> {
        let word = u64::from(self.m.options.target.pointer_size);
        let class = ty.as_class().filter(|class| !class.is_interface());
        let size = match class {
            Some(class) => self.layout(class)?.size,
            None => self.size_of(ty)?,
        };
        let mut bits = vec![0u64; size.div_ceil(word).div_ceil(word * 8) as usize];
        let mut mark = |offset: u64| bits[(offset / word / (word * 8)) as usize] |= 1 << (offset / word % (word * 8));
        match class {
            Some(class) => class.lineage().try_for_each(|class| self.mark_fields(class, 0, &mut mark))?,
            None => self.mark_pointers(ty, 0, &mut mark)?,
        }
        let words: Vec<Expr> = [size].into_iter().chain(bits).map(|value| self.size_expr(span, value)).collect();
        Ok(self.m.expr(span, self.m.slice_of(self.m.size_t()), ExprKind::ArrayLiteral(self.m.slice(&words))))
    }

    fn mark_fields(&mut self, aggregate: Aggregate, base: u64, mark: &mut dyn FnMut(u64)) -> Checked<()> {
        self.layout(aggregate)?
            .fields
            .iter()
            .try_for_each(|field| self.mark_pointers(field.ty(), base + field.offset.get(), mark))
    }

    fn mark_pointers(&mut self, ty: Type, offset: u64, mark: &mut dyn FnMut(u64)) -> Checked<()> {
        match ty.base_kind() {
            TypeKind::Pointer(pointee) if pointee.is_function() => {}
            TypeKind::Pointer(_)
            | TypeKind::Class(_)
            | TypeKind::Assoc { .. }
            | TypeKind::Delegate(_)
            | TypeKind::Basic(Basic::Void) => mark(offset),
            TypeKind::Slice(_) => mark(offset + u64::from(self.m.options.target.pointer_size)),
            TypeKind::Struct(aggregate) => self.mark_fields(aggregate, offset, mark)?,
            TypeKind::Array(element, length) if self.has_pointers(ty)? => {
                let size = self.size_of(element)?;
                (0..length).try_for_each(|index| self.mark_pointers(element, offset + index * size, mark))?;
            }
            _ => {}
        }
        Ok(())
    }
}

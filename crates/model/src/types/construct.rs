//! Making and interning types.

use std::cell::{Cell, RefCell};

use bumpalo::Bump;
use rustc_hash::FxHashMap;

use super::{Type, TypeData};
use crate::{Basic, Model, Param, Qualifiers, Signature, TypeKind};

pub(crate) struct TypeTable {
    arena: &'static Bump,
    interned: RefCell<FxHashMap<(TypeKind, Qualifiers), Type>>,
    basics: Vec<Type>,
}

impl TypeTable {
    pub(crate) fn new(arena: &'static Bump) -> Self {
        let mut table = Self { arena, interned: RefCell::default(), basics: Vec::new() };
        table.basics = Basic::ALL.map(|basic| table.intern(TypeKind::Basic(basic), Qualifiers::MUTABLE)).to_vec();
        table
    }

    fn intern(&self, kind: TypeKind, qualifiers: Qualifiers) -> Type {
        let mut interned = self.interned.borrow_mut();
        let id = interned.len() as u32;
        *interned.entry((kind, qualifiers)).or_insert_with(|| self.allocate(kind, qualifiers, id, None))
    }

    fn allocate(&self, kind: TypeKind, qualifiers: Qualifiers, id: u32, canonical: Option<Type>) -> Type {
        Type(self.arena.alloc(TypeData {
            kind,
            qualifiers,
            id,
            decorated: canonical.is_some(),
            canonical: Cell::new(canonical),
            unqualified: Cell::new(None),
            constant: Cell::new(None),
            pointer: Cell::new(None),
            slice: Cell::new(None),
        }))
    }
}

fn cached(cell: &Cell<Option<Type>>, make: impl FnOnce() -> Type) -> Type {
    cell.get().unwrap_or_else(|| {
        let ty = make();
        cell.set(Some(ty));
        ty
    })
}

impl Model {
    /// The type with exactly this kind and these qualifiers. The caller has applied them to the types inside.
    pub fn make_type(&self, kind: TypeKind, qualifiers: Qualifiers) -> Type {
        let Some(plain) = self.undecorated(kind) else { return self.types.intern(kind, qualifiers) };
        let canonical = self.types.intern(plain, qualifiers);
        self.types.allocate(kind, qualifiers, canonical.id, Some(canonical))
    }

    fn undecorated(&self, kind: TypeKind) -> Option<TypeKind> {
        let plain = |params: &[Param]| {
            self.collect(params.iter().map(|param| Param::of(param.ty.canonical(), param.written_storage())))
        };
        Some(match kind {
            TypeKind::Pointer(next) if next.decorated => TypeKind::Pointer(next.canonical()),
            TypeKind::Slice(next) if next.decorated => TypeKind::Slice(next.canonical()),
            TypeKind::Array(next, length) if next.decorated => TypeKind::Array(next.canonical(), length),
            TypeKind::Delegate(next) if next.decorated => TypeKind::Delegate(next.canonical()),
            TypeKind::Assoc { key, value } if key.decorated || value.decorated => {
                TypeKind::Assoc { key: key.canonical(), value: value.canonical() }
            }
            TypeKind::Function(signature)
                if signature.result.decorated
                    || signature.attributes.intersects(crate::Storage::DECORATION)
                    || signature.params.iter().any(Param::is_decorated) =>
            {
                if let Some(known) = self.types.interned.borrow().get(&(kind, Qualifiers::MUTABLE)) {
                    return Some(known.kind);
                }
                let (params, result) = (plain(signature.params), signature.result.canonical());
                let attributes = signature.attributes - crate::Storage::DECORATION;
                TypeKind::Function(self.alloc(Signature { params, result, attributes, ..*signature }))
            }
            TypeKind::Tuple(params) if params.iter().any(Param::is_decorated) => TypeKind::Tuple(plain(params)),
            _ => return None,
        })
    }

    /// The type as a template takes it: without parameter names or default arguments, but with `@system` and what was
    /// inferred of `scope`.
    pub fn as_template_argument(&self, ty: Type) -> Type {
        let (TypeKind::Pointer(function) | TypeKind::Delegate(function)) = ty.kind else { return ty.canonical() };
        let is_inferred = |param: &Param| param.storage != param.written_storage();
        let Some(signature) = function.signature().filter(|it| {
            function.is_function()
                && (it.attributes.contains(crate::Storage::SYSTEM) || it.params.iter().any(is_inferred))
        }) else {
            return ty.canonical();
        };
        let params = self.collect(signature.params.iter().map(|param| Param::of(param.ty.canonical(), param.storage)));
        let function = self.function_type(Signature { params, result: signature.result.canonical(), ..*signature });
        let kind = if ty.pointee().is_some() { TypeKind::Pointer(function) } else { TypeKind::Delegate(function) };
        self.make_type(kind, ty.qualifiers)
    }

    /// Every type made so far, oldest first.
    pub fn known_types(&self) -> Vec<Type> {
        let mut types: Vec<Type> = self.types.interned.borrow().values().copied().collect();
        types.sort_unstable_by_key(|ty| ty.id);
        types
    }

    /// The unqualified type of this kind.
    pub fn plain(&self, kind: TypeKind) -> Type {
        self.make_type(kind, Qualifiers::MUTABLE)
    }

    pub fn basic(&self, basic: Basic) -> Type {
        self.types.basics[basic as usize]
    }

    pub fn void(&self) -> Type {
        self.basic(Basic::Void)
    }

    pub fn bool(&self) -> Type {
        self.basic(Basic::Bool)
    }

    pub fn int(&self) -> Type {
        self.basic(Basic::Int)
    }

    pub fn size_t(&self) -> Type {
        self.basic(if self.options.target.pointer_size == 8 { Basic::Ulong } else { Basic::Uint })
    }

    pub fn ptrdiff_t(&self) -> Type {
        self.basic(if self.options.target.pointer_size == 8 { Basic::Long } else { Basic::Int })
    }

    pub fn noreturn(&self) -> Type {
        self.plain(TypeKind::Noreturn)
    }

    pub fn null_type(&self) -> Type {
        self.plain(TypeKind::Null)
    }

    pub fn void_pointer(&self) -> Type {
        self.pointer_to(self.void())
    }

    pub fn string(&self) -> Type {
        self.string_of(Basic::Char)
    }

    pub fn string_of(&self, character: Basic) -> Type {
        self.slice_of(self.qualify(self.basic(character), Qualifiers::IMMUTABLE))
    }

    pub fn pointer_to(&self, pointee: Type) -> Type {
        cached(&pointee.pointer, || self.plain(TypeKind::Pointer(pointee)))
    }

    pub fn slice_of(&self, element: Type) -> Type {
        cached(&element.slice, || self.plain(TypeKind::Slice(element)))
    }

    pub fn array_of(&self, element: Type, length: u64) -> Type {
        self.make_type(TypeKind::Array(element, length), element.qualifiers)
    }

    pub fn assoc_of(&self, key: Type, value: Type) -> Type {
        self.plain(TypeKind::Assoc { key, value })
    }

    pub fn function_type(&self, signature: Signature) -> Type {
        self.plain(TypeKind::Function(self.alloc(signature)))
    }

    pub fn delegate_of(&self, function: Type) -> Type {
        self.plain(TypeKind::Delegate(function))
    }

    pub fn tuple_of(&self, params: &[Param]) -> Type {
        self.plain(TypeKind::Tuple(self.slice(params)))
    }

    /// Adds `qualifiers`, transitively. A function type takes none.
    pub fn qualify(&self, ty: Type, qualifiers: Qualifiers) -> Type {
        let combined = ty.qualifiers.with(qualifiers);
        if combined == ty.qualifiers {
            return ty;
        }
        let make = || match ty.kind {
            TypeKind::Function(_) | TypeKind::Inferred => ty,
            TypeKind::Tuple(params) => self.plain(TypeKind::Tuple(
                self.collect(params.iter().map(|param| Param { ty: self.qualify(param.ty, qualifiers), ..*param })),
            )),
            _ => self.make_type(self.map_next(ty.kind, |next| self.qualify(next, qualifiers)), combined),
        };
        if qualifiers == Qualifiers::CONST { cached(&ty.constant, make) } else { make() }
    }

    pub fn const_of(&self, ty: Type) -> Type {
        self.qualify(ty, Qualifiers::CONST)
    }

    /// Drops the outermost qualifiers: `const(int*)` gives `const(int)*`, and `const(int[2])` gives `int[2]`.
    pub fn unqualified(&self, ty: Type) -> Type {
        if ty.qualifiers.is_empty() {
            return ty;
        }
        cached(&ty.unqualified, || match ty.kind {
            TypeKind::Array(element, length) => self.array_of(self.unqualified(element), length),
            kind => self.plain(kind),
        })
    }

    /// Replaces the outermost qualifiers.
    pub fn requalify(&self, ty: Type, qualifiers: Qualifiers) -> Type {
        if ty.qualifiers == qualifiers { ty } else { self.qualify(self.unqualified(ty), qualifiers) }
    }

    /// Drops the qualifiers at every level.
    pub fn deeply_unqualified(&self, ty: Type) -> Type {
        self.plain(self.map_next(ty.kind, |next| self.deeply_unqualified(next)))
    }

    /// Replaces `inout`, at every level, by what it stood for in a call.
    pub fn substitute_inout(&self, ty: Type, actual: Qualifiers) -> Type {
        if !ty.has_inout() {
            return ty;
        }
        let kind = match ty.kind {
            TypeKind::Assoc { key, value } => {
                TypeKind::Assoc { key: self.substitute_inout(key, actual), value: self.substitute_inout(value, actual) }
            }
            kind => self.map_next(kind, |next| self.substitute_inout(next, actual)),
        };
        let is_inout = ty.qualifiers.contains(Qualifiers::INOUT);
        self.make_type(kind, if is_inout { (ty.qualifiers - Qualifiers::INOUT).with(actual) } else { ty.qualifiers })
    }

    /// Changes the one type inside `kind` that qualifiers reach.
    pub fn map_next(&self, kind: TypeKind, change: impl FnOnce(Type) -> Type) -> TypeKind {
        match kind {
            TypeKind::Pointer(next) => TypeKind::Pointer(change(next)),
            TypeKind::Slice(next) => TypeKind::Slice(change(next)),
            TypeKind::Array(next, length) => TypeKind::Array(change(next), length),
            TypeKind::Assoc { key, value } => TypeKind::Assoc { key, value: change(value) },
            other => other,
        }
    }
}

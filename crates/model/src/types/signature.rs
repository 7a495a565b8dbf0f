//! The type of a function.

use std::hash::{Hash, Hasher};

use crate::{Linkage, Name, Qualifiers, Storage, Type};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Signature {
    /// Sequences are already expanded.
    pub params: &'static [Param],
    pub variadic: Variadic,
    /// [`TypeKind::Inferred`](crate::TypeKind::Inferred) until the body of an `auto` function says.
    pub result: Type,
    pub linkage: Linkage,
    /// Only [`Storage::FUNCTION_TYPE`] bits. `REF` is a `ref` result. `SYSTEM`, where a type was written
    /// with it, is kept for printing and is no part of its identity.
    pub attributes: Storage,
    /// The qualifiers of `this`, or of the context.
    pub this: Qualifiers,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Variadic {
    None,
    /// `...` alone: C style, or D style under D linkage.
    Untyped,
    /// `T[] last...`
    Typesafe,
}

/// Only `ty` and `storage` are part of a type's identity.
#[derive(Clone, Copy)]
pub struct Param {
    /// With the qualifiers that its storage classes imply. For `lazy T` it is `T`.
    pub ty: Type,
    /// Only [`Storage::PARAMETER`] bits.
    pub storage: Storage,
    pub name: Option<Name>,
    pub default: Option<&'static DefaultArgument>,
    /// The checker's key to the user-defined attributes.
    pub attributes: Option<u32>,
}

pub struct DefaultArgument {
    /// The checker's key to where it is written.
    pub key: u32,
    pub written: &'static martite_syntax::ast::Expr,
    /// What `.stringof` shows, once the checker has been asked for that.
    pub checked: std::cell::Cell<Option<crate::Expr>>,
}

impl Param {
    pub fn of(ty: Type, storage: Storage) -> Self {
        Self { ty, storage, name: None, default: None, attributes: None }
    }

    pub fn written_storage(&self) -> Storage {
        self.storage - Storage::INFERRED_ESCAPE
    }

    pub fn is_reference(&self) -> bool {
        self.storage.intersects(Storage::REF | Storage::OUT)
    }

    pub fn is_lazy(&self) -> bool {
        self.storage.contains(Storage::LAZY)
    }

    pub(super) fn is_decorated(&self) -> bool {
        self.storage != self.written_storage()
            || self.name.is_some()
            || self.default.is_some()
            || self.attributes.is_some()
            || self.ty.decorated
    }
}

impl PartialEq for Param {
    fn eq(&self, other: &Self) -> bool {
        self.ty == other.ty && self.written_storage() == other.written_storage()
    }
}

impl Eq for Param {}

impl Hash for Param {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.ty, self.written_storage()).hash(state);
    }
}

impl Signature {
    pub fn returns_ref(&self) -> bool {
        self.attributes.contains(Storage::REF)
    }

    /// Whether a call gives `inout` a meaning.
    pub fn takes_inout(&self) -> bool {
        self.this.contains(Qualifiers::INOUT) || self.params.iter().any(|param| param.ty.has_inout())
    }

    /// How the arguments for `...` are taken.
    pub fn rest_escape(&self) -> Storage {
        if self.attributes.contains(Storage::SCOPE_REST) { Storage::SCOPE } else { Storage::empty() }
    }

    /// Whether a hidden `_arguments` comes before the parameters.
    pub fn is_d_variadic(&self) -> bool {
        self.variadic == Variadic::Untyped && self.linkage == Linkage::D
    }
}

//! Variables of every kind, enum members included.

use std::cell::Cell;

use crate::{Head, Model, Qualifiers, Storage, Symbol, Type, Var};

pub struct VarData {
    pub head: Head,
    pub kind: VarKind,
    /// Set for every variable that the typed tree mentions. For `ref T` and `lazy T` it is `T`.
    pub ty: Cell<Option<Type>>,
    /// Of a field, once its aggregate has a layout.
    pub offset: Cell<u64>,
    /// Of a field, its place in [`Layout::fields`](crate::Layout::fields).
    pub index: Cell<u32>,
    pub bit_field: Cell<Option<BitField>>,
    pub flags: Cell<VarFlags>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VarKind {
    /// A local or a temporary.
    Local,
    /// `this` counts; for a struct it is `ref`.
    Parameter,
    Field,
    /// At module level, or `static` anywhere.
    Global,
    /// `enum`: a manifest constant or an enum member. The typed tree never mentions it.
    Constant,
}

/// Bits within the integer of the field's type that starts at the field's offset.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BitField {
    pub shift: u8,
    pub width: u8,
    /// In a packed struct of C, that integer may not cover the bits, or may reach outside. Only their bytes are touched.
    pub is_bytewise: bool,
}

impl BitField {
    /// For each byte that it touches: the byte's offset, the bits that it has there, and the first one's place in its value.
    pub fn pieces(self) -> impl Iterator<Item = (u64, BitField, u8)> {
        let end = self.shift + self.width;
        (self.shift / 8..end.div_ceil(8)).map(move |byte| {
            let (first, last) = (self.shift.max(byte * 8), end.min(byte * 8 + 8));
            (byte.into(), BitField { shift: first % 8, width: last - first, is_bytewise: false }, first - self.shift)
        })
    }

    /// As many low bits as it has.
    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - self.width)
    }
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct VarFlags: u16 {
        /// Nested code uses it. This can still turn on while checking goes on: `Checker::frame` has the last word.
        const CAPTURED = 1 << 0;
        /// Its destructor is not run at the end of its life, because the value has moved on.
        const NO_DESTROY = 1 << 1;
        /// Made by the checker, so no debugger should show it.
        const TEMPORARY = 1 << 2;
        /// `scope C c = new C`: the object is finalised at the end of the variable's life.
        const FINALIZE = 1 << 3;
        /// A field that shares bytes with another.
        const OVERLAPPED = 1 << 4;
        /// A field of a union, even its only one. Nothing destroys or postblits it unasked.
        const IN_UNION = 1 << 15;
        /// A field or global with `= void`.
        const VOID_INITIALIZED = 1 << 5;
        /// The hidden `this` of a method.
        const THIS = 1 << 6;
        /// A template argument made this parameter, which is `ref` or not as its argument was.
        const AUTO_REF = 1 << 7;
        /// A global with `pragma(Martite_dynamic_init)`.
        const DYNAMIC = 1 << 14;
    }
}

impl Var {
    pub fn new(model: &Model, head: Head, kind: VarKind, ty: Option<Type>) -> Var {
        let (offset, index, bit_field, flags) = Default::default();
        Var(model.alloc(VarData { head, kind, ty: Cell::new(ty), offset, index, bit_field, flags }))
    }

    pub fn ty(self) -> Type {
        self.ty.get().expect("a variable is typed before it is used")
    }

    pub fn is(self, flags: VarFlags) -> bool {
        self.flags.get().intersects(flags)
    }

    pub fn mark(self, flags: VarFlags) {
        self.flags.set(self.flags.get() | flags);
    }

    /// Whether its storage holds the address of the value.
    pub fn is_reference(self) -> bool {
        self.has(Storage::REF | Storage::OUT)
    }

    /// Whether it lives in a call of a function.
    pub fn is_automatic(self) -> bool {
        matches!(self.kind, VarKind::Local | VarKind::Parameter)
    }

    pub fn is_thread_local(self) -> bool {
        self.kind == VarKind::Global
            && !self.has(Storage::GSHARED)
            && !self.ty().qualifiers.intersects(Qualifiers::SHARED | Qualifiers::IMMUTABLE | Qualifiers::CONST)
    }

    pub fn is_enum_member(self) -> bool {
        matches!(self.parent, Some(Symbol::Enum(_)))
    }
}

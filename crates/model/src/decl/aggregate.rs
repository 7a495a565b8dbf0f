//! Structs, unions, classes, interfaces and enums.

use std::cell::{Cell, RefCell};

use crate::{Aggregate, Context, Enum, Expr, Func, Head, Linkage, Model, Name, Type, TypeKind, Var};

pub struct AggregateData {
    pub head: Head,
    pub kind: AggregateKind,
    /// Whether it is declared without members: `struct S;`
    pub is_opaque: bool,
    pub model: &'static Model,
    /// Final once it has a layout.
    pub context: Cell<Context>,
    /// Both are set once it has a layout or a shape.
    pub base: Cell<Option<Aggregate>>,
    pub interfaces: Cell<&'static [Aggregate]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AggregateKind {
    Struct,
    Union,
    Class,
    Interface,
}

impl Aggregate {
    pub fn new(model: &'static Model, head: Head, kind: AggregateKind, is_opaque: bool) -> Aggregate {
        let (context, base, interfaces) = Default::default();
        Aggregate(model.alloc(AggregateData { head, kind, is_opaque, model, context, base, interfaces }))
    }

    pub fn ty(self) -> Type {
        self.model.plain(if self.is_reference() { TypeKind::Class(self) } else { TypeKind::Struct(self) })
    }

    /// A class or an interface.
    pub fn is_reference(self) -> bool {
        matches!(self.kind, AggregateKind::Class | AggregateKind::Interface)
    }

    pub fn is_interface(self) -> bool {
        self.kind == AggregateKind::Interface
    }

    pub fn is_cpp(self) -> bool {
        self.linkage.get() == Linkage::Cpp
    }

    /// Itself, then its base classes.
    pub fn lineage(self) -> impl Iterator<Item = Aggregate> {
        std::iter::successors(Some(self), |class| class.base.get())
    }

    /// Whether it is `ancestor`, or inherits from it. The bases of the whole hierarchy must be known.
    pub fn derives_from(self, ancestor: Aggregate) -> bool {
        self.lineage().any(|class| {
            class == ancestor
                || ancestor.is_interface() && class.interfaces.get().iter().any(|base| base.derives_from(ancestor))
        })
    }
}

pub struct Layout {
    /// Of a class, the size of an instance.
    pub size: u64,
    pub align: u32,
    /// Its own fields, those of anonymous structs and unions included, in source order; the context is last.
    pub fields: &'static [Var],
    /// The hidden field that holds the frame (`void*`) or the outer object.
    pub context_field: Option<Var>,
    /// Of a class: the interface vtable pointers that it adds to its base's, each with the interface that owns it and its
    /// offset in the instance. Of an interface: those in the block that it takes in a class, itself first at offset 0.
    /// An interface's first base shares its pointer and is not listed.
    pub interface_pointers: &'static [(Aggregate, u64)],
    /// Whether any field, inherited ones included, holds something that the GC follows.
    pub has_pointers: bool,
}

/// The virtual methods of a class or an interface.
pub struct ClassShape {
    /// By slot. `None` is slot 0, where D has its ClassInfo. In an interface, the methods of all its bases come first.
    pub vtable: &'static [Option<Func>],
    /// Of a class: a table for every interface pointer in an instance, inherited ones included.
    pub interface_tables: &'static [InterfaceTable],
    pub is_abstract: bool,
}

pub struct InterfaceTable {
    pub interface: Aggregate,
    pub offset: u64,
    /// The class's methods, by the interface's slots. `None` is slot 0, or a method left abstract.
    pub methods: &'static [Option<Func>],
}

/// What an aggregate's TypeInfo or ClassInfo refers to.
#[derive(Clone, Copy, Default)]
pub struct TypeInfoMembers {
    pub to_hash: Option<Func>,
    pub equals: Option<Func>,
    pub compare: Option<Func>,
    pub to_string: Option<Func>,
    pub postblit: Option<Func>,
    /// Of a class, its own alone.
    pub destructor: Option<Func>,
    pub invariant: Option<Func>,
    pub default_constructor: Option<Func>,
    pub has_constructor: bool,
    /// The constant `object.RTInfo!T`.
    pub rt_info: Option<Expr>,
}

/// How a copy of a struct is made, when copying its bits is not enough.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Copier {
    /// Copy the bits, then call it on the copy.
    Postblit(Func),
    /// Give the copy its default value and the source's context pointer, then call it with the source by reference.
    Constructor(Func),
}

pub struct EnumData {
    pub head: Head,
    pub model: &'static Model,
    /// Set before any value has this type. Only `enum E;` never gets one.
    pub base: Cell<Option<Type>>,
    /// The integral members whose values are known so far, by which a value is printed.
    pub integer_members: RefCell<Vec<(Name, u64)>>,
}

impl Enum {
    pub fn ty(self) -> Type {
        self.model.plain(TypeKind::Enum(self))
    }
}

//! The things that have a symbol: what each is called, and where it is defined.

use std::hash::{Hash, Hasher};

use martite_machine::{Linkage, ObjectId, Symbol, SymbolKind};
use martite_model::{
    self as model, Aggregate, Checked, ExprData, Func, FuncKind, LinkingKind, Object, Type, Var, mangle,
};

use crate::emitter::Emitter;

/// A node that is equal only to itself.
pub(crate) struct Identity<T: 'static>(pub &'static T);

impl<T> Clone for Identity<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Identity<T> {}

impl<T> PartialEq for Identity<T> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl<T> Eq for Identity<T> {}

impl<T> Hash for Identity<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.0, state);
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Item {
    Function(Func),
    /// A method, called through the interface pointer at this offset.
    /// With how far the result moves, for a method that returns another interface than the one that it implements.
    Thunk(Func, u64, i64),
    Global(Var),
    /// The counter that lets a template instance's static constructor or destructor run only once.
    Gate(Func),
    Initializer(Aggregate),
    Vtable(Aggregate),
    ClassInfo(Aggregate),
    /// The `object.Interface` records of a class or an interface.
    InterfaceRecords(Aggregate),
    /// One of a class's interface tables, by its index.
    InterfaceTable(Aggregate, usize),
    /// What stands for a C++ class in a table of handlers.
    CppCatchType(Aggregate),
    /// Of any type but an unqualified class.
    TypeInfo(Type),
    /// What compile-time evaluation allocated.
    Object(Identity<Object>),
    /// The elements of an array literal, in static data.
    Elements(Identity<ExprData>),
    /// A constant whose address is taken.
    Pointee(Identity<ExprData>),
}

/// Where an item is defined.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Home {
    /// In some library or other object.
    Elsewhere,
    Module(ObjectId),
    /// In every object that needs it.
    Everywhere,
    /// In every object that needs it, for that object's use alone.
    Private,
}

impl Home {
    pub fn linkage(self) -> Linkage {
        match self {
            Home::Elsewhere => Linkage::Borrowed,
            Home::Module(_) => Linkage::Strong,
            Home::Everywhere => Linkage::Mergeable,
            Home::Private => Linkage::Private,
        }
    }
}

impl Item {
    /// The declaration that it is, or belongs to.
    pub fn declaration(self) -> Option<model::Symbol> {
        use Item::*;
        match self {
            Function(func) | Thunk(func, ..) | Gate(func) => Some(func.into()),
            Global(var) => Some(var.into()),
            Initializer(it) | Vtable(it) | ClassInfo(it) | InterfaceRecords(it) | InterfaceTable(it, _) => {
                Some(it.into())
            }
            CppCatchType(it) => Some(it.into()),
            TypeInfo(_) | Object(_) | Elements(_) | Pointee(_) => None,
        }
    }
}

/// Whether each object that uses a declaration makes its own copy: so it is with whatever is, or is inside, a template
/// instance, a function literal or a generated function.
pub(crate) fn is_made_on_demand(symbol: model::Symbol) -> bool {
    std::iter::once(symbol).chain(symbol.ancestors()).any(|symbol| match symbol {
        model::Symbol::Instance(instance) => !instance.is_mixin,
        model::Symbol::Func(func) => matches!(func.kind, FuncKind::Literal | FuncKind::Generated),
        _ => false,
    })
}

pub(crate) fn is_exported(symbol: model::Symbol) -> bool {
    let is_marked = |symbol: model::Symbol| {
        symbol.visibility.get() == model::Visibility::Export || symbol.has(model::Storage::EXPORT)
    };
    is_marked(symbol) || matches!(symbol.parent, Some(model::Symbol::Instance(it)) if is_marked(it.template.into()))
}

/// Whether druntime defines the TypeInfo of the type with this mangling.
fn has_prebuilt_type_info(mangled: &str) -> bool {
    match mangled.as_bytes() {
        [_] | b"Axa" | b"Aya" => true,
        [b'A', element] => *element != b'n',
        _ => false,
    }
}

impl Emitter<'_> {
    pub fn home_of(&self, symbol: model::Symbol) -> Home {
        match symbol.extras().linking.kind {
            LinkingKind::Private => return Home::Private,
            LinkingKind::OnDemand => return Home::Everywhere,
            _ if is_made_on_demand(symbol) => return Home::Everywhere,
            _ => {}
        }
        self.objects.get(&symbol.module()).map_or(Home::Elsewhere, |&object| Home::Module(object))
    }

    /// Gives the item's symbol, and its home.
    pub fn name_item(&mut self, item: Item) -> Checked<(Symbol, Home)> {
        use SymbolKind::{Data, Function, ThreadLocal};
        let home = item.declaration().map_or(Home::Private, |declaration| self.home_of(declaration));
        // Only this class's own data refers to these, so their names need not be those of whoever else compiled it.
        let at_hand = if home == Home::Elsewhere { Home::Everywhere } else { home };
        let (name, kind, home) = match item {
            Item::Function(func) => {
                // A library's copy of the function around it may lay out the frame in another order, so must never call this one.
                let reads_frame = home == Home::Everywhere && martite_ir::enclosing_function(func).is_some();
                (mangle::symbol(self.checker, func.into())?, Function, if reads_frame { Home::Private } else { home })
            }
            Item::Thunk(func, offset, shift) => {
                let method = self.symbol(Item::Function(func))?.name();
                let (scheme, rest) =
                    method.split_at(if method.starts_with("_D") || method.starts_with("_Z") { 2 } else { 0 });
                let suffix = if shift == 0 { String::new() } else { format!(".returns{shift}") };
                (format!("{scheme}Thn{offset}_{rest}{suffix}"), Function, Home::Everywhere)
            }
            Item::Global(var) => {
                self.checker.variable_type(var)?;
                (
                    mangle::symbol(self.checker, var.into())?,
                    if var.is_thread_local() { ThreadLocal } else { Data },
                    home,
                )
            }
            Item::Gate(func) => {
                let is_shared =
                    matches!(func.kind, FuncKind::SharedStaticConstructor | FuncKind::SharedStaticDestructor);
                let (suffix, kind) = if is_shared { ("FZ6__gateOi", Data) } else { ("FZ6__gatei", ThreadLocal) };
                (self.member_name(func.into(), suffix)?, kind, home)
            }
            Item::Initializer(it) => (self.member_name(it.into(), "6__initZ")?, Data, home),
            Item::Vtable(it) => (self.member_name(it.into(), "6__vtblZ")?, Data, home),
            Item::ClassInfo(it) => (
                self.member_name(it.into(), if it.is_interface() { "11__InterfaceZ" } else { "7__ClassZ" })?,
                Data,
                home,
            ),
            Item::InterfaceRecords(it) => (self.member_name(it.into(), "16__interfaceInfosZ")?, Data, at_hand),
            Item::InterfaceTable(class, index) => {
                let table = &self.checker.class_shape(class)?.interface_tables[index];
                let interface = mangle::qualified_name(self.checker, table.interface.into())?;
                let place = format!("Thn{}_", table.offset);
                let suffix = format!("11__interface{interface}{}{place}6__vtblZ", place.len());
                (self.member_name(class.into(), &suffix)?, Data, at_hand)
            }
            Item::CppCatchType(it) => (self.member_name(it.into(), "18_cpp_type_info_ptr")?, Data, Home::Everywhere),
            Item::TypeInfo(ty) => {
                let mangled = mangle::ty(self.checker, ty)?;
                let home = if has_prebuilt_type_info(&mangled) { Home::Elsewhere } else { Home::Everywhere };
                (format!("_D{}TypeInfo_{mangled}6__initZ", "TypeInfo_".len() + mangled.len()), Data, home)
            }
            Item::Object(_) | Item::Elements(_) | Item::Pointee(_) => {
                return Ok((self.symbols.fresh(".constant", Data), home));
            }
        };
        Ok((self.symbols.intern(&name, kind), home))
    }

    /// The name of something that the compiler adds to a declaration.
    pub fn member_name(&mut self, owner: model::Symbol, suffix: &str) -> Checked<String> {
        Ok(format!("_D{}{suffix}", mangle::qualified_name(self.checker, owner)?))
    }
}

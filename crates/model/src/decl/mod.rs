//! Declarations: what they all share, and the handle that stands for any of them.

mod aggregate;
mod function;
mod module;
mod storage;
mod template;
mod variable;

use std::cell::Cell;

pub use aggregate::*;
pub use function::*;
pub use module::*;
pub use storage::*;
pub use template::*;
pub use variable::*;

use crate::{Model, Name, Span};

pub struct Head {
    /// Dense over all declarations, in order of creation.
    pub id: u32,
    pub name: Name,
    pub span: Span,
    /// The lexical parent; a member of a template instance or mixin has the instance. Only top-level packages have none.
    pub parent: Option<Symbol>,
    pub visibility: Cell<Visibility>,
    pub linkage: Cell<Linkage>,
    pub storage: Cell<Storage>,
    /// How many locals of the same name come before it in its function: the `N` of `__SN`.
    pub local_number: Cell<u16>,
    pub extras: Cell<Option<&'static Extras>>,
}

/// What pragmas and attributes say about few declarations.
#[derive(Clone, Copy, Default)]
pub struct Extras {
    /// `pragma(mangle)`.
    pub mangled_name: Option<&'static str>,
    /// The aggregate that `pragma(mangle)` names, whose C++ name this one takes.
    pub mangled_like: Option<Aggregate>,
    /// The enclosing `extern (C++, "a", "b")`, outermost first.
    pub cpp_namespaces: &'static [Name],
    /// `extern (C++, class)` gives true and `extern (C++, struct)` false.
    pub cpp_mangles_as_class: Option<bool>,
    pub align: Option<u32>,
    /// `pragma(inline)`.
    pub inline: Option<bool>,
    /// The priority of a `pragma(crt_constructor)`.
    pub crt_constructor: Option<u16>,
    pub crt_destructor: Option<u16>,
    /// That of a `pragma(Martite_dynamic_init)`, unless it is the last.
    pub priority: Option<u16>,
    /// A `pragma(LDC_…)`, whole, with its string argument or "": `("LDC_intrinsic", "llvm.sqrt.f#")`.
    pub ldc_pragma: Option<(&'static str, &'static str)>,
    pub linking: Linking,
}

impl Extras {
    /// Whether its address is null, rather than a link error, if nothing defines it.
    pub fn is_weak(&self) -> bool {
        self.linking.kind == LinkingKind::Weak || self.ldc_pragma.is_some_and(|(name, _)| name == "LDC_extern_weak")
    }
}

/// What C's storage classes and attributes tell the linker about a function or a global.
#[derive(Clone, Copy, Default)]
pub struct Linking {
    pub kind: LinkingKind,
    pub section: Option<&'static str>,
    pub is_hidden: bool,
    /// Emitted and kept even if nothing refers to it.
    pub is_retained: bool,
    pub is_naked: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LinkingKind {
    #[default]
    Usual,
    /// `static`: each object that uses it has its own.
    Private,
    /// `inline`: each object that uses it has a copy, and the linker keeps one.
    OnDemand,
    /// It may be replaced, or be missing.
    Weak,
}

impl Head {
    pub fn new(model: &Model, name: Name, span: Span, parent: Option<Symbol>) -> Self {
        Self {
            id: model.next_declaration_id(),
            name,
            span,
            parent,
            visibility: Cell::default(),
            linkage: Cell::default(),
            storage: Cell::default(),
            local_number: Cell::default(),
            extras: Cell::default(),
        }
    }

    /// Whether it has any of `storage`.
    pub fn has(&self, storage: Storage) -> bool {
        self.storage.get().intersects(storage)
    }

    pub fn add_storage(&self, storage: Storage) {
        self.storage.set(self.storage.get() | storage);
    }

    pub fn extras(&self) -> Extras {
        self.extras.get().copied().unwrap_or_default()
    }

    /// The parents, innermost first.
    pub fn ancestors(&self) -> impl Iterator<Item = Symbol> + use<> {
        std::iter::successors(self.parent, |symbol| symbol.parent)
    }

    /// The nearest parent that is not a template instance, a mixin or a namespace. An instance that needs a context
    /// stands inside the function or aggregate that gives it.
    pub fn owner(&self) -> Option<Symbol> {
        let mut parent = self.parent?;
        loop {
            parent = match parent {
                Symbol::Instance(instance) => instance.enclosing.get().or(instance.parent)?,
                Symbol::Namespace(namespace) => namespace.parent?,
                owner => return Some(owner),
            };
        }
    }

    /// The innermost template instance that it is part of. Mixins do not count.
    pub fn instance(&self) -> Option<Instance> {
        self.ancestors().find_map(|symbol| match symbol {
            Symbol::Instance(instance) if !instance.is_mixin => Some(instance),
            _ => None,
        })
    }
}

macro_rules! handles {
    ($($handle:ident($data:ident)),* $(,)?) => {
        /// Any declaration. It dereferences to the [`Head`].
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        pub enum Symbol {
            $($handle($handle)),*
        }

        impl Symbol {
            pub fn head(self) -> &'static Head {
                match self {
                    $(Self::$handle(handle) => &handle.0.head),*
                }
            }
        }

        $(
            #[derive(Clone, Copy)]
            pub struct $handle(pub &'static $data);

            impl std::ops::Deref for $handle {
                type Target = $data;

                fn deref(&self) -> &$data {
                    self.0
                }
            }

            impl std::ops::Deref for $data {
                type Target = Head;

                fn deref(&self) -> &Head {
                    &self.head
                }
            }

            impl PartialEq for $handle {
                fn eq(&self, other: &Self) -> bool {
                    std::ptr::eq(self.0, other.0)
                }
            }

            impl Eq for $handle {}

            impl std::hash::Hash for $handle {
                fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
                    self.id.hash(state);
                }
            }

            impl From<$handle> for Symbol {
                fn from(handle: $handle) -> Self {
                    Self::$handle(handle)
                }
            }
        )*
    };
}

handles! {
    Module(ModuleData),
    Namespace(NamespaceData),
    Var(VarData),
    Func(FuncData),
    Aggregate(AggregateData),
    Enum(EnumData),
    Alias(AliasData),
    Template(TemplateData),
    Instance(InstanceData),
    Overloads(OverloadsData),
}

impl std::ops::Deref for Symbol {
    type Target = Head;

    fn deref(&self) -> &Head {
        self.head()
    }
}

impl Symbol {
    /// The module whose source declares it; for part of an instance, that of the template.
    pub fn module(self) -> Module {
        let mut chain = std::iter::once(self).chain(self.ancestors());
        chain
            .find_map(|symbol| if let Symbol::Module(module) = symbol { Some(module) } else { None })
            .expect("every declaration is in a module")
    }

    pub fn as_func(self) -> Option<Func> {
        if let Symbol::Func(func) = self { Some(func) } else { None }
    }

    pub fn as_var(self) -> Option<Var> {
        if let Symbol::Var(var) = self { Some(var) } else { None }
    }

    pub fn as_aggregate(self) -> Option<Aggregate> {
        if let Symbol::Aggregate(aggregate) = self { Some(aggregate) } else { None }
    }
}

/// What a function's hidden argument, or an aggregate's hidden field, leads to.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Context {
    #[default]
    None,
    /// An instance: a method's `this`, or an inner class's `outer`.
    This(Aggregate),
    /// The frame of the function that it is nested in.
    Frame(Func),
    /// A delegate's context that it never reads. Callers pass null.
    Unused,
}

pub struct NamespaceData {
    pub head: Head,
}

/// An alias or a selective import. The checker replaces it by its target.
pub struct AliasData {
    pub head: Head,
}

/// The functions and templates that one name stands for.
pub struct OverloadsData {
    pub head: Head,
    /// Functions and templates; or, when `across_imports`, what each import or mixin gave.
    pub members: &'static [Symbol],
    /// Whether the members come from different scopes, so that a call may match in one only.
    pub across_imports: bool,
}

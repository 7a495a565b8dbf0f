//! Scopes: where code stands, and the names declared there.

use std::ops::Deref;

use crate::body::BodyState;
use crate::decl::members::Members;
use crate::prelude::*;
use crate::stmt::Jumps;

/// Tables up to this size are searched in order.
const LINEAR_LIMIT: usize = 12;

#[derive(Clone, Copy)]
pub(crate) struct Scope {
    data: &'static ScopeData,
    pub flags: ScopeFlags,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct ScopeFlags: u8 {
        /// In `typeof`, `is` or `__traits(compiles)`: the code never runs.
        const UNEVALUATED = 1 << 0;
        /// The code runs only at compile time.
        const COMPILE_TIME = 1 << 1;
        /// In `__traits(compiles)`, which heeds the attributes written on the function around it.
        const COMPILES = 1 << 2;
        const IGNORE_VISIBILITY = 1 << 3;
        /// Under `debug`, where attributes are not enforced.
        const DEBUG = 1 << 4;
        const CONTRACT = 1 << 5;
        /// Directly in the condition of a `static if` or `static assert`, where `is` may declare names.
        const CONDITION = 1 << 6;
/// In the constraint of a deprecated template.
const DEPRECATED = 1 << 7;

        const NOT_RUN = Self::UNEVALUATED.bits() | Self::COMPILE_TIME.bits();
    }
}

pub(crate) struct ScopeData {
    parent: Option<&'static ScopeData>,
    pub kind: ScopeKind,
    /// The parent of what is declared here.
    pub owner: Symbol,
    pub module: Module,
    /// The function whose code this is. An aggregate or an instance inside a function has none.
    pub function: Option<Func>,
    body: Option<&'static BodyState>,
    jumps: Option<&'static Jumps>,
    pub table: RefCell<Table>,
}

#[derive(Clone, Copy)]
pub(crate) enum ScopeKind {
    /// Names are seen once they are declared.
    Local,
    /// The members of `owner`, in any order.
    Members(&'static Members),
    /// An iteration of `static foreach`: it holds the loop's variables, and declarations go to the scope around it.
    Forwarding,
    /// The operand is a type, a symbol, or a value that is free to evaluate again.
    With(&'static Operand),
    Arguments(&'static TemplateArguments),
    /// A signature or a constraint. A parameter becomes a variable when something names it.
    /// The cell says how many of them are in scope.
    Parameters(&'static (ParameterNames, Cell<usize>)),
    /// Brackets, where `$` has a meaning.
    Brackets(&'static crate::expr::Brackets),
    /// A default argument, where `__LINE__` and its kin speak of the caller.
    CallSite(&'static (Scope, Span)),
    /// A part of a default argument in which they speak of where they are written after all.
    AsWritten,
    /// The value of a declaration outside functions, whose attributes reach the function literals in it.
    Attributed(ast::StorageClasses),
}

/// The values of a template's parameters. Deduction fills them in one by one.
pub(crate) struct TemplateArguments {
    pub params: &'static [ast::TemplateParameter],
    pub values: &'static [Cell<Option<Entity>>],
    /// The arguments of which a parameter took only a part, as `T : T*` does, each with its index.
    pub wholes: Cell<&'static [(usize, Type)]>,
}

pub(crate) struct ParameterNames {
    pub params: &'static [ast::Parameter],
    /// A bit for each parameter, counted after sequences expand, that `auto ref` made `ref`.
    pub by_reference: u64,
    /// The aggregate's type with the function's qualifiers, if it is a method.
    pub this: Option<Type>,
}

#[derive(Default)]
pub(crate) struct Table {
    entries: Vec<(Name, Slot)>,
    pub extra: Option<Box<TableExtra>>,
}

/// What few scopes have.
#[derive(Default)]
pub(crate) struct TableExtra {
    index: FxHashMap<Name, u32>,
    pub imports: Vec<Import>,
    /// Those of them that are not private.
    pub shown_imports: Vec<Import>,
    /// Template mixins and C++ namespaces, whose members are seen from here.
    pub mixins: Vec<Symbol>,
    pub mixin_index: MixinIndex,
    /// Whether a name that is not here yet may be a macro of C.
    pub has_c_macros: bool,
}

/// Which of the first `count` mixins to ask for a name, by their positions.
#[derive(Default)]
pub(crate) struct MixinIndex {
    pub count: usize,
    pub by_name: FxHashMap<Name, SmallVec<[usize; 1]>>,
    /// Those whose own tables may not hold all that they declare.
    pub open: Vec<usize>,
}

#[derive(Clone, Copy)]
pub(crate) struct Import {
    pub module: Module,
    /// The first name in the module's path.
    pub root: Module,
    pub visibility: Visibility,
    pub is_static: bool,
}

enum Slot {
    One(Entity),
    /// The set is built when it is first looked up.
    Overloaded(Box<(Vec<Symbol>, Cell<Option<Overloads>>)>),
}

impl Table {
    #[inline]
    fn position(&self, name: Name) -> Option<usize> {
        match &self.extra {
            Some(extra) if self.entries.len() > LINEAR_LIMIT => extra.index.get(&name).map(|&index| index as usize),
            _ => self.entries.iter().position(|entry| entry.0 == name),
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.entries.len()
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = Name> {
        self.entries.iter().map(|entry| entry.0)
    }

    pub(crate) fn extra(&mut self) -> &mut TableExtra {
        self.extra.get_or_insert_default()
    }

    #[inline]
    pub(crate) fn get(&self, model: &Model, name: Name) -> Option<Entity> {
        Some(match &self.entries[self.position(name)?].1 {
            Slot::One(entity) => *entity,
            Slot::Overloaded(set) => {
                let overloads = set.1.get().unwrap_or_else(|| overloads_of(model, &set.0, false));
                set.1.set(Some(overloads));
                Entity::Symbol(overloads.into())
            }
        })
    }

    /// Declares `name`, or gives it a new meaning.
    pub(crate) fn set(&mut self, name: Name, entity: Entity) {
        if let Some(index) = self.position(name) {
            self.entries[index].1 = Slot::One(entity);
            return;
        }
        if self.entries.is_empty() {
            self.entries.reserve_exact(1);
        }
        self.entries.push((name, Slot::One(entity)));
        if self.entries.len() > LINEAR_LIMIT {
            let index = &mut self.extra.get_or_insert_default().index;
            let new = self.entries.iter().enumerate().skip(index.len());
            index.extend(new.map(|(position, entry)| (entry.0, position as u32)));
        }
    }

    /// Declares `symbol`, as an overload if need be. The error is what it clashes with.
    pub(crate) fn add(&mut self, symbol: Symbol) -> Result<(), Entity> {
        let overloadable = |symbol| matches!(symbol, Symbol::Func(_) | Symbol::Template(_) | Symbol::Alias(_));
        let Some(index) = self.position(symbol.name) else {
            self.set(symbol.name, Entity::Symbol(symbol));
            return Ok(());
        };
        let slot = &mut self.entries[index].1;
        match slot {
            Slot::One(Entity::Symbol(first)) if overloadable(*first) && overloadable(symbol) => {
                *slot = Slot::Overloaded(Box::new((vec![*first, symbol], Cell::new(None))));
            }
            Slot::One(entity) => return Err(*entity),
            Slot::Overloaded(set) if overloadable(symbol) => {
                set.0.push(symbol);
                set.1.set(None);
            }
            Slot::Overloaded(set) => return Err(Entity::Symbol(set.0[0])),
        }
        Ok(())
    }
}

/// A set that takes its name and place from its first member, and is as visible as the most visible one.
pub(crate) fn overloads_of(model: &Model, members: &[Symbol], across_imports: bool) -> Overloads {
    let first = members[0];
    let head = Head::new(model, first.name, first.span, first.parent);
    let rank = |visibility: &Visibility| match visibility {
        Visibility::Private => 0,
        Visibility::Package(_) => 1,
        Visibility::Protected => 2,
        Visibility::Public | Visibility::Export => 3,
    };
    head.visibility.set(members.iter().map(|member| member.visibility.get()).max_by_key(rank).unwrap_or_default());
    head.linkage.set(first.linkage.get());
    Overloads(model.alloc(OverloadsData { head, members: model.slice(members), across_imports }))
}

impl Deref for Scope {
    type Target = ScopeData;

    fn deref(&self) -> &ScopeData {
        self.data
    }
}

impl Scope {
    pub(crate) fn of_module(model: &Model, module: Module) -> Scope {
        let data = ScopeData {
            parent: None,
            kind: ScopeKind::Members(model.alloc(Members::default())),
            owner: module.into(),
            module,
            function: None,
            body: None,
            jumps: None,
            table: RefCell::default(),
        };
        Scope { data: model.alloc(data), flags: ScopeFlags::empty() }
    }

    fn derive(self, model: &Model, kind: ScopeKind, change: impl FnOnce(&mut ScopeData)) -> Scope {
        let mut data = ScopeData { parent: Some(self.data), kind, table: RefCell::default(), ..*self.data };
        change(&mut data);
        Scope { data: model.alloc(data), flags: self.flags }
    }

    pub(crate) fn child(self, model: &Model, kind: ScopeKind) -> Scope {
        self.derive(model, kind, |_| {})
    }

    /// A local scope in which `break`, `continue` and `case` mean something else.
    pub(crate) fn with_jumps(self, model: &Model, jumps: Option<&'static Jumps>) -> Scope {
        self.derive(model, ScopeKind::Local, |data| data.jumps = jumps)
    }

    /// As [`Self::with_jumps`], but declarations go to this scope.
    pub(crate) fn forward_with_jumps(self, model: &Model, jumps: Option<&'static Jumps>) -> Scope {
        self.derive(model, ScopeKind::Forwarding, |data| data.jumps = jumps)
    }

    /// The scope of a function's parameters.
    pub(crate) fn enter_function(self, model: &Model, func: Func, body: &'static BodyState) -> Scope {
        let mut scope = self.derive(model, ScopeKind::Local, |data| {
            (data.owner, data.function, data.body, data.jumps) = (func.into(), Some(func), Some(body), None);
        });
        scope.flags &= ScopeFlags::DEBUG;
        scope
    }

    /// The scope of a function that has no source.
    pub(crate) fn enter_generated(self, model: &Model, func: Func) -> Scope {
        let scope = self.derive(model, ScopeKind::Local, |data| {
            (data.owner, data.function, data.body, data.jumps) = (func.into(), Some(func), None, None);
        });
        Scope { flags: ScopeFlags::IGNORE_VISIBILITY, ..scope }
    }

    /// The scope of an aggregate, an enum, an instance or a namespace.
    pub(crate) fn enter_members(self, model: &Model, owner: Symbol) -> Scope {
        self.detached(model, ScopeKind::Members(model.alloc(Members::default())), owner)
    }

    /// A scope that is no part of a function's code, even if it stands in one.
    pub(crate) fn detached(self, model: &Model, kind: ScopeKind, owner: Symbol) -> Scope {
        let scope = self
            .derive(model, kind, |data| (data.owner, data.function, data.body, data.jumps) = (owner, None, None, None));
        Scope { flags: ScopeFlags::empty(), ..scope }
    }

    /// The scope of a template mixin, which is part of the code around it.
    pub(crate) fn enter_mixin(self, model: &Model, mixin: Instance) -> Scope {
        self.derive(model, ScopeKind::Members(model.alloc(Members::default())), |data| data.owner = mixin.into())
    }

    /// A scope with the names of this one, for code that runs as part of `caller`.
    pub(crate) fn on_behalf_of(self, model: &Model, caller: Scope, span: Span) -> Scope {
        let scope = self.derive(model, ScopeKind::CallSite(model.alloc((caller, span))), |data| {
            (data.owner, data.function, data.body) = (caller.owner, caller.function, caller.body);
        });
        Scope { flags: caller.flags, ..scope }
    }

    /// This scope, but with `__LINE__` and its kin speaking of `caller`.
    pub(crate) fn at_call_site(self, model: &Model, caller: Scope, span: Span) -> Scope {
        self.child(model, ScopeKind::CallSite(model.alloc((caller, span))))
    }

    pub(crate) fn with(self, flags: ScopeFlags) -> Scope {
        Scope { flags: self.flags | flags, ..self }
    }

    pub(crate) fn without(self, flags: ScopeFlags) -> Scope {
        Scope { flags: self.flags - flags, ..self }
    }

    /// Whether it has any of `flags`.
    pub(crate) fn is(self, flags: ScopeFlags) -> bool {
        self.flags.intersects(flags)
    }

    pub(crate) fn parent(self) -> Option<Scope> {
        Some(Scope { data: self.data.parent?, flags: self.flags })
    }

    /// This scope, then those around it.
    pub(crate) fn chain(self) -> impl Iterator<Item = Scope> {
        std::iter::successors(Some(self), |scope| scope.parent())
    }

    pub(crate) fn body(self) -> Option<&'static BodyState> {
        self.data.body
    }

    pub(crate) fn jumps(self) -> Option<&'static Jumps> {
        self.data.jumps
    }

    pub(crate) fn members(self) -> Option<&'static Members> {
        if let ScopeKind::Members(members) = self.kind { Some(members) } else { None }
    }

    /// The scope that takes what is declared in this one.
    pub(crate) fn home(self) -> Scope {
        self.chain().find(|scope| !matches!(scope.kind, ScopeKind::Forwarding)).unwrap_or(self)
    }

    /// Gives `name` a meaning in this very scope, with no check.
    pub(crate) fn bind(self, name: Name, entity: Entity) {
        self.table.borrow_mut().set(name, entity);
    }
}

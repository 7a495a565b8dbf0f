//! What the checker knows about each declaration, beyond what the model shows.

use crate::decl::generated::Generated;
use crate::prelude::*;

#[derive(Clone, Copy, Default)]
pub(crate) enum State {
    #[default]
    None,
    Module(&'static ModuleState),
    Namespace(&'static NamespaceState),
    Var(&'static VarState),
    Func(&'static FuncState),
    Aggregate(&'static AggregateState),
    Enum(&'static EnumState),
    Alias(&'static AliasState),
    Template(&'static TemplateState),
    Instance(&'static InstanceState),
}

/// Where a declaration stands, and the attributes that reach it.
#[derive(Clone, Copy)]
pub(crate) struct Origin {
    pub scope: Scope,
    pub attrs: Attrs,
}

impl Origin {
    /// The scope of what the declaration itself names, which may be deprecated if it is.
    pub(crate) fn excusing_deprecated(self) -> Scope {
        if self.attrs.rest.is_deprecated { self.scope.with(ScopeFlags::DEPRECATED) } else { self.scope }
    }
}

#[derive(Default)]
pub(crate) struct ModuleState {
    /// Finding, parsing and declaring.
    pub scope: Facet<Scope>,
    pub syntax: Cell<Option<&'static ast::Module>>,
    /// Of a C file, whose `syntax` has only its name and its imports.
    pub c_unit: Cell<Option<&'static martite_csyntax::Unit>>,
    /// Where it was first imported. A package that is only part of a path has no place.
    pub imported_at: Cell<Option<Span>>,
    /// Whether it waits to be loaded, used or not.
    pub is_listed: Cell<bool>,
    /// The last search through imports that came here.
    pub searched_by: Cell<u32>,
    pub children: RefCell<FxHashMap<Name, Module>>,
    pub versions: RefCell<Vec<Name>>,
    pub debug_identifiers: RefCell<Vec<Name>>,
    /// The names that conditions have found unset: whether each is a version, and where.
    pub unset_conditions: RefCell<Vec<(Name, bool, Span)>>,
    /// What the module-level imports make of a name.
    pub imported_names: RefCell<FxHashMap<Name, Option<Entity>>>,
    /// Every module that it imports, at any depth of its code.
    pub imports: RefCell<Vec<Module>>,
    /// The instances that it is the first to name in earnest, and that have members which act unasked.
    pub instances: RefCell<Vec<Instance>>,
    /// The static constructors, unittests and dynamically initialised variables of the aggregates in its functions.
    pub local_startup: RefCell<Vec<Symbol>>,
    /// What its functions with inferred results declare, which other modules can come to use.
    pub exposed_locals: RefCell<Vec<Symbol>>,
    pub reaches_constructor: Cell<Option<bool>>,
    /// Whether it has anything to run for the process, and for each thread.
    pub has_stage: [Cell<Option<bool>>; 2],
    pub libraries: RefCell<Vec<&'static str>>,
    pub omits_module_info: Cell<bool>,
    /// A `package.d` as the parent of its declarations, which reflection tells apart from the package.
    pub as_source: Cell<Option<Module>>,
}

pub(crate) struct NamespaceState {
    pub scope: Scope,
}

pub(crate) struct VarState {
    pub origin: Origin,
    pub syntax: VarSyntax,
    pub ty: Facet<Type>,
    /// Checked and converted; evaluated too, unless the variable is a local.
    pub initializer: Facet<Option<Expr>>,
    /// The initialiser from which the type was inferred.
    pub inferred_from: Cell<Option<Expr>>,
    /// The variables that it stands for, if its type is a sequence.
    pub elements: Cell<Option<&'static [Entity]>>,
}

#[derive(Clone, Copy)]
pub(crate) enum VarSyntax {
    Declared(&'static ast::Variable),
    EnumMember {
        member: &'static ast::EnumMember,
        of: &'static ast::Enum,
        previous: Option<Var>,
    },
    /// One of the `elements` of another variable.
    Element(Var, u32),
    /// A parameter, whose attributes have this key.
    Parameter(u32),
    /// Declared in C.
    C,
}

pub(crate) struct FuncState {
    pub origin: Origin,
    pub syntax: Option<&'static ast::Function>,
    pub generated: Option<Generated>,
    /// The type as written.
    pub signature: Facet<()>,
    /// For each written parameter whose type is a sequence, how many parameters it became.
    pub sequence_lengths: Cell<&'static [Option<u32>]>,
    pub body: Facet<Option<&'static Body>>,
    /// Set once the inferred attributes are in the type.
    pub attributes_known: Cell<bool>,
    /// That the body keeps the promises of its written attributes.
    pub promises: Facet<()>,
    /// The inferable attributes that the body's own operations rule out.
    pub violated: Cell<Storage>,
    pub this: Cell<Option<Var>>,
    /// The result that the context of a literal expects.
    pub expected_result: Cell<Option<Type>>,
    /// The values that it returns, before conversion.
    pub returned: RefCell<Vec<Expr>>,
    /// Where a constructor calls `this(…)` or `super(…)`.
    pub delegations: RefCell<Vec<Span>>,
    /// The fields that a constructor has initialised so far.
    pub initialized_fields: RefCell<Vec<Var>>,
    pub nesting: crate::attrs::Nesting,
}

pub(crate) struct AggregateState {
    pub origin: Origin,
    pub syntax: &'static ast::Aggregate,
    pub scope: Cell<Option<Scope>>,
    pub bases: Facet<()>,
    pub fields: Facet<&'static [Var]>,
    pub layout: Facet<&'static Layout>,
    pub shape: Facet<&'static ClassShape>,
    pub special: Facet<&'static SpecialMembers>,
    pub defaults: Facet<&'static [Option<Expr>]>,
    pub context_known: Cell<bool>,
    pub context_field: Cell<Option<Var>>,
    pub type_info: Facet<&'static TypeInfoMembers>,
    pub alias_this: Cell<Option<Name>>,
    pub alias_this_origin: Cell<Option<(Span, Origin)>>,
    pub disables_new: Cell<bool>,
}

/// The members that the language calls unasked. Those that involve fields are generated.
#[derive(Default)]
pub(crate) struct SpecialMembers {
    /// `__xdtor`
    pub destructor: Option<Func>,
    pub field_destructor: Option<Func>,
    /// `__xpostblit`; it may be disabled.
    pub postblit: Option<Func>,
    pub field_postblit: Option<Func>,
    /// Written or generated.
    pub copy_constructors: Vec<Func>,
    /// Written or generated.
    pub move_constructors: Vec<Func>,
    /// Generated where the struct has no `opAssign` for its own type, and needs one.
    pub assign: Option<Func>,
    /// `@disable this();`, here or in a field.
    pub disables_default_construction: bool,
    pub hazards: crate::attrs::Hazards,
    pub invariant: Option<Func>,
    /// The generated members that can be named, beside the written ones of the same name.
    pub named: Vec<(Name, Symbol)>,
}

pub(crate) struct EnumState {
    pub origin: Origin,
    pub syntax: &'static ast::Enum,
    pub base: Facet<()>,
    pub members: Cell<Option<(Scope, &'static [Var])>>,
}

pub(crate) struct AliasState {
    pub origin: Origin,
    pub syntax: AliasSyntax,
    pub target: Facet<Entity>,
}

#[derive(Clone, Copy)]
pub(crate) enum AliasSyntax {
    Declared(&'static ast::Alias),
    /// `import module : name;`, or the module itself for a renamed import.
    Imported(Module, Option<Name>),
    /// `__xdtor` and `__xpostblit`, whose targets are set from the start.
    Generated,
    /// A typedef or a macro of C.
    C,
}

pub(crate) struct TemplateState {
    pub origin: Origin,
    pub syntax: &'static ast::Template,
}

pub(crate) struct InstanceState {
    /// Where it was first named.
    pub site: Span,
    /// How many instances lead to it, each first named in the one before.
    pub generation: u32,
    /// Binds the template's parameters.
    pub arguments: Scope,
    /// A bit for each function parameter that `auto ref` made `ref`.
    pub by_reference: u64,
    pub scope: Cell<Option<Scope>>,
    /// Expanding its members and checking its `static assert`s.
    pub expanded: Facet<()>,
    pub verified: Facet<()>,
    /// Whether a root module has taken on its static constructors and unittests.
    pub is_adopted: Cell<bool>,
}

macro_rules! accessors {
    ($($method:ident: $handle:ident => $state:ident,)*) => {
        impl Sema {
            $(pub(crate) fn $method(&self, handle: $handle) -> &'static $state {
                match self.state(handle.into()) {
                    State::$handle(state) => state,
                    _ => unreachable!("`{}` has its state from its creation", handle.name),
                }
            })*
        }
    };
}

accessors! {
    module_state: Module => ModuleState,
    namespace_state: Namespace => NamespaceState,
    func_state: Func => FuncState,
    aggregate_state: Aggregate => AggregateState,
    enum_state: Enum => EnumState,
    alias_state: Alias => AliasState,
    template_state: Template => TemplateState,
    instance_state: Instance => InstanceState,
}

impl Sema {
    #[inline]
    pub(crate) fn state(&self, symbol: Symbol) -> State {
        self.states.get(symbol.id as usize).copied().unwrap_or_default()
    }

    pub(crate) fn set_state(&mut self, symbol: impl Into<Symbol>, state: State) {
        let index = symbol.into().id as usize;
        if self.states.len() <= index {
            self.states.resize(index + 1, State::None);
        }
        self.states[index] = state;
    }

    /// Temporaries and most parameters have none.
    pub(crate) fn var_state(&self, var: Var) -> Option<&'static VarState> {
        if let State::Var(state) = self.state(var.into()) { Some(state) } else { None }
    }

    pub(crate) fn origin(&self, symbol: Symbol) -> Option<Origin> {
        Some(match self.state(symbol) {
            State::Var(state) => state.origin,
            State::Func(state) => state.origin,
            State::Aggregate(state) => state.origin,
            State::Enum(state) => state.origin,
            State::Alias(state) => state.origin,
            State::Template(state) => state.origin,
            State::None | State::Module(_) | State::Namespace(_) | State::Instance(_) => return None,
        })
    }
}

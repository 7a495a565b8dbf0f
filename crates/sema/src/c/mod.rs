//! ImportC: C's rules, from its own syntax tree to the symbols and the typed tree that D has too.
//!
//! A C declaration becomes an ordinary symbol, whose facets are worked out here when something asks for them. The
//! methods on [`Sema`] in this file are all that D's rules know of C.

mod builtin;
mod call;
mod compatible;
mod constant;
mod convert;
mod enumeration;
mod expr;
mod file;
mod function;
mod initializer;
mod macros;
mod operator;
mod record;
mod stmt;
mod symbol;
mod types;

use martite_csyntax::{Unit, ast as c};

use crate::prelude::*;

/// The symbol of each entity and tag, by its address.
type Symbols = RefCell<FxHashMap<*const (), Symbol>>;

#[derive(Default)]
pub(crate) struct CState {
    files: FxHashMap<Module, Site>,
    sources: FxHashMap<Symbol, (Site, Source)>,
    /// The values that are known so far.
    enumerators: FxHashMap<Var, i128>,
}

struct File {
    unit: &'static Unit,
    symbols: Symbols,
    /// The macros that have been asked for.
    tried_macros: RefCell<FxHashSet<Name>>,
}

/// Where C code stands.
#[derive(Clone, Copy)]
struct Site {
    scope: Scope,
    file: &'static File,
    function: Option<&'static function::Function>,
}

/// What a symbol was made from.
#[derive(Clone, Copy)]
enum Source {
    Entity(&'static c::Entity),
    Record(&'static record::Record),
    Enum(&'static c::Tag),
    Field(Aggregate),
    Macro(&'static c::Macro),
}

/// The checker at a place in C code. C's rules are its methods.
struct C<'a> {
    sema: &'a mut Sema,
    m: &'static Model,
    site: Site,
    /// In the initialiser of a global, where a compound literal is a global too.
    is_static: bool,
    jumps: stmt::Jumps,
}

impl C<'_> {
    fn error(&mut self, span: Span, name: &'static str, text: impl Fn() -> String + 'static) -> Reported {
        self.sema.error(span, name, text)
    }

    fn size_of(&mut self, span: Span, ty: Type) -> Checked<u64> {
        Ok(self.sema.size_and_alignment(span, ty)?.0)
    }
}

impl Sema {
    fn c_at(&mut self, site: Site) -> C<'_> {
        C { m: self.m, sema: self, site, is_static: false, jumps: stmt::Jumps::default() }
    }

    /// The checker where `symbol` is declared.
    fn c_of(&mut self, symbol: impl Into<Symbol>) -> (C<'_>, Source) {
        let (site, source) = self.c.sources[&symbol.into()];
        (self.c_at(site), source)
    }

    fn c_entity(&mut self, symbol: impl Into<Symbol>) -> (C<'_>, &'static c::Entity) {
        match self.c_of(symbol) {
            (checker, Source::Entity(entity)) => (checker, entity),
            _ => unreachable!("functions and typedefs are entities"),
        }
    }

    pub(crate) fn declare_c_file(&mut self, scope: Scope, unit: &'static Unit) {
        let file = self.m.alloc(File { unit, symbols: Symbols::default(), tried_macros: RefCell::default() });
        let site = Site { scope, file, function: None };
        self.c.files.insert(scope.module, site);
        self.c_at(site).declare_file();
    }

    pub(crate) fn check_c_file(&mut self, module: Module) {
        self.c_at(self.c.files[&module]).check_file();
    }

    /// What the object file of a C module holds whether or not anything refers to it.
    pub(crate) fn c_definitions(&mut self, module: Module) -> Checked<Vec<Symbol>> {
        self.c_at(self.c.files[&module]).definitions()
    }

    /// Declares the macro of that name, if there is one that D can use.
    pub(crate) fn c_macro(&mut self, module: Module, name: Name) -> Option<Entity> {
        self.c_at(*self.c.files.get(&module)?).declare_macro(name)
    }

    pub(crate) fn c_macro_names(&mut self, module: Module) -> Vec<Name> {
        let names = self.c.files[&module].file.unit.macro_names().into_iter().map(|name| self.m.name(name));
        names.collect::<Vec<_>>().into_iter().filter(|&name| self.c_macro(module, name).is_some()).collect()
    }

    pub(crate) fn c_variable_type(&mut self, var: Var) -> Checked<Type> {
        match self.c_of(var) {
            (mut checker, Source::Field(record)) => checker.field_type(var, record),
            (mut checker, Source::Entity(entity)) => checker.variable_type(var, entity),
            _ => unreachable!("a variable is a field or an entity"),
        }
    }

    /// Of a field, a global or an enumerator.
    pub(crate) fn c_variable_value(&mut self, var: Var) -> Checked<Option<Expr>> {
        let ty = self.type_of_variable(var)?;
        match self.c_of(var) {
            (checker, _) if var.kind == VarKind::Constant => {
                Ok(Some(checker.sema.int_expr(var.span, ty, checker.sema.c.enumerators[&var] as u64)))
            }
            (mut checker, Source::Entity(entity)) => checker.global_value(var, entity),
            (mut checker, _) => checker.zero(var.span, ty).map(Some),
        }
    }

    pub(crate) fn c_typedef_target(&mut self, alias: Alias) -> Checked<Entity> {
        let (mut checker, entity) = self.c_entity(alias);
        checker.resolve(entity.declarations()[0].ty).map(Entity::Type)
    }

    pub(crate) fn c_signature(&mut self, func: Func) -> Checked<()> {
        let (mut checker, entity) = self.c_entity(func);
        checker.type_function(func, entity)
    }

    /// Of a C function, or of an instance of a macro.
    pub(crate) fn c_body(&mut self, func: Func) -> Checked<&'static Body> {
        match self.c_of(func.instance().map_or(Symbol::from(func), |instance| instance.template.into())) {
            (mut checker, Source::Entity(entity)) => checker.function_body(func, entity),
            (mut checker, Source::Macro(syntax)) => checker.macro_body(func, syntax),
            _ => unreachable!("a function is an entity or a macro"),
        }
    }

    pub(crate) fn c_layout(&mut self, aggregate: Aggregate) -> Checked<&'static Layout> {
        self.c_of(aggregate).0.layout(aggregate)
    }

    pub(crate) fn c_enum_base(&mut self, declaration: Enum) -> Checked<Option<Type>> {
        match self.c_of(declaration) {
            (mut checker, Source::Enum(tag)) => checker.enum_base(declaration, tag),
            _ => unreachable!("an enum is a tag"),
        }
    }
}

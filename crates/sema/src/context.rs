//! The checker's state, and shorthand for building small nodes. No rule of the language lives here.

use martite_syntax::Parser;

use crate::decl::signature::ParameterOrigin;
use crate::prelude::*;
use crate::program::Modules;
use crate::report::Log;
use crate::template::Instances;

pub struct Sema {
    pub(crate) m: &'static Model,
    pub(crate) evaluator: &'static dyn Evaluator,
    pub(crate) parser: Parser,
    pub(crate) names: Names,
    pub(crate) log: Log,
    /// What has been named and must be valid too, though nothing waits for the answer.
    pub(crate) pending: Vec<Need>,
    /// By declaration id.
    pub(crate) states: Vec<State>,
    pub(crate) modules: Modules,
    pub(crate) instances: Instances,
    pub(crate) c: crate::c::CState,
    /// What each list of strings in an `extern (C++, …)` comes to for a declaration.
    pub(crate) namespace_names:
        FxHashMap<(Symbol, *const martite_syntax::ast::Expr), &'static crate::facet::Facet<&'static [Name]>>,
    /// The keys of the default arguments that are being checked.
    pub(crate) open_defaults: Vec<u32>,
    pub(crate) dynamic_variables: FxHashMap<Var, &'static crate::startup::Dynamic>,
    /// Indexed by the keys in [`Param`].
    pub(crate) parameter_origins: Vec<ParameterOrigin>,
    /// Statements under `debug`, which attribute checks pass over.
    pub(crate) debug_statements: FxHashSet<*const StmtData>,
    pub(crate) user_attributes: FxHashMap<Symbol, &'static [Entity]>,
    /// By the types of the source and of the copy.
    pub(crate) copy_constructors: FxHashMap<(Type, Type), Option<Func>>,
    /// The least and greatest values of unchangeable loop variables.
    pub(crate) variable_ranges: FxHashMap<Var, (i128, i128)>,

    /// Calls that stand as default arguments.
    pub(crate) default_arguments: FxHashSet<*const ExprData>,
    /// The casts in the source that take `shared` away, under `-preview=nosharedaccess`.
    pub(crate) unsharing_casts: FxHashSet<*const ExprData>,
    pub(crate) growing_sequences: FxHashMap<Alias, crate::decl::alias::GrowingSequence>,

    /// While `__traits(isDeprecated)` asks about code, whether that has used anything deprecated.
    pub(crate) met_deprecation: Option<bool>,
    /// How many array operations have been formed, each of which an assignment must take up.
    pub(crate) array_operations: u32,
    /// The `new` that initialises the latest `scope` variable, and so needs no heap.
    pub(crate) scoped_new: Option<Span>,
    pub(crate) c_functions: FxHashMap<Name, Func>,
    /// The operand types whose `alias this` is being tried, so that a cycle of them ends.
    pub(crate) alias_this_stack: Vec<(Type, Name)>,
    /// For a reference that `with` holds, the local that it points into.
    pub(crate) with_roots: FxHashMap<Var, Var>,
    /// How many generated names each parent has handed out, by parent and stem.
    pub(crate) name_counts: FxHashMap<(Symbol, Name), u16>,
}

macro_rules! names {
    ($($field:ident = $text:literal,)*) => {
        /// The names that the checker looks up most.
        #[derive(Clone, Copy)]
        pub(crate) struct Names { $(pub $field: Name),* }

        impl Names {
            fn new(model: &Model) -> Self {
                Self { $($field: model.name($text)),* }
            }
        }
    };
}

names! {
    constructor = "__ctor",

    op_assign = "opAssign",
    op_call = "opCall",
    op_cmp = "opCmp",
    op_dispatch = "opDispatch",
    op_equals = "opEquals",
    op_index = "opIndex",
    op_slice = "opSlice",
    this = "this",
    temporary = "__tmp",
}

impl Sema {
    pub fn new(model: &'static Model, evaluator: &'static dyn Evaluator, report: Box<dyn FnMut(Diagnostic)>) -> Self {
        Self {
            m: model,
            evaluator,
            parser: Parser::new(model.names, model.sources, crate::program::parse_options(model.options)),
            names: Names::new(model),
            log: Log::new(report, model.sources),
            pending: Vec::new(),
            states: Vec::new(),
            modules: Modules::new(model),
            instances: Instances::default(),
            c: Default::default(),
            namespace_names: FxHashMap::default(),
            open_defaults: Vec::new(),
            dynamic_variables: FxHashMap::default(),
            parameter_origins: Vec::new(),
            debug_statements: FxHashSet::default(),
            user_attributes: FxHashMap::default(),
            copy_constructors: FxHashMap::default(),
            variable_ranges: FxHashMap::default(),

            default_arguments: FxHashSet::default(),
            unsharing_casts: FxHashSet::default(),
            growing_sequences: FxHashMap::default(),

            met_deprecation: None,
            array_operations: 0,
            scoped_new: None,
            c_functions: FxHashMap::default(),
            alias_this_stack: Vec::new(),
            with_roots: FxHashMap::default(),
            name_counts: FxHashMap::default(),
        }
    }

    pub(crate) fn name(&mut self, text: &str) -> Name {
        self.parser.intern(text)
    }

    pub(crate) fn int_expr(&self, span: Span, ty: Type, value: u64) -> Expr {
        self.m.expr(span, ty, ExprKind::Int(ty.basic().map_or(value, |basic| basic.wrap(value))))
    }

    pub(crate) fn size_expr(&self, span: Span, value: u64) -> Expr {
        self.int_expr(span, self.m.size_t(), value)
    }

    pub(crate) fn bool_expr(&self, span: Span, value: bool) -> Expr {
        self.int_expr(span, self.m.bool(), value.into())
    }

    pub(crate) fn float_expr(&self, span: Span, ty: Type, value: Real) -> Expr {
        self.m.expr(span, ty, ExprKind::Float(self.m.alloc(value)))
    }

    pub(crate) fn string_expr(&self, span: Span, text: &str) -> Expr {
        let text = Text { bytes: self.m.text(text).as_bytes(), is_committed: false, is_hex: false };
        self.m.expr(span, self.m.string(), ExprKind::String(self.m.alloc(text)))
    }

    /// A variable of the current function, with no check and no capture.
    pub(crate) fn local_expr(&self, span: Span, var: Var) -> Expr {
        self.m.expr(span, var.ty(), ExprKind::Var(var))
    }

    /// The same place or value under another type of the same representation.
    pub(crate) fn paint(&self, expr: Expr, ty: Type) -> Expr {
        if expr.ty == ty { expr } else { self.m.expr(expr.span, ty, ExprKind::Paint(expr)) }
    }

    /// `first, then`, or `then` alone.
    pub(crate) fn after(&self, first: Option<Expr>, then: Expr) -> Expr {
        first.map_or(then, |first| self.m.expr(then.span, then.ty, ExprKind::Comma(first, then)))
    }
}

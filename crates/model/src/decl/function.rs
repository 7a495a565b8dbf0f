//! Functions and their checked bodies.

use std::cell::Cell;

use crate::{Aggregate, Context, Func, Head, Model, Signature, Stmt, Symbol, Type, Var};

/// Its name is the one that is mangled: `__ctor`, `__lambda_L6_C36`.
pub struct FuncData {
    pub head: Head,
    pub kind: FuncKind,
    /// Set for every function that the typed tree mentions. Inferred attributes are in it only once the body is
    /// checked: see `Checker::function_type`.
    pub ty: Cell<Option<Type>>,
    /// The attributes in `ty` that were inferred, not written.
    pub inferred: Cell<crate::Storage>,
    pub context: Cell<Context>,
    /// Of a virtual method, once `Checker::class_shape` has run for its class or interface.
    pub vtable_slot: Cell<Option<u32>>,
    /// Whether it has a body, in its source or generated.
    pub has_body: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FuncKind {
    Plain,
    /// A function literal, a `lazy` argument or a `foreach` body.
    Literal,
    /// Its signature returns `ref S` or `C`. The body has bare `return`s only, and lowering returns `this`.
    Constructor,
    Postblit,
    Destructor,
    Invariant,
    Unittest,
    StaticConstructor,
    StaticDestructor,
    SharedStaticConstructor,
    SharedStaticDestructor,
    /// `opAssign`, `__fieldDtor`, `__xopEquals` and the like. Emitted weak wherever it is needed.
    Generated,
}

impl Func {
    pub fn new(model: &Model, head: Head, kind: FuncKind, has_body: bool) -> Func {
        let (ty, inferred, context, vtable_slot) = Default::default();
        Func(model.alloc(FuncData { head, kind, ty, inferred, context, vtable_slot, has_body }))
    }

    pub fn ty(self) -> Type {
        self.ty.get().expect("a function is typed before it is used")
    }

    pub fn signature(self) -> &'static Signature {
        self.ty().signature().expect("a function has a function type")
    }

    /// The aggregate whose instance it takes as `this`.
    pub fn this_aggregate(self) -> Option<Aggregate> {
        if let Context::This(aggregate) = self.context.get() { Some(aggregate) } else { None }
    }

    /// `main` at module level, with D or C++ linkage.
    pub fn is_d_main(self) -> bool {
        self.name.as_str() == "main"
            && matches!(self.linkage.get(), crate::Linkage::D | crate::Linkage::Cpp)
            && self.instance().is_none()
            && matches!(self.owner(), Some(Symbol::Module(_)))
    }
}

/// On entry: `out` parameters get their default value, then `statement` runs. It holds the precondition, the invariant
/// calls and `synchronized` too. By-value parameters are destroyed last, in reverse, unless the linkage is C++.
/// Running off the end returns from a `void` function or a constructor, and halts in any other.
pub struct Body {
    pub this: Option<Var>,
    /// One for each of the signature's.
    pub params: &'static [Var],
    /// `_arguments` and `_argptr` of a D-style variadic function. Lowering sets both.
    pub variadic: Option<(Var, Var)>,
    pub statement: Stmt,
    /// A local that every `return` returns, and that is built in the caller's result. It is destroyed only by a throw.
    pub named_result: Option<Var>,
    /// Runs on every normal return, after the locals of `statement` are gone.
    pub epilogue: Option<Stmt>,
    /// A `ref` local through which `epilogue` sees the result.
    pub result: Option<Var>,
    /// Labels are numbered from zero.
    pub label_count: u32,
    /// The closing brace.
    pub end: crate::Span,
}

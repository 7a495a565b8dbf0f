//! One evaluation, and the state that evaluations share.

use std::cell::Cell;

use martite_lower::{lower_expression, lower_function};
use martite_model::{Aggregate, Checked, Checker, Evaluator, Expr, Func, Model, Module, Span, Type, Var};
use rustc_hash::FxHashMap;

use crate::builtin::Builtin;
use crate::bytecode::{Callee, Registers};
use crate::clock::{Clock, Progress};
use crate::collect::LEAST_PRESSURE;
use crate::fault::{Outcome, fault};
use crate::flight::Flight;
use crate::memory::{Kind, Memory, Pointer};

/// A narrow value is read with the bytes after it.
const STACK_SLACK: usize = 16;
/// The stack is this part of the limit on memory. It is touched only as far as it is used.
const STACK_SHARE: usize = 16;
const LARGEST_STACK: usize = 2 << 30;

/// The compile-time evaluator.
pub struct Vm {
    pub(crate) on_progress: Box<dyn Fn(Progress)>,
    /// Here whenever no evaluation is running an instruction, so that one can start inside another.
    parked: Cell<State>,
}

#[derive(Default)]
pub(crate) struct State {
    pub memory: Memory,
    pub stack: Stack,
    pub cache: Option<Box<Cache>>,
}

#[derive(Default)]
pub(crate) struct Cache {
    pub callees: FxHashMap<Func, Callee>,
    pub functions: FxHashMap<Func, Pointer>,
    pub globals: FxHashMap<Var, Pointer>,
    pub classes: FxHashMap<Aggregate, Pointer>,
    pub type_infos: FxHashMap<Type, Pointer>,
    pub texts: FxHashMap<*const [u8], Pointer>,
    pub objects: FxHashMap<*const martite_model::Object, Pointer>,
    /// By dynamic class and virtual method.
    pub overriders: FxHashMap<(Aggregate, Func), Pointer>,
    /// The bytes of constants that point to nothing that can change.
    pub images: FxHashMap<Image, &'static [u8]>,
    /// On a target with narrow pointers, memory holds an index into these.
    pub narrow_pointers: Vec<Pointer>,
    pub narrow_indices: FxHashMap<Pointer, u64>,
    pub line_counts: FxHashMap<(Module, Span), u32>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Image {
    Default(Type),
    Instance(Aggregate),
    Constant(*const martite_model::ExprData),
}

#[derive(Default)]
pub(crate) struct Stack {
    /// Allocated on first use, and kept for the whole run.
    base: Option<std::ptr::NonNull<u8>>,
    size: usize,
    pub top: usize,
}

impl Stack {
    /// Where the next call's registers go, if there is room for `size` bytes.
    #[inline]
    pub fn next(&self, size: usize) -> Outcome<Registers> {
        match self.base {
            Some(base) if self.top + size + STACK_SLACK <= self.size => {
                Ok(Registers(base.as_ptr().wrapping_add(self.top)))
            }
            _ => fault("ctfe-limit", "compile-time evaluation ran out of stack; -ctfe-memory raises the limit"),
        }
    }

    pub fn used_since(&self, mark: usize) -> &[u8] {
        // SAFETY: the stack was zeroed, and `top` is within it.
        self.base.map_or(&[], |base| unsafe { std::slice::from_raw_parts(base.as_ptr().add(mark), self.top - mark) })
    }
}

/// What differs between targets.
#[derive(Clone, Copy)]
pub(crate) struct Sizes {
    pub word: u64,
    pub real: u64,
}

pub(crate) struct Machine<'a> {
    pub vm: &'a Vm,
    /// Reached through [`Self::ask`].
    checker: &'a mut dyn Checker,
    pub model: &'static Model,
    pub state: State,
    /// The size of a pointer in memory.
    pub word: u64,
    /// What belongs to evaluations that this one interrupts.
    pub heap_mark: usize,
    pub stack_mark: usize,
    pub pressure_limit: usize,
    /// How many times the interpreter is entered, and how many calls are under way in all of those.
    pub entries: u32,
    pub depth: usize,
    pub deepest: usize,
    pub clock: Clock,
    pub result: Pointer,
    /// The exception that is landing, and where the last one was thrown.
    pub in_flight: Pointer,
    pub throw_span: Span,
    /// The exceptions for which cleanups are running, outermost first.
    pub interrupted: Vec<Flight>,
}

impl Vm {
    pub fn new(on_progress: impl Fn(Progress) + 'static) -> Vm {
        Vm { on_progress: Box::new(on_progress), parked: Cell::default() }
    }
}

impl Evaluator for Vm {
    fn evaluate(&self, checker: &mut dyn Checker, expr: Expr) -> Checked<Expr> {
        let function = lower_expression(checker, expr)?;
        let mut machine = Machine::new(self, checker, expr.span);
        let slots = machine.state.memory.stack_slots;
        let value = machine.run_expression(&function, expr).map_err(|stop| machine.report(*stop, expr.span));
        let Machine { mut state, heap_mark, stack_mark, .. } = machine;
        state.memory.close_slots(slots);
        state.memory.sweep(heap_mark, |_| false);
        state.stack.top = stack_mark;
        self.parked.set(state);
        value
    }

    fn line_counts(&self) -> Vec<(Module, Span, u32)> {
        let state = self.parked.take();
        let counts = state.cache.iter().flat_map(|cache| &cache.line_counts);
        let counts = counts.map(|(&(module, span), &count)| (module, span, count)).collect();
        self.parked.set(state);
        counts
    }
}

impl<'a> Machine<'a> {
    fn new(vm: &'a Vm, checker: &'a mut dyn Checker, expression: Span) -> Self {
        let (mut state, model) = (vm.parked.take(), checker.model());
        let limits = model.options.evaluation;
        state.memory.limit = limits.memory_mebibytes.saturating_mul(1 << 20);
        state.stack.size = (state.memory.limit / STACK_SHARE).min(LARGEST_STACK);
        state.stack.base.get_or_insert_with(|| std::ptr::NonNull::from(vec![0u8; state.stack.size].leak()).cast());
        Machine {
            vm,
            checker,
            model,
            word: model.options.target.pointer_size.into(),
            heap_mark: state.memory.owned.len(),
            stack_mark: state.stack.top,
            pressure_limit: LEAST_PRESSURE,
            state,
            entries: 0,
            depth: 0,
            deepest: limits.call_depth,
            clock: Clock::new(expression),
            result: 0,
            in_flight: 0,
            throw_span: Span::NONE,
            interrupted: Vec::new(),
        }
    }

    fn run_expression(&mut self, function: &martite_ir::Function, expr: Expr) -> Outcome<Expr> {
        let code = self.translate(function)?;
        let size = if expr.ty.is_void() { 0 } else { self.size_of(expr.ty)? };
        self.result = self.allocate(Kind::Value(Some(expr.ty)), size)?;
        // The expression's temporaries stay open, since its value may be a slice of one.
        self.run(&code, &[self.result, 0])?;
        self.export(self.result, expr.ty, expr.span)
    }

    /// Anything asked of the checker may start another evaluation.
    pub fn ask<T>(&mut self, question: impl FnOnce(&mut dyn Checker) -> T) -> T {
        self.vm.parked.set(std::mem::take(&mut self.state));
        let answer = question(self.checker);
        self.state = self.vm.parked.take();
        answer
    }

    pub fn cache(&mut self) -> &mut Cache {
        self.state.cache.get_or_insert_default()
    }

    pub fn sizes(&self) -> Sizes {
        Sizes { word: self.word, real: self.model.options.target.real_size.into() }
    }

    pub fn size_of(&mut self, ty: Type) -> Outcome<u64> {
        match ty.basic() {
            Some(basic) if basic.is_integral() => Ok((basic.bits() / 8).into()),
            _ => Ok(self.ask(|checker| checker.size_of(ty))?),
        }
    }

    pub fn allocate(&mut self, kind: Kind, size: u64) -> Outcome<Pointer> {
        self.state.memory.allocate(kind, size).map_or_else(out_of_memory, Ok)
    }

    pub fn function_pointer(&mut self, func: Func) -> Pointer {
        let State { memory, cache, .. } = &mut self.state;
        *cache
            .get_or_insert_default()
            .functions
            .entry(func)
            .or_insert_with(|| memory.constant(Kind::Function(func), &[]))
    }

    pub fn callee(&mut self, pointer: Pointer) -> Outcome<Callee> {
        let func = match self.state.memory.kind(pointer) {
            Some(&Kind::Function(func)) => func,
            _ if pointer == 0 => return fault("ctfe-null", "call of a null function pointer or delegate"),
            _ => return fault("ctfe-bad-access", "call through a pointer that is not to a function"),
        };
        if let Some(&callee) = self.cache().callees.get(&func) {
            return Ok(callee);
        }
        let callee = match Builtin::of(func) {
            Some(builtin) => Callee::Builtin(builtin, func),
            None => match self.ask(|checker| lower_function(checker, func))? {
                Some(function) => Callee::Code(Box::leak(Box::new(self.translate(&function)?))),
                None => {
                    let message =
                        format!("`{}` cannot be evaluated at compile time, because it has no source code", func.name);
                    return fault("ctfe-no-body", message);
                }
            },
        };
        Ok(*self.cache().callees.entry(func).or_insert(callee))
    }
}

pub(crate) fn out_of_memory<T>() -> Outcome<T> {
    fault(
        "ctfe-limit",
        "compile-time evaluation needs more memory than -ctfe-memory allows, 2 GiB at once, or too many allocations",
    )
}

//! What happens when control leaves a scope: by running off its end, by a jump, or by an exception.
//!
//! Cleanups form a stack. Each is emitted once for its end, once for each label that jumps leave it for, and once for
//! unwinding, and each of those copies goes on to the cleanup below.

use martite_ir::{Address, BlockId, Form, Op, Origin, Slot, Terminator, Value};
use martite_model::{Aggregate, Checked, Label, Stmt, Type, Var, VarFlags};
use rustc_hash::FxHashMap;

use crate::builder::{Elements, Lowerer};

#[derive(Default)]
pub(crate) struct Scopes {
    stack: Vec<Cleanup>,
    region: Region,
    /// Orders the pushing of cleanups and the placing of labels.
    clock: u32,
    /// The clock when something that may throw an `Exception` was last emitted.
    threw_at: u32,
    exception_slot: Option<Address>,
    resume: Option<BlockId>,
}

/// Code that no jump enters or leaves: the function, or one copy of a `finally`.
#[derive(Default)]
struct Region {
    labels: FxHashMap<Label, Target>,
    /// How many cleanups are outside it.
    floor: usize,
    /// The block in which the outermost conditional expression under way began.
    before_condition: Option<BlockId>,
}

#[derive(Clone, Copy)]
struct Target {
    block: BlockId,
    /// Zero until it is known. The label is inside every open cleanup that was pushed earlier.
    placed_at: u32,
}

#[derive(Clone)]
pub(crate) enum Action {
    Destroy(Address, Type),
    EndTrace,
    /// Destroys as many elements as the slot `count` says.
    DestroyElements {
        start: Address,
        count: Address,
        element: Type,
    },
    EndVariable(Var),
    Run(Stmt),
    EndCatch,
    Catch(Vec<Handler>),
}

#[derive(Clone, Copy)]
pub(crate) struct Handler {
    pub class: Aggregate,
    pub block: BlockId,
    pub catches_errors: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum When {
    Always,
    Unwinding,
    Success,
    Never,
}

/// What an instruction may throw. As in ldc2, cleanups are not run for the `Error`s of `nothrow` code.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Throws {
    Anything,
    Errors,
}

struct Cleanup {
    action: Action,
    when: When,
    /// A `bool` that says whether a conditional temporary was made.
    flag: Option<Address>,
    pushed_at: u32,
    exits: FxHashMap<Label, BlockId>,
    landing: Option<BlockId>,
    unwinding: Option<BlockId>,
}

impl Cleanup {
    fn runs_on_exit(&self) -> bool {
        matches!(self.when, When::Always | When::Success)
    }

    fn runs_on_throw(&self) -> bool {
        matches!(self.when, When::Always | When::Unwinding)
    }

    fn handlers(&self) -> &[Handler] {
        if let Action::Catch(handlers) = &self.action { handlers } else { &[] }
    }
}

impl Scopes {
    pub fn depth(&self) -> usize {
        self.stack.len()
    }

    pub fn has_work_on_exit(&self) -> bool {
        self.stack.iter().any(Cleanup::runs_on_exit)
    }

    fn tick(&mut self) -> u32 {
        self.clock += 1;
        self.clock
    }
}

impl Lowerer<'_> {
    /// Gives the cleanup's depth.
    pub(crate) fn push_cleanup(&mut self, action: Action, when: When) -> Checked<usize> {
        let mut flag = None;
        if let Some(before) = self.scopes.region.before_condition.filter(|_| when == When::Always) {
            let slot = self.slot_for(self.model.bool(), None)?;
            let (no, yes) = (self.int(Form::BOOL, 0), self.int(Form::BOOL, 1));
            self.in_block(before, |cx| cx.store(slot, no));
            self.store(slot, yes);
            flag = Some(slot);
        }
        let (pushed_at, exits) = (self.scopes.tick(), FxHashMap::default());
        self.scopes.stack.push(Cleanup { action, when, flag, pushed_at, exits, landing: None, unwinding: None });
        Ok(self.scopes.stack.len() - 1)
    }

    /// Has a new value destroyed if an exception comes before it is [handed over](Self::hand_over) to its owner.
    pub(crate) fn guard(&mut self, address: Address, ty: Type, guards: &mut Vec<usize>) -> Checked<()> {
        if self.needs_destruction(ty)? {
            guards.push(self.push_cleanup(Action::Destroy(address, ty), When::Unwinding)?);
        }
        Ok(())
    }

    /// Has a value destroyed by any exception that comes while the flag which this gives is set.
    pub(crate) fn guard_once_flagged(&mut self, address: Address, ty: Type) -> Checked<Address> {
        let (flag, no) = (self.slot_for(self.model.bool(), None)?, self.int(Form::BOOL, 0));
        self.store(flag, no);
        let depth = self.push_cleanup(Action::Destroy(address, ty), When::Unwinding)?;
        self.scopes.stack[depth].flag = Some(flag);
        Ok(flag)
    }

    /// Guards a temporary that is to be moved on, until it is first used.
    pub(crate) fn guard_until_used(&mut self, var: Var) -> Checked<()> {
        let (address, mut guards) = (self.variable_address(var)?, Vec::new());
        self.guard(address, var.ty(), &mut guards)?;
        self.waiting.extend(guards.pop().map(|depth| (var, depth)));
        Ok(())
    }

    pub(crate) fn note_use(&mut self, var: Var) {
        if let Some(index) = self.waiting.iter().position(|waiting| waiting.0 == var) {
            let depth = self.waiting.swap_remove(index).1;
            self.hand_over(&[depth]);
        }
    }

    pub(crate) fn hand_over(&mut self, guards: &[usize]) {
        let Some(&lowest) = guards.first() else { return };
        for &depth in guards {
            self.scopes.stack[depth].when = When::Never;
        }
        for cleanup in &mut self.scopes.stack[lowest..] {
            (cleanup.landing, cleanup.unwinding) = (None, None);
        }
        while self.scopes.stack.pop_if(|cleanup| cleanup.when == When::Never).is_some() {}
    }

    /// Runs `lower`, then ends the temporaries and variables that it made.
    pub(crate) fn full_expression<T>(&mut self, lower: impl FnOnce(&mut Self) -> Checked<T>) -> Checked<T> {
        let (depth, before_condition) = (self.scopes.depth(), self.scopes.region.before_condition.take());
        let result = lower(self)?;
        self.leave_scopes(depth)?;
        self.scopes.region.before_condition = before_condition;
        Ok(result)
    }

    /// Runs `lower` on code that only some paths from the block `before` reach, but whose temporaries outlive it.
    pub(crate) fn conditionally<T>(&mut self, before: BlockId, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scopes.region.before_condition;
        self.scopes.region.before_condition = outer.or(Some(before));
        let result = lower(self);
        self.scopes.region.before_condition = outer;
        result
    }

    /// Pops cleanups down to `depth`, running them.
    pub(crate) fn leave_scopes(&mut self, depth: usize) -> Checked<()> {
        while self.scopes.depth() > depth {
            let mut cleanup = self.scopes.stack.pop().expect("the stack is deeper than zero");
            self.waiting.retain(|waiting| waiting.1 < self.scopes.stack.len());
            let mut exits: Vec<_> = std::mem::take(&mut cleanup.exits).into_iter().collect();
            exits.sort_unstable_by_key(|(_, block)| block.0);
            if exits.is_empty() {
                self.spare_from_errors(&cleanup)?;
            }
            for (label, block) in exits {
                self.in_block(block, |cx| {
                    if cx.target(label).placed_at < cleanup.pushed_at {
                        cx.run_cleanup(&cleanup)?;
                    }
                    cx.goto(label);
                    Ok(())
                })?;
            }
            if cleanup.runs_on_exit() {
                self.run_cleanup(&cleanup)?;
            }
        }
        Ok(())
    }

    /// As in ldc2, an `Error` does not destroy a variable whose whole scope is `nothrow` and is left only at its end.
    fn spare_from_errors(&mut self, cleanup: &Cleanup) -> Checked<()> {
        if let (Action::EndVariable(_), Some(block)) = (&cleanup.action, cleanup.unwinding)
            && self.scopes.threw_at < cleanup.pushed_at
        {
            let next = self.unwinding_from(self.scopes.depth())?;
            self.in_block(block, |cx| cx.fall_into(next));
        }
        Ok(())
    }

    fn target(&mut self, label: Label) -> Target {
        if let Some(&target) = self.scopes.region.labels.get(&label) {
            return target;
        }
        let target = Target { block: self.new_block(), placed_at: 0 };
        self.scopes.region.labels.insert(label, target);
        target
    }

    /// For a jump that leaves no scope.
    pub(crate) fn label_block(&mut self, label: Label) -> BlockId {
        self.target(label).block
    }

    /// Says that the label will be placed in the current scope, and gives its block.
    pub(crate) fn announce_label(&mut self, label: Label) -> BlockId {
        let target = Target { block: self.label_block(label), placed_at: self.scopes.tick() };
        self.scopes.region.labels.insert(label, target);
        target.block
    }

    pub(crate) fn place_label(&mut self, label: Label) {
        let block = self.announce_label(label);
        self.fall_into(block);
    }

    pub(crate) fn goto(&mut self, label: Label) {
        let target = self.target(label);
        let innermost =
            (self.scopes.region.floor..self.scopes.depth()).rfind(|&it| self.scopes.stack[it].runs_on_exit());
        let block = match innermost {
            Some(depth) if target.placed_at < self.scopes.stack[depth].pushed_at => {
                let exit = self.scopes.stack[depth].exits.get(&label).copied().unwrap_or_else(|| self.new_block());
                *self.scopes.stack[depth].exits.entry(label).or_insert(exit)
            }
            _ => target.block,
        };
        self.terminate(Terminator::Jump(block));
    }

    /// The cleanup is off the stack, as are those above it.
    fn run_cleanup(&mut self, cleanup: &Cleanup) -> Checked<()> {
        let region = Region { floor: self.scopes.depth(), ..Region::default() };
        let interrupted = std::mem::replace(&mut self.scopes.region, region);
        let skip = cleanup.flag.map(|flag| {
            let (was_made, skip) = (self.load(Form::BOOL, flag), self.new_block());
            self.continue_if(was_made, skip);
            skip
        });
        self.run_action(&cleanup.action)?;
        if let Some(skip) = skip {
            self.fall_into(skip);
        }
        self.scopes.region = interrupted;
        Ok(())
    }

    fn run_action(&mut self, action: &Action) -> Checked<()> {
        match *action {
            Action::Destroy(address, ty) => self.destroy(address, ty),
            Action::DestroyElements { start, count, element } => {
                let length = self.load(self.size_form, count);
                self.destroy_elements(Elements { length, start }, element)
            }
            Action::EndVariable(var) => {
                let address = self.variable_address(var)?;
                if !var.is(VarFlags::FINALIZE) {
                    return self.destroy(address, var.ty());
                }
                let object = self.load(Form::Pointer, address);
                self.finalize(object, var.ty())
            }
            Action::Run(statement) => self.scoped_statement(statement),
            Action::EndCatch => {
                self.emit(Op::EndCatch);
                Ok(())
            }
            Action::EndTrace => {
                self.emit(Op::Probe(martite_ir::Probe::Exit));
                Ok(())
            }
            Action::Catch(_) => Ok(()),
        }
    }

    pub(crate) fn emit_throwing(&mut self, op: Op, throws: Throws) -> Checked<()> {
        let landing = self.landing(throws)?;
        self.push(op, None, landing);
        Ok(())
    }

    pub(crate) fn compute_throwing(&mut self, form: Form, op: Op, throws: Throws) -> Checked<Value> {
        let (landing, result) = (self.landing(throws)?, self.new_value(form, Origin::Computed));
        self.push(op, Some(result), landing);
        Ok(result)
    }

    /// The exception that most recently landed.
    pub(crate) fn exception(&mut self) -> Value {
        let slot = self.exception_slot();
        self.load(Form::Exception, slot)
    }

    fn exception_slot(&mut self) -> Address {
        let slot = Slot { size: 2 * self.pointer_size(), align: self.pointer_size() as u32, ty: None, var: None };
        let slot = self.scopes.exception_slot.unwrap_or_else(|| self.new_slot(slot));
        *self.scopes.exception_slot.insert(slot)
    }

    fn landing(&mut self, throws: Throws) -> Checked<Option<BlockId>> {
        if throws == Throws::Anything {
            self.scopes.threw_at = self.scopes.clock;
        }
        let stack = &self.scopes.stack;
        let Some(top) = stack.iter().rposition(Cleanup::runs_on_throw) else { return Ok(None) };
        let handlers = || stack.iter().rev().flat_map(Cleanup::handlers);
        if throws == Throws::Errors && !handlers().any(|handler| handler.catches_errors) {
            return Ok(None);
        }
        if let Some(landing) = stack[top].landing {
            return Ok(Some(landing));
        }
        let mut catches = Vec::new();
        for handler in handlers() {
            if !catches.contains(&handler.class) {
                catches.push(handler.class);
            }
        }
        let cleanup = stack.iter().any(|it| it.runs_on_throw() && !matches!(it.action, Action::Catch(_)));
        let (landing, unwinding) = (self.new_block(), self.unwinding_from(top + 1)?);
        self.in_block(landing, |cx| {
            let exception = cx.compute(Form::Exception, Op::Landing { catches: catches.into(), cleanup });
            let slot = cx.exception_slot();
            cx.store(slot, exception);
            cx.fall_into(unwinding);
        });
        Ok(Some(*self.scopes.stack[top].landing.insert(landing)))
    }

    /// The block that takes the exception through the cleanups below `depth`.
    fn unwinding_from(&mut self, depth: usize) -> Checked<BlockId> {
        let Some(top) = self.scopes.stack[..depth].iter().rposition(Cleanup::runs_on_throw) else {
            return Ok(self.resume_block());
        };
        if let Some(block) = self.scopes.stack[top].unwinding {
            return Ok(block);
        }
        let block = self.new_block();
        let mut suspended = self.scopes.stack.split_off(top);
        self.in_block(block, |cx| {
            // The first block stays empty, so that it can be redirected.
            let body = cx.new_block();
            cx.fall_into(body);
            cx.unwind_through(&suspended[0])?;
            let next = cx.unwinding_from(top)?;
            cx.fall_into(next);
            Ok(())
        })?;
        suspended[0].unwinding = Some(block);
        self.scopes.stack.append(&mut suspended);
        Ok(block)
    }

    fn unwind_through(&mut self, cleanup: &Cleanup) -> Checked<()> {
        match &cleanup.action {
            Action::Catch(handlers) => {
                let exception = self.exception();
                for handler in handlers {
                    let condition = self.compute(Form::BOOL, Op::Catches(exception, handler.class));
                    let if_false = self.new_block();
                    self.end_block(Terminator::Branch { condition, if_true: handler.block, if_false }, if_false);
                }
            }
            Action::Run(_) => {
                // The statement may catch an exception of its own.
                let (exception, slot) = (self.exception(), self.exception_slot());
                self.run_cleanup(cleanup)?;
                self.store(slot, exception);
            }
            _ => self.run_cleanup(cleanup)?,
        }
        Ok(())
    }

    fn resume_block(&mut self) -> BlockId {
        if let Some(block) = self.scopes.resume {
            return block;
        }
        let block = self.new_block();
        self.in_block(block, |cx| {
            let exception = cx.exception();
            cx.end_block(Terminator::Resume(exception), block);
        });
        *self.scopes.resume.insert(block)
    }
}

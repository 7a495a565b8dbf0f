//! Statements.

use std::collections::BTreeMap;

use super::function::Function;
use super::{C, c};
use crate::prelude::*;

/// Where `break`, `continue` and `case` lead from the statement being checked.
#[derive(Default)]
pub(super) struct Jumps {
    break_to: Option<Label>,
    continue_to: Option<Label>,
    switch: Option<Cases>,
}

struct Cases {
    ty: Type,
    list: Vec<Case>,
    /// From the first value of each to its last.
    covered: BTreeMap<i128, i128>,
    default: Option<Label>,
}

#[derive(Default)]
pub(super) struct Labels {
    /// With where it is first named, and whether it has been placed.
    named: FxHashMap<Name, (Label, Span, bool)>,
    /// The labels whose addresses are taken. An address is a place in this list, counted from one.
    addressed: Vec<Label>,
    /// Where `goto *` goes, and the variable in which it leaves the address.
    dispatch: Option<(Label, Var)>,
}

impl C<'_> {
    fn function(&self) -> &'static Function {
        self.site.function.expect("statements are in functions")
    }

    fn new_label(&self) -> Label {
        let label = self.function().body.new_label();
        self.function().body.mark_used(label);
        label
    }

    pub(super) fn stmt(&mut self, stmt: &'static c::Stmt) -> Checked<Stmt> {
        let span = stmt.span;
        let kind = match stmt.kind {
            c::StmtKind::Block(stmts) => StmtKind::Block(self.m.slice(&self.stmts(stmts)?)),
            c::StmtKind::Expr(expr) => StmtKind::Expr(self.value(expr)?),
            c::StmtKind::Declarations(items) => {
                let mut out = Vec::new();
                items.iter().map(|&item| self.declare_local(item, &mut out)).fold(Ok(()), Result::and)?;
                StmtKind::Sequence(self.m.slice(&out))
            }
            c::StmtKind::If(condition, then, otherwise) => {
                let (condition, then) = (self.condition(condition), self.stmt(then));
                let otherwise = otherwise.map(|otherwise| self.stmt(otherwise)).transpose();
                StmtKind::If(condition?, then?, otherwise?)
            }
            c::StmtKind::Loop(written) => self.loop_stmt(written)?,
            c::StmtKind::Switch(value, body) => self.switch(value, body)?,
            c::StmtKind::Case(first, last) => StmtKind::Label(self.case(first, last)?),
            c::StmtKind::Default => {
                let label = self.new_label();
                if self.jumps.switch.as_mut().is_none_or(|cases| cases.default.replace(label).is_some()) {
                    fail!(self, span, "misplaced-case", "`default` belongs in a `switch`, and only once");
                }
                StmtKind::Label(label)
            }
            c::StmtKind::Label(name) => {
                let label = self.label(span, name);
                if self.function().labels.borrow_mut().named.insert(name, (label, span, true)).is_some_and(|it| it.2) {
                    fail!(self, span, "duplicate-label", "the label `{name}` is defined twice");
                }
                StmtKind::Label(label)
            }
            c::StmtKind::Goto(name) => StmtKind::Goto(self.label(span, name)),
            c::StmtKind::ComputedGoto(address) => self.computed_goto(span, address)?,
            c::StmtKind::Break | c::StmtKind::Continue => {
                let target =
                    if matches!(stmt.kind, c::StmtKind::Break) { self.jumps.break_to } else { self.jumps.continue_to };
                StmtKind::Goto(
                    target.ok_or_else(|| error!(self, span, "misplaced-jump", "there is no loop around this"))?,
                )
            }
            c::StmtKind::Return(None) => StmtKind::Return(None),
            c::StmtKind::Return(Some(value)) => {
                let (value, result) = (self.value(value)?, self.function().body.func.signature().result);
                if result.kind == TypeKind::Inferred {
                    fail!(self, span, "misplaced-jump", "a macro that returns from its caller cannot be used from D");
                }
                StmtKind::Return(Some(if result.is_void() {
                    self.cast_to(value, result)
                } else {
                    self.convert(value, result)?
                }))
            }
            c::StmtKind::Asm(asm) => {
                let (outputs, inputs) = (self.asm_operands(asm.outputs, true)?, self.asm_operands(asm.inputs, false)?);
                StmtKind::Asm(self.m.alloc(Asm::Gcc {
                    template: asm.template,
                    outputs,
                    inputs,
                    clobbers: asm.clobbers,
                }))
            }
        };
        Ok(self.m.stmt(span, kind))
    }

    /// A mistake in one does not stop the others from being checked.
    fn stmts(&mut self, stmts: &'static [c::Stmt]) -> Checked<Vec<Stmt>> {
        let checked: Vec<_> = stmts.iter().map(|stmt| self.stmt(stmt)).collect();
        checked.into_iter().collect()
    }

    fn declare_local(&mut self, item: c::Item, out: &mut Vec<Stmt>) -> Checked<()> {
        let c::Item::Declaration(entity @ c::Entity { kind: c::EntityKind::Automatic, span, .. }, declaration) = item
        else {
            return self.check_item(item);
        };
        let var = self.symbol(entity).as_var().expect("an object is a variable");
        let ty = self.sema.type_of_variable(var)?;
        self.size_of(*span, ty)?;
        out.push(self.m.stmt(*span, StmtKind::Declare(var, self.written_value(var, entity)?)));
        for attribute in declaration.attrs.list {
            if let &c::Attribute::Cleanup(function) = attribute {
                let address =
                    self.m.expr(*span, self.m.pointer_to(ty), ExprKind::AddressOf(self.sema.local_expr(*span, var)));
                let call = self.value(function).and_then(|function| self.call_pointer(*span, function, &[address]))?;
                out.push(
                    self.m.stmt(*span, StmtKind::Guard(GuardKind::Exit, self.m.stmt(*span, StmtKind::Expr(call)))),
                );
            }
        }
        Ok(())
    }

    fn loop_stmt(&mut self, written: &'static c::Loop) -> Checked<StmtKind> {
        let condition = written.condition.map(|condition| self.condition(condition)).transpose();
        let step = written.step.map(|step| self.value(step)).transpose();
        let (break_label, continue_label) = (self.new_label(), self.new_label());
        let outer = (self.jumps.break_to.replace(break_label), self.jumps.continue_to.replace(continue_label));
        let body = self.stmt(written.body);
        (self.jumps.break_to, self.jumps.continue_to) = outer;
        let tests_first = written.tests_first;
        let checked =
            Loop { condition: condition?, tests_first, body: body?, step: step?, continue_label, break_label };
        Ok(StmtKind::Loop(self.m.alloc(checked)))
    }

    fn switch(&mut self, value: &'static c::Expr, body: &'static c::Stmt) -> Checked<StmtKind> {
        let value = self.value(value)?;
        if !value.ty.is_integral() {
            fail!(self, value.span, "type-mismatch", "`switch` needs an integer, not a `{}`", value.ty);
        }
        let (value, break_label) = (self.promote(value), self.new_label());
        let cases = Cases { ty: value.ty, list: Vec::new(), covered: BTreeMap::new(), default: None };
        let (outer_break, outer_switch) = (self.jumps.break_to.replace(break_label), self.jumps.switch.replace(cases));
        let body = self.stmt(body);
        self.jumps.break_to = outer_break;
        let cases = std::mem::replace(&mut self.jumps.switch, outer_switch).expect("it was put there");
        let (default, cases) = (cases.default.unwrap_or(break_label), self.m.slice(&cases.list));
        Ok(StmtKind::Switch(self.m.alloc(Switch { value, cases, default, body: body?, break_label })))
    }

    fn case(&mut self, first: &'static c::Expr, last: Option<&'static c::Expr>) -> Checked<Label> {
        let Some(ty) = self.jumps.switch.as_ref().map(|cases| cases.ty) else {
            fail!(self, first.span, "misplaced-case", "`case` belongs in a `switch`")
        };
        let mut bound = |written| {
            let value = self.integer(written)?;
            self.integer_value(self.sema.int_expr(first.span, ty, value as u64))
        };
        let lower = bound(first)?;
        let (upper, label) = (last.map_or(Ok(lower), bound)?, self.new_label());
        let value = self.sema.int_expr(first.span, ty, lower as u64);
        let cases = self.jumps.switch.as_mut().expect("it was there");
        if lower > upper {
            return Ok(label);
        }
        if cases.covered.range(..=upper).next_back().is_some_and(|(_, &end)| end >= lower) {
            fail!(self, first.span, "duplicate-case", "the `switch` has a case for this value already");
        }
        cases.covered.insert(lower, upper);
        cases.list.push(Case { value, last: (upper > lower).then_some(upper as u64), label });
        Ok(label)
    }

    fn label(&mut self, span: Span, name: Name) -> Label {
        self.function().labels.borrow_mut().named.entry(name).or_insert_with(|| (self.new_label(), span, false)).0
    }

    pub(super) fn label_address(&mut self, span: Span, name: Name) -> Checked<Expr> {
        if self.site.function.is_none() {
            fail!(self, span, "undefined-label", "there are no labels outside functions");
        }
        let label = self.label(span, name);
        let addressed = &mut self.function().labels.borrow_mut().addressed;
        let index = addressed.iter().position(|&other| other == label).unwrap_or(addressed.len());
        addressed.extend((index == addressed.len()).then_some(label));
        Ok(self.sema.int_expr(span, self.m.void_pointer(), index as u64 + 1))
    }

    fn computed_goto(&mut self, span: Span, address: &'static c::Expr) -> Checked<StmtKind> {
        let number = self.value(address).and_then(|address| self.convert(address, self.m.size_t()))?;
        let known = self.function().labels.borrow().dispatch;
        let (label, var) = known.unwrap_or_else(|| {
            (self.new_label(), self.sema.temporary(self.site.scope, span, number.ty, Storage::empty()))
        });
        self.function().labels.borrow_mut().dispatch = Some((label, var));
        let store = self.m.expr(span, number.ty, ExprKind::Assign(self.sema.local_expr(span, var), number));
        Ok(StmtKind::Sequence(
            self.m.slice(&[StmtKind::Expr(store), StmtKind::Goto(label)].map(|kind| self.m.stmt(span, kind))),
        ))
    }

    /// Checks that every label is placed, and adds the `switch` that `goto *` leads to.
    pub(super) fn finish_labels(&mut self, span: Span, out: &mut Vec<Stmt>) -> Checked<()> {
        let labels = self.function().labels.borrow();
        let missing = labels.named.iter().filter(|(_, label)| !label.2).min_by_key(|(_, label)| label.1);
        if let Some((&name, &(_, used_at, _))) = missing {
            fail!(self, used_at, "undefined-label", "there is no label `{name}`");
        }
        let Some((dispatch, var)) = labels.dispatch else { return Ok(()) };
        let (mut cases, mut body) = (Vec::new(), Vec::new());
        for (&target, number) in labels.addressed.iter().zip(1..) {
            let label = self.new_label();
            cases.push(Case { value: self.sema.size_expr(span, number), last: None, label });
            body.extend([StmtKind::Label(label), StmtKind::Goto(target)].map(|kind| self.m.stmt(span, kind)));
        }
        let (body, break_label) = (self.m.stmt(span, StmtKind::Block(self.m.slice(&body))), self.new_label());
        let (value, cases) = (self.sema.local_expr(span, var), self.m.slice(&cases));
        let switch = self.m.alloc(Switch { value, cases, default: break_label, body, break_label });
        out.extend([StmtKind::Label(dispatch), StmtKind::Switch(switch)].map(|kind| self.m.stmt(span, kind)));
        Ok(())
    }

    /// `({ …; value; })`.
    pub(super) fn statement_expr(&mut self, span: Span, written: &'static [c::Stmt]) -> Checked<Expr> {
        let mut stmts = self.stmts(written)?;
        let mut result = None;
        if let Some(last) = stmts.last_mut()
            && let StmtKind::Expr(value) = last.kind
            && !value.ty.is_void()
        {
            let var = self.sema.temporary(self.site.scope, span, value.ty, Storage::empty());
            let place = *result.insert(self.sema.local_expr(span, var));
            *last = self
                .m
                .stmt(last.span, StmtKind::Expr(self.m.expr(value.span, value.ty, ExprKind::Assign(place, value))));
        }
        let block = self.m.stmt(span, StmtKind::Block(self.m.slice(&stmts)));
        let effects = self.m.expr(span, self.m.void(), ExprKind::Statements(block));
        Ok(result.map_or(effects, |result| self.sema.after(Some(effects), result)))
    }

    fn asm_operands(&mut self, written: &'static [c::AsmOperand], are_outputs: bool) -> Checked<&'static [AsmOperand]> {
        let mut operands = Vec::new();
        for &c::AsmOperand { name, constraint, value } in written {
            let value = match constraint.contains('m') {
                true => self.expr(value)?,
                false if are_outputs => self.target(value)?,
                false => self.value(value)?,
            };
            operands.push(AsmOperand { name, constraint, value });
        }
        Ok(self.m.slice(&operands))
    }
}

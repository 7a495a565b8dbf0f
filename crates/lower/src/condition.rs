//! Expressions that branch: `&&`, `||`, `?:`, `__ctfe` and `assert`.

use martite_ir::{BlockId, Failure, Form, Gate, Op, Terminator, Value};
use martite_model::{Checked, Comparison, Expr, ExprKind, UnaryOp};

use crate::builder::Lowerer;
use crate::cleanup::Throws;

impl Lowerer<'_> {
    /// Like [`Self::branch`], but ends the condition's temporaries first.
    pub(crate) fn full_branch(&mut self, condition: Expr, if_true: BlockId, if_false: BlockId) -> Checked<()> {
        if is_made_of_branches(condition) && !self.may_need_cleanup(condition) {
            return self.branch(condition, if_true, if_false);
        }
        let condition = self.full_expression(|cx| cx.truth(condition))?;
        self.end_block(Terminator::Branch { condition, if_true, if_false }, self.current);
        Ok(())
    }

    fn may_need_cleanup(&mut self, expr: Expr) -> bool {
        expr.any(&mut |part| match part.kind {
            ExprKind::Declare(var, _) => self.variable_needs_end(var) != Ok(false),
            _ => self.needs_destruction(part.ty) != Ok(false) && !part.is_lvalue(),
        })
    }

    /// Ends the current block. The caller says where lowering goes on.
    pub(crate) fn branch(&mut self, condition: Expr, if_true: BlockId, if_false: BlockId) -> Checked<()> {
        let terminator = match condition.kind {
            ExprKind::Int(bits) => Terminator::Jump(if bits != 0 { if_true } else { if_false }),
            ExprKind::IsCompileTime => Terminator::Gate { gate: Gate::CompileTime, open: if_true, closed: if_false },
            ExprKind::Unary(UnaryOp::Not, operand) => return self.branch(operand, if_false, if_true),
            ExprKind::Paint(operand) => return self.branch(operand, if_true, if_false),
            ExprKind::And(left, right) | ExprKind::Or(left, right) => {
                let undecided = self.new_block();
                if matches!(condition.kind, ExprKind::And(..)) {
                    self.branch(left, undecided, if_false)?;
                } else {
                    self.branch(left, if_true, undecided)?;
                }
                self.current = undecided;
                self.count_line(right.span);
                return self.full_branch(right, if_true, if_false);
            }
            ExprKind::Compare(Comparison::Equal, left, right) if left.ty.is_slice() => {
                return self.branch_on_equal_slices(left, right, if_true, if_false);
            }
            ExprKind::Compare(Comparison::NotEqual, left, right) if left.ty.is_slice() => {
                return self.branch_on_equal_slices(left, right, if_false, if_true);
            }
            _ => Terminator::Branch { condition: self.truth(condition)?, if_true, if_false },
        };
        self.end_block(terminator, self.current);
        Ok(())
    }

    /// The `bool` that a condition gives by branching.
    pub(crate) fn value_of_branches(&mut self, condition: Expr) -> Checked<Value> {
        let slot = self.slot_for(self.model.bool(), None)?;
        let (if_true, if_false, done) = (self.new_block(), self.new_block(), self.new_block());
        self.branch(condition, if_true, if_false)?;
        for (block, bits) in [(if_false, 0), (if_true, 1)] {
            self.current = block;
            let answer = self.int(Form::BOOL, bits);
            self.store(slot, answer);
            self.fall_into(done);
        }
        Ok(self.load(Form::BOOL, slot))
    }

    /// `left && right` or `left || right`, whose value is not wanted.
    pub(crate) fn short_circuit(&mut self, left: Expr, runs_right_if: bool, right: Expr) -> Checked<()> {
        let (run, done) = (self.new_block(), self.new_block());
        let (if_true, if_false) = if runs_right_if { (run, done) } else { (done, run) };
        self.branch(left, if_true, if_false)?;
        self.current = run;
        self.count_line(right.span);
        self.full_expression(|cx| cx.effect(right))?;
        self.fall_into(done);
        Ok(())
    }

    /// Lowers each arm of `?:` with `lower`.
    pub(crate) fn conditional(
        &mut self,
        &[condition, then, otherwise]: &[Expr; 3],
        mut lower: impl FnMut(&mut Self, Expr) -> Checked<()>,
    ) -> Checked<()> {
        let before = self.current;
        let (if_true, if_false, done) = (self.new_block(), self.new_block(), self.new_block());
        self.branch(condition, if_true, if_false)?;
        for (block, arm) in [(if_true, then), (if_false, otherwise)] {
            self.current = block;
            self.conditionally(before, |cx| lower(cx, arm))?;
            self.fall_into(done);
        }
        Ok(())
    }

    pub(crate) fn gated(&mut self, gate: Gate, lower: impl FnOnce(&mut Self) -> Checked<()>) -> Checked<()> {
        let (open, closed) = (self.new_block(), self.new_block());
        self.end_block(Terminator::Gate { gate, open, closed }, open);
        lower(self)?;
        self.fall_into(closed);
        Ok(())
    }

    pub(crate) fn fail(&mut self, failure: Failure) -> Checked<()> {
        self.emit_throwing(Op::Fail(failure), Throws::Anything)?;
        self.terminate(Terminator::Unreachable);
        Ok(())
    }

    pub(crate) fn fail_or_halt(
        &mut self,
        gate: Gate,
        failure: impl FnOnce(&mut Self) -> Checked<Failure>,
    ) -> Checked<()> {
        self.gated(gate, |cx| cx.full_expression(|cx| failure(cx).and_then(|failure| cx.fail(failure))))?;
        self.terminate(Terminator::Halt);
        Ok(())
    }

    pub(crate) fn fail_unless(&mut self, condition: Value, failure: impl FnOnce(&mut Self) -> Failure) -> Checked<()> {
        let failed = self.new_block();
        self.continue_if(condition, failed);
        self.in_block(failed, |cx| {
            let failure = failure(cx);
            cx.fail(failure)
        })
    }

    pub(crate) fn assertion(&mut self, whole: Expr, condition: Expr, message: Option<Expr>) -> Checked<()> {
        let failure = |cx: &mut Self| Ok(Failure::Assert(message.map(|it| cx.value(it)).transpose()?, condition));
        if whole.ty.is_noreturn() || condition.as_int() == Some(0) {
            return self.fail_or_halt(Gate::Asserts, failure);
        }
        self.gated(Gate::Asserts, |cx| {
            // The message may use the condition's temporaries.
            cx.full_expression(|cx| {
                let (passed, failed) = (cx.new_block(), cx.new_block());
                cx.branch(condition, passed, failed)?;
                cx.current = failed;
                cx.full_expression(|cx| failure(cx).and_then(|failure| cx.fail(failure)))?;
                cx.current = passed;
                Ok(())
            })
        })
    }
}

pub(crate) fn is_made_of_branches(condition: Expr) -> bool {
    match condition.kind {
        ExprKind::Int(_) | ExprKind::IsCompileTime | ExprKind::And(..) | ExprKind::Or(..) => true,
        ExprKind::Unary(UnaryOp::Not, operand) | ExprKind::Paint(operand) => is_made_of_branches(operand),
        ExprKind::Compare(Comparison::Equal | Comparison::NotEqual, left, _) => left.ty.is_slice(),
        _ => false,
    }
}

//! Whether control can run off the end of a statement.

use super::BodyState;
use crate::prelude::*;

impl BodyState {
    pub(crate) fn completes(&self, stmt: Stmt) -> bool {
        self.reaches_end(stmt, true)
    }

    /// A statement that is not `entered` from above may still be entered at a label.
    fn reaches_end(&self, stmt: Stmt, entered: bool) -> bool {
        match stmt.kind {
            StmtKind::Block(stmts) | StmtKind::Sequence(stmts) => {
                stmts.iter().fold(entered, |reached, &next| self.reaches_end(next, reached))
            }
            StmtKind::Expr(expr) | StmtKind::Declare(_, Some(expr)) => entered && !diverges(expr),
            StmtKind::Declare(_, None) | StmtKind::Contract(..) | StmtKind::Asm(_) => entered,
            StmtKind::Guard(kind, guard) => entered && (kind == GuardKind::Failure || self.completes(guard)),
            StmtKind::Label(label) => entered || self.is_used(label),
            StmtKind::Goto(_) | StmtKind::Return(_) | StmtKind::SwitchError => false,
            StmtKind::If(condition, then, otherwise) => {
                let (entered, known) = (entered && !diverges(condition), condition.as_int());
                let skips = entered && known.is_none_or(|value| value == 0);
                self.reaches_end(then, entered && known != Some(0))
                    | otherwise.map_or(skips, |otherwise| self.reaches_end(otherwise, skips))
            }
            StmtKind::Loop(repeat) => {
                let may_stop =
                    repeat.condition.is_some_and(|condition| condition.as_int().is_none_or(|value| value == 0));
                let is_tested = entered && repeat.tests_first
                    || self.reaches_end(repeat.body, entered)
                    || self.is_used(repeat.continue_label);
                may_stop && is_tested || self.is_used(repeat.break_label)
            }
            StmtKind::Switch(switch) => self.reaches_end(switch.body, false) || self.is_used(switch.break_label),
            StmtKind::Try(body, catches) => {
                self.reaches_end(body, entered) || catches.iter().any(|catch| self.reaches_end(catch.body, entered))
            }
            StmtKind::Finally(body, cleanup) => self.reaches_end(body, entered) && self.completes(cleanup),
        }
    }
}

fn diverges(expr: Expr) -> bool {
    expr.ty.is_noreturn()
        || match expr.kind {
            ExprKind::Cast(operand) | ExprKind::Assign(_, operand) => diverges(operand),
            ExprKind::Comma(first, second) => diverges(first) || diverges(second),
            ExprKind::Call(call) => call.arguments.iter().any(|&argument| diverges(argument)),
            _ => false,
        }
}

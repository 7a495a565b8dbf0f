//! Marks where `-cov` counts and `-fdmd-trace-functions` takes the time.

use martite_ir::{Op, Probe};
use martite_model::{Checked, FuncKind, Span, Stmt, StmtKind, Symbol};

use crate::builder::Lowerer;
use crate::cleanup::{Action, When};

impl Lowerer<'_> {
    /// What the checker adds to a function has the span of its name.
    #[inline]
    pub(crate) fn count_line(&mut self, span: Span) {
        if let Some(module) =
            self.covered.filter(|_| !span.is_none() && self.function.func.is_none_or(|it| it.span != span))
        {
            self.at(span, |cx| cx.emit(Op::Probe(Probe::Line(module))));
        }
    }

    /// A statement that only holds others, or that jumps can pass over, does not count by itself.
    pub(crate) fn count_statement(&mut self, statement: Stmt) {
        use StmtKind::*;
        if matches!(statement.kind, Expr(_) | Declare(..) | If(..) | Switch(_) | Goto(_) | Return(_) | Asm(_)) {
            self.count_line(statement.span);
        }
    }

    pub(crate) fn start_probes(&mut self) -> Checked<()> {
        let options = self.model.options;
        let Some(func) = self.function.func.filter(|func| func.kind != FuncKind::Generated) else { return Ok(()) };
        if options.coverage.is_none() && !options.traces_functions || !Symbol::Func(func).module().is_root.get() {
            return Ok(());
        }
        self.covered = options.coverage.map(|_| Symbol::Func(func).module());
        if options.traces_functions && func.extras().ldc_pragma != Some(("LDC_profile_instr", "false")) {
            self.emit(Op::Probe(Probe::Entry));
            self.push_cleanup(Action::EndTrace, When::Always)?;
        }
        Ok(())
    }
}

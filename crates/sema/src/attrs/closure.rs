//! Whether a function's frame can outlive its call, and so must be on the heap.

use crate::prelude::*;

impl Sema {
    /// Notes that an instance is nested in `func`, and so in every function around that.
    pub(crate) fn note_nested_instance(&self, func: Func) {
        let mut next = Some(Symbol::from(func));
        while let Some(symbol) = next {
            if symbol.as_func().is_some_and(|func| self.nesting(func).has_instances.replace(true)) {
                break;
            }
            next = symbol.owner();
        }
    }

    /// Notes that a delegate of `func` is made.
    pub(crate) fn mark_escaping(&self, func: Func) {
        let escapes = &self.nesting(func).escapes;
        escapes.set(escapes.get() + 1);
    }

    /// Notes that the delegate which `value` makes, if it makes one, does not outlive the current call.
    pub(crate) fn mark_scoped(&self, value: Expr) {
        match value.kind {
            ExprKind::Delegate { func, this: None, .. } => {
                let escapes = &self.nesting(func).escapes;
                escapes.set(escapes.get().saturating_sub(1));
            }
            ExprKind::Paint(inner) | ExprKind::Cast(inner) | ExprKind::Comma(_, inner) => self.mark_scoped(inner),
            ExprKind::Conditional([_, branches @ ..]) => branches.iter().for_each(|&branch| self.mark_scoped(branch)),
            _ => {}
        }
    }

    pub(crate) fn function_frame(&mut self, func: Func) -> Checked<Frame> {
        let on_heap = self.needs_closure(func)?;
        let captured = self.nesting(func).links.get().map(|links| links.borrow().captured.clone());
        Ok(Frame { captured: captured.unwrap_or_default(), on_heap })
    }

    /// Checks the instances inside `func`, which may capture more. What they need stays needed.
    pub(crate) fn settle_captures(&mut self, func: Func) -> Checked<()> {
        if self.func_state(func).body.is_running() {
            return Ok(());
        }
        let mark = self.pending.len();
        self.function_body(func)?;
        if self.nesting(func).has_instances.get() {
            let needs = self.pending[mark..].to_vec();
            self.verify_pending(mark)?;
            self.pending.extend(needs);
        }
        Ok(())
    }

    /// A frame escapes with any function that can lead to code which uses it.
    pub(super) fn needs_closure(&mut self, owner: Func) -> Checked<bool> {
        self.settle_captures(owner)?;
        let Some(links) = self.nesting(owner).links.get().filter(|links| !links.borrow().captured.is_empty()) else {
            return Ok(false);
        };
        let mut waiting = links.borrow().capturers.clone();
        let mut seen: FxHashSet<Func> = [owner].into_iter().collect();
        while let Some(func) = waiting.pop() {
            if !seen.insert(func) {
                continue;
            }
            let nesting = self.nesting(func);
            // An object can go anywhere, and takes its methods along.
            if func.this_aggregate().is_some() || nesting.escapes.get() != 0 {
                return Ok(true);
            }
            waiting.extend(self.enclosing_function(func)?);
            if let Some(links) = nesting.links.get() {
                waiting.extend(&links.borrow().callers);
            }
        }
        Ok(false)
    }

    /// A parameter is destroyed when the call ends, so a closure cannot keep one that has a destructor.
    pub(super) fn check_closure(&mut self, func: Func) -> Checked<()> {
        let Some(links) = self.nesting(func).links.get().filter(|_| !Symbol::from(func).module().is_runtime.get())
        else {
            return Ok(());
        };
        let captured = links.borrow().captured.clone();
        for var in captured
            .into_iter()
            .filter(|var| var.kind == VarKind::Parameter && !var.is_reference() && !var.has(Storage::LAZY))
        {
            if self.needs_destructor(var.ty())? && self.needs_closure(func)? {
                fail!(
                    self,
                    var.span,
                    "destroyed-capture",
                    "`{}` is destroyed when the call ends, so a closure cannot keep it",
                    var.name
                );
            }
        }
        Ok(())
    }
}

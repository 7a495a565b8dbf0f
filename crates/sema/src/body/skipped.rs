//! A jump may not land where a variable or a scope guard is in force that it has passed over.

use crate::prelude::*;

/// The innermost declaration or guard in force, as an index into `Survey::entries`.
type InForce = Option<usize>;

#[derive(Default)]
struct Survey {
    /// Each declaration or guard, with the one in force before it.
    entries: Vec<(Stmt, InForce)>,
    labels: FxHashMap<Label, InForce>,
    jumps: Vec<(Span, Label, InForce)>,
}

impl Survey {
    /// Gives what is in force after `stmt`.
    fn visit(&mut self, stmt: Stmt, before: InForce) -> InForce {
        let mut parts = SmallVec::<[Stmt; 2]>::new();
        match stmt.kind {
            // The variable of an `if` is not in force in its `else`.
            StmtKind::Block(
                &[
                    binding @ Stmt(&StmtData { kind: StmtKind::Declare(var, _), .. }),
                    Stmt(&StmtData { kind: StmtKind::If(_, then, Some(otherwise)), span }),
                ],
            ) if binding.span.start > span.start && var.ty().innermost().as_struct().is_none() => {
                let bound = self.visit(binding, before);
                self.visit(then, bound);
                parts.push(otherwise);
            }
            StmtKind::Block(stmts) => _ = stmts.iter().fold(before, |in_force, &next| self.visit(next, in_force)),
            StmtKind::Declare(var, Some(_)) if !var.is(VarFlags::TEMPORARY) => return self.add(stmt, before),
            StmtKind::Guard(_, guard) => {
                self.visit(guard, before);
                return self.add(stmt, before);
            }
            StmtKind::Label(label) => _ = self.labels.insert(label, before),
            StmtKind::Goto(label) => self.jumps.push((stmt.span, label, before)),
            StmtKind::Switch(switch) => {
                let targets = switch.cases.iter().map(|case| case.label).chain([switch.default]);
                self.jumps.extend(targets.map(|label| (stmt.span, label, before)));
                parts.push(switch.body);
            }
            StmtKind::If(_, then, otherwise) => parts.extend([then].into_iter().chain(otherwise)),
            StmtKind::Loop(repeat) => parts.push(repeat.body),
            StmtKind::Try(body, catches) => parts.extend(catches.iter().map(|catch| catch.body).chain([body])),
            StmtKind::Finally(body, cleanup) => parts.extend([body, cleanup]),
            _ => {}
        }
        parts.into_iter().for_each(|part| _ = self.visit(part, before));
        before
    }

    fn add(&mut self, stmt: Stmt, before: InForce) -> InForce {
        self.entries.push((stmt, before));
        Some(self.entries.len() - 1)
    }

    fn skipped(&self, from: InForce, label: Label) -> Option<Stmt> {
        let wanted = (*self.labels.get(&label)?)?;
        let mut in_force = std::iter::successors(from, |&index| self.entries[index].1);
        (in_force.find(|&index| index <= wanted) != Some(wanted)).then(|| self.entries[wanted].0)
    }
}

impl Sema {
    pub(super) fn check_skipped_declarations(&mut self, body: Stmt) -> Checked<()> {
        let mut survey = Survey::default();
        survey.visit(body, None);
        let Some((span, skipped)) =
            survey.jumps.iter().find_map(|&(span, label, from)| Some((span, survey.skipped(from, label)?)))
        else {
            return Ok(());
        };
        Err(self.report_lazily(move || {
            let what = if let StmtKind::Declare(var, _) = skipped.kind {
                format!("the declaration of `{}`", var.name)
            } else {
                "a scope guard".to_owned()
            };
            Diagnostic::error(span, "skipped-declaration", format!("this jumps past {what}"))
                .with_note(skipped.span, "it is here")
        }))
    }
}

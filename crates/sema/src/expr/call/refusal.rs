//! Saying why each candidate of a call does not take its arguments.

use super::rank::assign;
use crate::prelude::*;
use crate::report::Notes;
use crate::template::TemplateCall;

/// How many candidates an error lists.
const LISTED: usize = 6;
/// How many templates deep a false constraint is followed.
const DEEPEST_CAUSE: usize = 4;

impl Sema {
    /// Nothing for a speculation, whose error is seldom seen.
    pub(super) fn refusals(&mut self, symbol: Symbol, call: TemplateCall<'_>) -> Notes {
        let mut notes = Notes::new();
        if self.is_speculating() {
            return notes;
        }
        let mark = self.pending.len();
        for member in self.overloads(symbol).unwrap_or_default().into_iter().take(LISTED) {
            match member {
                Symbol::Func(func) if func.ty.get().is_some() => notes.push(self.function_refusal(func, call)),
                Symbol::Template(template) => notes.extend(self.template_refusal(template, call)),
                _ => {}
            }
        }
        self.pending.truncate(mark);
        notes
    }

    fn function_refusal(&mut self, func: Func, call: TemplateCall<'_>) -> (Span, String) {
        let signature = func.signature();
        let this = call.this.filter(|_| func.this_aggregate().is_some() && func.kind != FuncKind::Constructor);
        let reason = match assign(signature, call.arguments) {
            None => Some("the arguments do not line up with its parameters".into()),
            Some(_)
                if let Some(this) = this
                    && self.match_this(signature, this.ty.base().qualifiers) == Match::None =>
            {
                Some(match this.ty.base().qualifiers.is_empty() {
                    true => format!("it cannot be called on a `{}`", this.ty),
                    false => format!("it is not marked with the qualifiers of `{}`", this.ty),
                })
            }
            Some(assignment) => {
                let inout = self.inout_of_call(signature, None, &assignment).unwrap_or(Qualifiers::MUTABLE);
                let count = signature.params.len() - usize::from(signature.variadic == Variadic::Typesafe);
                signature.params.iter().zip(&assignment.fixed).take(count).find_map(|(param, &given)| match given {
                    None => param.default.is_none().then(|| {
                        format!(
                            "nothing is given for `{}{}`",
                            param.ty,
                            param.name.map(|name| format!(" {name}")).unwrap_or_default()
                        )
                    }),
                    Some(given) if self.match_argument(call.scope, param, inout, given) != Match::None => None,
                    Some(given) if param.is_reference() && !given.is_lvalue() => {
                        Some(format!("`{given}` is not an lvalue"))
                    }
                    Some(given) if given.ty == param.ty => Some(format!("`{given}` cannot be copied")),
                    Some(given) => Some(format!("`{given}` is of type `{}`, not `{}`", given.ty, param.ty)),
                })
            }
        };
        let ty = func.ty.get().expect("it has a signature");
        (
            func.span,
            reason.map_or_else(|| format!("this one is `{ty}`"), |reason| format!("this one is `{ty}`, and {reason}")),
        )
    }

    fn template_refusal(&mut self, template: Template, call: TemplateCall<'_>) -> Notes {
        let Some(&function) = self.eponymous_functions(template).first() else {
            return vec![(template.span, "this template does not accept them".into())];
        };
        let (deduced, mut notes) = self.explaining(template, |sema| sema.deduce_function(template, function, call));
        if let Some(Some((.., func))) = deduced {
            let is_sound = self.attempt(|sema| sema.declared_signature(func)).is_some();
            match self.errors_of(|sema| sema.declared_signature(func)).pop().filter(|_| !is_sound) {
                Some(error) => notes.extend([
                    (template.span, "this template's instance has an error:".into()),
                    (error.span, error.message.to_string()),
                ]),
                None => notes.extend(is_sound.then(|| self.function_refusal(func, call))),
            }
        } else if notes.is_empty() {
            notes.push((template.span, "the parameters of this template cannot be deduced from them".into()));
            let (sources, params) = (self.m.sources, self.template_state(template).syntax.params);
            let is_misspelt = |error: &Diagnostic| {
                error.name == "undefined-name"
                    && function.signature.params.iter().any(|param| param.ty.is_some_and(|ty| ty.span == error.span))
                    && params.iter().all(|param| param.name.as_str() != sources.text(error.span))
            };
            let cause =
                self.errors_of(|sema| sema.deduce_function(template, function, call)).into_iter().find(is_misspelt);
            notes.extend(cause.map(|error| (error.span, format!("and {}", error.message))));
        }
        notes
    }

    /// Tries something that involves `template`, and gives what its constraint has to say.
    pub(crate) fn explaining<T>(
        &mut self,
        template: Template,
        run: impl FnOnce(&mut Self) -> Checked<T>,
    ) -> (Option<T>, Notes) {
        let outer = self.log.questioned.replace((template, Notes::new()));
        let value = self.attempt(run);
        (value, std::mem::replace(&mut self.log.questioned, outer).map(|it| it.1).unwrap_or_default())
    }

    /// Names the first clause that fails, and the error in the caller's own code, such as a lambda, that made it fail.
    pub(crate) fn explain_constraint(&mut self, scope: Scope, site: Span, clause: &'static ast::Expr) -> Notes {
        if let ast::ExprKind::Binary(ast::BinaryOp::AndAnd, left, right) = clause.without_parens().kind {
            let holds = self.attempt(|sema| sema.evaluate_bool(scope, left)) == Some(true);
            return self.explain_constraint(scope, site, if holds { right } else { left });
        }
        let sources = self.m.sources;
        let text = sources.text(clause.span).split_whitespace().collect::<Vec<_>>().join(" ");
        let is_callers = |error: &Diagnostic| {
            sources.source(error.span).map(|it| it.span()) == sources.source(site).map(|it| it.span())
        };
        let cause = self.errors_of(|sema| sema.evaluate_bool(scope, clause)).into_iter().rfind(is_callers);
        let cause = cause.map(|error| (error.span, format!("because of this: {}", error.message)));
        let mut notes = vec![(clause.span, format!("this one's constraint needs `{text}`"))];
        match cause {
            Some(cause) => notes.push(cause),
            None => self.follow_condition(scope, clause, &mut notes),
        }
        notes
    }

    /// Goes from a false `isSomething!T` into its definition, down to the test that fails and that test's error.
    fn follow_condition(&mut self, scope: Scope, clause: &'static ast::Expr, notes: &mut Notes) {
        match clause.without_parens().kind {
            _ if notes.len() > DEEPEST_CAUSE => {}
            ast::ExprKind::Binary(ast::BinaryOp::AndAnd, left, right) => {
                let holds = self.attempt(|sema| sema.evaluate_bool(scope, left)) == Some(true);
                self.follow_condition(scope, if holds { right } else { left }, notes);
            }
            ast::ExprKind::Ident(ast::Ident { args: Some(_), .. }) => {
                if let Some(Operand::Symbol(Symbol::Var(var))) = self.attempt(|sema| sema.check_operand(scope, clause))
                    && let Some(Symbol::Instance(instance)) = var.parent
                {
                    notes.push((instance.template.span, format!("`{}` is false", Symbol::from(instance))));
                    if let Some(state) = self.var_state(var)
                        && let VarSyntax::Declared(&ast::Variable {
                            init: Some(ast::Initializer::Expr(definition)),
                            ..
                        }) = state.syntax
                    {
                        self.follow_condition(state.origin.scope, definition, notes);
                    }
                }
            }
            _ => {
                let cause = self.errors_of(|sema| sema.evaluate_bool(scope, clause)).pop();
                notes.extend(cause.map(|error| (error.span, format!("because {}", error.message))));
            }
        }
    }
}

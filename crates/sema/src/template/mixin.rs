//! Template mixins.

use super::instantiate::values_of;
use crate::prelude::*;
use crate::scope::TemplateArguments;

/// A lookup passes through every enclosing mixin, so they may nest less deeply than instances.
const MAX_MIXIN_DEPTH: usize = 500;

impl Sema {
    /// Declares the members of a template in the scope of `origin`, which is also where they look names up.
    pub(crate) fn mix_in(
        &mut self,
        origin: Origin,
        span: Span,
        syntax: &'static ast::TemplateMixin,
    ) -> Checked<Instance> {
        let Origin { scope, attrs } = origin;
        let is_mixin = |outer: &Symbol| matches!(outer, Symbol::Instance(instance) if instance.is_mixin);
        if std::iter::once(scope.owner).chain(scope.owner.ancestors()).filter(is_mixin).nth(MAX_MIXIN_DEPTH).is_some() {
            return Err(self.exceed_limit(span, format!("mixins nest more than {MAX_MIXIN_DEPTH} deep here")));
        }
        let (template, bound) = self.choose_mixin(scope, span, syntax.template)?;
        let template_syntax = self.template_state(template).syntax;
        let home = scope.home();
        let name = syntax.name.unwrap_or_else(|| {
            let stem = self.name("__mixin");
            let earlier =
                if home.owner.as_func().is_some() { self.count_name(home.owner, stem).into() } else { names_in(home) };
            self.name(&format!("{stem}{}", earlier + 1))
        });
        // A member of an instance takes that instance's arguments along.
        let around = match template.parent {
            Some(Symbol::Instance(outer)) if !outer.is_mixin => {
                scope.child(self.m, self.instance_state(outer).arguments.kind)
            }
            _ => scope,
        };
        let arguments = around.child(
            self.m,
            ScopeKind::Arguments(self.m.alloc(TemplateArguments {
                params: template_syntax.params,
                values: values_of(bound),
                wholes: Cell::default(),
            })),
        );
        let identity = self.identity_of(bound);
        let head = self.new_head(scope, attrs, name, span);
        let mixin = self.new_instance(head, span, template, self.m.slice(&identity), arguments, 0);
        let members = arguments.enter_mixin(self.m, mixin);
        self.instance_state(mixin).scope.set(Some(members));
        self.enter(scope, mixin.into());
        let mark = self.log.mark();
        self.declare_members(members, attrs, template_syntax.members);
        home.table.borrow_mut().extra().mixins.push(mixin.into());
        if home.parent().is_none() {
            self.module_state(scope.module).imported_names.borrow_mut().clear();
        }

        let expanded = self.nested(span, |sema| sema.expand_all(members));
        if self.log.mark() > mark && scope.owner.as_func().is_some() && !self.is_speculating() {
            // In a function, nothing else would report the mistakes of its other members.
            let _ = self.define_items(scope, &self.items_of(members), &mut Vec::new());
        }
        expanded?;
        Ok(mixin)
    }

    fn choose_mixin(&mut self, scope: Scope, span: Span, written: &'static ast::Type) -> Checked<(Template, Scope)> {
        let (symbol, arguments) = match written.kind {
            ast::TypeKind::Named(root, [prefix @ .., ast::Segment::Ident(last)]) => (
                self.resolve_template_name(scope, span, root, prefix, last.name)?,
                self.resolve_entities(scope, last.args.unwrap_or_default())?,
            ),
            _ => match self.resolve_operand(scope, ast::TypeOrExpr::Type(written))?.callable() {
                Some(callable) => (callable.symbol, Vec::new()),
                None => fail!(self, span, "not-a-template", "`{written}` is not a template"),
            },
        };
        let templates = self.templates_of(span, symbol)?;
        let mut matches = Vec::new();
        for &template in &templates {
            if let Some((level, bound)) = self.match_explicit(scope, span, template, &arguments)?
                && self.constraint_holds(span, template, bound, 0)?
            {
                matches.push((level, template, bound));
            }
        }
        let best = matches.iter().map(|found| found.0).max();
        matches.retain(|found| Some(found.0) == best);
        match self.most_specialized(span, &matches.iter().map(|found| found.1).collect::<Vec<_>>())? {
            Some(index) => Ok((matches[index].1, matches[index].2)),
            None => Err(self.no_template_matches(scope, span, symbol, &templates, &arguments)),
        }
    }
}

/// What ldc2 counts to number an unnamed mixin: the names in the scope, with each package that it imports from.
fn names_in(scope: Scope) -> usize {
    let table = scope.table.borrow();
    let imports = table.extra.iter().flat_map(|extra| &extra.imports);
    let omitted = scope.members().map_or(0, |members| members.omitted_unittests.get() as usize);
    table.len() + omitted + imports.map(|import| import.root).collect::<FxHashSet<_>>().len()
}

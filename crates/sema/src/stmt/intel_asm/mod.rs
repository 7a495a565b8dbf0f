//! DMD's style of inline assembly, resolved and respelled in the Intel syntax that assemblers take.

mod operand;

use std::fmt::Write;

use ast::{AsmInstruction, AsmToken, AsmTokenKind};
use operand::{Anchor, Cursor, Term};

use super::body_of;
use crate::prelude::*;

const MOST_OPERANDS: usize = 4;

/// Instructions that use these without naming them are too many to list.
const ALWAYS_CLOBBERED: [&str; 6] = ["rax", "rbx", "rcx", "rdx", "rsi", "rdi"];
const CLOBBERED_BY_CALLS: [&str; 4] = ["r8", "r9", "r10", "r11"];
const NUMBERED_REGISTERS: [&str; 8] = ["r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15"];

/// The instructions whose memory operand has one size, whatever variable stands for it.
const OF_FIXED_SIZE: [&str; 20] = [
    "lea",
    "fldcw",
    "fstcw",
    "fnstcw",
    "fstsw",
    "fnstsw",
    "ldmxcsr",
    "stmxcsr",
    "fxsave",
    "fxrstor",
    "fsave",
    "fnsave",
    "frstor",
    "fldenv",
    "fstenv",
    "fnstenv",
    "fbld",
    "fbstp",
    "cmpxchg8b",
    "cmpxchg16b",
];
/// The starts of those in which a register operand does not say how large the memory operand is.
const OF_MIXED_SIZES: [&str; 14] =
    ["movzx", "movsx", "cvtsi2", "vcvtsi2", "crc32", "shl", "shr", "sal", "sar", "rol", "ror", "rcl", "rcr", "vcvtpd2"];

/// One `asm` statement, as it is translated.
struct Draft {
    scope: Scope,
    /// Sets its labels apart from those of the function's other statements.
    number: u32,
    text: String,
    operands: Vec<AsmOperand>,
    clobbers: Vec<&'static str>,
    /// The labels that it defines.
    labels: Vec<Name>,
    /// The D labels that it jumps to.
    exits: Vec<(Name, Span)>,
    /// What must run before it.
    setup: Vec<Stmt>,
}

impl Draft {
    fn is_naked(&self) -> bool {
        body_of(self.scope).is_naked.get()
    }

    /// A name that no other function's labels have.
    fn label(&self, name: impl std::fmt::Display) -> String {
        format!(".Lasm{}_{name}", body_of(self.scope).func.id)
    }

    fn line(&mut self, text: impl std::fmt::Display) {
        let _ = writeln!(self.text, "{text}");
    }

    /// Gives the operand's number.
    fn add_operand(&mut self, constraint: &'static str, value: Expr) -> usize {
        let is_same = |known: &AsmOperand| known.constraint == constraint && known.value.is_same_constant(value);
        self.operands.iter().position(is_same).unwrap_or_else(|| {
            self.operands.push(AsmOperand { name: None, constraint, value });
            self.operands.len() - 1
        })
    }

    fn note_register(&mut self, register: &str) {
        let whole = register.trim_end_matches(['b', 'w', 'd']);
        self.clobbers.extend(NUMBERED_REGISTERS.iter().find(|&&known| known == whole));
    }
}

impl Sema {
    pub(super) fn check_intel_asm(
        &mut self,
        scope: Scope,
        span: Span,
        instructions: &'static [AsmInstruction],
    ) -> Checked<Stmt> {
        if !self.m.options.target.triple.starts_with("x86_64") {
            fail!(self, span, "unsupported", "this style of inline assembly is supported on x86-64 alone");
        }
        let label_of = |instruction: &AsmInstruction| {
            if let AsmInstruction::Label(_, name) = *instruction { Some(name) } else { None }
        };
        let (text, operands, exits, setup) = Default::default();
        let labels = instructions.iter().filter_map(label_of).collect();
        let mut draft = Draft {
            scope,
            number: body_of(scope).new_label().0,
            text,
            operands,
            clobbers: ALWAYS_CLOBBERED.into(),
            labels,
            exits,
            setup,
        };
        let (mut outcome, mut lines) = (Ok(()), 0);
        for instruction in instructions {
            outcome = outcome.and(match *instruction {
                AsmInstruction::Label(_, name) => {
                    draft.line(format_args!("{}:", draft.label(name)));
                    lines += 1;
                    Ok(())
                }
                AsmInstruction::Intel(tokens) => {
                    // The assembler counts lines from the statement's, so blank ones keep its errors in place.
                    let line = |span: Span| self.m.sources.location(span).line as usize;
                    let behind = line(tokens[0].span).saturating_sub(line(span) + lines);
                    draft.text.extend(std::iter::repeat_n('\n', behind));
                    let start = draft.text.len();
                    let result = self.intel_instruction(&mut draft, tokens);
                    lines += behind + draft.text[start..].matches('\n').count();
                    result
                }
                AsmInstruction::Gcc(other) => {
                    Err(error!(self, other.span, "bad-asm", "one `asm` cannot mix the two styles"))
                }
            });
        }
        outcome?;
        let after = self.leave_for_labels(&mut draft, span);
        draft.clobbers.sort_unstable();
        draft.clobbers.dedup();
        let (template, is_naked) = (self.m.text(&draft.text), draft.is_naked());
        let checked = Asm::Intel {
            template,
            operands: self.m.slice(&draft.operands),
            clobbers: self.m.slice(&draft.clobbers),
            is_naked,
        };
        draft.setup.push(self.m.stmt(span, StmtKind::Asm(self.m.alloc(checked))));
        draft.setup.extend(after);
        Ok(self.block(span, &draft.setup))
    }

    /// A jump to a D label notes its number and ends the assembly. Gives the statements that then go there.
    fn leave_for_labels(&mut self, draft: &mut Draft, span: Span) -> Vec<Stmt> {
        if draft.exits.is_empty() {
            return Vec::new();
        }
        let chosen = self.hold(draft.scope, self.int_expr(span, self.m.int(), 0), Storage::empty(), &mut draft.setup);
        let (operand, end) = (draft.add_operand("m", chosen), draft.label(format_args!("{}end", draft.number)));
        let mut jumps = Vec::new();
        for (number, (name, place)) in (1..).zip(std::mem::take(&mut draft.exits)) {
            let label = draft.label(format_args!("{}to_{name}", draft.number));
            draft.line(format_args!("jmp {end}\n{label}:\nmov dword ptr ${{{operand}}}, {number}"));
            let is_chosen = ExprKind::Compare(Comparison::Equal, chosen, self.int_expr(span, chosen.ty, number));
            let jump = self.goto_named(draft.scope, place, name);
            jumps.push(self.m.stmt(span, StmtKind::If(self.m.expr(span, self.m.bool(), is_chosen), jump, None)));
        }
        draft.line(format_args!("{end}:"));
        jumps
    }

    fn intel_instruction(&mut self, draft: &mut Draft, tokens: &'static [AsmToken]) -> Checked<()> {
        let span = tokens[0].span;
        let AsmTokenKind::Word(mnemonic) = tokens[0].kind else {
            fail!(self, span, "bad-asm", "expected an instruction")
        };
        let (mnemonic, mut cursor) = (mnemonic.as_str(), Cursor::new(&tokens[1..], span));
        if let Some(size) =
            ["db", "ds", "dw", "di", "dl", "dq", "df", "dd", "de"].into_iter().position(|it| it == mnemonic)
        {
            return self.raw_data(draft, &mut cursor, [1, 2, 2, 4, 8, 8, 4, 8, 10][size], size >= 6);
        }
        if mnemonic.contains(|it: char| it.is_ascii_uppercase()) {
            fail!(self, span, "bad-asm", "`{mnemonic}` is no instruction; they are written in lower case");
        }
        let mut terms = Vec::new();
        while cursor.has_more(self, terms.is_empty())? {
            terms.push(self.asm_operand(draft, &mut cursor)?);
        }
        match (mnemonic, &terms[..]) {
            _ if terms.len() > MOST_OPERANDS => fail!(self, span, "bad-asm", "`{mnemonic}` has too many operands"),
            ("naked", []) => body_of(draft.scope).is_naked.set(true),
            ("even", []) => draft.line(".balign 2"),
            ("align", [term]) => match term.as_number().filter(|&bytes| bytes > 0 && bytes.count_ones() == 1) {
                Some(bytes) => draft.line(format_args!(".balign {bytes}")),
                None => fail!(self, span, "bad-asm", "`align` needs a power of two"),
            },
            _ => {
                if matches!(mnemonic, "call" | "syscall") {
                    draft.clobbers.extend(CLOBBERED_BY_CALLS);
                }
                let next = draft.label(format_args!("{}after{}", draft.number, draft.text.len()));
                let operands =
                    terms.iter().map(|term| self.spell_operand(draft, span, (mnemonic, &terms), term, &next));
                let operands = operands.collect::<Checked<Vec<_>>>()?;
                draft.line(format_args!("{mnemonic} {}", operands.join(", ")));
                if terms.iter().any(|term| matches!(term.anchor, Some(Anchor::NextInstruction))) {
                    draft.line(format_args!("{next}:"));
                }
            }
        }
        Ok(())
    }

    /// `db` and its kin, whose items have `size` bytes each.
    fn raw_data(&mut self, draft: &mut Draft, cursor: &mut Cursor, size: usize, is_floating: bool) -> Checked<()> {
        let mut items: Vec<u128> = Vec::new();
        while cursor.has_more(self, items.is_empty())? {
            if let Some(text) = cursor.take_string() {
                items.extend(text.iter().map(|&byte| u128::from(byte)));
                continue;
            }
            let term = self.asm_operand(draft, cursor)?;
            items.push(match (term.float.filter(|_| is_floating), term.as_number(), size) {
                (Some(value), _, 4) => value.to_f32().to_bits().into(),
                (Some(value), _, 8) => value.to_f64().to_bits().into(),
                (Some(value), ..) => value.to_bits(),
                (None, Some(value), _) => value as u128,
                (None, None, _) => fail!(self, cursor.span(), "bad-asm", "raw data must be constant"),
            });
        }
        let bytes = items.into_iter().flat_map(|item| item.to_le_bytes().into_iter().take(size));
        draft.line(format_args!(".byte {}", bytes.map(|byte| byte.to_string()).collect::<Vec<_>>().join(", ")));
        Ok(())
    }

    /// `next` is the label after the instruction.
    fn spell_operand(
        &mut self,
        draft: &mut Draft,
        span: Span,
        instruction: (&str, &[Term]),
        term: &Term,
        next: &str,
    ) -> Checked<String> {
        term.registers.iter().for_each(|(register, _)| draft.note_register(register));
        if let Some(register) = term.as_register() {
            return Ok(register.to_owned());
        }
        if let Some(value) = term.as_number() {
            return Ok(value.to_string());
        }
        if term.float.is_some() || term.registers.len() > if term.is_bracketed { 2 } else { 0 } {
            fail!(self, span, "bad-asm", "this is not an operand that an instruction can have");
        }
        let is_jump = ["j", "call", "loop", "xbegin"].iter().any(|start| instruction.0.starts_with(start));
        let symbol = |draft: &mut Draft, address| format!("${{{}:c}}", draft.add_operand("s", address));
        let (mut size, mut variable, mut name) = (term.size, String::new(), None);
        match term.anchor {
            None => {}
            Some(Anchor::NextInstruction) => name = Some(next.to_owned()),
            Some(Anchor::Label(label)) => name = Some(self.asm_label(draft, span, label, is_jump)?),
            Some(Anchor::Function(address)) => name = Some(symbol(draft, address)),
            Some(Anchor::Variable(place)) => {
                size = size.or(self
                    .size_and_alignment(span, place.ty)
                    .map(|(bytes, _)| Some(if place.ty.is(Basic::Real) { 10 } else { bytes }))?);
                if !draft.is_naked() {
                    variable = format!("${{{}}}", draft.add_operand("m", place));
                } else if matches!(place.kind, ExprKind::Var(var) if var.kind == VarKind::Global && !var.is_thread_local())
                {
                    name = Some(symbol(draft, self.m.expr(span, self.m.void_pointer(), ExprKind::AddressOf(place))));
                } else {
                    fail!(self, span, "bad-asm", "a `naked` function has no frame, so it cannot name `{place}`");
                }
            }
        }
        if is_jump && term.segment.is_some() && !term.is_bracketed {
            fail!(self, span, "bad-asm", "the target of a jump cannot have a segment");
        }
        let is_code = !matches!(term.anchor, Some(Anchor::Variable(_)));
        if let Some(target) = name.as_ref().filter(|_| is_jump && is_code && !term.is_bracketed) {
            return Ok(if term.offset == 0 { target.clone() } else { format!("{target}{:+}", term.offset) });
        }
        // `x[RBP]` is only `x`.
        let registers =
            term.registers.iter().filter(|(register, _)| variable.is_empty() || !matches!(&**register, "rbp" | "ebp"));
        let mut parts: Vec<_> = registers
            .map(|(register, scale)| if *scale == 1 { register.clone() } else { format!("{register}*{scale}") })
            .collect();
        parts.extend(name.map(|name| if parts.is_empty() { format!("rip + {name}") } else { name }));
        let inside = match (parts.join(" + "), term.offset) {
            (parts, 0) if parts.is_empty() && !variable.is_empty() => String::new(),
            (parts, offset) if parts.is_empty() => format!("[{offset}]"),
            (parts, offset) => format!("[{parts}{offset:+}]"),
        };
        let segment = term.segment.as_ref().map(|segment| format!("{segment}:")).unwrap_or_default();
        Ok(format!("{}{segment}{variable}{inside}", size_prefix(instruction, size)))
    }

    /// Outside a `naked` function, a label that the statement does not define is a D label.
    fn asm_label(&mut self, draft: &mut Draft, span: Span, name: Name, is_jump: bool) -> Checked<String> {
        if draft.labels.contains(&name) || draft.is_naked() {
            return Ok(draft.label(name));
        }
        if !is_jump {
            return Err(self.undefined_name(span, name));
        }
        if draft.exits.iter().all(|&(known, _)| known != name) {
            draft.exits.push((name, span));
        }
        Ok(draft.label(format_args!("{}to_{name}", draft.number)))
    }
}

/// Says how large a memory operand is, where the instruction and its registers leave that open.
fn size_prefix((mnemonic, terms): (&str, &[Term]), size: Option<u64>) -> &'static str {
    let is_mixed = OF_MIXED_SIZES.iter().any(|start| mnemonic.starts_with(start));
    let is_fixed =
        OF_FIXED_SIZE.contains(&mnemonic) || mnemonic.starts_with("prefetch") || mnemonic.starts_with("clflush");
    match size.filter(|_| !is_fixed && (is_mixed || terms.iter().all(|term| term.as_register().is_none()))) {
        Some(1) => "byte ptr ",
        Some(2) => "word ptr ",
        Some(4) => "dword ptr ",
        Some(8) => "qword ptr ",
        Some(10) => "tbyte ptr ",
        Some(16) => "xmmword ptr ",
        Some(32) => "ymmword ptr ",
        _ => "",
    }
}

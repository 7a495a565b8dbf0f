//! Inline assembly: Intel syntax is kept as tokens, GCC syntax is parsed.

use super::attribute::Position;
use super::cursor::{Cursor, List};
use crate::ast::{Asm, AsmInstruction, AsmOperand, AsmToken, AsmTokenKind, Expr, GccAsm, StmtKind};
use crate::lexer::Parsed;
use crate::token::Tok;

impl Cursor<'_> {
    /// After `asm`.
    pub fn parse_asm(&mut self) -> Parsed<StmtKind> {
        let storage = self.parse_attributes(Position::AfterParameters)?.storage;
        self.expect(Tok::LeftBrace)?;
        let mut instructions = List::new();
        while !self.eat(Tok::RightBrace) {
            let span = self.token.span;
            if let Some(label) = self.eat_name_before(Tok::Colon) {
                instructions.push(AsmInstruction::Label(span, label));
            } else if matches!(self.kind(), Tok::Literal | Tok::LeftParen | Tok::Mixin) {
                instructions.push(self.parse_gcc_instruction()?);
            } else if !self.eat(Tok::Semicolon) {
                instructions.push(self.parse_intel_instruction()?);
            }
        }
        Ok(StmtKind::Asm(self.alloc(Asm { storage, instructions: self.alloc_slice(&instructions) })))
    }

    fn parse_intel_instruction(&mut self) -> Parsed<AsmInstruction> {
        let mut tokens = List::new();
        while !self.eat(Tok::Semicolon) {
            let span = self.token.span;
            let kind = match (self.kind(), self.token.name) {
                (Tok::End | Tok::Invalid | Tok::RightBrace, _) => return self.expected("`;`"),
                (Tok::Literal, _) => AsmTokenKind::Literal(
                    self.alloc(Expr { span, kind: self.lexer.literals[self.token.literal as usize] }),
                ),
                (_, Some(word)) => AsmTokenKind::Word(word),
                (mark, None) => AsmTokenKind::Punctuation(mark.spelling()),
            };
            tokens.push(AsmToken { span, kind });
            self.advance();
        }
        Ok(AsmInstruction::Intel(self.alloc_slice(&tokens)))
    }

    fn parse_gcc_instruction(&mut self) -> Parsed<AsmInstruction> {
        let template = self.parse_expr_ref()?;
        let outputs = self.parse_asm_section(Self::parse_asm_operand)?;
        let inputs = self.parse_asm_section(Self::parse_asm_operand)?;
        let clobbers = self.parse_asm_section(Self::parse_primary)?;
        let labels = self.parse_asm_section(Self::expect_name)?;
        let span = self.span_from(template.span.start);
        if !self.at(Tok::RightBrace) {
            self.expect(Tok::Semicolon)?;
        }
        Ok(AsmInstruction::Gcc(self.alloc(GccAsm { span, template, outputs, inputs, clobbers, labels })))
    }

    fn parse_asm_section<T: Copy>(&mut self, parse: fn(&mut Self) -> Parsed<T>) -> Parsed<&'static [T]> {
        let mut items = List::new();
        if self.eat(Tok::Colon) {
            while !matches!(self.kind(), Tok::Colon | Tok::Semicolon | Tok::RightBrace) {
                items.push(parse(self)?);
                if !self.eat(Tok::Comma) {
                    break;
                }
            }
        }
        Ok(self.alloc_slice(&items))
    }

    fn parse_asm_operand(&mut self) -> Parsed<AsmOperand> {
        let name = self.after(Tok::LeftBracket, |p| {
            let name = p.expect_name()?;
            p.expect(Tok::RightBracket).map(|()| name)
        })?;
        let constraint = self.parse_primary().map(|expr| self.alloc(expr))?;
        // Older code leaves out the parentheses.
        let value =
            if self.at(Tok::LeftParen) { self.in_parens(Self::parse_assign_ref) } else { self.parse_assign_ref() }?;
        Ok(AsmOperand { name, constraint, value })
    }
}

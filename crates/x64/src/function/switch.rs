//! `switch`: a binary search, down to jump tables where the cases are dense.

use martite_machine::{BlockId, Value, ValueKind};

use super::Compiler;
use crate::encode::{Arithmetic, Condition, Label, Operand, RAX, RCX, Sign, Width};

/// Up to this many cases are tested one by one.
const FEW_CASES: usize = 4;
/// A table may have this many entries for each case.
const SPARSEST_TABLE: u64 = 6;

impl Compiler<'_> {
    pub(super) fn switch(&mut self, value: Value, cases: &[(Value, BlockId)], default: BlockId) {
        let case = |&(case, target): &(Value, BlockId)| match self.function.kind_of(case) {
            ValueKind::Constant([bits, _]) => (bits, Label(target.0)),
            _ => unreachable!("cases are constants"),
        };
        let mut cases: Vec<_> = cases.iter().map(case).collect();
        cases.sort_unstable_by_key(|&(bits, _)| bits);
        self.extend_to(RAX, value, Sign::Unsigned);
        self.search(&cases, Label(default.0));
    }

    fn operate_with(&mut self, op: Arithmetic, bits: u64) {
        match i32::try_from(bits as i64) {
            Ok(immediate) => self.asm.arithmetic_immediate(op, Width::Quad, RAX, immediate),
            Err(_) => {
                self.asm.load_immediate(RCX, bits);
                self.asm.arithmetic(op, Width::Quad, RAX, RCX);
            }
        }
    }

    /// The value is in RAX.
    fn search(&mut self, cases: &[(u64, Label)], default: Label) {
        if cases.len() <= FEW_CASES {
            for &(bits, target) in cases {
                self.operate_with(Arithmetic::Compare, bits);
                self.asm.jump_if(Condition::EQUAL, target);
            }
            return self.asm.jump(default);
        }
        let (first, span) = (cases[0].0, cases[cases.len() - 1].0 - cases[0].0);
        if span >= SPARSEST_TABLE * cases.len() as u64 {
            let ((lower, upper), in_upper) = (cases.split_at(cases.len() / 2), self.asm.label());
            self.operate_with(Arithmetic::Compare, upper[0].0);
            self.asm.jump_if(Condition::BELOW.not(), in_upper);
            self.search(lower, default);
            self.asm.bind(in_upper);
            return self.search(upper, default);
        }
        let (table, mut targets) = (self.asm.label(), vec![default; span as usize + 1]);
        cases.iter().for_each(|&(bits, target)| targets[(bits - first) as usize] = target);
        self.jump_tables.push((table, targets));
        self.operate_with(Arithmetic::Subtract, first);
        self.operate_with(Arithmetic::Compare, span);
        self.asm.jump_if(Condition::ABOVE, default);
        self.asm.load_address(RCX, Operand::At(table));
        self.asm.load(Width::Double, Sign::Signed, RAX, Operand::Indexed(RCX, RAX, 2));
        self.asm.arithmetic(Arithmetic::Add, Width::Quad, RAX, RCX);
        self.asm.jump_through(RAX);
    }
}

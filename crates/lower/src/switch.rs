//! `switch`, on integers and on strings.

use std::collections::BTreeMap;

use martite_ir::{BlockId, Form, Op, Terminator, Value};
use martite_model::{BinaryOp, Checked, Comparison, Expr, ExprKind, Switch};

use crate::builder::{Elements, Lowerer, element_of, form_of};

/// A longer range of cases is tested with two comparisons.
const LONGEST_LISTED_RANGE: u64 = 256;

#[derive(Clone, Copy)]
struct StringCase {
    text: Expr,
    bytes: &'static [u8],
    block: BlockId,
}

impl Lowerer<'_> {
    pub(crate) fn switch_statement(&mut self, switch: &Switch) -> Checked<()> {
        let done = self.announce_label(switch.break_label);
        let default = self.label_block(switch.default);
        let value = self.full_expression(|cx| cx.value(switch.value))?;
        if switch.value.ty.is_slice() {
            self.dispatch_string(switch, value, default)?;
        } else {
            self.dispatch_integer(switch, value, default)?;
        }
        self.scoped_statement(switch.body)?;
        self.fall_into(done);
        Ok(())
    }

    fn jump_if(&mut self, condition: Value, if_true: BlockId) {
        let if_false = self.new_block();
        self.end_block(Terminator::Branch { condition, if_true, if_false }, if_false);
    }

    fn dispatch_integer(&mut self, switch: &Switch, value: Value, default: BlockId) -> Checked<()> {
        let form = self.form(value);
        let wrap = |bits| if let Form::Number(basic) = form { basic.wrap(bits) } else { bits };
        let mut cases = Vec::with_capacity(switch.cases.len());
        for case in switch.cases {
            let block = self.label_block(case.label);
            let Some(first) = case.value.as_int() else {
                let candidate = self.full_expression(|cx| cx.value(case.value))?;
                let candidate = self.convert(candidate, form);
                let is_match = self.compare(Comparison::Equal, value, candidate);
                self.jump_if(is_match, block);
                continue;
            };
            let last = case.last.unwrap_or(first);
            if last.wrapping_sub(first) <= LONGEST_LISTED_RANGE {
                cases.extend((0..=last.wrapping_sub(first)).map(|step| (wrap(first.wrapping_add(step)), block)));
            } else {
                let (first, last) = (self.int(form, wrap(first)), self.int(form, wrap(last)));
                let from_first = self.compare(Comparison::GreaterOrEqual, value, first);
                let to_last = self.compare(Comparison::LessOrEqual, value, last);
                let is_match = self.binary(BinaryOp::And, from_first, to_last);
                self.jump_if(is_match, block);
            }
        }
        self.terminate(Terminator::Switch { value, cases: cases.into(), default });
        Ok(())
    }

    /// Picks by length, then by single characters, until one candidate is left to compare.
    fn dispatch_string(&mut self, switch: &Switch, value: Value, default: BlockId) -> Checked<()> {
        let character = element_of(switch.value.ty);
        let (form, width) = (form_of(character), self.checker.size_of(character)? as usize);
        let subject = self.split_slice(value);
        let mut cases = Vec::with_capacity(switch.cases.len());
        for case in switch.cases {
            let bytes = match case.value.kind {
                ExprKind::String(text) => text.bytes,
                ExprKind::Null => &[],
                _ => return Err(self.unsupported("a string `case` that is not a literal")),
            };
            cases.push(StringCase { text: case.value, bytes, block: self.label_block(case.label) });
        }
        let mut pending = self.split_cases(subject.length, &cases, default, |bytes| (bytes.len() / width) as u64);
        while let Some((block, group)) = pending.pop() {
            self.current = block;
            let first = group[0];
            let differs =
                |&at: &usize| group.iter().any(|case| case.bytes[at..at + width] != first.bytes[at..at + width]);
            match (0..first.bytes.len()).step_by(width).find(differs) {
                Some(at) => {
                    let unit = self.load(form, subject.start.plus(at as u64));
                    let unit_of =
                        |bytes: &[u8]| bytes[at..at + width].iter().rfold(0, |unit, &it| unit << 8 | u64::from(it));
                    pending.extend(self.split_cases(unit, &group, default, unit_of));
                }
                None => self.confirm_case(subject, first, default)?,
            }
        }
        self.current = self.new_block();
        Ok(())
    }

    /// Switches on `value` to a new block for each group of cases with one key.
    fn split_cases(
        &mut self,
        value: Value,
        cases: &[StringCase],
        default: BlockId,
        key: impl Fn(&[u8]) -> u64,
    ) -> Vec<(BlockId, Vec<StringCase>)> {
        let mut groups: BTreeMap<u64, (BlockId, Vec<StringCase>)> = BTreeMap::new();
        for &case in cases {
            groups.entry(key(case.bytes)).or_insert_with(|| (self.new_block(), Vec::new())).1.push(case);
        }
        let cases = groups.iter().map(|(&key, group)| (key, group.0)).collect();
        self.end_block(Terminator::Switch { value, cases, default }, self.current);
        groups.into_values().collect()
    }

    fn confirm_case(&mut self, subject: Elements, case: StringCase, default: BlockId) -> Checked<()> {
        let candidate = self.elements(case.text)?;
        let (left, right) = (self.pointer(subject.start), self.pointer(candidate.start));
        let size = self.size(case.bytes.len() as u64);
        let condition = self.compute(Form::BOOL, Op::EqualBytes { left, right, size });
        self.end_block(Terminator::Branch { condition, if_true: case.block, if_false: default }, self.current);
        Ok(())
    }
}

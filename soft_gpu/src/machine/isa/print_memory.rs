//! The operands and modifiers of memory instructions, as LLVM's assembler spells them.

use std::fmt::{self, Formatter};

use super::{Action, Form, Format, Instruction, Operand};
use crate::machine::exec::Direction;
use crate::machine::{Class, Processor};

impl Instruction {
    pub(super) fn has_memory_format(&self) -> bool {
        use Format::*;
        matches!(self.format, Smem | Ds | Flat | Scratch | Global | Mubuf)
    }

    pub(super) fn memory_operand_texts(&self) -> Vec<String> {
        let [address, mut data, second, base] = self.sources;
        let shown = |operand: Operand| operand.is_present().then_some(operand);
        let operands = match self.format {
            Format::Smem => {
                vec![shown(self.result), shown(base), shown(address).or(shown(data))]
            }
            _ if !matches!(self.action, Action::Transfer(_)) => Vec::new(),
            Format::Mubuf => {
                vec![shown(data).or(shown(self.result)), Some(address), Some(base), Some(second)]
            }
            _ => {
                data.dwords += second.dwords;
                let base = (self.format != Format::Flat).then_some(base);
                vec![shown(self.result), Some(address), shown(data), base]
            }
        };
        let text = |it: Operand| if it.is_present() { self.name_of(&it) } else { "off".into() };
        operands.into_iter().flatten().map(text).collect()
    }

    pub(super) fn write_memory_modifiers(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let [address, number, ..] = self.sources.map(|it| it.is_present());
        if self.format == Format::Mubuf && address {
            f.write_str(" offen")?;
        }
        let has_offset = match self.format {
            Format::Smem => address && number && (self.offsets[0] != 0 || self.processor.is_gfx9()),
            _ => self.offsets[0] != 0,
        };
        match (self.opcode.form, self.action) {
            (Form::TwoAddresses { stride }, Action::Transfer(transfer)) => {
                let unit = i32::from(stride) * i32::from(transfer.bytes);
                let [first, second] = self.offsets.map(|offset| offset / unit);
                write!(f, " offset0:{first} offset1:{second}")?;
            }
            _ if has_offset => write!(f, " offset:{}", self.offsets[0])?,
            _ => {}
        }
        let names = match self.processor {
            Processor::Gfx1201 => return self.write_hint_and_scope(f),
            Processor::Gfx942 if self.format != Format::Smem => [" sc0", " nt", " sc1"],
            // The bits of its cache controls are part of their opcodes.
            Processor::Gfx90a if self.class == Class::Control => return Ok(()),
            Processor::Gfx90a => [" glc", " slc", " scc"],
            _ => [" glc", " slc", " dlc"],
        };
        let mut set = [2, 4, 1].into_iter().zip(names).filter(|it| self.cache_policy & it.0 != 0);
        set.try_for_each(|(_, name)| f.write_str(name))
    }

    fn write_hint_and_scope(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (scope, hint) =
            (usize::from(self.cache_policy & 3), usize::from(self.cache_policy >> 2));
        let direction = match self.action {
            Action::Transfer(transfer) => transfer.direction,
            _ => Direction::Load,
        };
        let (kind, hints) = match direction {
            Direction::Load => ("LOAD", "RT NT HT LU NT_RT RT_NT NT_HT 7"),
            Direction::Store => ("STORE", "RT NT HT WB NT_RT RT_NT NT_HT NT_WB"),
            Direction::Atomic(_) => ("ATOMIC", "RT RETURN NT NT_RETURN CASCADE_RT 5 CASCADE_NT 7"),
        };
        match hints.split(' ').nth(hint).expect("a hint has three bits") {
            "RT" => {}
            "LU" | "WB" if scope == 3 => write!(f, " th:TH_{kind}_BYPASS")?,
            name => write!(f, " th:TH_{kind}_{name}")?,
        }
        f.write_str(["", " scope:SCOPE_SE", " scope:SCOPE_DEV", " scope:SCOPE_SYS"][scope])
    }
}

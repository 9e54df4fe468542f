//! Instructions as text that LLVM's assembler turns back into the same bytes.
//!
//! The text comes from the decoded fields that execution uses, never from the raw words, so that
//! the round trip is a witness of the decoder.

use std::fmt::{self, Display, Formatter};

use super::{
    Dpp, DppPattern, EXEC, FLAT_SCRATCH, Form, Format, Instruction, M0, NULL, Operand, Place, Sdwa,
    Second, Select, TTMP, Type, VCC,
};
use crate::machine::Processor;

impl Display for Instruction {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.opcode.mnemonic, self.suffix())?;
        let operands = self.operand_texts();
        if !operands.is_empty() {
            write!(f, " {}", operands.join(", "))?;
        }
        match self.format {
            Format::Vop3 => self.write_vop3_modifiers(f)?,
            Format::Vop3p if self.opcode.form == Form::Matrix && self.processor.is_gfx9() => {
                let named = ["cbsz", "abid", "blgp"].into_iter().zip(self.broadcasts);
                named
                    .filter(|it| it.1 != 0)
                    .try_for_each(|(name, it)| write!(f, " {name}:{it}"))?;
            }
            Format::Vop3p => self.write_packed_modifiers(f)?,
            _ if self.has_memory_format() => self.write_memory_modifiers(f)?,
            _ => {}
        }
        if self.clamp {
            f.write_str(" clamp")?;
        }
        f.write_str(["", " mul:2", " mul:4", " div:2"][usize::from(self.omod)])?;
        if let Some(dpp) = &self.dpp {
            let text = dpp.to_string();
            let has_old_name = self.processor.is_gfx9();
            write!(
                f,
                " {}",
                if has_old_name { text.replace("row_share", "row_newbcast") } else { text }
            )?;
        }
        if let Some(sdwa) = &self.sdwa {
            self.write_selects(f, sdwa)?;
        }
        match &self.second {
            Some(Second::DualIssue(second)) => write!(f, " :: {second}"),
            _ => Ok(()),
        }
    }
}

impl Instruction {
    fn suffix(&self) -> &'static str {
        match (self.format, self.dpp.is_some()) {
            _ if self.sdwa.is_some() => "_sdwa",
            (Format::Vop3 | Format::Vop3p, true) => "_e64_dpp",
            (_, true) => "_dpp",
            _ if !self.opcode.has_two_sizes => "",
            (Format::Vop3, false) => "_e64",
            _ => "_e32",
        }
    }

    fn explicit_sources(&self) -> impl Iterator<Item = &Operand> {
        self.sources.iter().filter(|source| source.is_present() && !source.implicit)
    }

    fn operand_texts(&self) -> Vec<String> {
        if self.has_memory_format() && self.format != Format::Ds {
            return self.memory_operand_texts();
        }
        let shown = self.operands().enumerate().filter(|(_, it)| it.is_present() && !it.implicit);
        let text = |(place, operand): (usize, &Operand)| {
            let select = self.sdwa.and_then(|it| it.sources.get(place.checked_sub(2)?).copied());
            match (self.with_modifiers(operand), select) {
                (text, Some(select)) if select.sign_extends => format!("sext({text})"),
                (text, _) => text,
            }
        };
        shown.map(text).collect()
    }

    /// The operand, without its modifiers.
    pub(super) fn name_of(&self, operand: &Operand) -> String {
        let is_special = operand.place == Place::Scalar && self.processor.is_gfx9();
        match (operand.index, operand.dwords) {
            (FLAT_SCRATCH, 1) if is_special => "flat_scratch_lo".into(),
            (FLAT_SCRATCH, _) if is_special => "flat_scratch".into(),
            (103, _) if is_special => "flat_scratch_hi".into(),
            _ => operand.to_string(),
        }
    }

    fn write_selects(&self, f: &mut Formatter<'_>, sdwa: &Sdwa) -> fmt::Result {
        if self.result.is_present() {
            let unused = ["PAD", "SEXT", "PRESERVE"][sdwa.unused as usize];
            write!(f, " dst_sel:{} dst_unused:UNUSED_{unused}", sdwa.result)?;
        }
        let mut selects = sdwa.sources.iter().zip(self.explicit_sources()).enumerate();
        selects.try_for_each(|(slot, (select, _))| write!(f, " src{slot}_sel:{select}"))
    }

    fn with_modifiers(&self, operand: &Operand) -> String {
        let mut text = self.name_of(operand);
        let form = self.opcode.form;
        let whole_registers = self.processor < Processor::Gfx1100
            || self.format == Format::Vop3p
            || form == Form::PackedAccumulate;
        if operand.place == Place::Vector && operand.ty.is_half() && !whole_registers {
            text += if operand.high { ".h" } else { ".l" };
        }
        if self.format == Format::Vop3p && !matches!(form, Form::Mixed { .. }) {
            return text;
        }
        let is_constant = matches!(operand.place, Place::Inline | Place::Literal);
        match (operand.neg, operand.abs) {
            (false, false) => text,
            (false, true) => format!("|{text}|"),
            (true, true) => format!("-|{text}|"),
            (true, false) if is_constant => format!("neg({text})"),
            (true, false) => format!("-{text}"),
        }
    }

    fn write_vop3_modifiers(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.opcode.form == Form::Permute {
            return write_bits(f, "op_sel", [1, 2].map(|bit| self.parameter & bit != 0), false);
        }
        // LLVM's syntax for `v_cndmask_b16` has only the registers' own `.h`.
        if self.sources.iter().any(|it| it.is_present() && it.ty == Type::Mask) {
            return Ok(());
        }
        let sources = self.sources.iter().filter(|it| it.is_present());
        let result = self.result.is_present().then_some(&self.result);
        write_bits(f, "op_sel", sources.chain(result).map(|operand| operand.high), false)
    }

    fn write_packed_modifiers(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let bits = |bit: fn(&Operand) -> bool| self.explicit_sources().map(bit);
        write_bits(f, "op_sel", bits(|it| it.high), false)?;
        match self.opcode.form {
            Form::Mixed { .. } => write_bits(f, "op_sel_hi", bits(|it| it.ty == Type::F16), false),
            Form::SignSelect => {
                write_bits(f, "neg_lo", [1, 2, 4].map(|bit| self.parameter & bit != 0), false)
            }
            _ => {
                write_bits(f, "op_sel_hi", bits(|it| it.second_high), true)?;
                write_bits(f, "neg_lo", bits(|it| it.neg), false)?;
                write_bits(f, "neg_hi", bits(|it| it.second_neg), false)
            }
        }
    }
}

/// Writes ` name:[0,1,...]`, unless every bit is the default.
fn write_bits(
    f: &mut Formatter<'_>,
    name: &str,
    bits: impl IntoIterator<Item = bool>,
    default: bool,
) -> fmt::Result {
    let bits: Vec<_> = bits.into_iter().collect();
    if bits.iter().all(|&bit| bit == default) {
        return Ok(());
    }
    write!(f, " {name}:{}", list(bits.into_iter().map(u32::from)))
}

fn list(numbers: impl Iterator<Item = u32>) -> String {
    format!("[{}]", numbers.map(|number| number.to_string()).collect::<Vec<_>>().join(","))
}

impl Display for Operand {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        const FLOATS: [&str; 8] = ["0.5", "-0.5", "1.0", "-1.0", "2.0", "-2.0", "4.0", "-4.0"];
        let word = (if self.ty == Type::F64 { self.value >> 32 } else { self.value }) as u32;
        let is_small = (-16..=64).contains(&(word as i32));
        match (self.place, self.index, self.dwords) {
            (Place::Absent, ..) => Ok(()),
            (Place::Scalar, VCC, 1) => f.write_str("vcc_lo"),
            (Place::Scalar, VCC, _) => f.write_str("vcc"),
            (Place::Scalar, 107, _) => f.write_str("vcc_hi"),
            (Place::Scalar, M0, _) => f.write_str("m0"),
            (Place::Scalar, EXEC, 1) => f.write_str("exec_lo"),
            (Place::Scalar, EXEC, _) => f.write_str("exec"),
            (Place::Scalar, 127, _) => f.write_str("exec_hi"),
            (Place::Scalar, index @ TTMP..=NULL, _) => write!(f, "ttmp{}", index - TTMP),
            (Place::Scalar | Place::Vector, first, dwords) => {
                let file = match self.place {
                    Place::Scalar => 's',
                    _ if self.is_agpr => 'a',
                    _ => 'v',
                };
                match dwords {
                    1 => write!(f, "{file}{first}"),
                    _ => write!(f, "{file}[{first}:{}]", first + (dwords - 1)),
                }
            }
            (Place::Null, ..) => f.write_str("null"),
            (Place::Inline, 248, 1) => f.write_str("0.15915494"),
            (Place::Inline, 248, _) => f.write_str("0.15915494309189532"),
            (Place::Inline, code @ 240.., _) => f.write_str(FLOATS[usize::from(code - 240)]),
            (Place::Inline, ..) => write!(f, "{}", self.value as i32),
            (Place::Literal, ..) if is_small => write!(f, "lit({word:#x})"),
            // The compiler sign-extends a 16-bit literal, which only a negative number spells.
            (Place::Literal | Place::Immediate, ..) if self.ty.is_half() && word >= 0xffff_8000 => {
                write!(f, "{}", word as i32)
            }
            (Place::Immediate, ..) if self.ty == Type::I32 => write!(f, "{}", word as i32),
            (Place::Literal | Place::Immediate, ..) => write!(f, "{word:#x}"),
            (Place::Scc, ..) => f.write_str("src_scc"),
            (Place::SharedBase, ..) => f.write_str("src_shared_base"),
            (Place::PrivateBase, ..) => f.write_str("src_private_base"),
        }
    }
}

impl Display for Dpp {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let fields = |bits: u32, width: u32, count: u32| {
            list((0..count).map(|field| bits >> (field * width) & ((1 << width) - 1)))
        };
        match self.pattern {
            DppPattern::Octet(lanes) => write!(f, "dpp8:{}", fields(lanes, 3, 8)),
            DppPattern::Quad(lanes) => write!(f, "quad_perm:{}", fields(lanes.into(), 2, 4)),
            DppPattern::ShiftLeft(by) => write!(f, "row_shl:{by}"),
            DppPattern::ShiftRight(by) => write!(f, "row_shr:{by}"),
            DppPattern::RotateRight(by) => write!(f, "row_ror:{by}"),
            DppPattern::Mirror => f.write_str("row_mirror"),
            DppPattern::HalfMirror => f.write_str("row_half_mirror"),
            DppPattern::Share(lane) => write!(f, "row_share:{lane}"),
            DppPattern::Xor(mask) => write!(f, "row_xmask:{mask}"),
            DppPattern::WaveShiftLeft => f.write_str("wave_shl:1"),
            DppPattern::WaveRotateLeft => f.write_str("wave_rol:1"),
            DppPattern::WaveShiftRight => f.write_str("wave_shr:1"),
            DppPattern::WaveRotateRight => f.write_str("wave_ror:1"),
            DppPattern::Broadcast15 => f.write_str("row_bcast:15"),
            DppPattern::Broadcast31 => f.write_str("row_bcast:31"),
        }?;
        if !matches!(self.pattern, DppPattern::Octet(_)) {
            write!(f, " row_mask:{:#x} bank_mask:{:#x}", self.row_mask, self.bank_mask)?;
            f.write_str(if self.bound_control { " bound_ctrl:1" } else { "" })?;
        }
        f.write_str(if self.fetch_inactive { " fi:1" } else { "" })
    }
}

impl Display for Select {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.bits {
            8 => write!(f, "BYTE_{}", self.shift / 8),
            16 => write!(f, "WORD_{}", self.shift / 16),
            _ => f.write_str("DWORD"),
        }
    }
}

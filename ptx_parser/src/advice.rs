//! Cures for the slips that people make, told by the text at a fault.

use crate::{Diagnostic, Fault};

/// CUDA's names, and PTX's for the same.
const FROM_CUDA: [(&str, &str); 4] =
    [("threadIdx", "tid"), ("blockDim", "ntid"), ("blockIdx", "ctaid"), ("gridDim", "nctaid")];

pub(crate) fn advice(fault: &Diagnostic, text: &str) -> Option<String> {
    let (before, rest) = text.split_at(fault.span.range().start);
    let (message, written) = (&fault.message, &text[fault.span.range()]);
    let first = rest.chars().next().filter(|_| fault.kind == Fault::Invalid)?;
    let lacks_declaration = message.contains("expected a declaration");
    if let Some((_, own)) =
        FROM_CUDA.iter().find(|(name, _)| rest.trim_start_matches('%').starts_with(name))
    {
        return Some(format!("PTX calls it `%{own}`"));
    }
    let advice = match first {
        _ if message.contains("with which PTX begins") => {
            "if this is an archive or CUDA source, unpack or compile it first"
        }
        '#' => "PTX has no preprocessor; run `cpp` on the file first",
        '}' if lacks_declaration => "this brace closes nothing",
        '.' if lacks_declaration && rest.starts_with(".version") => "a file holds only one module",
        '%' if before.ends_with('%') => "`%%` is for inline assembly; PTX has one `%`",
        '-' if message.contains("expected `]`") => "a negative offset is written `+-4`",
        '0'..='9' if message.contains("not a valid number") && written.ends_with('f') => {
            "a float has no suffix"
        }
        '0'..='9' if message.contains("cannot have the type `.f") => {
            "a float needs a point, as in `1.0`"
        }
        ' '..='~' | '\r' | '\n' | '\t' => return None,
        _ => return Some(format!("this is the character U+{:04X}", u32::from(first))),
    };
    Some(advice.to_owned())
}

//! `cp.async`, from each thread's global cell to its shared one.

use itertools::iproduct;

use super::optional;
use crate::cells::Cell;
use crate::form::Form;
use crate::types::{B64, COUNT, PRED};

/// How many bytes of the source are read.
#[derive(Clone, Copy)]
enum Read {
    All,
    Constant(u32),
    /// `c`, modulo one more than the size.
    Register,
    /// None if `e` holds.
    Unless,
}

const COMPLETIONS: [&str; 3] = [
    "cp.async.wait_all",
    "cp.async.commit_group; cp.async.wait_group 0",
    "cp.async.commit_group; cp.async.commit_group; cp.async.wait_group 1",
];

pub fn forms() -> Vec<Form> {
    let shapes = [(".ca", 4), (".ca", 8), (".ca", 16), (".cg", 16)];
    let reads = [Read::All, Read::Constant(0), Read::Constant(3), Read::Register, Read::Unless];
    let mut forms: Vec<_> = std::iter::zip(iproduct!(shapes, reads), COMPLETIONS.iter().cycle())
        .map(|(((cache, size), read), completion)| {
            copy(&format!("{cache}.shared.global"), size, read, completion)
        })
        .collect();
    let hinted = iproduct!(
        [".ca", ".cg"],
        [".shared", ".shared::cta"],
        optional(".L2::cache_hint"),
        ["", ".L2::64B", ".L2::128B", ".L2::256B"]
    );
    let reads = [Read::Constant(5), Read::Constant(12), Read::Constant(16)].into_iter().cycle();
    forms.extend(hinted.zip(reads).map(|((cache, space, (_, hint), prefetch), read)| {
        copy(&format!("{cache}{space}.global{hint}{prefetch}"), 16, read, COMPLETIONS[0]).brief()
    }));
    for read in [Read::All, Read::Register, Read::Unless] {
        forms.push(copy(".cg.shared.global.L2::cache_hint", 16, read, COMPLETIONS[1]));
    }
    forms
}

/// Copies the last `size` bytes of `b:a` over those of a cell of ones.
fn copy(modifiers: &str, size: u32, read: Read, completion: &str) -> Form {
    let offset = 16 - size;
    let (source, target) =
        (Cell::Global, if size == 8 { Cell::Shared } else { Cell::SharedNarrow });
    let (setup, valid) = match read {
        Read::All => (String::new(), String::new()),
        Read::Constant(bytes) => (String::new(), format!(", {bytes}")),
        Read::Register => (format!("rem.u32 %r1, $c, {}; ", size + 1), ", %r1".to_owned()),
        Read::Unless => (String::new(), ", $e".to_owned()),
    };
    let (create, policy) = super::hints::policy_for(modifiers);
    let text = format!(
        "st.global.v2.b64 [{}], {{$a, $b}}; st.shared.v2.b64 [{}], {{-1, -1}}; {setup}{create}\
         cp.async{modifiers} [{}+{offset}], [{}+{offset}], {size}{valid}{policy}; {completion}; \
         ld.shared.v2.b64 {{$d, $q}}, [{1}]",
        source.address(),
        target.address(),
        target.alias(),
        source.alias(),
    );
    Form::statements(text, &[B64; 2], &[B64, B64, COUNT, PRED], move |[a, b, c, ignore]| {
        let valid = match read {
            Read::All => size,
            Read::Constant(bytes) => bytes,
            Read::Register => c as u32 % (size + 1),
            Read::Unless => size * (1 - ignore as u32),
        };
        let below = |bytes: u32| !u128::MAX.unbounded_shl(8 * bytes);
        let cell = (u128::from(b) << 64 | u128::from(a)) & below(offset + valid) | below(offset);
        [cell as u64, (cell >> 64) as u64]
    })
    .called(format!("{setup}cp.async{modifiers} {size}{valid}; {completion}"))
}

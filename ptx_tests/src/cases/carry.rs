//! Carry chains. The flag is set by one instruction before that under test, and read by one after.

use itertools::iproduct;

use super::optional;
use crate::form::{Form, Row};
use crate::reference::integer::{Part, add_with_carry, subtract_with_carry};
use crate::types::{PRED, S32, S64, Type, U32, U64};

#[derive(Clone, Copy)]
enum Link {
    Add,
    Sub,
    Mad(Part),
}

impl Link {
    /// The instruction, given `c` or nothing for its carry in, and `.cc` or nothing.
    fn text(self, carry_in: &str, cc: &str, ty: Type) -> String {
        match self {
            Link::Add => format!("add{carry_in}{cc}.{ty} $d, $a, $b"),
            Link::Sub => format!("sub{carry_in}{cc}.{ty} $d, $a, $b"),
            Link::Mad(part) => format!("mad{carry_in}.{}{cc}.{ty} $d, $a, $b, $c", part.name()),
        }
    }

    /// The result and the new flag. The start of a chain has no flag to read.
    fn compute(self, ty: Type, [a, b, c, _]: Row, flag: Option<u64>) -> [u64; 2] {
        match self {
            Link::Add => add_with_carry(ty.bits(), a, b, flag.unwrap_or(0)),
            Link::Sub => subtract_with_carry(ty.bits(), a, b, flag.unwrap_or(1)),
            Link::Mad(part) => {
                add_with_carry(ty.bits(), ty.wrap(part.of_product(ty, a, b)), c, flag.unwrap_or(0))
            }
        }
    }

    /// Statements that make the flag `$e`, and that copy it to `$q`. They are of this link's own
    /// kind, as they are in a chain that the manual fully describes.
    fn flag_access(self) -> [&'static str; 2] {
        match self {
            Link::Sub => ["selp.u32 %r0, 1, 0, $e; sub.cc.u32 %r0, %r0, 1", "subc.u32 $q, 1, 0"],
            _ => ["selp.u32 %r0, 1, 0, $e; add.cc.u32 %r0, %r0, -1", "addc.u32 $q, 0, 0"],
        }
    }
}

pub fn forms() -> Vec<Form> {
    let links = [Link::Add, Link::Sub, Link::Mad(Part::Lo), Link::Mad(Part::Hi)];
    let mut forms = Vec::new();
    for (link, ty, (reads, c), (writes, cc)) in
        iproduct!(links, [U32, S32, U64, S64], optional("c"), optional(".cc"))
    {
        let [set, get] = link.flag_access();
        let text = format!("{set}; {}; {get}", link.text(c, cc, ty));
        forms.push(Form::statements(text, &[ty, U32], &[ty, ty, ty, PRED], move |row| {
            let [result, flag] = link.compute(ty, row, reads.then_some(row[3]));
            [result, if writes { flag } else { row[3] }]
        }));
    }
    forms.extend(unusual_chains());
    forms
}

fn unusual_chains() -> [Form; 4] {
    let chain = |text: &str, model: fn(Row) -> u64| {
        Form::statements(text, &[U32], &[U32, U32, U32, PRED], move |row| [model(row)])
    };
    fn carry(a: u64, b: u64) -> u64 {
        add_with_carry(32, a, b, 0)[1]
    }
    [
        chain(
            "add.cc.u32 %r0, $a, $b; @$e bra NEXT; xor.b32 %r1, $a, $b; NEXT: addc.u32 $d, 0, 0",
            |[a, b, ..]| carry(a, b),
        ),
        chain(
            "add.cc.u32 %r0, $a, $b; @$e add.cc.u32 %r0, $a, $c; addc.u32 $d, 0, 0",
            |[a, b, c, guard]| carry(a, if guard == 1 { c } else { b }),
        ),
        chain("add.cc.u32 %r0, $a, $b; subc.u32 $d, $c, 3", |[a, b, c, _]| {
            subtract_with_carry(32, c, 3, carry(a, b))[0]
        }),
        chain("sub.cc.u32 %r0, $a, $b; addc.u32 $d, 0, 0", |[a, b, ..]| {
            subtract_with_carry(32, a, b, 1)[1]
        }),
    ]
}

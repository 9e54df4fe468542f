//! `shfl`, `vote`, `match`, `redux` and `activemask`, under several member masks.

use itertools::iproduct;

use crate::expected::Expected;
use crate::form::{Form, Row};
use crate::reference::atomic::{self, Update};
use crate::reference::warp::{Shuffle, VOTES, ballot, lanes};
use crate::target::Target;
use crate::types::{B32, B64, COUNT, PRED, S32, Type, U32};

/// Which lanes take part, and with whom.
#[derive(Clone, Copy, Debug)]
enum Members {
    All,
    /// These lanes form one group and the rest another, in the same instruction.
    Split(u32),
    /// Only these lanes run the instruction, by a guard.
    Guarded(u32),
    /// Only these lanes run the instruction, in one arm of a branch.
    Branched(u32),
}

const GROUPINGS: [Members; 5] = [
    Members::All,
    Members::Split(0x0000_ffff),
    Members::Split(0x9249_0f01),
    Members::Guarded(0x0000_000f),
    Members::Branched(0xf0aa_550e),
];

/// The value of an output in a lane that does not run the instruction.
const KEPT: u64 = 1;

impl Members {
    /// The mask that `lane` passes, if it runs the instruction.
    fn mask(self, lane: usize) -> Option<u32> {
        match self {
            Members::All => Some(u32::MAX),
            Members::Split(mask) | Members::Guarded(mask) | Members::Branched(mask)
                if mask >> lane & 1 == 1 =>
            {
                Some(mask)
            }
            Members::Split(mask) => Some(!mask),
            Members::Guarded(_) | Members::Branched(_) => None,
        }
    }

    /// Puts the mask in place of `MASK` in `instruction`. `model` gets it too.
    fn form<const OUTPUTS: usize>(
        self,
        instruction: &str,
        outputs: [Type; OUTPUTS],
        inputs: &[Type],
        model: impl Fn(&[Row], usize, u32) -> [Expected; OUTPUTS] + 'static,
    ) -> Form {
        let with = |mask: &str| instruction.replace("MASK", mask);
        let test = |mask| {
            format!(
                "mov.u32 %r0, %lanemask_eq; and.b32 %r0, %r0, {mask:#x}; setp.ne.u32 %p0, %r0, 0"
            )
        };
        let presets: String = std::iter::zip(outputs, crate::form::OUTPUTS)
            .map(|(ty, name)| format!("mov.{ty} {name}, {KEPT}; "))
            .collect();
        let text = match self {
            Members::All => with("-1"),
            Members::Split(mask) => {
                format!(
                    "{}; selp.b32 %r0, {mask:#x}, {:#x}, %p0; {}",
                    test(mask),
                    !mask,
                    with("%r0")
                )
            }
            Members::Guarded(mask) => {
                format!("{presets}{}; @%p0 {}", test(mask), with(&format!("{mask:#x}")))
            }
            Members::Branched(mask) => format!(
                "{presets}{}; @!%p0 bra JOIN; {}; JOIN: bar.warp.sync -1",
                test(mask),
                with(&format!("{mask:#x}"))
            ),
        };
        Form::across_warp(text, &outputs, inputs, move |warp, lane| match self.mask(lane) {
            Some(mask) => model(warp, lane, mask),
            None => outputs.map(|_| KEPT.into()),
        })
        .called(format!("{} among {self:x?}", instruction.replace(", MASK", "")))
    }
}

pub fn forms() -> Vec<Form> {
    let mut forms = fixed_shuffles();
    for members in GROUPINGS {
        forms.extend(
            [shuffles(members), votes(members), matches(members), reductions(members)].concat(),
        );
        forms.push(election(members));
        // Lanes in different groups need not be active together.
        if !matches!(members, Members::Split(_)) {
            forms.push(members.form("activemask.b32 $d", [B32], &[B32], |_, _, mask| [word(mask)]));
        }
    }
    for members in [Members::All, Members::Branched(0x0ff0_a50f)] {
        forms.extend([shuffles(members), votes(members)].concat().into_iter().map(without_sync));
    }
    forms
}

/// The instruction from before `sm_70`, whose members are the active lanes.
fn without_sync(mut form: Form) -> Form {
    let text = form.text.replace("shfl.sync", "shfl").replace("vote.sync", "vote");
    form.text = text.replace(", 0xff0a50f; JOIN", "; JOIN").trim_end_matches(", -1").to_owned();
    let name = form.name().replace(".sync", "");
    form.called(name).on(Target::Sm60)
}

/// The manual leaves the leader open: it is one member, whom all name and who alone is told so.
fn election(members: Members) -> Form {
    let text = "elect.sync %r1|%p1, MASK; vote.sync.ballot.b32 %r2, %p1, MASK; \
                shl.b32 %r1, 1, %r1; setp.eq.b32 $d, %r1, %r2; \
                elect.sync _|%p2, MASK; xor.pred $q, %p1, %p2";
    let members =
        if let Members::Guarded(mask) = members { Members::Branched(mask) } else { members };
    members.form(text, [PRED; 2], &[B32], |_, _, _| [true.into(), false.into()])
}

fn word(mask: u32) -> Expected {
    u64::from(mask).into()
}

/// The value that `lane` gets, and whether its source is in range.
fn shuffled(warp: &[Row], lane: usize, mask: u32, source: Option<usize>) -> [Expected; 2] {
    let from = source.unwrap_or(lane);
    let value = if mask >> from & 1 == 1 { warp[from][0].into() } else { Expected::Unspecified };
    [value, source.is_some().into()]
}

fn shuffles(members: Members) -> Vec<Form> {
    let shuffle = |(name, mode): (&str, Shuffle)| {
        let text = format!("shfl.sync.{name}.b32 $d|$q, $a, $b, $c, MASK");
        members.form(&text, [B32, PRED], &[B32, COUNT, B32], move |warp, lane, mask| {
            shuffled(warp, lane, mask, mode.source(lane, warp[lane][1], warp[lane][2]))
        })
    };
    Shuffle::ALL.map(shuffle).into()
}

/// Shuffles as CUDA's intrinsics write them, for which a GPU may have special instructions.
fn fixed_shuffles() -> Vec<Form> {
    iproduct!(Shuffle::ALL, [0, 1, 2, 3, 4, 8, 15, 16, 31], [32, 16, 8, 4])
        .filter(|&(_, operand, width)| operand <= width)
        .map(|((name, mode), operand, width)| {
            let control = (32 - width) << 8 | if name == "up" { 0 } else { 31 };
            let text = format!("shfl.sync.{name}.b32 $d|$q, $a, {operand}, {control:#x}, MASK");
            Members::All.form(&text, [B32, PRED], &[B32], move |warp, lane, mask| {
                shuffled(warp, lane, mask, mode.source(lane, operand, control))
            })
        })
        .collect()
}

fn votes(members: Members) -> Vec<Form> {
    let mut forms = Vec::new();
    for (wanted, not) in [(1, ""), (0, "!")] {
        let ayes = move |warp: &[Row], mask| ballot(mask, |lane| warp[lane][0] == wanted);
        let text = format!("vote.sync.ballot.b32 $d, {not}$a, MASK");
        forms.push(
            members.form(&text, [B32], &[PRED], move |warp, _, mask| [word(ayes(warp, mask))]),
        );
        forms.extend(VOTES.map(|(name, outcome)| {
            let text = format!("vote.sync.{name}.pred $d, {not}$a, MASK");
            members.form(&text, [PRED], &[PRED], move |warp, _, mask| {
                [outcome(mask, ayes(warp, mask)).into()]
            })
        }));
    }
    forms
}

fn matches(members: Members) -> Vec<Form> {
    let equal =
        |warp: &[Row], lane: usize, mask| ballot(mask, |other| warp[other][0] == warp[lane][0]);
    let mut forms = Vec::new();
    for ty in [B32, B64] {
        let text = format!("match.any.sync.{ty} $d, $a, MASK");
        forms
            .push(members.form(&text, [B32], &[ty], move |warp, lane, mask| {
                [word(equal(warp, lane, mask))]
            }));
        let text = format!("match.all.sync.{ty} $d, $a, MASK");
        forms.push(members.form(&text, [B32], &[ty], move |warp, lane, mask| {
            [word(if equal(warp, lane, mask) == mask { mask } else { 0 })]
        }));
        let text = format!("match.all.sync.{ty} $d|$q, $a, MASK");
        forms.push(members.form(&text, [B32, PRED], &[ty], move |warp, lane, mask| {
            let unanimous = equal(warp, lane, mask) == mask;
            [word(if unanimous { mask } else { 0 }), unanimous.into()]
        }));
    }
    forms
}

fn reductions(members: Members) -> Vec<Form> {
    let arithmetic = [("add", atomic::ADD), ("min", atomic::MIN), ("max", atomic::MAX)];
    let logic = [("and", atomic::AND), ("or", atomic::OR), ("xor", atomic::XOR)];
    iproduct!(arithmetic, [U32, S32])
        .chain(iproduct!(logic, [B32]))
        .map(|((name, combine), ty): ((_, Update), _)| {
            let text = format!("redux.sync.{name}.{ty} $d, $a, MASK");
            members.form(&text, [ty], &[ty], move |warp, _, mask| {
                let values = lanes(mask).map(|lane| ty.value(warp[lane][0]));
                let total = values.reduce(|total, value| combine(total, value, 0));
                [ty.wrap(total.expect("a lane is in its own mask")).into()]
            })
        })
        .collect()
}

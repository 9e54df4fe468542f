//! The counts and phases of an `mbarrier`, each thread with one of its own.

use itertools::iproduct;

use crate::form::Form;
use crate::types::{PRED, U32};

const OWN: [&str; 3] = ["", ".shared", ".shared::cta"];
const ANY: [&str; 4] = ["", ".shared", ".shared::cta", ".shared::cluster"];

/// The steps of a barrier's life, without `mbarrier.` and `.b64`. Each form changes one of them.
#[derive(Clone)]
struct Life {
    /// Of `init` and `inval`.
    space: &'static str,
    arrive: String,
    /// Whether the arrival has a count.
    counted: bool,
    wait: String,
    /// What expects bytes, unless the arrival does, and what completes them.
    expect: Option<String>,
    complete: String,
}

/// No ordering, and each of these with each scope.
fn orderings(semantics: &[&str]) -> Vec<String> {
    let scoped =
        iproduct!(semantics, [".cta", ".cluster"]).map(|(first, scope)| format!("{first}{scope}"));
    scoped.chain([String::new()]).collect()
}

pub fn forms() -> Vec<Form> {
    let plain = Life {
        space: ".shared",
        arrive: "arrive.shared".to_owned(),
        counted: false,
        wait: "test_wait.shared".to_owned(),
        expect: None,
        complete: "complete_tx.shared".to_owned(),
    };
    let mut lives =
        Vec::from(OWN.map(|space| (format!("init{space}"), Life { space, ..plain.clone() })));
    for (action, variant, ordering, space) in iproduct!(
        ["arrive", "arrive_drop"],
        ["", ".noComplete", ".expect_tx"],
        orderings(&[".release", ".relaxed"]),
        ANY
    ) {
        let is_local = matches!(&ordering[..], "" | ".release.cta") && OWN.contains(&space);
        if variant != ".noComplete" || is_local {
            let arrive = format!("{action}{variant}{ordering}{space}");
            let counted =
                variant == ".noComplete" || variant.is_empty() && ordering.contains("cluster");
            lives.push((arrive.clone(), Life { arrive, counted, ..plain.clone() }));
        }
    }
    for (action, parity, ordering, space) in iproduct!(
        ["test_wait", "try_wait"],
        ["", ".parity"],
        orderings(&[".acquire", ".relaxed"]),
        OWN
    ) {
        let wait = format!("{action}{parity}{ordering}{space}");
        lives.push((wait.clone(), Life { wait, ..plain.clone() }));
    }
    for (ordering, space) in iproduct!(orderings(&[".relaxed"]), ANY) {
        let [expect, complete] =
            ["expect_tx", "complete_tx"].map(|action| format!("{action}{ordering}{space}"));
        lives.push((expect.clone(), Life { expect: Some(expect), complete, ..plain.clone() }));
    }
    let named =
        |(step, life): (String, Life)| life.form().called(format!("mbarrier.{step}.b64")).brief();
    lives.into_iter().map(named).collect()
}

/// A statement for this step, with the operands that come before and after the barrier.
fn step(step: &str, before: &str, after: &str) -> String {
    let barrier = match (step.contains(".shared::"), step.contains(".shared")) {
        (true, _) => "%narrow_cell_alias",
        (_, true) => "%shared_cell",
        _ => "%rd0",
    };
    format!("mbarrier.{step}.b64 {before}[{barrier}+8]{after}")
}

impl Life {
    /// The barrier expects three arrivals more than those under test. The outputs are whether the
    /// first phase is over just before and after its last event, and what is pending in each phase.
    fn form(self) -> Form {
        const MOST: u64 = (1 << 19) - 1;
        let Life { space, arrive, counted, wait, expect, complete } = self;
        let (mask, drops) = (if counted { MOST } else { 0 }, arrive.contains("_drop"));
        let arrives_with_bytes = arrive.contains("expect_tx");
        // A barrier that may be another block's gives no state, so the next arrival's is used.
        let (state, next_state) = match arrive.ends_with("::cluster") {
            true => ("_, ", "%rd1, "),
            false => ("%rd1, ", "_, "),
        };
        let operand = if counted {
            ", %r1"
        } else if arrives_with_bytes {
            ", %r3"
        } else {
            ""
        };
        let phase = if wait.contains(".parity") { ", 0" } else { ", %rd1" };
        let patience = if wait.starts_with("try") && wait.contains(".cta") { ", 100" } else { "" };
        let wait = |done| step(&wait, done, &format!("{phase}{patience}"));
        let pending = |count| {
            let arrival = step("arrive.noComplete.shared", "%rd2, ", ", 1");
            format!("{arrival}; mbarrier.pending_count.b64 {count}, %rd2")
        };

        let mut statements = vec![
            format!("cvta.shared.u64 %rd0, %shared_cell_alias; and.b32 %r1, $a, {mask}"),
            format!(
                "add.u32 %r1, %r1, 1; add.u32 %r2, %r1, 3; and.b32 %r3, $b, {MOST}; add.u32 %r3, %r3, 1"
            ),
            step(&format!("init{space}"), "", ", %r2"),
        ];
        statements.extend(expect.iter().map(|expect| step(expect, "", ", %r3")));
        statements.extend([step(&arrive, state, operand), pending("$r")]);
        statements.extend([next_state, "_, "].map(|state| step("arrive.shared", state, "")));
        if arrives_with_bytes || expect.is_some() {
            statements.push(step(&complete, "", ", %r3"));
        }
        statements.insert(statements.len() - 1, wait("$d, "));
        statements.extend([wait("$q, "), pending("$s"), step(&format!("inval{space}"), "", "")]);
        Form::statements(
            statements.join("; "),
            &[PRED, PRED, U32, U32],
            &[U32; 2],
            move |[a, ..]| [0, 1, 3, if drops { 3 } else { (a & mask) + 4 }],
        )
    }
}

//! The counts and phases of an `mbarrier`, each thread with one of its own.

use itertools::{Itertools, iproduct};

use crate::form::Form;
use crate::types::{PRED, U32};

const SPACES: [&str; 3] = ["", ".shared", ".shared::cta"];

/// The instructions of a barrier's life. Each form changes one of them.
#[derive(Clone)]
struct Life {
    /// Of `init` and `inval`.
    space: &'static str,
    /// Statements that arrive, and leave a state in `%rd1`. A count, if there is one, is `%r1`.
    arrive: String,
    /// The wait, without its operands.
    wait: String,
}

pub fn forms() -> Vec<Form> {
    let plain = Life {
        space: ".shared",
        arrive: arrival("arrive", ".shared"),
        wait: "test_wait.shared".to_owned(),
    };
    let mut lives = Vec::from(SPACES.map(|space| Life { space, ..plain.clone() }));
    for (action, variant, ordering, space) in
        iproduct!(["arrive", "arrive_drop"], ["", ".noComplete"], ["", ".release.cta"], SPACES)
    {
        let arrive = arrival(&format!("{action}{variant}{ordering}"), space);
        lives.push(Life { arrive, ..plain.clone() });
    }
    for (parity, ordering, space) in iproduct!(["", ".parity"], ["", ".acquire.cta"], SPACES) {
        lives.push(Life { wait: format!("test_wait{parity}{ordering}{space}"), ..plain.clone() });
    }
    lives.into_iter().map(|life| life.form().brief()).unique_by(Form::name).collect()
}

/// The barrier, for an instruction with these modifiers.
fn barrier(modifiers: &str) -> &'static str {
    match (modifiers.contains(".shared::"), modifiers.contains(".shared")) {
        (true, _) => "[%narrow_cell_alias+8]",
        (_, true) => "[%shared_cell+8]",
        _ => "[%rd0+8]",
    }
}

fn arrival(action: &str, space: &str) -> String {
    let count = if action.contains(".noComplete") { ", %r1" } else { "" };
    format!("mbarrier.{action}{space}.b64 %rd1, {}{count}", barrier(space))
}

impl Life {
    /// The barrier expects three arrivals more than those under test. The outputs are whether the
    /// first phase is over before and after those three, and what is pending in each phase.
    fn form(self) -> Form {
        const MOST: u64 = (1 << 19) - 1;
        let Life { space, arrive, wait } = self;
        let (counted, drops) = (arrive.ends_with("%r1"), arrive.contains("_drop"));
        let mask = if counted { MOST } else { 0 };
        let phase = if wait.contains(".parity") { "0" } else { "%rd1" };
        let wait = |done| format!("mbarrier.{wait}.b64 {done}, {}, {phase}", barrier(&wait));
        let pending = |count| {
            format!(
                "mbarrier.arrive.noComplete.shared.b64 %rd2, [%shared_cell+8], 1; \
                 mbarrier.pending_count.b64 {count}, %rd2"
            )
        };
        let last = "mbarrier.arrive.shared.b64 _, [%shared_cell+8]";
        let text = format!(
            "cvta.shared.u64 %rd0, %shared_cell_alias; and.b32 %r1, $a, {mask}; \
             add.u32 %r1, %r1, 1; add.u32 %r2, %r1, 3; mbarrier.init{space}.b64 {own}, %r2; \
             {arrive}; {}; {last}; {}; {last}; {}; {}; mbarrier.inval{space}.b64 {own}",
            pending("$r"),
            wait("$d"),
            wait("$q"),
            pending("$s"),
            own = barrier(space),
        );
        Form::statements(text, &[PRED, PRED, U32, U32], &[U32], move |[a, ..]| {
            [0, 1, 3, if drops { 3 } else { (a & mask) + 4 }]
        })
    }
}

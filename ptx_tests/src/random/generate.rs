//! Strategies for the syntax. The simplest choice comes first, since shrinking moves toward it.

use proptest::array::{uniform2, uniform4};
use proptest::collection::vec;
use proptest::option::weighted;
use proptest::prelude::*;
use proptest::sample::select;

use super::syntax::*;
use crate::reference::warp::{Shuffle, VOTES};
use crate::types::{B64, S8, S16, U8, U16, U32};

pub fn kernel() -> impl Strategy<Value = Kernel> {
    let exchange =
        (register(), 1..64_u32).prop_map(|(register, distance)| Exchange { register, distance });
    let phases = vec((vec(step(), 0..4), weighted(0.3, exchange)), 1..4);
    let helpers = uniform2(statements(0..4));
    (phases, vec(step(), 0..3), helpers, select(&[64, 40][..]), any::<u64>().no_shrink()).prop_map(
        |(phases, team_function, helpers, threads, data)| Kernel {
            phases,
            team_function,
            helpers,
            threads,
            data,
        },
    )
}

fn register() -> impl Strategy<Value = Register> {
    (0..4_usize).prop_map(Register)
}

fn operand() -> impl Strategy<Value = Operand> {
    let constant = prop_oneof![0..34_u64, Just(u64::MAX), any::<u64>()].no_shrink();
    prop_oneof![4 => register().prop_map(Operand::Register), 1 => constant.prop_map(Operand::Constant)]
}

fn source() -> impl Strategy<Value = Source> {
    prop_oneof![
        1 => Just(Source::Uniform),
        1 => Just(Source::ThreadIndex),
        3 => register().prop_map(Source::Register),
    ]
}

fn condition() -> impl Strategy<Value = Condition> {
    prop_oneof![
        1 => (register(), any::<bool>())
            .prop_map(|(register, negated)| Condition::Predicate { register, negated }),
        2 => (source(), 0..6_u32).prop_map(|(source, bit)| Condition::Bit(source, bit)),
    ]
}

fn turns() -> impl Strategy<Value = Turns> {
    prop_oneof![1 => (1..4_u32).prop_map(Turns::Constant), 3 => source().prop_map(Turns::Of)]
}

fn access() -> impl Strategy<Value = Access> {
    let space = || select(&[Space::Global, Space::Shared, Space::Local][..]);
    let cell = prop_oneof![
        3 => space().prop_map(Cell::In),
        1 => (condition(), uniform2(space())).prop_map(|(which, spaces)| Cell::Either(which, spaces)),
    ];
    (cell, select(&[U32, B64, U8, S8, U16, S16][..]), source())
        .prop_map(|(cell, ty, offset)| Access { cell, ty, offset })
}

fn call() -> impl Strategy<Value = Call> {
    (register(), uniform2(register())).prop_map(|(result, arguments)| Call { result, arguments })
}

fn statements(count: std::ops::Range<usize>) -> impl Strategy<Value = Vec<Statement>> {
    let operation = (0..1000_usize, 0..10_000_usize).no_shrink();
    let compute =
        (operation, weighted(0.2, condition()), register(), uniform4(operand()), any::<bool>())
            .prop_map(|(operation, guard, result, operands, observed)| Statement::Compute {
                operation,
                guard,
                result,
                operands,
                observed,
            });
    let simple = prop_oneof![
        4 => register().prop_map(Statement::Observe),
        16 => compute,
        4 => (register(), access()).prop_map(|(to, from)| Statement::Load(to, from)),
        4 => (access(), register()).prop_map(|(to, from)| Statement::Store(to, from)),
        1 => (TALLIES, register()).prop_map(|(word, value)| Statement::Tally(word, value)),
        4 => (condition(), 0..15_usize).prop_map(|(when, target)| Statement::Jump(when, target)),
        1 => (source(), 0..=EXIT_MASK).prop_map(|(source, value)| Statement::Exit(source, value)),
        2 => (0..2_usize, weighted(0.3, condition()), call())
            .prop_map(|(helper, pointer, call)| Statement::Call(helper, pointer, call)),
    ];
    let statement = simple.prop_recursive(3, 12, 3, |inner| {
        let block = || vec(inner.clone(), 0..4);
        prop_oneof![
            3 => (condition(), uniform2(block())).prop_map(|(when, arms)| Statement::If(when, arms)),
            3 => (turns(), any::<bool>(), prop::bool::weighted(0.2), block()).prop_map(
                |(turns, tested_at_the_bottom, polls, body)| {
                    Statement::Loop { turns, tested_at_the_bottom, polls, body }
                }
            ),
            1 => (source(), vec((block(), any::<bool>()), 1..4))
                .prop_map(|(source, arms)| Statement::Switch(source, arms)),
        ]
    });
    vec(statement, count)
}

fn collective() -> impl Strategy<Value = Collective> {
    let mode = select(Shuffle::ALL.map(|(_, mode)| mode).to_vec());
    prop_oneof![
        1 => Just(Collective::Ballot),
        1 => (0..VOTES.len()).prop_map(Collective::Vote),
        1 => Just(Collective::Match),
        1 => Just(Collective::Sum),
        1 => Just(Collective::SignedMinimum),
        3 => (mode, operand()).prop_map(|(mode, lane)| Collective::Shuffle(mode, lane)),
    ]
}

fn step() -> impl Strategy<Value = Step> {
    let arm = (statements(0..2), register(), register(), statements(0..2))
        .prop_map(|(before, result, operand, after)| Arm { before, result, operand, after });
    let simple = prop_oneof![
        12 => statements(0..4).prop_map(Step::Alone),
        6 => (collective(), register(), register())
            .prop_map(|(operation, result, operand)| Step::Warp { operation, result, operand }),
        2 => call().prop_map(Step::Call),
        1 => (condition(), collective(), uniform2(arm))
            .prop_map(|(when, operation, arms)| Step::Meet(when, operation, arms)),
    ];
    simple.prop_recursive(2, 4, 3, |inner| {
        let block = || vec(inner.clone(), 0..3);
        prop_oneof![
            (condition(), uniform2(block())).prop_map(|(when, arms)| Step::If(when, arms)),
            (turns(), block()).prop_map(|(turns, body)| Step::Loop(turns, body)),
        ]
    })
}

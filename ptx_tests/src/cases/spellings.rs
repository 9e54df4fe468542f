//! Chooses among the spellings of an instruction that has too many to try them all.

use std::collections::HashSet;

use fastrand::Rng;
use itertools::Itertools;

const MOST_FOR_ALL: usize = 200;
/// For each pair: how many spellings are drawn, and among how many valid ones the best is taken.
const DRAWS: usize = 600;
const RIVALS: usize = 6;

/// Takes one word from each slot, with `""` for an absent modifier. Gives every valid spelling if
/// there are few, and otherwise enough for each pair of words to meet.
pub fn covering<const SLOTS: usize>(
    slots: [&[&'static str]; SLOTS],
    is_valid: impl Fn([&'static str; SLOTS]) -> bool,
) -> Vec<[&'static str; SLOTS]> {
    let words = |choice: &[usize]| std::array::from_fn(|slot| slots[slot][choice[slot]]);
    if slots.iter().map(|slot| slot.len()).product::<usize>() <= MOST_FOR_ALL {
        let all = slots.iter().map(|slot| 0..slot.len()).multi_cartesian_product();
        return all.map(|choice| words(&choice)).filter(|&spelling| is_valid(spelling)).collect();
    }
    let pairs = |choice: [usize; SLOTS]| choice.into_iter().enumerate().array_combinations::<2>();
    let (mut rng, mut met, mut spellings) = (Rng::with_seed(1), HashSet::new(), Vec::new());
    for [first, second] in (0..SLOTS).array_combinations() {
        for (a, b) in (0..slots[first].len()).cartesian_product(0..slots[second].len()) {
            if met.contains(&[(first, a), (second, b)]) {
                continue;
            }
            // Modifiers mostly exclude one another, so half of the optional ones are left out.
            let draw = |_| {
                let mut choice = slots.map(|slot| match slot[0].is_empty() && rng.bool() {
                    true => 0,
                    false => rng.usize(..slot.len()),
                });
                (choice[first], choice[second]) = (a, b);
                choice
            };
            let rivals = (0..DRAWS).map(draw).filter(|choice| is_valid(words(choice))).take(RIVALS);
            let news = |&choice: &_| pairs(choice).filter(|pair| !met.contains(pair)).count();
            if let Some(best) = rivals.max_by_key(news) {
                met.extend(pairs(best));
                spellings.push(words(&best));
            }
        }
    }
    spellings
}

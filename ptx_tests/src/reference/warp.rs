//! Operations across the lanes of a warp. A mask has one bit for each lane.

use crate::form::WARP_SIZE;

pub fn lanes(mask: u32) -> impl Iterator<Item = usize> {
    (0..WARP_SIZE).filter(move |lane| mask >> lane & 1 == 1)
}

/// The members for which `test` holds.
pub fn ballot(members: u32, test: impl Fn(usize) -> bool) -> u32 {
    lanes(members).filter(|&lane| test(lane)).map(|lane| 1 << lane).sum()
}

#[derive(Clone, Copy, Debug)]
pub enum Shuffle {
    Up,
    Down,
    Butterfly,
    Index,
}

impl Shuffle {
    pub const ALL: [(&str, Shuffle); 4] = [
        ("up", Shuffle::Up),
        ("down", Shuffle::Down),
        ("bfly", Shuffle::Butterfly),
        ("idx", Shuffle::Index),
    ];

    /// The lane that `lane` reads, if that is in range.
    pub fn source(self, lane: usize, b: u64, c: u64) -> Option<usize> {
        let [lane, operand, clamp, segment] = [lane as u64, b, c, c >> 8].map(|n| (n & 31) as i32);
        let first = lane & segment;
        let limit = first | clamp & !segment;
        let source = match self {
            Shuffle::Up => lane - operand,
            Shuffle::Down => lane + operand,
            Shuffle::Butterfly => lane ^ operand,
            Shuffle::Index => first | operand & !segment,
        };
        let in_range = if let Shuffle::Up = self { source >= limit } else { source <= limit };
        in_range.then_some(source as usize)
    }
}

/// The outcome of a vote, from the members and those of them that vote true.
pub type Vote = fn(u32, u32) -> bool;

pub const VOTES: [(&str, Vote); 3] = [
    ("all", |members, ayes| ayes == members),
    ("any", |_, ayes| ayes != 0),
    ("uni", |members, ayes| ayes == 0 || ayes == members),
];

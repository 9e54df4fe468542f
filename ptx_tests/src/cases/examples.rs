//! Worked examples: inputs on which an obvious translation goes wrong, with their results.
//!
//! They were worked out apart from the reference model, which a test holds to them. Each also runs
//! on the driver, loaded and as constants.

use crate::form::Row;

pub struct Example {
    pub opcode: &'static str,
    pub inputs: Row,
    /// The first output.
    pub result: u64,
}

pub fn all() -> impl Iterator<Item = Example> {
    let lines = include_str!("examples.txt").lines();
    lines.filter(|line| !line.is_empty() && !line.starts_with('#')).map(|line| {
        let hex = |word| u64::from_str_radix(word, 16).expect("the example is in hexadecimal");
        let (instruction, result) = line.split_once(" -> ").expect("the example has a result");
        let mut words = instruction.split(' ');
        let opcode = words.next().expect("the example has an opcode");
        let inputs = Row::default().map(|unused| words.next().map_or(unused, hex));
        Example { opcode, inputs, result: hex(result) }
    })
}

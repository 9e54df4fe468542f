//! Turns a record of `printf` or `assert` into text. The C library formats each conversion.

use kernel_abi::output::{FLOATS, INTEGERS, LONG, OPTIONS};

use crate::edge::stdio::{Argument, convert};

/// Past its end, which only a damaged record reaches, it reads as zeros.
struct Record<'a>(std::slice::Iter<'a, u8>);

impl Record<'_> {
    fn byte(&mut self) -> u8 {
        self.0.next().copied().unwrap_or(0)
    }

    fn number(&mut self) -> u64 {
        u64::from_le_bytes(std::array::from_fn(|_| self.byte()))
    }

    fn string(&mut self) -> Vec<u8> {
        let exists = self.byte() != 0;
        let text = self.0.by_ref().copied().take_while(|&byte| byte != 0).collect();
        if exists { text } else { b"(null)".into() }
    }
}

pub(super) fn assertion(record: &[u8]) -> Vec<u8> {
    let mut record = Record(record.iter());
    let (file, line, function) = (record.string(), record.number(), record.string());
    let [block, thread] = [(); 2].map(|()| [(); 3].map(|()| record.number().to_string()).join(","));
    let (line, place) =
        (format!(":{line}: "), format!(": block: [{block}], thread: [{thread}] Assertion `"));
    [&file, line.as_bytes(), &function, place.as_bytes(), &record.string(), b"` failed.\n"].concat()
}

pub(super) fn print(record: &[u8]) -> Vec<u8> {
    let (mut record, mut text) = (Record(record.iter()), Vec::new());
    loop {
        match record.byte() {
            0 => return text,
            b'%' => text.extend(conversion(&mut record)),
            plain => text.push(plain),
        }
    }
}

/// What follows a `%`. One that C does not define is shown as it was written.
fn conversion(record: &mut Record) -> Vec<u8> {
    let (mut specification, mut is_long) = (String::from("%"), false);
    loop {
        let byte = record.byte();
        let c = char::from(byte);
        let argument = match c {
            '*' => {
                match record.number() as i32 {
                    ..0 if specification.ends_with('.') => _ = specification.pop(),
                    value => specification += &value.to_string(),
                }
                continue;
            }
            _ if OPTIONS.contains(c) || LONG.contains(c) => {
                is_long |= LONG.contains(c);
                specification.extend(OPTIONS.contains(c).then_some(c));
                continue;
            }
            '%' => return vec![byte],
            's' => Argument::String(record.string()),
            'p' => Argument::Long(record.number()),
            _ if FLOATS.contains(c) => Argument::Float(f64::from_bits(record.number())),
            _ if INTEGERS.contains(c) && is_long => {
                specification = specification.replace('h', "") + "ll";
                Argument::Long(record.number())
            }
            _ if INTEGERS.contains(c) || c == 'c' => Argument::Int(record.number() as u32),
            _ => return specification.bytes().chain((byte != 0).then_some(byte)).collect(),
        };
        specification.push(c);
        return convert(&specification, argument).unwrap_or_else(|| specification.into_bytes());
    }
}

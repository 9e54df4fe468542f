//! Tokens. Each parser here first skips the white space and comments before its token.

use memchr::{memchr, memchr2, memchr3};
use winnow::combinator::{fail, opt, preceded, repeat};
use winnow::error::ErrMode;
use winnow::prelude::*;
use winnow::stream::{LocatingSlice, Location, Stream};
use winnow::token::{one_of, take_till, take_while};

use crate::operand::Constant;
use crate::syntax::Field;
use crate::{ErrorKind, ParseError, Span, Spanned};

pub(crate) type Input<'a> = LocatingSlice<&'a str>;
pub(crate) type Failure = ErrMode<ParseError>;
pub(crate) type Parsed<T> = Result<T, Failure>;

const fn continues_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '$'
}

/// Which bytes go on a name, or are among `others`. Half of all PTX is names, and a table is quicker
/// than comparing.
const fn name_bytes(others: &[u8]) -> [bool; 256] {
    let (mut table, mut byte) = ([false; 256], 0);
    while byte < 256 {
        table[byte] |= continues_name(byte as u8 as char);
        if byte < others.len() {
            table[others[byte] as usize] = true;
        }
        byte += 1;
    }
    table
}

static IN_NAME: [bool; 256] = name_bytes(b"");
static IN_MODIFIERS: [bool; 256] = name_bytes(b".:");

pub(crate) fn starts_name(c: char) -> bool {
    c.is_ascii_alphabetic() || matches!(c, '_' | '$' | '%')
}

/// Every run of characters in `text` that could be a name, without parsing it.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c| !continues_name(c) && c != '%').filter(|word| word.starts_with(starts_name))
}

/// The names in a body's statements other than calls, without parsing it. A function among them
/// has its address taken.
pub fn names_outside_calls(body: &str) -> impl Iterator<Item = &str> {
    let (mut input, mut in_call) = (Input::new(body), false);
    std::iter::from_fn(move || {
        loop {
            peek(&mut input)?;
            match name(&mut input) {
                Ok(found) if found.value == "call" => in_call = true,
                Ok(found) if !in_call => return Some(found.value),
                Ok(_) => {}
                Err(_) => in_call &= input.next_token() != Some(';'),
            }
        }
    })
}

/// Skips white space, comments and the preprocessor's line markers. It stops before a comment
/// that is never closed, which the next token then reports.
#[inline]
pub(crate) fn skip_trivia(input: &mut Input) {
    input.next_slice(run_length(input.as_bytes(), |byte| matches!(byte, b' ' | b'\t' | b'\n')));
    if !matches!(input.as_bytes().first(), Some(b'$'..=b'.' | b'0'..=b'~')) {
        skip_rare_trivia(input);
    }
}

fn skip_rare_trivia(input: &mut Input) {
    loop {
        let rest: &str = input;
        let length = match rest.as_bytes() {
            [b' ' | b'\t' | b'\n' | b'\r' | 0x0b | 0x0c | 0, ..] => 1,
            [0xef, 0xbb, 0xbf, ..] => 3,
            [b'/', b'/', ..]
            | [b'#', b' ', b'0'..=b'9', ..]
            | [b'#', b'l', b'i', b'n', b'e', ..] => {
                memchr(b'\n', rest.as_bytes()).unwrap_or(rest.len())
            }
            [b'/', b'*', ..] => match rest[2..].find("*/") {
                Some(end) => end + 4,
                None => return,
            },
            _ => return,
        };
        input.next_slice(length);
    }
}

/// The first character of the next token.
#[inline(always)]
pub(crate) fn peek(input: &mut Input) -> Option<char> {
    skip_trivia(input);
    input.peek_token()
}

/// Consumes `symbol` if it comes next.
#[inline(always)]
pub(crate) fn eat(input: &mut Input, symbol: char) -> bool {
    peek(input) == Some(symbol) && input.next_token().is_some()
}

pub(crate) fn symbol<'a>(symbol: char) -> impl Parser<Input<'a>, char, Failure> {
    move |input: &mut Input<'a>| {
        skip_trivia(input);
        one_of(symbol).parse_next(input)
    }
}

pub(crate) fn require(input: &mut Input, symbol: char) -> Parsed<()> {
    if eat(input, symbol) { Ok(()) } else { Err(here(input, ErrorKind::ExpectedSymbol(symbol))) }
}

/// An error that points at the next token.
pub(crate) fn here(input: &mut Input, kind: ErrorKind) -> Failure {
    let first = peek(input).map_or(0, char::len_utf8);
    let start = input.current_token_start();
    if input.starts_with("/*") {
        return ErrorKind::Unclosed("comment").cut((start..start + 2).into());
    }
    let rest = &input[first..];
    let length = first + rest.find(|c| !continues_name(c)).unwrap_or(rest.len());
    kind.cut((start..start + length).into())
}

/// Makes it an error, with no backtracking, if `parser` does not match.
pub(crate) fn expect<'a, T>(
    what: &'static str,
    parser: impl Parser<Input<'a>, T, Failure>,
) -> impl Parser<Input<'a>, T, Failure> {
    let mut attempt = opt(parser);
    move |input: &mut Input<'a>| {
        attempt.parse_next(input)?.ok_or_else(|| here(input, ErrorKind::Expected(what)))
    }
}

pub(crate) fn spanned<'a, T>(
    parser: impl Parser<Input<'a>, T, Failure>,
) -> impl Parser<Input<'a>, Spanned<T>, Failure> {
    let mut parser = parser.with_span();
    move |input: &mut Input<'a>| {
        skip_trivia(input);
        let (value, range) = parser.parse_next(input)?;
        Ok(Spanned { value, span: range.into() })
    }
}

#[inline]
pub(crate) fn name<'a>(input: &mut Input<'a>) -> Parsed<Spanned<&'a str>> {
    if !peek(input).is_some_and(starts_name) {
        return fail(input);
    }
    let start = input.current_token_start();
    let length = name_length(input);
    Ok(Spanned { value: input.next_slice(length), span: (start..start + length).into() })
}

/// The length of the name that begins `text`.
#[inline]
pub(crate) fn name_length(text: &str) -> usize {
    1 + run_length(&text.as_bytes()[1..], |byte| IN_NAME[usize::from(byte)])
}

/// The length of the modifiers that come next with no space between them.
pub(crate) fn modifiers_ahead(input: &Input) -> usize {
    run_length(input.as_bytes(), |byte| IN_MODIFIERS[usize::from(byte)])
}

#[inline]
fn run_length(bytes: &[u8], belongs: impl Fn(u8) -> bool) -> usize {
    bytes.iter().position(|&byte| !belongs(byte)).unwrap_or(bytes.len())
}

/// A directive or modifier, such as `.L1::evict_last`. The value leaves out the dot.
pub(crate) fn dotted<'a>(input: &mut Input<'a>) -> Parsed<Spanned<&'a str>> {
    let part = || take_while(1.., |c: char| c.is_ascii_alphanumeric() || c == '_');
    let qualifiers = repeat::<_, _, (), _, _>(0.., ("::", part()));
    spanned(preceded('.', (part(), qualifiers).take())).parse_next(input)
}

pub(crate) fn directive<'a>(word: &'static str) -> impl Parser<Input<'a>, (), Failure> {
    dotted.verify(move |found: &Spanned<&str>| found.value == word).void()
}

/// A directive that spells a value of `T`.
pub(crate) fn choice<T: Field>(input: &mut Input) -> Parsed<T> {
    dotted.verify_map(|found| T::from_word(Some(found.value))).parse_next(input)
}

pub(crate) fn string<'a>(input: &mut Input<'a>) -> Parsed<&'a str> {
    let quote = spanned('"').parse_next(input)?;
    let text = take_till(0.., ['"', '\n']).parse_next(input)?;
    match input.next_token() {
        Some('"') => Ok(text),
        _ => Err(ErrorKind::Unclosed("string").cut(quote.span)),
    }
}

pub(crate) fn number(input: &mut Input) -> Parsed<Constant> {
    let Spanned { value: text, span } = spanned(number_text).parse_next(input)?;
    number_value(text).ok_or_else(|| ErrorKind::BadNumber(text.to_owned()).cut(span))
}

/// A literal that cannot be negative, such as a size or a line number.
pub(crate) fn count(input: &mut Input) -> Parsed<u64> {
    expect("a whole number", number.verify_map(Constant::integer)).parse_next(input)
}

fn number_text<'a>(input: &mut Input<'a>) -> Parsed<&'a str> {
    let digits = || take_while(0.., |c: char| c.is_ascii_alphanumeric() || c == '.');
    let whole = |input: &mut Input<'a>| {
        let start = (opt('.'), one_of('0'..='9'), digits()).take().parse_next(input)?;
        let is_decimal = |text: &str| text.chars().all(|c| c.is_ascii_digit() || c == '.');
        if start.strip_suffix(['e', 'E']).is_some_and(is_decimal) {
            opt((one_of(['+', '-']), digits())).parse_next(input)?;
        }
        Ok(())
    };
    whole.take().parse_next(input)
}

fn number_value(text: &str) -> Option<Constant> {
    let (radix, digits) = match text.as_bytes() {
        [b'0', b'f' | b'F', ..] if text.len() == 10 => {
            return u32::from_str_radix(&text[2..], 16).ok().map(Constant::F32);
        }
        [b'0', b'd' | b'D', ..] if text.len() == 18 => {
            return u64::from_str_radix(&text[2..], 16).ok().map(Constant::F64);
        }
        [b'0', b'x' | b'X', ..] => (16, &text[2..]),
        [b'0', b'b' | b'B', ..] => (2, &text[2..]),
        _ if text.contains(['.', 'e', 'E']) => {
            return text.parse().ok().map(|value: f64| Constant::F64(value.to_bits()));
        }
        [b'0', ..] => (8, text),
        _ => (10, text),
    };
    let unsigned = digits.strip_suffix('U');
    let value = u64::from_str_radix(unsigned.unwrap_or(digits), radix).ok()?;
    Some(match i64::try_from(value) {
        Ok(value) if unsigned.is_none() => Constant::Signed(value),
        _ => Constant::Unsigned(value),
    })
}

/// Skips from a `{` to its `}`, and gives the span between them.
pub(crate) fn skip_braces(input: &mut Input) -> Parsed<Span> {
    let open = spanned('{').parse_next(input)?.span;
    let mut depth = 1_usize;
    while depth > 0 {
        let special = special_byte(input.as_bytes());
        input.next_slice(special.ok_or_else(|| ErrorKind::Unclosed("brace").cut(open))?);
        if peek(input) == Some('"') {
            string(input)?;
            continue;
        }
        match input.next_token() {
            Some('{') => depth += 1,
            Some('}') => depth -= 1,
            _ => {}
        }
    }
    Ok((open.range().end..input.previous_token_end() - 1).into())
}

/// The next byte that may begin or end a block, a comment or a string.
fn special_byte(bytes: &[u8]) -> Option<usize> {
    const CHUNK: usize = 1024;
    // In chunks, or a text with only the rarer bytes would be searched to its end for each.
    bytes.chunks(CHUNK).zip((0..).step_by(CHUNK)).find_map(|(chunk, start)| {
        let common = memchr3(b'{', b'}', b'/', chunk);
        let rare = memchr2(b'"', b'#', &chunk[..common.unwrap_or(chunk.len())]);
        rare.or(common).map(|place| start + place)
    })
}

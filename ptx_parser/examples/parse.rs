//! Parses all of a PTX file as the translator does, one function's tree at a time. `cargo xtask bench`
//! times it.

use std::error::Error;
use std::{env, fs};

use ptx_parser::ast::Item;

/// The `cuprous` command's.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> Result<(), Box<dyn Error>> {
    let text = fs::read_to_string(env::args_os().nth(1).ok_or("usage: parse FILE")?)?;
    let module = ptx_parser::parse_module(&text)?;
    let mut lengths = Vec::new();
    for item in &module.items {
        match &item.value {
            Item::Function(function) => {
                let body = function.body.map(|body| ptx_parser::parse_body(&text, body));
                let body = body.transpose().map_err(|errors| format!("{errors:?}"))?;
                lengths.extend(body.as_ref().map(Vec::len));
            }
            Item::Broken(broken) => return Err(format!("{broken:?}").into()),
            _ => {}
        }
    }
    let statements: usize = lengths.iter().sum();
    println!("{} functions, {statements} statements", lengths.len());
    Ok(())
}

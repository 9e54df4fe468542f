//! PTX text to a syntax tree with spans. It knows syntax only: names and types are `ptx_ir`'s.
//!
//! Parsing has two steps, so that nobody pays for the functions of a module that they do not use:
//! [`parse_module`] reads the declarations and skips over function bodies, and [`parse_body`]
//! reads one body.
//!
//! ```
//! use ptx_parser::ast::Item;
//!
//! let text = ".version 8.0 .target sm_75 .address_size 64 .entry k() { ret; }";
//! let module = ptx_parser::parse_module(text).unwrap();
//! let Item::Function(kernel) = &module.items[0].value else { panic!() };
//! let statements = ptx_parser::parse_body(text, kernel.body.unwrap()).unwrap();
//! assert_eq!(statements.len(), 1);
//! ```

#![forbid(unsafe_code)]

mod advice;
pub mod ast;
mod diagnostic;
mod error;
#[cfg(test)]
mod fixtures;
pub mod format;
mod grammar;
pub mod instructions;
mod lexer;
pub mod modifiers;
pub mod operand;
mod span;
pub mod syntax;
mod types;

pub use diagnostic::{Diagnostic, Fault, MOST_SHOWN, nearest, render};
pub use error::{ErrorKind, ParseError};
pub use grammar::{parse_body, parse_module, statements};
pub use instructions::Instruction;
pub use lexer::{names_outside_calls, words};
pub use span::{Span, Spanned};
pub use types::{Kind, OperandType, Type, Usage};

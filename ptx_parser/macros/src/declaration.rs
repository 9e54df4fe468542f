//! The macro's input.

use proc_macro2::Span;
use quote::ToTokens;
use syn::parse::{Parse, ParseStream};
use syn::{Attribute, Expr, Ident, LitStr, Result, Token, Type, braced, parse_quote};

use crate::form::Form;

mod keyword {
    syn::custom_keyword!(family);
    syn::custom_keyword!(set);
}

pub struct Family {
    pub docs: Vec<Attribute>,
    pub name: Ident,
    pub instructions: Vec<Instruction>,
}

pub struct Instruction {
    pub docs: Vec<Attribute>,
    pub name: Ident,
    pub forms: Vec<Form>,
    pub modifiers: Vec<Field<Type>>,
    pub writes: Vec<Field<Expr>>,
    pub reads: Vec<Field<Expr>>,
}

/// `name: value`, where the value is a modifier's Rust type or an operand's PTX type.
pub struct Field<T> {
    pub docs: Vec<Attribute>,
    pub name: Ident,
    pub value: T,
}

impl<T: Parse> Parse for Field<T> {
    fn parse(input: ParseStream) -> Result<Self> {
        let docs = input.call(Attribute::parse_outer)?;
        let name = input.parse()?;
        input.parse::<Token![:]>()?;
        Ok(Self { docs, name, value: input.parse()? })
    }
}

impl Parse for Family {
    fn parse(input: ParseStream) -> Result<Self> {
        let docs = input.call(Attribute::parse_outer)?;
        input.parse::<keyword::family>()?;
        let name = input.parse()?;
        input.parse::<Token![;]>()?;

        let mut sets = Vec::new();
        while input.parse::<Option<keyword::set>>()?.is_some() {
            let name: Ident = input.parse()?;
            input.parse::<Token![=]>()?;
            sets.push((name.to_string(), input.parse::<LitStr>()?.value()));
            input.parse::<Token![;]>()?;
        }

        let mut instructions = Vec::new();
        while !input.is_empty() {
            instructions.push(Instruction::parse(input, &sets)?);
        }
        Ok(Self { docs, name, instructions })
    }
}

impl Instruction {
    fn parse(input: ParseStream, sets: &[(String, String)]) -> Result<Self> {
        let mut instruction = Self {
            docs: input.call(Attribute::parse_outer)?,
            name: input.parse()?,
            forms: Vec::new(),
            modifiers: Vec::new(),
            writes: Vec::new(),
            reads: Vec::new(),
        };
        let body;
        braced!(body in input);
        while !body.is_empty() {
            let section: Ident = body.parse()?;
            match section.to_string().as_str() {
                "forms" => {
                    for text in list::<LitStr>(&body)? {
                        instruction.forms.push(Form::new(&text, sets)?);
                    }
                }
                "modifiers" => instruction.modifiers = list(&body)?,
                "writes" => instruction.writes = list(&body)?,
                "reads" => instruction.reads = list(&body)?,
                _ => {
                    let message = "expected `forms`, `modifiers`, `writes` or `reads`";
                    return Err(syn::Error::new(section.span(), message));
                }
            }
        }
        instruction.add_unlisted_modifiers();
        Ok(instruction)
    }

    /// Without a field, a word that can vary would be parsed and then lost.
    fn add_unlisted_modifiers(&mut self) {
        for form in &self.forms {
            let varying = form.modifiers.iter().filter(|s| s.optional || s.spellings.is_some());
            let slots = varying.map(|slot| (slot.name.as_str(), slot.spellings.is_some()));
            for (name, is_choice) in
                slots.chain((form.opcodes.len() > 1).then_some(("opcode", true)))
            {
                if self.modifiers.iter().all(|field| field.name != name) {
                    let value = if is_choice { word_type() } else { parse_quote!(bool) };
                    let name = Ident::new(name, Span::call_site());
                    self.modifiers.push(Field { docs: Vec::new(), name, value });
                }
            }
        }
    }

    pub fn operands(&self) -> impl Iterator<Item = &Field<Expr>> {
        self.writes.iter().chain(&self.reads)
    }

    pub fn always_has_operand(&self, name: &Ident) -> bool {
        let mut forms = self.forms.iter();
        forms.all(|form| form.operands.iter().any(|slot| *name == slot.name && !slot.optional))
    }
}

/// The type of a choice that `modifiers` leaves out.
fn word_type() -> Type {
    parse_quote!(crate::modifiers::Word)
}

pub fn is_word(ty: &Type) -> bool {
    ty.to_token_stream().to_string() == word_type().to_token_stream().to_string()
}

fn list<T: Parse>(input: ParseStream) -> Result<Vec<T>> {
    let items;
    braced!(items in input);
    Ok(items.parse_terminated(T::parse, Token![,])?.into_iter().collect())
}

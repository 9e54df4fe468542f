//! The macro's output. It refers to `ptx_parser`'s own modules, so it expands only there.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::{Error, Result};

use crate::declaration::{Family, Instruction, is_word};
use crate::form::{Form, ModifierSlot, OperandSlot};

pub fn family(family: &Family) -> Result<TokenStream> {
    let Family { docs, name, instructions } = family;
    let names: Vec<_> = instructions.iter().map(|instruction| &instruction.name).collect();
    let generics: Vec<_> = instructions.iter().map(|i| generic(i, quote!(O))).collect();
    let types = instructions.iter().map(instruction_type);
    let syntaxes: Vec<_> = instructions.iter().map(|i| syntax(family, i)).collect::<Result<_>>()?;
    let count = instructions.len();
    let indices = 0..count;
    let visitors: Vec<_> = instructions.iter().map(visitors).collect();
    let maps = visitors.iter().map(|visitors| &visitors.map);
    let visits = visitors.iter().map(|visitors| &visitors.visit);
    let parts = visitors.iter().map(|visitors| &visitors.parts);
    let patterns: Vec<_> = instructions.iter().map(all_fields).collect();

    Ok(quote! {
        #(#types)*

        #(#docs)*
        #[derive(Clone, Debug, PartialEq)]
        pub enum #name<O> { #(#names(#names #generics),)* }

        pub(super) static SYNTAX: [crate::syntax::Syntax; #count] = [#(#syntaxes),*];

        // Operand types are written over whichever modifier fields they need.
        #[allow(unused_variables, clippy::useless_conversion)]
        impl<O> #name<O> {
            pub(super) fn try_map<P, E>(
                self,
                map: &mut impl FnMut(O, crate::Usage) -> Result<P, E>,
            ) -> Result<#name<P>, E> {
                Ok(match self { #(Self::#names(#patterns) => #name::#names(#maps),)* })
            }

            pub(super) fn visit(&self, visit: &mut impl FnMut(&O, crate::Usage)) {
                match self { #(Self::#names(#patterns) => { #visits })* }
            }

            pub(super) fn parts(&self) -> crate::syntax::Parts<'_, O> {
                match self {
                    #(Self::#names(#patterns) => {
                        let (modifiers, operands) = #parts;
                        crate::syntax::Parts { syntax: &SYNTAX[#indices], modifiers, operands }
                    })*
                }
            }
        }
    })
}

/// `<parameter>`, unless the instruction has no operands to be generic over.
fn generic(instruction: &Instruction, parameter: TokenStream) -> Option<TokenStream> {
    instruction.operands().next().map(|_| quote!(<#parameter>))
}

/// `Name { every, field }`, as a pattern or an expression.
fn all_fields(instruction: &Instruction) -> TokenStream {
    let name = &instruction.name;
    let modifiers = instruction.modifiers.iter().map(|field| &field.name);
    let operands = instruction.operands().map(|field| &field.name);
    quote!(#name { #(#modifiers,)* #(#operands,)* })
}

fn instruction_type(instruction: &Instruction) -> TokenStream {
    let Instruction { docs, name, .. } = instruction;
    let generic = generic(instruction, quote!(O));
    let modifiers = instruction.modifiers.iter().map(|field| {
        let (docs, name, ty) = (&field.docs, &field.name, &field.value);
        quote!(#(#docs)* pub #name: #ty)
    });
    let operands = instruction.operands().map(|field| {
        let (docs, name) = (&field.docs, &field.name);
        let ty = if instruction.always_has_operand(name) { quote!(O) } else { quote!(Option<O>) };
        quote!(#(#docs)* pub #name: #ty)
    });
    quote! {
        #(#docs)*
        #[derive(Clone, Debug, PartialEq)]
        pub struct #name #generic { #(#modifiers,)* #(#operands,)* }
    }
}

/// Bodies of match arms in which every field is bound to its name.
struct Visitors {
    map: TokenStream,
    visit: TokenStream,
    parts: TokenStream,
}

fn visitors(instruction: &Instruction) -> Visitors {
    let modifiers: Vec<_> = instruction.modifiers.iter().map(|field| &field.name).collect();
    let (mut maps, mut visits, mut parts) = (Vec::new(), Vec::new(), Vec::new());
    for (index, field) in instruction.operands().enumerate() {
        let (name, ty) = (&field.name, &field.value);
        let written = index < instruction.writes.len();
        let usage = quote!(crate::Usage { written: #written, ty: (#ty).into() });
        if instruction.always_has_operand(name) {
            maps.push(quote!(let #name = map(#name, #usage)?;));
            visits.push(quote!(visit(#name, #usage);));
            parts.push(quote!(Some(#name)));
        } else {
            maps.push(quote!(let #name = #name.map(|operand| map(operand, #usage)).transpose()?;));
            visits.push(quote!(if let Some(operand) = #name { visit(operand, #usage); }));
            parts.push(quote!(#name.as_ref()));
        }
    }
    let written = instruction.modifiers.iter().map(|field| {
        let name = &field.name;
        match is_word(&field.value) {
            true => {
                quote!(#name.map_or(crate::syntax::Written::Absent, crate::syntax::Written::Word))
            }
            false => quote!(crate::syntax::Field::written(*#name)),
        }
    });
    let rebuilt = all_fields(instruction);
    Visitors {
        map: quote!({ #(#maps)* #rebuilt }),
        visit: quote!(#(let #modifiers = *#modifiers;)* #(#visits)*),
        parts: quote!((vec![#(#written),*], vec![#(#parts),*],)),
    }
}

fn syntax(family: &Family, instruction: &Instruction) -> Result<TokenStream> {
    let forms = instruction.forms.iter().map(|each| form(instruction, each));
    let forms: Vec<_> = forms.collect::<Result<_>>()?;
    let modifiers = instruction.modifiers.iter().enumerate().map(|(index, field)| {
        let name = &field.name;
        match is_word(&field.value) {
            true => quote!(#name: _modifiers[#index]),
            false => quote!(#name: crate::syntax::Field::from_word(_modifiers[#index])?),
        }
    });
    let operands = instruction.operands().enumerate().map(|(index, field)| {
        let name = &field.name;
        let required = instruction.always_has_operand(name).then(|| quote!(?));
        quote!(#name: _operands.take(#index) #required)
    });
    let (family, name) = (&family.name, &instruction.name);
    Ok(quote!(crate::syntax::Syntax {
        forms: &[#(#forms),*],
        build: |_modifiers, _operands| {
            let instruction = #name { #(#modifiers,)* #(#operands,)* };
            Some(Box::write(Box::new_uninit(), #family::#name(instruction).into()))
        },
    }))
}

fn form(instruction: &Instruction, form: &Form) -> Result<TokenStream> {
    let Form { opcodes, operand_text, .. } = form;
    let opcode_field = option(modifier_field(instruction, "opcode"));
    let modifiers = (0..form.modifiers.len()).map(|index| modifier_slot(instruction, form, index));
    let operands = form.operands.iter().map(|slot| operand_slot(instruction, form, slot));
    let operands: Vec<_> = operands.collect::<Result<_>>()?;
    Ok(quote!(crate::syntax::Form {
        opcodes: &[#(#opcodes),*],
        opcode_field: #opcode_field,
        modifiers: &[#(#modifiers),*],
        operands: &[#(#operands),*],
        operand_text: #operand_text,
    }))
}

fn modifier_field(instruction: &Instruction, name: &str) -> Option<usize> {
    instruction.modifiers.iter().position(|field| field.name == name)
}

/// The Rust type of the field that a slot fills, unless it is a flag, a `Word` or a fixed word.
fn choice_type<'a>(instruction: &'a Instruction, slot: &ModifierSlot) -> Option<&'a syn::Type> {
    let ty = &instruction.modifiers[modifier_field(instruction, &slot.name)?].value;
    (ty.to_token_stream().to_string() != "bool" && !is_word(ty)).then_some(ty)
}

fn modifier_slot(instruction: &Instruction, form: &Form, index: usize) -> TokenStream {
    let slot = &form.modifiers[index];
    let ModifierSlot { name, spellings, optional } = slot;
    let field = modifier_field(instruction, name);
    let ty = choice_type(instruction, slot);
    let words = match (spellings, ty) {
        (Some(spellings), _) => quote!(&[#(#spellings),*]),
        (None, Some(ty)) => quote!(<#ty as crate::syntax::Field>::WORDS),
        (None, None) => quote!(&[#name]),
    };
    let type_name = |slot| Some(choice_type(instruction, slot)?.to_token_stream().to_string());
    let same_type = |earlier| ty.is_some() && type_name(earlier) == type_name(slot);
    let follows = option(form.modifiers[..index].iter().rposition(same_type));
    let field = option(field);
    quote!(crate::syntax::ModifierSlot {
        field: #field, words: #words, optional: #optional, follows: #follows,
    })
}

fn operand_slot(instruction: &Instruction, form: &Form, slot: &OperandSlot) -> Result<TokenStream> {
    let OperandSlot { name, shape, after_bar, optional } = slot;
    let field = instruction.operands().position(|field| field.name == name).ok_or_else(|| {
        Error::new(form.span, format!("`{name}` is in neither `writes` nor `reads`"))
    })?;
    let shape = format_ident!("{shape}");
    Ok(quote!(crate::syntax::OperandSlot {
        field: #field,
        shape: crate::syntax::Shape::#shape,
        after_bar: #after_bar,
        optional: #optional,
    }))
}

fn option(index: Option<usize>) -> TokenStream {
    index.map_or(quote!(None), |index| quote!(Some(#index)))
}

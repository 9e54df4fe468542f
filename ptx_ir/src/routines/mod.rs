//! The functions that a module declares and the driver is to define.

mod heap;
mod output;

use ptx_parser::Span;

use crate::builder::{Builder, Variables};
use crate::ir::{Formal, Function, Terminator, Ty, Value};

pub(crate) struct Routine {
    name: &'static str,
    parameters: &'static [Ty],
    /// Gives the result, if there is one.
    body: fn(&Builder, &[Value]) -> Option<Value>,
}

static ROUTINES: [Routine; 4] = [
    Routine { name: "vprintf", parameters: &[Ty::I64; 2], body: output::print },
    Routine {
        name: "__assertfail",
        parameters: &[Ty::I64, Ty::I64, Ty::I32, Ty::I64, Ty::I64],
        body: output::fail_assertion,
    },
    Routine { name: "malloc", parameters: &[Ty::I64], body: heap::allocate },
    Routine { name: "free", parameters: &[Ty::I64], body: heap::free },
];

impl Routine {
    pub fn named(name: &str) -> Option<&'static Self> {
        ROUTINES.iter().find(|routine| routine.name == name)
    }

    /// `span` is its declaration's.
    pub fn build(&self, span: Span, variables: &mut Variables) -> Function {
        let mut function = Function::new(self.name, span);
        let b = Builder::new(&mut function, variables);
        let parameters: Vec<_> =
            self.parameters.iter().map(|&ty| b.new_register("given", ty)).collect();
        let args: Vec<_> = parameters.iter().map(|&register| b.get(register)).collect();
        let result = (self.body)(&b, &args).map(|value| b.mutable(value));
        b.end(Terminator::Jump(Function::EXIT));
        Function {
            is_routine: true,
            parameters: parameters.into_iter().map(Formal::Register).collect(),
            results: result.into_iter().map(Formal::Register).collect(),
            ..function
        }
    }
}

//! A form: one instruction with its modifiers, or a few of them, and what it must compute.

use std::rc::Rc;

use crate::expected::Expected;
use crate::target::Target;
use crate::types::{Type, low_bits};

/// What a form's text calls its inputs.
pub const INPUTS: [&str; 4] = ["$a", "$b", "$c", "$e"];
/// What a form's text calls its outputs.
pub const OUTPUTS: [&str; 4] = ["$d", "$q", "$r", "$s"];

pub const WARP_SIZE: usize = 32;

/// The inputs of one thread. Those that the form does not take are zero.
pub type Row = [u64; INPUTS.len()];

/// Gives the outputs of one lane from the inputs of its whole warp.
type Model = Rc<dyn Fn(&[Row], usize) -> Vec<Expected>>;

#[derive(Clone)]
pub struct Form {
    /// PTX statements over `INPUTS` and `OUTPUTS`, without the last semicolon. They may use the
    /// registers that the runner's frame declares.
    pub text: String,
    pub inputs: Vec<Type>,
    pub outputs: Vec<Type>,
    /// Inputs that are tried besides the generated ones.
    pub examples: Vec<Row>,
    pub target: Target,
    /// Whether this is one of many forms that differ little, which therefore gets fewer inputs.
    pub brief: bool,
    /// Stands for a text that is too long to read.
    label: Option<String>,
    model: Model,
}

impl Form {
    /// Statements whose results depend on the lane or on its neighbours.
    pub fn across_warp<Outputs: IntoIterator<Item: Into<Expected>>>(
        text: impl Into<String>,
        outputs: &[Type],
        inputs: &[Type],
        model: impl Fn(&[Row], usize) -> Outputs + 'static,
    ) -> Form {
        Form {
            text: text.into(),
            inputs: inputs.to_vec(),
            outputs: outputs.to_vec(),
            examples: Vec::new(),
            target: Target::default(),
            brief: false,
            label: None,
            model: Rc::new(move |warp, lane| {
                model(warp, lane).into_iter().map(Into::into).collect()
            }),
        }
    }

    /// Statements whose results depend on one thread's inputs.
    pub fn statements<Outputs: IntoIterator<Item: Into<Expected>>>(
        text: impl Into<String>,
        outputs: &[Type],
        inputs: &[Type],
        model: impl Fn(Row) -> Outputs + 'static,
    ) -> Form {
        Form::across_warp(text, outputs, inputs, move |warp, lane| model(warp[lane]))
    }

    /// `opcode d, a, b, ...`
    pub fn instruction<Output: Into<Expected>>(
        opcode: impl AsRef<str>,
        output: Type,
        inputs: &[Type],
        model: impl Fn(Row) -> Output + 'static,
    ) -> Form {
        let text = format!("{} $d, {}", opcode.as_ref(), INPUTS[..inputs.len()].join(", "));
        Form::statements(text, &[output], inputs, move |row| [model(row)])
    }

    /// An instruction on `arity` operands of type `ty`. `model` sees the halves of a packed type
    /// one at a time.
    pub fn elementwise<Output: Into<Expected>>(
        opcode: impl AsRef<str>,
        ty: Type,
        arity: usize,
        model: impl Fn(Row) -> Output + 'static,
    ) -> Form {
        Form::instruction(opcode, ty, &vec![ty; arity], move |row| per_element(ty, row, &model))
    }

    pub fn brief(self) -> Form {
        self.brief_if(true)
    }

    pub fn brief_if(self, brief: bool) -> Form {
        Form { brief, ..self }
    }

    pub fn called(self, label: impl Into<String>) -> Form {
        Form { label: Some(label.into()), ..self }
    }

    pub fn on(self, target: Target) -> Form {
        Form { target, ..self }
    }

    /// The form as reports show it and filters match it.
    pub fn name(&self) -> String {
        self.label.as_ref().unwrap_or(&self.text).replace('$', "")
    }

    /// The first instruction, without its operands.
    pub fn opcode(&self) -> &str {
        self.text.split_once(' ').map_or(&self.text, |(opcode, _)| opcode)
    }

    /// What each output may be in one lane of a warp that has these inputs.
    pub fn expected(&self, warp: &[Row], lane: usize) -> Vec<Expected> {
        (self.model)(warp, lane)
    }
}

/// Applies `model` to a row of scalars, or to each half of a row of pairs.
pub fn per_element<Output: Into<Expected>>(
    ty: Type,
    row: Row,
    model: impl Fn(Row) -> Output,
) -> Expected {
    let half = |shift: u32| model(row.map(|bits| bits >> shift & low_bits(16))).into();
    match ty {
        Type::Pair(_) => Expected::halves(half(0), half(16)),
        _ => model(row).into(),
    }
}

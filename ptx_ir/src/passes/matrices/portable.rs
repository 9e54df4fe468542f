//! Products with no matrix unit: each lane fetches the rows and columns that its own sums need.

use super::editor::Editor;
use super::layout::{Bit, Layout, convert, position};
use super::widening::widen;
use crate::builder::Builder;
use crate::ir::*;

pub(super) fn expand(editor: &Editor, has_dots: bool) {
    for (place, inst) in editor.instructions() {
        let Op::Matrix(MatrixOp::Product(factors, tiling)) = inst.op else { continue };
        editor.b.set_span(inst.span);
        let sums = editor.at(place, |b| {
            let accumulate = |sum, words| accumulate(b, factors, has_dots, sum, words);
            multiply(b, tiling.split(&inst.args), &Layout::of_product(tiling), accumulate)
        });
        inst.results.iter().zip(sums).for_each(|(&old, new)| editor.replace(old, new));
    }
}

/// `accumulate` adds the product of two words to a sum, which it gets as f32 if it is narrower.
pub(super) fn multiply(
    b: &Builder,
    [first, second, sums]: [&[Value]; 3],
    [first_layout, second_layout, sum_layout]: &[Layout; 3],
    accumulate: impl Fn(Value, [Value; 2]) -> Value,
) -> Vec<Value> {
    let depth = first_layout.all_bits().filter(|bit| matches!(bit, Bit::Depth(_))).count();
    let fetch = |registers, from: &Layout| {
        let own =
            sum_layout.registers.iter().copied().filter(|&bit| from.all_bits().any(|it| it == bit));
        let to = Layout::new(sum_layout.lanes, (0..depth as u32).map(Bit::Depth).chain(own));
        let words = convert(b, registers, from, &to);
        move |sum: usize, step: usize| {
            words[sum_layout.register_map(sum, |bit| position(&to.registers, bit)) as usize + step]
        }
    };
    let (row, column) = (fetch(first, first_layout), fetch(second, second_layout));
    let total = |(index, &sum): (usize, &Value)| {
        let (f, own) = (b.any_mode(), b.ty(sum).scalar);
        let start = if own == Scalar::F16 { f.resize(sum, Scalar::F32) } else { sum };
        let words = (0..1 << depth).map(|step| [row(index, step), column(index, step)]);
        f.resize(words.fold(start, &accumulate), own)
    };
    sums.iter().enumerate().map(total).collect()
}

fn accumulate(
    b: &Builder,
    factors: Factors,
    has_dots: bool,
    sum: Value,
    words: [Value; 2],
) -> Value {
    let wide = match factors {
        Factors::Fp8(_) => Factors::F16,
        Factors::Int(_, signs) => Factors::Int(8, signs),
        _ => factors,
    };
    let of_halves = |sum, words: [Value; 2], scalar| {
        let [first, second] = words.map(|word| b.lanes(b.bitcast(word, Ty { scalar, lanes: 2 })));
        let (f, pairs) = (b.any_mode(), first.into_iter().zip(second));
        pairs
            .fold(sum, |sum, (x, y)| f.fma(f.resize(x, Scalar::F32), f.resize(y, Scalar::F32), sum))
    };
    let step = |sum, (x, y)| match wide {
        Factors::F16 if has_dots => {
            let dot = NativeProduct { factors: wide, sums: Scalar::F32, spares_neighbour: false };
            let total = b.emit(Op::Matrix(MatrixOp::Native(dot)), &[x, y, b.flatten(sum)], Ty::I32);
            b.bitcast(total, Ty::F32)
        }
        Factors::F16 | Factors::Fp8(_) => of_halves(sum, [x, y], Scalar::F16),
        Factors::Bf16 => of_halves(sum, [x, y], Scalar::Bf16),
        Factors::Tf32 => b.any_mode().fma(b.bitcast(x, Ty::F32), b.bitcast(y, Ty::F32), sum),
        Factors::F64(rounding) => b.floats(FloatMode::IEEE.rounded(rounding)).fma(x, y, sum),
        Factors::Int(_, [first, second]) => b.int(IntOp::DotBytes(first, second), &[x, y, sum]),
        Factors::Bits(op) => b.add(sum, b.int(IntOp::CountOnes, &[b.int(op, &[x, y])])),
    };
    let [first, second] = [Side::First, Side::Second]
        .map(|side| widen(b, [factors, wide], side, words[side as usize]));
    first.into_iter().zip(second).fold(sum, step)
}

//! Replaces products with the unit's instructions, and finds their arguments in its layouts.
//!
//! Sums may be kept in the unit's layout through code that only some lanes run, if no product runs
//! there. No lane can then reach the others' elements, so for such a party "the unit's layout" means
//! that each lane keeps its own. Arithmetic on each element works either way.

use rustc_hash::{FxHashMap, FxHashSet};

use super::editor::{Editor, Place};
use super::layout::{Layout, convert, convert_if};
use super::neighbours::Apart;
use super::order::ends_run;
use super::parts::Part;
use super::unit::{BLOCK, Step, Unit};
use super::widening::widen;
use crate::builder::Builder;
use crate::ir::*;

/// How many phis and steps of arithmetic may lie between a product and what it feeds.
const LONGEST_SEARCH: usize = 16;

/// For each part that is also kept among sums in the unit's layout: those sums, and its place
/// among them in PTX's order.
pub(super) type Held = FxHashMap<Part, (Value, usize)>;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Role {
    Panel(Side),
    Sums,
}

/// A panel or a block of sums, in PTX's layout.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Fragment {
    role: Role,
    parts: Vec<Part>,
}

/// How a fragment is made, where that leads to the unit's layout without a conversion.
enum Source<'a> {
    /// An instruction of the unit, or what has been found before.
    Known(Value),
    Loads([&'a Inst; 2]),
    /// What comes in from each of the block's predecessors.
    Phis(Block, Vec<Fragment>),
    /// One operation on each element, of this type, and its arguments.
    Arithmetic(&'a Op, Ty, Vec<Fragment>),
}

struct Finder<'e, 'a> {
    editor: &'e Editor<'a>,
    unit: &'e Unit,
    apart: &'e Apart,
    /// With the block from which on each is there.
    found: FxHashMap<Fragment, Vec<(Block, Value)>>,
    /// Phis that have a value, but no instruction yet.
    unfinished: Vec<(Block, Value, Vec<Fragment>)>,
    held: Held,
}

pub(super) fn run(editor: &Editor, unit: &Unit, apart: &Apart) -> Held {
    let (found, unfinished, held) = Default::default();
    let mut finder = Finder { editor, unit, apart, found, unfinished, held };
    let products = editor.instructions().filter_map(|(place, inst)| match inst.op {
        Op::Matrix(MatrixOp::Product(factors, tiling)) if unit.step(factors).is_some() => {
            Some((place, inst, factors, tiling))
        }
        _ => None,
    });
    // A loop's phi may need the result of a product that comes later.
    let products = products.map(|(place, inst, factors, tiling)| {
        let result = editor.b.new_value(finder.ty(Role::Sums));
        finder.record(finder.sums(&inst.results, tiling), place.block, result);
        (place, inst, factors, tiling, result)
    });
    for (place, inst, factors, tiling, result) in products.collect::<Vec<_>>() {
        editor.b.set_span(inst.span);
        finder.multiply(place, inst, factors, tiling, result);
    }
    while let Some((block, result, incoming)) = finder.unfinished.pop() {
        let sources = &editor.flow.cfg.predecessors[block];
        let args: Vec<_> = incoming
            .into_iter()
            .zip(sources)
            .map(|(each, &from)| finder.find(each, from))
            .collect();
        let start = Place { block, index: 0 };
        editor.at(start, |b| b.emit_into(Op::Phi(sources.clone()), &args, &[result]));
    }
    finder.held
}

impl<'a> Finder<'_, 'a> {
    fn ty(&self, role: Role) -> Ty {
        let layout = match role {
            Role::Panel(side) => self.unit.panel(side),
            Role::Sums => &self.unit.sums,
        };
        Ty::I32.times(1 << layout.registers.len())
    }

    /// A product that is smaller than the unit's is repeated to fill it.
    fn sums(&self, values: &[Value], Tiling { rows, columns, .. }: Tiling) -> Fragment {
        let tile =
            |index: usize| &values[2 * (index % 2 % rows + index / 2 % columns * rows)..][..2];
        let values: Vec<_> = (0..4).flat_map(tile).copied().collect();
        let width = self.editor.function.ty(values[0]).bits();
        Fragment { role: Role::Sums, parts: Part::all(self.editor.definitions, &values, width) }
    }

    fn multiply(
        &mut self,
        place: Place,
        inst: &Inst,
        factors: Factors,
        tiling: Tiling,
        result: Value,
    ) {
        let (editor, Tiling { rows, columns, depth }) = (self.editor, tiling);
        let [first, second, sums] = tiling.split(&inst.args);
        let mut panel = |side, tiles: [Value; 2]| {
            let parts = Part::all(editor.definitions, &tiles, 16);
            self.find(Fragment { role: Role::Panel(side), parts }, place.block)
        };
        let (first, second): (Vec<_>, Vec<_>) = (0..depth)
            .map(|step| {
                (
                    panel(Side::First, [0, rows - 1].map(|row| first[step * rows + row])),
                    panel(
                        Side::Second,
                        [0, columns - 1].map(|column| second[column * depth + step]),
                    ),
                )
            })
            .unzip();
        let mut total = self.find(self.sums(sums, tiling), place.block);

        let Step { factors: as_multiplied, words: counts } =
            self.unit.step(factors).expect("only such products come here");
        let op = Op::Matrix(MatrixOp::Native(NativeProduct {
            factors: as_multiplied,
            sums: editor.function.ty(sums[0]).scalar,
            spares_neighbour: self.apart.contains(&place.block),
        }));
        editor.at(place, |b| {
            let [first, second] =
                [(Side::First, first), (Side::Second, second)].map(|(side, panels)| {
                    let mut words = Vec::new();
                    for panel in panels {
                        // One that doubles becomes two panels, so that both sides keep one order.
                        let wider = |word| widen(b, [factors, as_multiplied], side, word);
                        let parts: Vec<_> = b.lanes(panel).into_iter().map(wider).collect();
                        for index in 0..parts[0].len() {
                            words.extend(parts.iter().map(|part| part[index]));
                        }
                    }
                    words.resize(words.len().max(counts[side as usize]), b.i32(0));
                    words
                });
            let steps = first.len() / counts[0];
            let pairs = first.chunks(counts[0]).zip(second.chunks(counts[1]));
            for (step, (first, second)) in pairs.enumerate() {
                let next = if step + 1 == steps { result } else { b.new_value(b.ty(result)) };
                b.emit_into(op.clone(), &[b.pack(first), b.pack(second), total], &[next]);
                total = next;
            }
        });
    }

    fn record(&mut self, fragment: Fragment, block: Block, value: Value) {
        if fragment.role == Role::Sums {
            for (index, &part) in fragment.parts.iter().enumerate() {
                self.held.entry(part).or_insert((value, index));
            }
        }
        self.found.entry(fragment).or_default().push((block, value));
    }

    /// The fragment in the unit's layout, for a user in `block`.
    fn find(&mut self, fragment: Fragment, block: Block) -> Value {
        let editor = self.editor;
        let source = self.source(&fragment, block).filter(|_| self.is_near_unit(&fragment, block));
        let (home, value) = match source {
            Some(Source::Known(value)) => return value,
            Some(Source::Loads(loads)) => self.load(fragment.role, loads),
            Some(Source::Phis(home, incoming)) => {
                let value = editor.b.new_value(self.ty(fragment.role));
                self.unfinished.push((home, value, incoming));
                (home, value)
            }
            Some(Source::Arithmetic(op, ty, args)) => {
                let place = self.earliest(&fragment, block);
                let args: Vec<_> =
                    args.into_iter().map(|arg| self.find(arg, place.block)).collect();
                (place.block, editor.at(place, |b| on_each_element(b, op, ty, &args)))
            }
            None => return self.convert(fragment, block),
        };
        self.record(fragment, home, value);
        value
    }

    fn source(&self, fragment: &Fragment, block: Block) -> Option<Source<'a>> {
        let Editor { flow, definitions, parties, function, .. } = self.editor;
        let is_usable = |&&(home, _): &&(Block, Value)| {
            flow.dominators.dominates(home, block) && parties.together(home, block)
        };
        if let Some(&(_, value)) = self.found.get(fragment).into_iter().flatten().find(is_usable) {
            return Some(Source::Known(value));
        }
        let makers = fragment.parts.iter().map(|part| definitions.of(part.value));
        let makers: Vec<_> = makers.collect::<Option<_>>()?;
        let (first, home) = makers[0];
        let argument = |index: usize| {
            let parts = fragment.parts.iter().zip(&makers);
            let parts = parts.map(|(part, (inst, _))| part.within(definitions, inst.args[index]));
            Fragment { role: fragment.role, parts: parts.collect() }
        };
        let arguments = || (0..first.args.len()).map(argument).collect();
        let all = |test: &dyn Fn(&Inst) -> bool| {
            makers.iter().all(|&(inst, block)| block == home && test(inst))
        };
        let ty = function.ty(first.results[0]).element();
        match (&first.op, fragment.role) {
            (Op::Matrix(MatrixOp::Load(_)), Role::Panel(_)) => {
                self.loads(fragment).map(Source::Loads)
            }
            _ if !parties.together(home, block) => None,
            (Op::Phi(sources), _) => (all(&|inst| matches!(inst.op, Op::Phi(_)))
                && sources.iter().all(|&from| parties.together(from, home)))
            .then(|| Source::Phis(home, arguments())),
            (op, Role::Sums) => (ty.bits() == fragment.parts[0].width
                && all(&|inst| is_same_arithmetic(op, &inst.op))
                && all(&|inst| function.ty(inst.results[0]).element() == ty))
            .then(|| Source::Arithmetic(op, ty, arguments())),
            _ => None,
        }
    }

    /// The two loads that are the panel, if one load can do for both.
    fn loads(&self, panel: &Fragment) -> Option<[&'a Inst; 2]> {
        let Editor { definitions, function, .. } = self.editor;
        let tiles = [0, 2].map(|index| panel.parts[index].value);
        let [Some(a), Some(b)] = tiles.map(|tile| self.editor.place_of(tile)) else { return None };
        let insts = &function.blocks[a.block].insts;
        let between = insts.get(a.index.min(b.index)..a.index.max(b.index));
        if a.block != b.block || between?.iter().any(ends_run) {
            return None;
        }
        let loads = [a, b].map(|place| &insts[place.index]);
        let [Op::Matrix(MatrixOp::Load(a)), Op::Matrix(MatrixOp::Load(b))] =
            loads.map(|load| &load.op)
        else {
            return None;
        };
        let [a_pointer, b_pointer] = loads.map(|load| function.ty(load.args[0]));
        let are_alike = (a.transposed, a.lines.arity(), a.align, a_pointer)
            == (b.transposed, b.lines.arity(), b.align, b_pointer);
        (are_alike && panel.parts == Part::all(definitions, &tiles, 16)).then_some(loads)
    }

    /// Whether following the fragment's sources leads to something that needs no conversion.
    fn is_near_unit(&self, fragment: &Fragment, block: Block) -> bool {
        let (mut pending, mut seen) = (vec![(fragment.clone(), block)], FxHashSet::default());
        let mut next = 0;
        while let Some((fragment, block)) = pending.get(next).filter(|_| next < LONGEST_SEARCH) {
            next += 1;
            let further: Vec<_> = match self.source(fragment, *block) {
                Some(Source::Known(_)) if next > 1 && !self.is_held(fragment) => continue,
                Some(Source::Known(_) | Source::Loads(_)) => return true,
                Some(Source::Phis(home, incoming)) => incoming
                    .into_iter()
                    .zip(self.editor.flow.cfg.predecessors[home].clone())
                    .collect(),
                Some(Source::Arithmetic(_, _, args)) => {
                    args.into_iter().map(|arg| (arg, *block)).collect()
                }
                None => continue,
            };
            pending.extend(further.into_iter().filter(|(each, _)| seen.insert(each.clone())));
        }
        false
    }

    /// Whether the fragment was made in the unit's layout, and not just converted to it.
    fn is_held(&self, fragment: &Fragment) -> bool {
        fragment.role != Role::Sums || self.held.contains_key(&fragment.parts[0])
    }

    fn load(&self, role: Role, loads: [&Inst; 2]) -> (Block, Value) {
        let (Role::Panel(side), editor) = (role, self.editor) else { unreachable!() };
        let tiles = loads.map(|load| match load.op {
            Op::Matrix(MatrixOp::Load(tile)) => tile,
            _ => unreachable!(),
        });
        let places = loads.into_iter().filter_map(|load| editor.place_of(load.results[0]));
        let place = places.max_by_key(|place| place.index).expect("they are in the function");
        let (op, args) =
            (MatrixOp::LoadPanel(side, tiles), loads.map(|load| &load.args[..]).concat());
        let product = editor.b.span();
        editor.b.set_span(loads[0].span);
        let panel = editor.at(place, |b| b.emit(Op::Matrix(op), &args, self.ty(role)));
        editor.b.set_span(product);
        (place.block, panel)
    }

    /// The first place at which the fragment is complete, unless one in fewer loops comes later.
    fn earliest(&self, fragment: &Fragment, user: Block) -> Place {
        let editor = self.editor;
        let is_ready = |&block: &Block| {
            fragment.parts.iter().all(|part| editor.is_ready_in(part.value, block))
        };
        let blocks: Vec<_> = editor.party_before(user).take_while(is_ready).collect();
        let block = editor.coldest(blocks.into_iter().rev()).expect("the user has its arguments");
        let insts = &editor.function.blocks[block].insts;
        let phis = insts.iter().take_while(|inst| matches!(inst.op, Op::Phi(_))).count();
        let places = fragment.parts.iter().filter_map(|part| editor.place_of(part.value));
        let after = places.filter(|place| place.block == block).map(|place| place.index + 1);
        Place { block, index: after.fold(phis, usize::max) }
    }

    fn convert(&mut self, fragment: Fragment, user: Block) -> Value {
        let (editor, place) = (self.editor, self.earliest(&fragment, user));
        let [first, second, sums] = Layout::of_product(BLOCK);
        let value = editor.at(place, |b| {
            let elements: Vec<_> = fragment.parts.iter().map(|part| part.emit(b)).collect();
            let words: Vec<_> = match fragment.role {
                Role::Panel(_) => elements.chunks(2).map(|pair| b.flatten(b.pack(pair))).collect(),
                Role::Sums => elements.into_iter().map(|element| b.fit(element, 32)).collect(),
            };
            b.pack(&match fragment.role {
                Role::Panel(side @ Side::First) => {
                    convert(b, &words, &first, self.unit.panel(side))
                }
                Role::Panel(side) => convert(b, &words, &second, self.unit.panel(side)),
                Role::Sums if self.is_same_everywhere(&fragment, place.block) => words,
                Role::Sums => {
                    convert_if(b, editor.is_whole_warp(place.block), &words, &sums, &self.unit.sums)
                }
            })
        });
        self.found.entry(fragment).or_default().push((place.block, value));
        value
    }

    fn is_same_everywhere(&self, fragment: &Fragment, user: Block) -> bool {
        let (editor, first) = (self.editor, fragment.parts[0]);
        let bits = |part: &Part| {
            let width = editor.function.ty(part.value).width();
            let bits = editor.function.constant(part.value).filter(|_| part.width <= width)?;
            Some(bits >> (part.offset % width) & ((1 << part.width) - 1))
        };
        let is_same =
            |part: &Part| *part == first || bits(part).is_some_and(|own| Some(own) == bits(&first));
        editor.is_uniform(first.value, user) && fragment.parts.iter().all(is_same)
    }
}

/// Whether both are one operation, whose arguments all have its result's type.
fn is_same_arithmetic(a: &Op, b: &Op) -> bool {
    use FloatOp::*;
    match (a, b) {
        (
            Op::Float(op @ (Add | Sub | Mul | Fma | Min | Max | Neg | Abs), mode),
            Op::Float(b, b_mode),
        ) => (op, mode) == (b, b_mode),
        (Op::Int(op @ (IntOp::Add | IntOp::Sub | IntOp::Mul | IntOp::AddSat)), Op::Int(b)) => {
            op == b
        }
        _ => false,
    }
}

fn on_each_element(b: &Builder, op: &Op, ty: Ty, args: &[Value]) -> Value {
    let args: Vec<_> = args.iter().map(|&arg| b.lanes(arg)).collect();
    let element = |index: usize| {
        let args: Vec<_> =
            args.iter().map(|arg| b.reinterpret(arg[index], ty, Signedness::Unsigned)).collect();
        b.reinterpret(b.emit(op.clone(), &args, ty), Ty::I32, Signedness::Unsigned)
    };
    b.pack(&(0..args[0].len()).map(element).collect::<Vec<_>>())
}

//! Writes a random program as PTX.

use std::iter::zip;

use itertools::Itertools;

use super::operations;
use super::syntax::*;
use crate::form::{INPUTS, OUTPUTS};
use crate::reference::warp::{Shuffle, VOTES};
use crate::types::{B32, PRED, Type};

/// Every function takes two words, the mask of its team, and the addresses of memory.
const SIGNATURE: &str = "(.param .b32 x, .param .b32 y, .param .b32 team, .param .b64 memory, \
                         .param .b64 own)";

/// The functions, and the body of the kernel.
pub fn kernel(kernel: &Kernel) -> (String, String) {
    let mut functions = ".shared .align 16 .b8 cells[1024];\n.shared .u32 mail[64];\n".to_owned();
    for (number, body) in kernel.helpers.iter().enumerate() {
        functions += &function(&format!("helper{number}"), number, |out| out.region(body));
    }
    let helpers = kernel.helpers.len();
    functions += &function("together", helpers, |out| out.steps(&kernel.team_function, "%team"));

    let mut out = Printer { helpers, in_kernel: true, ..Printer::default() };
    out.line(format!(
        ".local .align 16 .b8 own[16]; .reg .b64 %own; cvta.local.u64 %own, own;
mad.wide.u32 %rd0, %index, 8, %memory; ld.global.v2.u32 {{%r0, %r1}}, [%rd0+{}];",
        4 * ARGUMENTS
    ));
    out.prologue();
    out.line("st.local.v4.u32 [own], {%v0, %v1, %v2, 0}; st.shared.v4.u32 [%shared], {%v1, %v2, %v0, 0};");
    if kernel.phases.iter().any(|(_, exchange)| exchange.is_some()) {
        out.line("mov.u32 %r0, mail; mad.lo.u32 %r0, %index, 4, %r0; st.shared.u32 [%r0], 0; bar.sync 0;");
    }
    for (steps, exchange) in &kernel.phases {
        out.steps(steps, "-1");
        exchange.iter().for_each(|&exchange| out.exchange(exchange, kernel.threads));
    }
    out.line(
        "mov.u32 %out0, %trace;
mov.u32 %out1, %v0; mov.u32 %out2, %v1; mov.u32 %out3, %v2; mov.u32 %out4, %v3;
mov.b64 {%out5, %out6}, %v4; mov.b64 {%out7, %out8}, %v5; mov.b32 %out9, {%v6, %v7};
selp.u32 %out10, 1, 0, %v8; selp.u32 %out11, 1, 0, %v9;
ld.shared.v4.u32 {%out12, %out13, %out14, %out15}, [%shared];
ld.local.v4.u32 {%out16, %out17, %out18, %out19}, [own];",
    );
    (functions, out.text)
}

fn function(name: &str, helpers: usize, body: impl FnOnce(&mut Printer)) -> String {
    let mut out = Printer { helpers, ..Printer::default() };
    out.line(format!(
        ".func (.param .b32 result) {name}{SIGNATURE}
{{
.reg .pred %p<4>; .reg .b32 %r<4>, %index, %team; .reg .b64 %rd<4>, %memory, %own;
ld.param.b32 %r0, [x]; ld.param.b32 %r1, [y]; ld.param.b32 %team, [team];
ld.param.b64 %memory, [memory]; ld.param.b64 %own, [own]; mov.u32 %index, %tid.x;"
    ));
    out.prologue();
    body(&mut out);
    out.line("xor.b32 %r0, %trace, %v0; st.param.b32 [result], %r0; ret;\n}");
    out.text
}

#[derive(Default)]
struct Printer {
    text: String,
    /// How many helpers this function may call.
    helpers: usize,
    in_kernel: bool,
    names: usize,
    /// What a jump may go to: the region's end, then for each loop its end and that of its turn.
    targets: Vec<String>,
}

fn name(register: Register, ty: Type) -> String {
    format!("%v{}", register.of(ty))
}

fn source(source: Source) -> String {
    match source {
        Source::Uniform => "%uniform".to_owned(),
        Source::ThreadIndex => "%index".to_owned(),
        Source::Register(register) => name(register, B32),
    }
}

impl Printer {
    fn line(&mut self, text: impl AsRef<str>) {
        self.text.extend([text.as_ref(), "\n"]);
    }

    fn label(&mut self) -> String {
        self.names += 1;
        format!("L{}", self.names)
    }

    fn new_word(&mut self) -> String {
        let word = format!("%{}", self.label());
        self.line(format!(".reg .b32 {word};"));
        word
    }

    /// Fills the registers from `%r0` and `%r1`.
    fn prologue(&mut self) {
        self.line(
            REGISTERS.iter().enumerate().map(|(n, ty)| format!(".reg .{ty} %v{n};")).join(" "),
        );
        self.line(format!(
            ".reg .b32 %trace, %uniform, %shared; .reg .b64 %global;
ld.global.u32 %uniform, [%memory+{}]; mov.u32 %trace, 0;
mad.wide.u32 %global, %index, {CELL_BYTES}, %memory; add.u64 %global, %global, {};
mov.u32 %shared, cells; mad.lo.u32 %shared, %index, {CELL_BYTES}, %shared;
mov.b32 %v0, %r0; mov.b32 %v1, %r1; add.u32 %v2, %r0, %index; mov.b32 %v3, %uniform;
mov.b64 %v4, {{%r0, %r1}}; mov.b64 %v5, {{%r1, %v2}}; mov.b32 {{%v6, %v7}}, %r1;
setp.lt.u32 %v8, %r0, %r1; setp.lt.s32 %v9, %r0, 0;",
            4 * UNIFORM_WORD,
            4 * CELLS
        ));
    }

    /// Leaves the condition in `%p0`.
    fn test(&mut self, condition: Condition) {
        self.line(match condition {
            Condition::Predicate { register, negated } => {
                format!(
                    "{}.pred %p0, {};",
                    if negated { "not" } else { "mov" },
                    name(register, PRED)
                )
            }
            Condition::Bit(word, bit) => {
                format!("and.b32 %r0, {}, {}; setp.ne.u32 %p0, %r0, 0;", source(word), 1 << bit)
            }
        });
    }

    fn observe(&mut self, register: Register, ty: Type) {
        let register = name(register, ty);
        let word = match ty.bits() {
            1 => format!("selp.u32 %r0, 1, 0, {register};"),
            16 => format!("cvt.u32.u16 %r0, {register};"),
            32 => format!("mov.b32 %r0, {register};"),
            _ => format!("mov.b64 {{%r0, %r1}}, {register}; xor.b32 %r0, %r0, %r1;"),
        };
        self.line(format!("{word} mad.lo.u32 %trace, %trace, 33, %r0;"));
    }

    /// Branches on `%p0`.
    fn branch(&mut self, mut arm: impl FnMut(&mut Printer, usize)) {
        let (otherwise, join) = (self.label(), self.label());
        self.line(format!("@!%p0 bra {otherwise};"));
        arm(self, 0);
        self.line(format!("bra {join};\n{otherwise}:"));
        arm(self, 1);
        self.line(format!("{join}:"));
    }

    fn counter(&mut self, turns: Turns) -> String {
        let counter = self.new_word();
        self.line(match turns {
            Turns::Constant(count) => format!("mov.u32 {counter}, {count};"),
            Turns::Of(word) => format!("and.b32 {counter}, {}, 3;", source(word)),
        });
        counter
    }

    fn region(&mut self, statements: &[Statement]) {
        let end = self.label();
        self.targets = vec![end.clone()];
        self.statements(statements);
        self.line(format!("{end}:"));
    }

    fn statements(&mut self, statements: &[Statement]) {
        statements.iter().for_each(|statement| self.statement(statement));
    }

    fn statement(&mut self, statement: &Statement) {
        match *statement {
            Statement::Observe(register) => self.observe(register, B32),
            Statement::Compute { operation, guard, result, operands, observed } => {
                let ty = self.compute(operation, guard, result, operands);
                if observed {
                    self.observe(result, ty);
                }
            }
            Statement::Load(register, access) => {
                let (space, register) =
                    (self.address(access), name(register, access.register_type()));
                self.line(format!("ld{space}.{} {register}, [%rd0];", access.ty));
            }
            Statement::Store(access, register) => {
                let (space, register) =
                    (self.address(access), name(register, access.register_type()));
                self.line(format!("st{space}.{} [%rd0], {register};", access.ty));
            }
            Statement::Tally(word, value) => {
                self.line(format!(
                    "red.global.add.u32 [%memory+{}], {};",
                    4 * word,
                    name(value, B32)
                ));
            }
            Statement::Jump(condition, target) => {
                self.test(condition);
                self.line(format!("@%p0 bra {};", self.targets[target % self.targets.len()]));
            }
            Statement::Exit(word, value) => self.line(format!(
                "and.b32 %r0, {}, {EXIT_MASK}; setp.eq.u32 %p0, %r0, {value}; @%p0 exit;",
                source(word)
            )),
            Statement::Call(..) if self.helpers == 0 => {}
            Statement::Call(helper, None, call) => {
                self.call(&format!("helper{}", helper % self.helpers), "0", call);
            }
            Statement::Call(helper, Some(condition), call) => {
                let [next, own] = [helper + 1, helper].map(|number| number % self.helpers);
                self.test(condition);
                self.line(format!(
                    "mov.u64 %rd0, helper{next}; mov.u64 %rd1, helper{own}; selp.b64 %rd0, %rd0, %rd1, %p0;"
                ));
                self.call("%rd0", "0", call);
            }
            Statement::If(condition, ref arms) => {
                self.test(condition);
                self.branch(|out, arm| out.statements(&arms[arm]));
            }
            Statement::Loop { turns, tested_at_the_bottom, polls, ref body } => {
                let [top, next, end] = [self.label(), self.label(), self.label()];
                let counter = self.counter(turns);
                // A function that polls is inlined at each call, and the copies multiply.
                let test = match polls && self.in_kernel {
                    true => format!(
                        "ld.volatile.global.u32 %r0, [%memory+{}]; add.u32 %r0, %r0, {counter};
setp.ne.u32 %p0, %r0, %uniform;",
                        4 * UNIFORM_WORD
                    ),
                    false => format!("setp.ne.u32 %p0, {counter}, 0;"),
                };
                let count = format!("{test} sub.u32 {counter}, {counter}, 1;");
                let (head, foot) = match tested_at_the_bottom {
                    true => (String::new(), format!("{count} @%p0")),
                    false => (format!("{count} @!%p0 bra {end};"), String::new()),
                };
                self.line(format!("{top}: {head}"));
                self.targets.extend([end.clone(), next.clone()]);
                self.statements(body);
                self.targets.truncate(self.targets.len() - 2);
                self.line(format!("{next}: {foot} bra {top};\n{end}:"));
            }
            Statement::Switch(word, ref arms) => {
                let (list, end) = (self.label(), self.label());
                let labels = arms.iter().map(|_| self.label()).collect_vec();
                self.line(format!(
                    "rem.u32 %r0, {}, {}; {list}: .branchtargets {}; brx.idx %r0, {list};",
                    source(word),
                    arms.len(),
                    labels.join(", ")
                ));
                for (label, (body, falls_through)) in zip(labels, arms) {
                    self.line(format!("{label}:"));
                    self.statements(body);
                    if !falls_through {
                        self.line(format!("bra {end};"));
                    }
                }
                self.line(format!("{end}:"));
            }
        }
    }

    /// Returns the type of the first result.
    fn compute(
        &mut self,
        operation: (usize, usize),
        guard: Option<Condition>,
        result: Register,
        operands: [Operand; 4],
    ) -> Type {
        operations::with(operation, |form| {
            let (mut text, mut constants) = (form.text.clone(), String::new());
            for (input, (&ty, operand)) in zip(INPUTS, zip(&form.inputs, operands)) {
                let register = match operand {
                    Operand::Register(register) => name(register, ty),
                    Operand::Constant(bits) => {
                        let (register, bits) = (input.replace('$', "%"), ty.wrap(bits.into()));
                        let ty = REGISTERS[Register(0).of(ty)];
                        constants +=
                            &format!(".reg .{ty} {register}; mov.{ty} {register}, {bits:#x}; ");
                        register
                    }
                };
                text = text.replace(input, &register);
            }
            for (n, (output, &ty)) in zip(OUTPUTS, &form.outputs).enumerate() {
                text = text.replace(output, &name(Register(result.0 + n), ty));
            }
            if let Some(condition) = guard {
                self.test(condition);
                text.insert_str(text.rfind(';').map_or(0, |end| end + 2), "@%p0 ");
            }
            self.line(format!("{{ {constants}{text}; }}"));
            let ty = form.outputs[0];
            if ty.format().is_some() {
                let (result, substitute) = (name(result, ty), ty.wrap(NAN_SUBSTITUTE.into()));
                self.line(format!(
                    "setp.nan.{ty} %p0, {result}, {result}; selp.b{} {result}, {substitute:#x}, {result}, %p0;",
                    ty.bits()
                ));
            }
            ty
        })
    }

    /// Leaves the address in `%rd0`, and returns its space as a modifier.
    fn address(&mut self, access: Access) -> &'static str {
        let generic = |space, to: &str| match space {
            Space::Global => format!("cvta.global.u64 {to}, %global;"),
            Space::Shared => format!("cvt.u64.u32 {to}, %shared; cvta.shared.u64 {to}, {to};"),
            Space::Local => format!("mov.u64 {to}, %own;"),
        };
        let (base, space) = match access.cell {
            Cell::In(Space::Global) => ("mov.u64 %rd0, %global;".to_owned(), ".global"),
            Cell::In(Space::Shared) => ("cvt.u64.u32 %rd0, %shared;".to_owned(), ".shared"),
            Cell::In(Space::Local) if self.in_kernel => ("mov.u64 %rd0, own;".to_owned(), ".local"),
            Cell::In(Space::Local) => (generic(Space::Local, "%rd0"), ""),
            Cell::Either(condition, [first, second]) => {
                self.test(condition);
                let both = generic(first, "%rd0") + &generic(second, "%rd1");
                (both + " selp.b64 %rd0, %rd0, %rd1, %p0;", "")
            }
        };
        self.line(format!(
            "{base} and.b32 %r0, {}, {}; cvt.u64.u32 %rd1, %r0; add.u64 %rd0, %rd0, %rd1;",
            source(access.offset),
            access.offset_mask()
        ));
        space
    }

    fn call(&mut self, callee: &str, team: &str, Call { result, arguments }: Call) {
        let [x, y, result] = [arguments[0], arguments[1], result].map(|word| name(word, B32));
        let (prototype, its_name) = match callee.starts_with('%') {
            true => (format!("any: .callprototype (.param .b32 result) _ {SIGNATURE};"), ", any"),
            false => (String::new(), ""),
        };
        self.line(format!(
            "{{ .param .b32 a, b, c, r; .param .b64 d, e; {prototype}
st.param.b32 [a], {x}; st.param.b32 [b], {y}; st.param.b32 [c], {team};
st.param.b64 [d], %memory; st.param.b64 [e], %own;
call (r), {callee}, (a, b, c, d, e){its_name}; ld.param.b32 {result}, [r]; }}"
        ));
    }

    fn steps(&mut self, steps: &[Step], team: &str) {
        steps.iter().for_each(|step| self.step(step, team));
    }

    fn step(&mut self, step: &Step, team: &str) {
        match *step {
            Step::Alone(ref statements) => self.region(statements),
            Step::Warp { operation, result, operand } => {
                self.collective(operation, result, operand, team);
            }
            Step::Call(call) if self.in_kernel => self.call("together", team, call),
            Step::Call(_) => {}
            Step::Meet(condition, operation, ref arms) => {
                self.test(condition);
                self.branch(|out, arm| {
                    let Arm { before, result, operand, after } = &arms[arm];
                    out.region(before);
                    out.collective(operation, *result, *operand, team);
                    out.region(after);
                });
            }
            Step::If(condition, ref arms) => {
                let teams = [self.new_word(), self.new_word()];
                self.test(condition);
                for (part, not) in zip(&teams, ["", "!"]) {
                    self.line(format!("vote.sync.ballot.b32 {part}, {not}%p0, {team};"));
                }
                self.branch(|out, arm| out.steps(&arms[arm], &teams[arm]));
            }
            Step::Loop(turns, ref body) => {
                let (top, end, staying) = (self.label(), self.label(), self.new_word());
                let counter = self.counter(turns);
                self.line(format!(
                    "mov.b32 {staying}, {team};
{top}: setp.ne.u32 %p0, {counter}, 0; sub.u32 {counter}, {counter}, 1;
vote.sync.ballot.b32 {staying}, %p0, {staying}; @!%p0 bra {end};"
                ));
                self.steps(body, &staying);
                self.line(format!("bra {top};\n{end}:"));
            }
        }
    }

    fn collective(
        &mut self,
        operation: Collective,
        result: Register,
        operand: Register,
        team: &str,
    ) {
        let [d, a, p] = [name(result, B32), name(operand, B32), name(operand, PRED)];
        self.line(match operation {
            Collective::Ballot => format!("vote.sync.ballot.b32 {d}, {p}, {team};"),
            Collective::Vote(mode) => {
                format!(
                    "vote.sync.{}.pred %p0, {p}, {team}; selp.u32 {d}, 1, 0, %p0;",
                    VOTES[mode].0
                )
            }
            Collective::Match => {
                format!("and.b32 %r0, {a}, 3; match.any.sync.b32 {d}, %r0, {team};")
            }
            Collective::Sum => format!("redux.sync.add.u32 {d}, {a}, {team};"),
            Collective::SignedMinimum => format!("redux.sync.min.s32 {d}, {a}, {team};"),
            Collective::Shuffle(mode, lane) => {
                let lane = match lane {
                    Operand::Register(register) => name(register, B32),
                    Operand::Constant(bits) => (bits % 32).to_string(),
                };
                let (mode, find_source, bound) = match mode {
                    Shuffle::Up => ("up", "sub.u32 %r2, %r2, %r3;", 0),
                    Shuffle::Down => ("down", "add.u32 %r2, %r2, %r3;", 31),
                    Shuffle::Butterfly => ("bfly", "xor.b32 %r2, %r2, %r3;", 31),
                    Shuffle::Index => ("idx", "mov.b32 %r2, %r3;", 31),
                };
                format!(
                    "mov.pred %p0, 1; vote.sync.ballot.b32 %r1, %p0, {team};
shfl.sync.{mode}.b32 %r0, {a}, {lane}, {bound}, {team};
mov.u32 %r2, %laneid; and.b32 %r3, {lane}, 31; {find_source}
shr.u32 %r1, %r1, %r2; and.b32 %r1, %r1, 1; setp.ne.u32 %p0, %r1, 0; selp.b32 {d}, %r0, {a}, %p0;"
                )
            }
        });
        self.observe(result, B32);
    }

    fn exchange(&mut self, Exchange { register, distance }: Exchange, threads: u32) {
        let register = name(register, B32);
        self.line(format!(
            "mov.u32 %r0, mail; mad.lo.u32 %r1, %index, 4, %r0; st.shared.u32 [%r1], {register};
barrier.sync 0;
add.u32 %r1, %index, {distance}; rem.u32 %r1, %r1, {threads}; mad.lo.u32 %r1, %r1, 4, %r0;
ld.shared.u32 {register}, [%r1]; bar.sync 0;"
        ));
    }
}

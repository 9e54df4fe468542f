//! The spellings of `ld`, `ldu` and `st`: every space, ordering, hint, vector and type.

use itertools::{Itertools, iproduct};

use super::hints::policy_for;
use super::spellings::covering;
use crate::cells::{BYTES, Cell, FIXED};
use crate::form::{Form, INPUTS};
use crate::target::Target;
use crate::types::{B64, Type};

const TYPES: &[&str] = &[
    ".b8", ".b16", ".b32", ".b64", ".b128", ".u8", ".u16", ".u32", ".u64", ".s8", ".s16", ".s32",
    ".s64", ".f32", ".f64",
];
const VECTORS: &[&str] = &["", ".v2", ".v4", ".v8"];
pub const COHERENT: &[&str] = &["", ".global", ".shared", ".shared::cta", ".shared::cluster"];
const SCOPES: &[&str] = &[".cta", ".cluster", ".gpu", ".sys"];
const L1: &[&str] = &[
    "",
    ".L1::evict_normal",
    ".L1::evict_unchanged",
    ".L1::evict_first",
    ".L1::evict_last",
    ".L1::no_allocate",
];
const L2: &[&str] = &["", ".L2::evict_normal", ".L2::evict_first", ".L2::evict_last"];
pub const HINT: &[&str] = &["", ".L2::cache_hint"];
const PREFETCH: &[&str] = &["", ".L2::64B", ".L2::128B", ".L2::256B"];
const NONE: &[&str] = &[""];

/// The ordering, scope, space, cache operator, `.nc`, the four hints, the vector and the type.
type Slots<T> = [T; 11];

pub fn forms() -> Vec<Form> {
    let volatile = &[COHERENT, &[".local"]].concat();
    let writable = &[volatile, &[".param", ".param::func"][..]].concat();
    let readable = &[writable, &[".const", ".param::entry"][..]].concat();
    let (weak, mmio, global) = (&["", ".weak"], &[".mmio.relaxed"], &COHERENT[..2]);
    let (reading, writing) =
        (&["", ".ca", ".cg", ".cs", ".lu", ".cv"], &["", ".wb", ".cg", ".cs", ".wt"]);
    let (acquire, release) = (&[".relaxed", ".acquire"], &[".relaxed", ".release"]);
    #[rustfmt::skip]
    let lines: [(&str, Slots<&[&str]>); 10] = [
        ("ld", [weak, NONE, readable, reading, NONE, L1, L2, HINT, PREFETCH, VECTORS, TYPES]),
        ("ld", [NONE, NONE, &[".global"], &reading[..4], &[".nc"], L1, L2, HINT, PREFETCH, VECTORS, TYPES]),
        ("ld", [&[".volatile"], NONE, volatile, NONE, NONE, NONE, L2, NONE, PREFETCH, VECTORS, TYPES]),
        ("ld", [acquire, SCOPES, COHERENT, NONE, NONE, L1, L2, HINT, PREFETCH, VECTORS, TYPES]),
        ("ld", [mmio, &[".sys"], global, NONE, NONE, NONE, NONE, NONE, NONE, NONE, TYPES]),
        ("ldu", [NONE, NONE, global, NONE, NONE, NONE, NONE, NONE, NONE, &VECTORS[..3], TYPES]),
        ("st", [weak, NONE, writable, writing, NONE, L1, L2, HINT, NONE, VECTORS, TYPES]),
        ("st", [&[".volatile"], NONE, volatile, NONE, NONE, NONE, L2, NONE, NONE, VECTORS, TYPES]),
        ("st", [release, SCOPES, COHERENT, NONE, NONE, L1, L2, HINT, NONE, VECTORS, TYPES]),
        ("st", [mmio, &[".sys"], global, NONE, NONE, NONE, NONE, NONE, NONE, NONE, TYPES]),
    ];
    let mut forms = Vec::new();
    for (opcode, slots) in lines {
        let spellings = covering(slots, |words| Access { opcode, words }.is_valid());
        forms.extend(spellings.into_iter().map(|words| Access { opcode, words }.form().brief()));
    }
    // The results of a call are the one `.param` that a kernel can write and then read.
    for (vector, ty) in iproduct!(&VECTORS[..3], TYPES) {
        let words = ["", "", ".param", "", "", "", "", "", "", vector, ty];
        let access = Access { opcode: "ld", words };
        forms.extend(access.is_valid().then(|| {
            access.load_from(Place::Call).called(access.mnemonic() + " of a result").brief()
        }));
    }
    forms.into_iter().unique_by(Form::name).collect()
}

#[derive(Clone, Copy)]
enum Place {
    Cell(Cell),
    /// A copy of `FIXED`: a statement that puts its address in `%rd0`.
    Fixed(&'static str),
    /// The argument of a function that returns it.
    Call,
}

#[derive(Clone, Copy)]
struct Access {
    opcode: &'static str,
    words: Slots<&'static str>,
}

const CALL_PARAMETERS: &str = ".param .align 16 .b8 sent[32], echoed[32]";
const CALL: &str = "call (echoed), fixed_echo, (sent)";

impl Access {
    /// A `.b128` travels as two `.b64`.
    fn elements(self) -> (Type, usize) {
        let [.., vector, ty] = self.words;
        let bits = ty[2..].parse().expect("a type ends in its size");
        let count = vector.get(2..).map_or(1, |count| count.parse().expect("so does a vector"));
        match (bits, &ty[..2]) {
            (128, _) => (B64, 2 * count),
            (_, ".s") => (Type::Signed(bits), count),
            _ => (Type::Bits(bits), count),
        }
    }

    fn mnemonic(self) -> String {
        format!("{}{}", self.opcode, self.words.concat())
    }

    fn bytes(self) -> usize {
        let (ty, count) = self.elements();
        ty.bytes() as usize * count
    }

    fn is_valid(self) -> bool {
        let [_, _, space, cache, _, l1, l2, hint, prefetch, vector, ty] = self.words;
        let is_wide = self.bytes() == 32;
        let needs_global = is_wide || [l1, l2, hint, prefetch] != [""; 4];
        (self.bytes() <= 16 || is_wide && self.opcode != "ldu")
            && (ty != ".b128" || vector.is_empty())
            && (!needs_global || matches!(space, "" | ".global"))
            && (cache.is_empty() || l1.is_empty())
            && (l2.is_empty() || is_wide)
    }

    fn form(self) -> Form {
        let [ordering, _, space, _, nc, l1, l2, hint, prefetch, vector, _] = self.words;
        let is_new =
            self.bytes() == 32 || vector == ".v8" || (ordering, space) == (".volatile", ".local");
        let only_global = self.bytes() == 32 || [l1, l2, hint, prefetch] != [""; 4];
        let place = match (self.opcode, space) {
            ("ldu", "") => Place::Fixed("cvta.global.u64 %rd0, fixed_global"),
            ("ldu", _) => Place::Fixed("mov.u64 %rd0, fixed_global"),
            _ if !nc.is_empty() => Place::Fixed("mov.u64 %rd0, fixed_global"),
            (_, ".const") => Place::Fixed("mov.u64 %rd0, fixed_const"),
            ("ld", ".param" | ".param::entry") => Place::Fixed("mov.u64 %rd0, fixed_param"),
            (_, ".param" | ".param::func") => Place::Call,
            (_, "") if only_global || ordering.starts_with(".mmio") => {
                Place::Cell(Cell::GenericGlobal)
            }
            (_, "") if matches!(ordering, "" | ".weak") => Place::Cell(Cell::Anywhere),
            _ => Place::Cell(Cell::in_space(space)),
        };
        let form = if self.opcode == "st" { self.store_to(place) } else { self.load_from(place) };
        form.called(self.mnemonic()).on(if is_new { Target::Sm100 } else { Target::Sm90 })
    }

    /// The instruction on the end of the memory at `base`, with its elements in `%e0` and on.
    fn statements(self, base: &str) -> String {
        let (count, modifiers) = (self.elements().1, self.words.concat());
        let (create, policy) = policy_for(&modifiers);
        let (opcode, address) = (self.opcode, format!("[{base}+{}]", BYTES - self.bytes()));
        let elements = (0..count).map(|index| format!("%e{index}")).join(", ");
        let access = |data: &str| match opcode {
            "st" => format!("{create}st{modifiers} {address}, {data}{policy}"),
            _ => format!("{create}{opcode}{modifiers} {data}, {address}{policy}"),
        };
        match (modifiers.ends_with(".b128"), opcode, count) {
            (true, "st", _) => {
                format!(".reg .b128 %q; mov.b128 %q, {{{elements}}}; {}", access("%q"))
            }
            (true, ..) => format!(".reg .b128 %q; {}; mov.b128 {{{elements}}}, %q", access("%q")),
            (_, _, 1) => access(&elements),
            _ => access(&format!("{{{elements}}}")),
        }
    }

    /// The output is a hash of the elements.
    fn load_from(self, place: Place) -> Form {
        let fill = |space: &str, base: &str| {
            format!(
                "st{space}.v2.b64 [{base}], {{$a, $b}}; st{space}.v2.b64 [{base}+16], {{$c, $e}}"
            )
        };
        let (before, base) = match place {
            Place::Cell(cell) => (fill(cell.space(), cell.address()), cell.alias()),
            Place::Call => {
                (format!("{CALL_PARAMETERS}; {}; {CALL}", fill(".param", "sent")), "echoed".into())
            }
            Place::Fixed(find) if self.opcode == "ldu" => (find.to_owned(), "%rd0".into()),
            // No compiler can tell that all lanes have the same address.
            Place::Fixed(find) => (
                format!("{find}; and.b64 %rd1, $a, %zero; add.u64 %rd0, %rd0, %rd1"),
                "%rd0".into(),
            ),
        };
        let ((ty, count), start) = (self.elements(), BYTES - self.bytes());
        let hash = (1..count).map(|index| format!("mad.lo.u64 %e0, %e0, 1000003, %e{index}; "));
        let text = format!(
            ".reg .b64 %e<8>; {before}; {}; {}mov.b64 $d, %e0",
            self.statements(&base),
            hash.format("")
        );
        Form::statements(text, &[B64], &[B64; 4], move |row| {
            let words = if let Place::Fixed(_) = place { FIXED } else { row };
            let offsets = (0..count).map(|index| start + index * ty.bytes() as usize);
            let elements = offsets.map(|at| ty.value(words[at / 8] >> (at % 8 * 8)) as u64);
            [elements
                .fold(0_u64, |hash, element| hash.wrapping_mul(1_000_003).wrapping_add(element))]
        })
    }

    /// The outputs are all of the memory, whose other bytes are ones.
    fn store_to(self, place: Place) -> Form {
        let ((ty, count), start) = (self.elements(), BYTES - self.bytes());
        let (declaration, space, [filled, base, read], call) = match place {
            Place::Cell(cell) => {
                let own = cell.address().to_owned();
                (String::new(), cell.space(), [own.clone(), cell.alias(), own], String::new())
            }
            _ => {
                let names = ["sent", "sent", "echoed"].map(String::from);
                (format!("{CALL_PARAMETERS}; "), ".param", names, format!("{CALL}; "))
            }
        };
        let values = (0..count).map(|n| format!("add.u64 %e{n}, {}, {n}; ", INPUTS[n % 4]));
        let text = format!(
            ".reg .b64 %e<8>; {}{declaration}st{space}.v2.b64 [{filled}], {{-1, -1}}; \
             st{space}.v2.b64 [{filled}+16], {{-1, -1}}; {}; {call}\
             ld{space}.v2.b64 {{$d, $q}}, [{read}]; ld{space}.v2.b64 {{$r, $s}}, [{read}+16]",
            values.format(""),
            self.statements(&base)
        );
        Form::statements(text, &[B64; 4], &[B64; 4], move |row| {
            let mut words = [u64::MAX; 4];
            for n in 0..count {
                let at = start + n * ty.bytes() as usize;
                words[at / 8] ^=
                    ty.wrap((!row[n % 4].wrapping_add(n as u64)).into()) << (at % 8 * 8);
            }
            words
        })
    }
}

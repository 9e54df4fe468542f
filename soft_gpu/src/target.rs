//! What a GPU is, what it says it is, and which code objects ROCm's loader therefore gives it.

use std::fmt::{self, Display, Formatter};

use crate::machine::Processor;
use crate::machine::Processor::*;

pub(crate) use hip_api::OVERRIDE_VARIABLE;

/// What `e_flags` says of a feature.
const UNSUPPORTED: u32 = 0;
const ANY: u32 = 1;
const OFF: u32 = 2;
const ON: u32 = 3;
/// In the order of their names in a target, with their places in `e_flags`.
const FEATURES: [(&str, u32); 2] = [("sramecc", 10), ("xnack", 8)];

/// A processor that LLVM knows: its name, its number in `e_flags`, which of [`FEATURES`] it has,
/// and as which processor its code is decoded.
type Known = (&'static str, u32, [bool; 2], Option<Processor>);

const NEITHER: [bool; 2] = [false, false];
const XNACK: [bool; 2] = [false, true];
const BOTH: [bool; 2] = [true, true];

const KNOWN: &[Known] = &[
    ("gfx801", 0x28, XNACK, None),
    ("gfx802", 0x29, NEITHER, None),
    ("gfx803", 0x2a, NEITHER, None),
    ("gfx900", 0x2c, XNACK, Some(Gfx900)),
    ("gfx902", 0x2d, XNACK, Some(Gfx900)),
    ("gfx904", 0x2e, XNACK, Some(Gfx906)),
    ("gfx906", 0x2f, BOTH, Some(Gfx906)),
    ("gfx908", 0x30, BOTH, None),
    ("gfx909", 0x31, XNACK, Some(Gfx900)),
    ("gfx90a", 0x3f, BOTH, Some(Gfx90a)),
    ("gfx90c", 0x32, XNACK, Some(Gfx900)),
    ("gfx942", 0x4c, BOTH, Some(Gfx942)),
    ("gfx950", 0x4f, BOTH, None),
    ("gfx1010", 0x33, XNACK, None),
    ("gfx1011", 0x34, XNACK, None),
    ("gfx1012", 0x35, XNACK, None),
    ("gfx1013", 0x42, XNACK, None),
    ("gfx1030", 0x36, NEITHER, Some(Gfx1030)),
    ("gfx1031", 0x37, NEITHER, Some(Gfx1030)),
    ("gfx1032", 0x38, NEITHER, Some(Gfx1030)),
    ("gfx1033", 0x39, NEITHER, Some(Gfx1030)),
    ("gfx1034", 0x3e, NEITHER, Some(Gfx1030)),
    ("gfx1035", 0x3d, NEITHER, Some(Gfx1030)),
    ("gfx1036", 0x45, NEITHER, Some(Gfx1030)),
    ("gfx1100", 0x41, NEITHER, Some(Gfx1100)),
    ("gfx1101", 0x46, NEITHER, Some(Gfx1100)),
    ("gfx1102", 0x47, NEITHER, Some(Gfx1100)),
    ("gfx1103", 0x44, NEITHER, Some(Gfx1100)),
    ("gfx1150", 0x43, NEITHER, Some(Gfx1151)),
    ("gfx1151", 0x4a, NEITHER, Some(Gfx1151)),
    ("gfx1152", 0x55, NEITHER, Some(Gfx1151)),
    ("gfx1153", 0x58, NEITHER, Some(Gfx1151)),
    ("gfx1200", 0x48, NEITHER, Some(Gfx1201)),
    ("gfx1201", 0x4e, NEITHER, Some(Gfx1201)),
];

/// It displays as `gcnArchName` has it.
pub(crate) struct Target {
    pub(crate) hardware: Processor,
    /// The name that it reports, which is the hardware's unless that is overridden.
    name: String,
}

impl Target {
    /// `None` unless `overridden` is absent or of the form `major.minor.stepping`.
    pub(crate) fn new(hardware: Processor, overridden: Option<&str>) -> Option<Self> {
        let Some(version) = overridden else {
            return Some(Self { hardware, name: hardware.name().into() });
        };
        let numbers: Option<Vec<u8>> = version.split('.').map(|it| it.parse().ok()).collect();
        let [major @ ..64, minor, stepping] = numbers?[..] else { return None };
        Some(Self { hardware, name: format!("gfx{major}{minor:x}{stepping:x}") })
    }

    /// The major and the minor version in its name.
    pub(crate) fn version(&self) -> (i32, i32) {
        let (major, rest) = self.name["gfx".len()..].split_at(self.name.len() - "gfx".len() - 2);
        (major.parse().unwrap_or(0), i32::from_str_radix(&rest[..1], 16).unwrap_or(0))
    }

    fn known(&self) -> Option<&'static Known> {
        KNOWN.iter().find(|known| known.0 == self.name)
    }

    /// How each of [`FEATURES`] is set.
    fn settings(&self) -> [u32; 2] {
        let [sramecc, xnack] = self.known().map_or(NEITHER, |known| known.2);
        let ecc = if self.hardware.has_ecc_on() { ON } else { OFF };
        [if sramecc { ecc } else { UNSUPPORTED }, if xnack { OFF } else { UNSUPPORTED }]
    }

    /// The name with the features that `settings` pins down.
    fn id(&self, settings: [u32; 2]) -> String {
        let pinned = FEATURES.iter().zip(settings).filter(|(_, setting)| *setting >= OFF);
        pinned.fold(self.name.clone(), |id, ((name, _), setting)| {
            format!("{id}:{name}{}", if setting == ON { '+' } else { '-' })
        })
    }

    /// The `e_flags` of each kind of code object that loads, and the target that it names.
    pub(crate) fn accepted(&self) -> Vec<(u32, String)> {
        let Some(&(_, number, ..)) = self.known() else { return Vec::new() };
        let [sramecc, xnack] = self.settings().map(|setting| [setting, setting.min(ANY)]);
        let kinds = sramecc.into_iter().flat_map(|first| xnack.map(|second| [first, second]));
        let flags =
            |[first, second]: [u32; 2]| number | first << FEATURES[0].1 | second << FEATURES[1].1;
        kinds.map(|settings| (flags(settings), self.id(settings))).collect()
    }

    /// As which processor its code objects run, if the hardware has their encodings.
    pub(crate) fn runs_as(&self) -> Option<Processor> {
        let same = |it: &Processor| {
            *it == self.hardware
                || matches!((it, self.hardware), (Gfx900, Gfx906) | (Gfx1151, Gfx1100))
        };
        self.known()?.3.filter(same)
    }
}

impl Display for Target {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&self.id(self.settings()))
    }
}

//! The names of special registers.

use kernel_abi::LaunchFact;
use ptx_parser::Span;

use crate::ir::{Axis, LaneMask, RESERVED_SHARED_BYTES, Special};
use crate::refusal::{Result, invalid, unsupported};

/// The manual's other special registers that are vectors.
const OTHER_VECTORS: [&str; 4] = ["%clusterid", "%nclusterid", "%cluster_ctaid", "%cluster_nctaid"];

#[rustfmt::skip]
const OTHER_SCALARS: [&str; 5] = [
    "%is_explicit_cluster", "%cluster_ctarank", "%cluster_nctarank", "%aggr_smem_size",
    "%current_graph_exec",
];

/// Those whose values the manual leaves to the driver or undefined, which come in rows: the text
/// before the number, how many there are, and the text after.
const ZEROS: [(&str, u32, &str); 3] = [("%pm", 8, ""), ("%pm", 8, "_64"), ("%envreg", 32, "")];

/// In bytes, at the compute capability that the device reports.
const SHARED_ALLOCATION_UNIT: u32 =
    if kernel_abi::DEFAULT_COMPUTE_CAPABILITY < 80 { 256 } else { 128 };

/// The special register of this name, or why it cannot be read so, or `None` if there is none.
pub(super) fn special(name: &str, component: Option<&str>, span: Span) -> Option<Result<Special>> {
    let untranslated =
        |written: &str| unsupported(span, format!("the special register `{written}`"));
    if is_vector(name) {
        let axis = match component {
            Some("x" | "r") => Axis::X,
            Some("y" | "g") => Axis::Y,
            Some("z" | "b") => Axis::Z,
            Some("w" | "a") => return Some(Ok(Special::Constant(0))),
            Some(other) => return Some(Err(invalid(span, format!("`{name}` has no `.{other}`")))),
            None => {
                return Some(Err(unsupported(span, format!("reading all of `{name}` at once"))));
            }
        };
        return Some(vector(name).map(|along| along(axis)).ok_or_else(|| untranslated(name)));
    }
    let special = scalar(name);
    (special.is_some() || OTHER_SCALARS.contains(&name)).then(|| match component {
        Some(_) => Err(invalid(span, format!("`{name}` is not a vector"))),
        None => special.ok_or_else(|| untranslated(name)),
    })
}

pub(super) fn is_vector(name: &str) -> bool {
    vector(name).is_some() || OTHER_VECTORS.contains(&name)
}

fn is_zero(name: &str) -> bool {
    ZEROS.iter().any(|&(start, count, end)| {
        let digits = name.strip_prefix(start).and_then(|rest| rest.strip_suffix(end));
        digits.and_then(|digits| digits.parse().ok()).is_some_and(|number: u32| number < count)
    })
}

fn vector(name: &str) -> Option<fn(Axis) -> Special> {
    Some(match name {
        "%tid" => Special::ThreadId,
        "%ntid" => Special::BlockSize,
        "%ctaid" => Special::BlockId,
        "%nctaid" => Special::GridSize,
        _ => return None,
    })
}

fn scalar(name: &str) -> Option<Special> {
    Some(match name {
        "%laneid" => Special::LaneId,
        "%warpid" => Special::WarpId,
        "%nwarpid" => Special::WarpLimit,
        "%lanemask_eq" => Special::LaneMask(LaneMask::Eq),
        "%lanemask_lt" => Special::LaneMask(LaneMask::Lt),
        "%lanemask_le" => Special::LaneMask(LaneMask::Le),
        "%lanemask_gt" => Special::LaneMask(LaneMask::Gt),
        "%lanemask_ge" => Special::LaneMask(LaneMask::Ge),
        "%dynamic_smem_size" => Special::DynamicSharedBytes,
        "%total_smem_size" => Special::TotalSharedBytes(SHARED_ALLOCATION_UNIT),
        "%reserved_smem_offset_begin" | "%reserved_smem_offset_1" => Special::ReservedShared(0),
        "%reserved_smem_offset_0" => Special::ReservedShared(RESERVED_SHARED_BYTES / 2),
        "%reserved_smem_offset_end" => Special::ReservedShared(RESERVED_SHARED_BYTES),
        "%reserved_smem_offset_cap" => Special::Constant(RESERVED_SHARED_BYTES),
        "%smid" => Special::Multiprocessor,
        "%nsmid" => Special::Multiprocessors,
        "%gridid" => Special::Launch(LaunchFact::Number, 0),
        "%envreg1" => Special::Launch(LaunchFact::Workspace, 32),
        "%envreg2" => Special::Launch(LaunchFact::Workspace, 0),
        "%clock" | "%clock64" => Special::Clock(0),
        "%clock_hi" => Special::Clock(32),
        "%globaltimer" | "%globaltimer_lo" => Special::Timer(0),
        "%globaltimer_hi" => Special::Timer(32),
        _ if is_zero(name) => Special::Constant(0),
        _ => return None,
    })
}

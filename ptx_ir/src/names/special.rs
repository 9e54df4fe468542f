//! The names of special registers.

use ptx_parser::Span;

use crate::ir::{Axis, LaneMask, Special};
use crate::refusal::{Result, invalid, unsupported};

/// How the names of the manual's other special registers begin.
#[rustfmt::skip]
const UNSUPPORTED: [&str; 12] = [
    "%smid", "%nsmid", "%gridid", "%pm", "%envreg", "%cluster", "%ncluster", "%is_explicit_cluster",
    "%reserved_smem", "%total_smem_size", "%aggr_smem_size", "%current_graph_exec",
];

/// The special register of this name, or `None` if there is none.
pub(super) fn special(name: &str, component: Option<&str>, span: Span) -> Result<Option<Special>> {
    let axis = || match component {
        Some("x") => Ok(Axis::X),
        Some("y") => Ok(Axis::Y),
        Some("z") => Ok(Axis::Z),
        _ => Err(unsupported(span, format!("`{name}` without `.x`, `.y` or `.z`"))),
    };
    Ok(Some(match name {
        "%tid" => Special::ThreadId(axis()?),
        "%ntid" => Special::BlockSize(axis()?),
        "%ctaid" => Special::BlockId(axis()?),
        "%nctaid" => Special::GridSize(axis()?),
        _ if UNSUPPORTED.iter().any(|start| name.starts_with(start)) => {
            return Err(unsupported(span, format!("the special register `{name}`")));
        }
        _ => match (scalar(name), component) {
            (Some(_), Some(_)) => return Err(invalid(span, format!("`{name}` is not a vector"))),
            (special, _) => return Ok(special),
        },
    }))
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
        "%clock" | "%clock64" => Special::Clock(0),
        "%clock_hi" => Special::Clock(32),
        "%globaltimer" | "%globaltimer_lo" => Special::Timer(0),
        "%globaltimer_hi" => Special::Timer(32),
        _ => return None,
    })
}

//! The metadata note, from which HIP learns each kernel's arguments and resources.

use serde::Deserialize;

#[derive(Deserialize)]
pub(super) struct Metadata {
    #[serde(rename = "amdhsa.version")]
    pub(super) version: [u32; 2],
    #[serde(rename = "amdhsa.target")]
    pub(super) target: String,
    #[serde(rename = "amdhsa.kernels")]
    pub(super) kernels: Vec<KernelMetadata>,
}

#[derive(Deserialize)]
pub(crate) struct KernelMetadata {
    #[serde(rename = ".name")]
    pub(crate) name: String,
    #[serde(rename = ".symbol")]
    pub(super) symbol: String,
    #[serde(rename = ".args", default)]
    pub(crate) arguments: Vec<Argument>,
    #[serde(rename = ".kernarg_segment_size")]
    pub(crate) kernarg_bytes: u32,
    #[serde(rename = ".kernarg_segment_align")]
    pub(crate) kernarg_alignment: u32,
    #[serde(rename = ".group_segment_fixed_size")]
    pub(crate) static_lds_bytes: u32,
    #[serde(rename = ".private_segment_fixed_size")]
    pub(crate) scratch_bytes: u32,
    #[serde(rename = ".wavefront_size")]
    pub(super) wave_size: u32,
    #[serde(rename = ".sgpr_count")]
    pub(crate) sgpr_count: u32,
    #[serde(rename = ".vgpr_count")]
    pub(crate) vgpr_count: u32,
    #[serde(rename = ".max_flat_workgroup_size")]
    pub(crate) max_threads: u32,
    #[serde(rename = ".reqd_workgroup_size")]
    pub(crate) required_block: Option<[u32; 3]>,
}

#[derive(Clone, Copy, Deserialize)]
pub(crate) struct Argument {
    #[serde(rename = ".offset")]
    pub(crate) offset: u32,
    #[serde(rename = ".size")]
    pub(crate) size: u32,
    #[serde(rename = ".value_kind")]
    pub(crate) kind: ArgumentKind,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum ArgumentKind {
    ByValue,
    GlobalBuffer,
    HiddenBlockCountX,
    HiddenBlockCountY,
    HiddenBlockCountZ,
    HiddenGroupSizeX,
    HiddenGroupSizeY,
    HiddenGroupSizeZ,
    HiddenRemainderX,
    HiddenRemainderY,
    HiddenRemainderZ,
    HiddenGlobalOffsetX,
    HiddenGlobalOffsetY,
    HiddenGlobalOffsetZ,
    HiddenGridDims,
    HiddenDynamicLdsSize,
    HiddenNone,
    HiddenPrintfBuffer,
    HiddenHostcallBuffer,
    HiddenHeapV1,
    HiddenDefaultQueue,
    HiddenCompletionAction,
    HiddenMultigridSyncArg,
    HiddenQueuePtr,
}

impl Argument {
    /// Whether the caller supplies it.
    pub(crate) fn is_explicit(&self) -> bool {
        matches!(self.kind, ArgumentKind::ByValue | ArgumentKind::GlobalBuffer)
    }

    pub(crate) fn range(&self) -> std::ops::Range<usize> {
        self.offset as usize..self.offset as usize + self.size as usize
    }
}

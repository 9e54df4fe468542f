//! Textures and surfaces.

use ptx_parser_macros::instructions;

use crate::OperandType::{Any, Coordinates};
use crate::Type::{self, B32, Pred};
use crate::modifiers::Vector;

instructions! {
    /// Textures and surfaces. An image is named by a variable or by a handle in a register.
    family Image;
    set texel = "geometry(1d|2d|3d|a1d|a2d|cube|acube|2dms|a2dms)\
                 .vector(v2|v4).ty(u32|s32|f16|f32|f16x2).by(s32|f32)";
    set surface = "geometry(<1..5>d|a1d|a2d)";
    set raw = "{.vector}.ty(b8|b16|b32|b64)";
    set bounds = "bounds(trap|clamp|zero)";
    set size = "width|height|depth";
    set layout = "channel_data_type|channel_order|array_size";

    /// Samples a texture. `p` says whether the texels are resident.
    Sample {
        forms {
            "tex{.mipmap(base)}.$texel d{|p}, [place, ..]{, offset}{, depth}",
            "tex.mipmap(level).$texel d{|p}, [place, ..], level{, offset}{, depth}",
            "tex.mipmap(grad).$texel d{|p}, [place, ..], dx, dy{, offset}{, depth}",
        }
        modifiers { vector: Vector, ty: Type, by: Type }
        writes { d: ty.vector(Some(vector)), p: Pred }
        reads { place: Coordinates, level: Any, dx: Any, dy: Any, offset: Any, depth: Any }
    }

    /// Fetches one component of each of the four texels that filtering would blend.
    Gather {
        forms {
            "tld4.component(r|g|b|a).geometry(2d|a2d|cube|acube).v4.ty(u32|s32|f32).by(f32) \
             d{|p}, [place, ..]{, offset}{, depth}",
        }
        modifiers { ty: Type, by: Type }
        writes { d: ty.several(4), p: Pred }
        reads { place: Coordinates, offset: Any, depth: Any }
    }

    /// Reads an attribute of a texture or a sampler.
    QueryTexture {
        forms {
            "txq.query($size|$layout|normalized_coords|num_mipmap_levels|num_samples\
             |force_unnormalized_coords|filter_mode|addr_mode_<0..2>).b32 d, [image]",
            "txq.level.query($size).b32 d, [image], level",
        }
        writes { d: B32 }
        reads { image: Any, level: Any }
    }

    /// Tests which kind of image a handle names.
    IsOfType {
        forms { "istypep.ty(texref|samplerref|surfref) p, handle" }
        modifiers { ty: Type }
        writes { p: Pred }
        reads { handle: Any }
    }

    /// Loads from a surface.
    Load {
        forms { "suld.b.$surface{.cache(ca|cg|cs|cv)}$raw.$bounds d, [place, ..]" }
        modifiers { vector: Option<Vector>, ty: Type }
        writes { d: Any }
        reads { place: Coordinates }
    }

    /// Stores to a surface: raw bytes, or with `.p` a sample in the surface's format.
    Store {
        forms { "sust.unit(b|p).$surface{.cache(wb|cg|cs|wt)}$raw.$bounds [place, ..], value" }
        modifiers { vector: Option<Vector>, ty: Type }
        reads { place: Coordinates, value: Any }
    }

    /// Updates a surface atomically.
    Reduce {
        forms {
            "sured.unit(b|p).op(add|min|max|and|or).$surface.ty(b32|b64|u32|u64|s32|s64).$bounds \
             [place, ..], value",
        }
        modifiers { ty: Type }
        reads { place: Coordinates, value: ty.relaxed(None) }
    }

    /// Reads an attribute of a surface.
    QuerySurface {
        forms { "suq.query($size|$layout|memory_layout).b32 d, [image]" }
        writes { d: B32 }
        reads { image: Any }
    }
}

//! Loads, stores, atomics and addresses.

use ptx_parser_macros::instructions;

use crate::OperandType::{Address, Any, Pointer};
use crate::Type;
use crate::modifiers::{Scope, Semantics, StateSpace, Vector, modifier};

modifier! {
    LoadOpcode { Load = "ld", UniformLoad = "ldu" }

    PrefetchOpcode { Prefetch = "prefetch", UniformPrefetch = "prefetchu" }

    CacheOperator {
        AllLevels = "ca", GlobalLevel = "cg", Streaming = "cs", LastUse = "lu",
        FetchAgain = "cv", WriteBack = "wb", WriteThrough = "wt",
    }

    L1Eviction {
        Normal = "L1::evict_normal", Unchanged = "L1::evict_unchanged", First = "L1::evict_first",
        Last = "L1::evict_last", NoAllocate = "L1::no_allocate",
    }

    L2Eviction { Normal = "L2::evict_normal", First = "L2::evict_first", Last = "L2::evict_last" }

    PrefetchSize { Bytes64 = "L2::64B", Bytes128 = "L2::128B", Bytes256 = "L2::256B" }

    CacheLevel { L1 = "L1", L2 = "L2" }

    AtomicOp {
        And = "and", Or = "or", Xor = "xor", CompareAndSwap = "cas", Exchange = "exch",
        Add = "add", Increment = "inc", Decrement = "dec", Min = "min", Max = "max",
    }
}

instructions! {
    /// Loads, stores, atomics and addresses. With no state space, an address is generic.
    family Memory;
    set data = "b8|b16|b32|b64|b128|u8|u16|u32|u64|s8|s16|s32|s64|f32|f64";
    set coherent = "global|shared|shared::cta|shared::cluster";
    set private = "local|param|param::func";
    set readonly = "const|param::entry";
    set windows = "const|global|local|param|param::entry|shared|shared::cta|shared::cluster";
    set hint = "hint(L2::cache_hint)";
    set both = "relaxed|acquire|release|acq_rel";
    set halves = "f16|f16x2|bf16|bf16x2";

    /// Loads. `.nc` promises that nothing writes the memory during the launch.
    Load {
        forms {
            "ld{.semantics(weak)}{.space($coherent|$private|$readonly)}{.cache(ca|cg|cs|lu|cv)}\
             {.l1}{.l2}{.$hint}{.prefetch}{.vector}.ty($data) d, [address]{, policy}",
            "ld.space(global){.cache(ca|cg|cs)}.nc\
             {.l1}{.l2}{.$hint}{.prefetch}{.vector}.ty($data) d, [address]{, policy}",
            "ld.semantics(volatile){.space($coherent|local)}{.l2}{.prefetch}{.vector}.ty($data) \
             d, [address]",
            "ld.semantics(relaxed|acquire).scope{.space($coherent)}\
             {.l1}{.l2}{.$hint}{.prefetch}{.vector}.ty($data) d, [address]{, policy}",
            "ld.mmio.semantics(relaxed).scope(sys){.space(global)}.ty($data) d, [address]",
            "ldu{.space(global)}{.vector(v2|v4)}.ty($data) d, [address]",
        }
        modifiers {
            opcode: LoadOpcode, mmio: bool, semantics: Option<Semantics>, scope: Option<Scope>,
            space: Option<StateSpace>, cache: Option<CacheOperator>, nc: bool,
            l1: Option<L1Eviction>, l2: Option<L2Eviction>, hint: bool,
            prefetch: Option<PrefetchSize>, vector: Option<Vector>, ty: Type,
        }
        writes { d: ty.relaxed(vector) }
        reads { address: Address, policy: Type::B64 }
    }

    /// Stores.
    Store {
        forms {
            "st{.semantics(weak)}{.space($coherent|$private)}{.cache(wb|cg|cs|wt)}\
             {.l1}{.l2}{.$hint}{.vector}.ty($data) [address], value{, policy}",
            "st.semantics(volatile){.space($coherent|local)}{.l2}{.vector}.ty($data) \
             [address], value",
            "st.semantics(relaxed|release).scope{.space($coherent)}\
             {.l1}{.l2}{.$hint}{.vector}.ty($data) [address], value{, policy}",
            "st.mmio.semantics(relaxed).scope(sys){.space(global)}.ty($data) [address], value",
        }
        modifiers {
            mmio: bool, semantics: Option<Semantics>, scope: Option<Scope>,
            space: Option<StateSpace>, cache: Option<CacheOperator>,
            l1: Option<L1Eviction>, l2: Option<L2Eviction>, hint: bool,
            vector: Option<Vector>, ty: Type,
        }
        reads { address: Address, value: ty.relaxed(vector), policy: Type::B64 }
    }

    /// Updates memory atomically. `atom` gives the old value in `d`; `red` does not.
    Atomic {
        forms {
            "atom{.semantics($both)}{.scope}{.space($coherent)}.op(and|or|xor){.$hint}\
             .ty(b32|b64) d, [address], b{, policy}",
            "atom{.semantics($both)}{.scope}{.space($coherent)}.op(exch){.$hint}\
             .ty(b32|b64|b128) d, [address], b{, policy}",
            "atom{.semantics($both)}{.scope}{.space($coherent)}.op(cas)\
             .ty(b16|b32|b64|b128) d, [address], b, c",
            "atom{.semantics($both)}{.scope}{.space($coherent)}.op(add){.$hint}\
             .ty(u32|s32|u64|f32|f64) d, [address], b{, policy}",
            "atom{.semantics($both)}{.scope}{.space($coherent)}.op(inc|dec){.$hint}\
             .ty(u32) d, [address], b{, policy}",
            "atom{.semantics($both)}{.scope}{.space($coherent)}.op(min|max){.$hint}\
             .ty(u32|s32|u64|s64) d, [address], b{, policy}",
            "atom{.semantics($both)}{.scope}{.space($coherent)}.op(add).noftz{.$hint}\
             .ty($halves) d, [address], b{, policy}",
            "atom{.semantics($both)}{.scope}{.space(global)}.op(add){.$hint}\
             .vector(v2|v4).ty(f32) d, [address], b{, policy}",
            "atom{.semantics($both)}{.scope}{.space(global)}.op(add|min|max).noftz{.$hint}\
             .vector.ty($halves) d, [address], b{, policy}",
            "red{.semantics(relaxed|release)}{.scope}{.space($coherent)}.op(and|or|xor){.$hint}\
             .ty(b32|b64) [address], b{, policy}",
            "red{.semantics(relaxed|release)}{.scope}{.space($coherent)}.op(add){.$hint}\
             .ty(u32|s32|u64|f32|f64) [address], b{, policy}",
            "red{.semantics(relaxed|release)}{.scope}{.space($coherent)}.op(inc|dec){.$hint}\
             .ty(u32) [address], b{, policy}",
            "red{.semantics(relaxed|release)}{.scope}{.space($coherent)}.op(min|max){.$hint}\
             .ty(u32|s32|u64|s64) [address], b{, policy}",
            "red{.semantics(relaxed|release)}{.scope}{.space($coherent)}.op(add).noftz{.$hint}\
             .ty($halves) [address], b{, policy}",
            "red{.semantics(relaxed|release)}{.scope}{.space(global)}.op(add){.$hint}\
             .vector(v2|v4).ty(f32) [address], b{, policy}",
            "red{.semantics(relaxed|release)}{.scope}{.space(global)}.op(add|min|max).noftz\
             {.$hint}.vector.ty($halves) [address], b{, policy}",
        }
        modifiers {
            semantics: Option<Semantics>, scope: Option<Scope>, space: Option<StateSpace>,
            op: AtomicOp, noftz: bool, hint: bool, vector: Option<Vector>, ty: Type,
        }
        writes { d: ty.vector(vector) }
        reads {
            address: Address, b: ty.vector(vector), c: ty,
            // Without the hint, `ptxas` still takes a further operand, of no stated meaning.
            policy: if hint { Type::B64.into() } else { Any },
        }
    }

    /// Asks for memory to be brought into a cache.
    Prefetch {
        forms {
            "prefetch{.space(global|local)}.level [address]",
            "prefetch{.space(global)}.eviction(L2::evict_last|L2::evict_normal) [address]",
            "prefetchu.level(L1) [address]",
        }
        modifiers {
            opcode: PrefetchOpcode, space: Option<StateSpace>,
            level: Option<CacheLevel>, eviction: Option<L2Eviction>,
        }
        reads { address: Address }
    }

    /// Converts an address in a state space to a generic one, or with `.to` the other way.
    ConvertAddress {
        forms { "cvta{.to}.space($windows).ty(u32|u64) d, a" }
        modifiers { to: bool, space: StateSpace, ty: Type }
        writes { d: ty }
        reads { a: ty }
    }

    /// Tests whether a generic address lies in a state space.
    IsInSpace {
        forms { "isspacep.space($windows) p, a" }
        modifiers { space: StateSpace }
        writes { p: Type::Pred }
        reads { a: Pointer }
    }
}

//! Fences between the ways of reaching memory, and fences on a part of it.

use ptx_parser_macros::instructions;

use crate::OperandType::{Address, Immediate};
use crate::modifiers::Scope;

instructions! {
    /// Fences between proxies, which are the ways of reaching memory, and restricted fences.
    family Proxy;
    set restrict = "only(sync_restrict::shared::cluster|sync_restrict::shared::cta)";

    /// Orders accesses by a proxy with ordinary ones, both ways.
    TwoWay {
        forms {
            "fence|membar.proxy.proxy_kind(async){.space(global|shared::cta|shared::cluster)}",
        }
    }

    /// Orders ordinary accesses before a proxy's.
    OneWay {
        forms {
            "fence.proxy.proxies(tensormap::generic).semantics(release).scope",
            "fence.proxy.proxies(tensormap::generic).semantics(acquire).scope [address], size",
            "fence.proxy.proxies(async::generic).semantics(acquire|release).$restrict\
             .scope(cluster)",
        }
        modifiers { scope: Scope }
        reads { address: Address, size: Immediate }
    }

    /// Orders only some of the thread's operations.
    Restricted {
        forms {
            "fence.semantics(acquire|release).$restrict.cluster",
            "fence.only(mbarrier_init).semantics(release).cluster",
        }
    }

    /// Copies a tensor's descriptor to global memory, and releases it to the proxy that reads it.
    PublishTensorMap {
        forms {
            "tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.scope\
             .sync.aligned [target], [source], size",
        }
        modifiers { scope: Scope }
        reads { target: Address, source: Address, size: Immediate }
    }
}

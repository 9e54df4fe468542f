//! The macro that declares entry points. One declaration gives the exported symbols and the rows
//! from which `cuGetProcAddress` answers.

use std::ffi::c_int;

/// One version of a driver function.
pub struct EntryPoint {
    /// The exported name, such as `cuMemAlloc_v2`.
    pub symbol: &'static str,
    /// The CUDA version that introduced this signature, as in `cudaTypedefs.h`.
    pub since: c_int,
    pub function: *const (),
    /// The twin in which stream 0 is the thread's own default stream.
    pub per_thread: Option<*const ()>,
    #[cfg(test)]
    pub parameters: &'static [super::header::Parameter],
}

// SAFETY: the pointers are addresses of functions.
unsafe impl Sync for EntryPoint {}

impl EntryPoint {
    /// The name without its version, by which `cuGetProcAddress` is asked.
    pub fn name(&self) -> &'static str {
        self.symbol.split_once('_').map_or(self.symbol, |(name, _)| name)
    }
}

/// Declares functions, and exports each under the names in its `export` attributes:
///
/// ```text
/// #[export(cuStreamQuery, 2000, ptsz)]
/// fn query(_: Started, stream: Handle) -> Result { … }
/// ```
///
/// The attribute gives the symbol, the CUDA version that introduced it, and the suffix of its
/// per-thread twin if it has one. The first parameter is a [`Precondition`](super::Precondition),
/// and the others are C's. The rows go into the module's `ENTRY_POINTS`.
///
/// A copy or a fill takes a [`When`](crate::driver::transfer::When) first, and names its `Async`
/// form in an `export_in_stream` attribute. That form has a stream as one more parameter.
macro_rules! entry_points {
    ($(
        $(#[doc = $doc:literal])*
        $(#[export($symbol:ident, $since:literal $(, $twin:ident)?)])+
        $(#[export_in_stream($queued:ident, $queued_since:literal)])?
        fn $name:ident $parameters:tt -> $result:ty $body:block
    )*) => {
        $(
            $(#[doc = $doc])*
            #[allow(clippy::too_many_arguments)]
            pub(in crate::exports) fn $name $parameters -> $result $body
        )*

        pub(in crate::exports) static ENTRY_POINTS: &[$crate::edge::EntryPoint] = &[$(
            $($crate::edge::entry_point!($symbol, $since, [$($twin)?], self::$name, $parameters),)+
            $($crate::edge::entry_point!(@in_stream $queued, $queued_since, $name $parameters),)?
        )*];
    };
}

/// Exports one symbol and its twin, and evaluates to their row.
macro_rules! entry_point {
    (
        $symbol:ident, $since:literal, $twin:tt, $work:expr,
        ($_first:tt: $precondition:ty $(, $parameter:ident: $type:ty)* $(,)?)
    ) => {{
        #[unsafe(no_mangle)]
        extern "C" fn $symbol($($parameter: $type),*) -> $crate::code::Code {
            $crate::edge::call(
                stringify!($symbol),
                &[$((stringify!($parameter), &$parameter)),*],
                |precondition: $precondition| $work(precondition $(, $parameter)*),
            )
        }
        $crate::edge::entry_point!(@row $symbol($($parameter: $type),*), $since, $twin)
    }};
    (
        @in_stream $symbol:ident, $since:literal,
        $name:ident($_first:tt: $when:ty $(, $parameter:ident: $type:ty)* $(,)?)
    ) => {
        $crate::edge::entry_point!(
            $symbol, $since, [ptsz],
            |_, $($parameter,)* stream| self::$name(<$when>::InStream(stream) $(, $parameter)*),
            (_: $when, $($parameter: $type,)* stream: $crate::driver::Handle)
        )
    };
    (@row $symbol:ident($($parameter:ident: $type:ty),*), $since:literal, $twin:tt) => {
        $crate::edge::EntryPoint {
            symbol: stringify!($symbol),
            since: $since,
            function: $symbol as *const (),
            per_thread: $crate::edge::entry_point!(@twin $twin $symbol($($parameter: $type),*)),
            #[cfg(test)]
            parameters: &[$({
                use $crate::edge::header::{Parameter, Plain, Probe};
                Parameter {
                    size: size_of::<$type>(),
                    is_float: <Probe<$type>>::IS_FLOAT,
                    pointee: if <Probe<$type>>::IS_UNTYPED { None } else { <Probe<$type>>::POINTEE },
                }
            }),*],
        }
    };
    (@twin [] $symbol:ident $parameters:tt) => {
        None
    };
    (@twin [$suffix:ident] $symbol:ident($($parameter:ident: $type:ty),*)) => {{
        #[unsafe(export_name = concat!(stringify!($symbol), "_", stringify!($suffix)))]
        extern "C" fn twin($($parameter: $type),*) -> $crate::code::Code {
            $crate::driver::with_per_thread_default(|| $symbol($($parameter),*))
        }
        Some(twin as *const ())
    }};
}

/// Declares a test that holds a module's constants and layouts against `cuda.h`. Ours come first:
///
/// ```text
/// as_in_cuda_h! {
///     constants: PINNED => CU_MEM_ALLOCATION_TYPE_PINNED;
///     Properties => CUmemPoolProps: kind => allocType, limit => maxSize;
/// }
/// ```
macro_rules! as_in_cuda_h {
    (
        constants: $($constant:expr => $name:ident),*;
        $($type:ty => $c_type:ident: $($($field:ident).+ => $($c_field:ident).+),*;)*
    ) => {
        #[test]
        fn constants_and_layouts_are_those_of_cuda_h() {
            $crate::edge::header::assert_all([
                $(format!("{} == {}", stringify!($name), $constant),)*
                $(
                    format!("sizeof({}) == {}", stringify!($c_type), size_of::<$type>()),
                    $(format!(
                        "offsetof({}, {}) == {}",
                        stringify!($c_type),
                        stringify!($($c_field).+),
                        std::mem::offset_of!($type, $($field).+),
                    ),)*
                )*
            ]);
        }
    };
}

pub(crate) use {as_in_cuda_h, entry_point, entry_points};

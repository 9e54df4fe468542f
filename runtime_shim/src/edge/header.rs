//! Has a C++ compiler hold our signatures, layouts and constants against NVIDIA's headers.

use std::ffi::c_void;
use std::marker::PhantomData;
use std::process::Command;

use test_support::{Cuda, Outcome, Sandbox};

use super::{In, Out};

const PRELUDE: &str = "
#define __CUDA_API_VERSION_INTERNAL
#include <cstddef>
#include <tuple>
#include <type_traits>
#include <cudaTypedefs.h>
// The profiler's header is in another package.
using PFN_cuProfilerStart_v4000 = CUresult (*)();
using PFN_cuProfilerStop_v4000 = CUresult (*)();
template <class F> struct Parameters;
template <class... P> struct Parameters<CUresult (*)(P...)> { using List = std::tuple<P...>; };
template <class F> constexpr size_t count = std::tuple_size_v<typename Parameters<F>::List>;
template <class F, int N> using At = std::tuple_element_t<N, typename Parameters<F>::List>;
template <class T> constexpr bool points_to(size_t size) {
  if constexpr (std::is_void_v<std::remove_pointer_t<T>>) return true;
  else return std::is_pointer_v<T> && sizeof(std::remove_pointer_t<T>) == size;
}
";

/// What C can tell of one parameter's type.
pub struct Parameter {
    pub size: usize,
    pub is_float: bool,
    /// The size of what it points to, if we say what that is.
    pub pointee: Option<usize>,
}

/// Its inherent constants hide those of [`Plain`], for the types that have them.
pub struct Probe<T>(PhantomData<T>);

pub trait Plain {
    const IS_FLOAT: bool = false;
    const POINTEE: Option<usize> = None;
    const IS_UNTYPED: bool = false;
}

impl<T> Plain for Probe<T> {}

impl Probe<f32> {
    pub const IS_FLOAT: bool = true;
}

impl<T> Probe<In<T>> {
    pub const POINTEE: Option<usize> = Some(size_of::<T>());
}

impl<T> Probe<Out<T>> {
    pub const POINTEE: Option<usize> = Some(size_of::<T>());
}

impl Probe<In<c_void>> {
    pub const IS_UNTYPED: bool = true;
}

pub fn assert_all(conditions: impl IntoIterator<Item = String>) {
    let asserts: String =
        conditions.into_iter().map(|it| format!("static_assert({it});\n")).collect();
    let sandbox = Sandbox::new();
    let mut compiler = Command::new("c++");
    compiler.args(["-std=c++17", "-fsyntax-only", "-w", "-I"]).arg(Cuda::V13.include_dir());
    Outcome::of(compiler.arg(sandbox.write("check.cpp", PRELUDE.to_owned() + &asserts)))
        .assert_success();
}

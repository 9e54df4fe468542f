//! Copies and fills. Pointers are taken as their addresses.

use std::ffi::c_int;

use hip_api::{CopyKind, Status, Stream};

use super::call_on;
use crate::memory::transfer::{Form, Rows};

/// Exports a copy or a fill twice: plain, and with a stream as its last parameter.
macro_rules! both_forms {
    ($($plain:ident, $queued:ident($($parameter:ident: $type:ty),*) => $body:expr;)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $plain($($parameter: $type),*) -> Status {
            $body.perform(Form::Plain)
        }

        #[unsafe(no_mangle)]
        unsafe extern "C" fn $queued($($parameter: $type,)* stream: Stream) -> Status {
            $body.perform(Form::Async(stream))
        }
    )*};
}

both_forms! {
    hipMemcpy, hipMemcpyAsync(to: usize, from: usize, bytes: usize, kind: CopyKind)
        => Copy::linear(to, from, bytes, kind);
    hipMemcpyHtoD, hipMemcpyHtoDAsync(to: usize, from: usize, bytes: usize)
        => Copy::linear(to, from, bytes, CopyKind::HOST_TO_DEVICE);
    hipMemcpyDtoH, hipMemcpyDtoHAsync(to: usize, from: usize, bytes: usize)
        => Copy::linear(to, from, bytes, CopyKind::DEVICE_TO_HOST);
    hipMemcpyDtoD, hipMemcpyDtoDAsync(to: usize, from: usize, bytes: usize)
        => Copy::linear(to, from, bytes, CopyKind::DEVICE_TO_DEVICE);
    hipMemcpy2D, hipMemcpy2DAsync(
        to: usize, to_pitch: usize, from: usize, from_pitch: usize,
        width: usize, height: usize, kind: CopyKind
    ) => Copy {
        to: Rows { start: to, pitch: to_pitch, width, height },
        from: Rows { start: from, pitch: from_pitch, width, height },
        kind,
    };

    hipMemset, hipMemsetAsync(to: usize, value: c_int, bytes: usize)
        => Fill::linear(to, [value as u8], bytes);
    hipMemsetD8, hipMemsetD8Async(to: usize, value: u8, count: usize)
        => Fill::linear(to, [value], count);
    hipMemsetD16, hipMemsetD16Async(to: usize, value: u16, count: usize)
        => Fill::linear(to, value.to_le_bytes(), count);
    hipMemsetD32, hipMemsetD32Async(to: usize, value: c_int, count: usize)
        => Fill::linear(to, value.to_le_bytes(), count);
    hipMemset2D, hipMemset2DAsync(
        to: usize, pitch: usize, value: c_int, width: usize, height: usize
    ) => Fill { to: Rows { start: to, pitch, width, height }, element: [value as u8] };
}

/// The arguments of one exported copy, as its caller gave them.
struct Copy {
    to: Rows,
    from: Rows,
    kind: CopyKind,
}

impl Copy {
    fn linear(to: usize, from: usize, bytes: usize, kind: CopyKind) -> Self {
        Self { to: Rows::single(to, bytes), from: Rows::single(from, bytes), kind }
    }

    fn perform(self, form: Form) -> Status {
        // SAFETY: only the functions above build a `Copy`, and HIP's contract covers them.
        call_on(stream_of(form), |device| unsafe {
            device.copy(self.to, self.from, self.kind, form)
        })
    }
}

struct Fill<const N: usize> {
    to: Rows,
    element: [u8; N],
}

impl<const N: usize> Fill<N> {
    fn linear(to: usize, element: [u8; N], count: usize) -> Self {
        Self { to: Rows::single(to, count.saturating_mul(N)), element }
    }

    fn perform(self, form: Form) -> Status {
        call_on(stream_of(form), |device| device.fill(self.to, self.element, form))
    }
}

fn stream_of(form: Form) -> Stream {
    if let Form::Async(stream) = form { stream } else { Stream::NULL }
}

//! The launches of CUDA before 4.0.

use std::ffi::{c_int, c_uint, c_void};

use crate::driver::{Function, Handle, Stream};
use crate::edge::{In, Started, entry_points};
use crate::error::{Result, require};

entry_points!(
    #[export(cuFuncSetBlockShape, 2000)]
    fn set_block(_: Started, function: Handle, x: c_int, y: c_int, z: c_int) -> Result {
        let function = Function::find(function)?;
        require(x > 0 && y > 0 && z > 0)?;
        function.staged.lock().block = [x, y, z].map(c_int::cast_unsigned);
        Ok(())
    }

    #[export(cuFuncSetSharedSize, 2000)]
    fn set_shared_bytes(_: Started, function: Handle, bytes: c_uint) -> Result {
        Function::find(function)?.staged.lock().dynamic_shared_bytes = bytes;
        Ok(())
    }

    #[export(cuParamSetSize, 2000)]
    fn set_argument_bytes(_: Started, function: Handle, bytes: c_uint) -> Result {
        Function::find(function)?.staged.lock().set_argument_bytes(bytes as usize)
    }

    #[export(cuParamSeti, 2000)]
    fn set_integer(_: Started, function: Handle, offset: c_int, value: c_uint) -> Result {
        Function::find(function)?.staged.lock().write(offset, &value.to_le_bytes())
    }

    #[export(cuParamSetf, 2000)]
    fn set_float(_: Started, function: Handle, offset: c_int, value: f32) -> Result {
        Function::find(function)?.staged.lock().write(offset, &value.to_le_bytes())
    }

    #[export(cuParamSetv, 2000)]
    fn set_bytes(
        _: Started,
        function: Handle,
        offset: c_int,
        data: In<c_void>,
        bytes: c_uint,
    ) -> Result {
        Function::find(function)?.staged.lock().write(offset, data.cast().slice(bytes as usize)?)
    }

    #[export(cuLaunch, 2000)]
    fn launch_block(driver: Started, function: Handle) -> Result {
        launch_grid(driver, function, 1, 1)
    }

    #[export(cuLaunchGrid, 2000)]
    fn launch_grid(driver: Started, function: Handle, width: c_int, height: c_int) -> Result {
        launch_in(driver, function, width, height, Handle::NULL)
    }

    #[export(cuLaunchGridAsync, 2000)]
    fn launch_in(
        _: Started,
        function: Handle,
        width: c_int,
        height: c_int,
        stream: Handle,
    ) -> Result {
        let (stream, grid) = (Stream::find(stream)?, [width, height, 1].map(c_int::cast_unsigned));
        Function::find_in(function, &stream.context)?.launch_staged(&stream, grid)
    }
);

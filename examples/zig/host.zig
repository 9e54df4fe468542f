//! Loads each build of `kernels.zig` through the driver API, and checks every kernel.

const std = @import("std");
const Job = @import("job.zig").Job;

const Handle = *opaque {};
const threads = 64;

extern "cuda" fn cuInit(flags: c_uint) c_int;
extern "cuda" fn cuDevicePrimaryCtxRetain(context: *Handle, device: c_int) c_int;
extern "cuda" fn cuCtxSetCurrent(context: Handle) c_int;
extern "cuda" fn cuCtxSynchronize() c_int;
extern "cuda" fn cuMemAllocManaged(memory: **anyopaque, bytes: usize, flags: c_uint) c_int;
extern "cuda" fn cuModuleLoad(module: *Handle, path: [*:0]const u8) c_int;
extern "cuda" fn cuModuleGetFunction(function: *Handle, module: Handle, name: [*:0]const u8) c_int;
extern "cuda" fn cuLaunchKernel(
    function: Handle,
    grid_x: c_uint,
    grid_y: c_uint,
    grid_z: c_uint,
    block_x: c_uint,
    block_y: c_uint,
    block_z: c_uint,
    shared_bytes: c_uint,
    stream: ?Handle,
    arguments: [*]const *const anyopaque,
    extra: ?*anyopaque,
) c_int;
extern "c" fn puts(text: [*:0]const u8) c_int;

fn check(status: c_int) !void {
    if (status == 0) return;
    std.debug.print("the driver returns {d}\n", .{status});
    return error.Driver;
}

fn expect(what: []const u8, got: anytype, want: @TypeOf(got)) !void {
    if (got == want) return;
    std.debug.print("{s}: got {d}, expected {d}\n", .{ what, got, want });
    return error.WrongResult;
}

/// An array that both the host and the kernels reach.
fn managed(comptime T: type) !*[threads]T {
    var memory: *anyopaque = undefined;
    try check(cuMemAllocManaged(&memory, @sizeOf([threads]T), 1));
    return @ptrCast(@alignCast(memory));
}

fn run(module: Handle, name: [*:0]const u8, block: c_uint, arguments: []const *const anyopaque) !void {
    var kernel: Handle = undefined;
    try check(cuModuleGetFunction(&kernel, module, name));
    try check(cuLaunchKernel(kernel, 1, 1, 1, block, 1, 1, 0, null, arguments.ptr, null));
    try check(cuCtxSynchronize());
}

fn at(argument: anytype) *const anyopaque {
    return @ptrCast(argument);
}

fn tour(path: [*:0]const u8) !void {
    var module: Handle = undefined;
    try check(cuModuleLoad(&module, path));
    const a = try managed(f32);
    const b = try managed(f32);
    const pairs = try managed([2]f32);
    const integers = try managed(i32);
    const words = try managed(u32);
    for (0..threads) |i| {
        a[i] = @floatFromInt(3 * i);
        b[i] = @floatFromInt(i);
        integers[i] = @intCast(i);
        words[i] = @intCast(i);
    }

    try run(module, "add_subtract", threads, &.{ at(&a), at(&b), at(&pairs) });
    for (pairs, b) |pair, i| {
        try expect("sum", pair[0], 4 * i);
        try expect("difference", pair[1], 2 * i);
    }

    var short: []i32 = integers[0..50];
    try run(module, "square_slice", threads, &.{ at(&short), at(&short) });
    for (integers, 0..) |got, i| try expect("square", got, @intCast(if (i < 50) i * i else i));

    try run(module, "reverse_block", threads, &.{at(&words)});
    for (words, 0..) |got, i| try expect("reversed", got, @intCast(threads - 1 - i));

    for (101..104) |count| {
        try run(module, "count_launch", 1, &.{at(&words)});
        try expect("launches", words[0], @intCast(count));
    }

    try run(module, "sum_primes", threads, &.{at(&words)});
    const sums = [_]u32{ 2, 5, 10, 17, 28, 41, 58, 77 };
    for (words, 0..) |got, i| try expect("primes", got, sums[i % sums.len]);

    const job = Job{ .bias = 7, .values = a, .len = 40, .factor = 0.5 };
    try run(module, "scale", threads, &.{at(&job)});
    for (a, b) |got, i| try expect("scaled", got, if (i < 40) 1.5 * i + 7 else 3 * i);
}

pub fn main() !void {
    var context: Handle = undefined;
    try check(cuInit(0));
    try check(cuDevicePrimaryCtxRetain(&context, 0));
    try check(cuCtxSetCurrent(context));
    try tour("release.ptx");
    try tour("debug.ptx");
    _ = puts("PASS zig");
}

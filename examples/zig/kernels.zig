//! Kernels for the nvptx64-cuda target. `host.zig` launches them and checks their results.

const Job = @import("job.zig").Job;

/// A kernel has no way to print a message, so a failed safety check just traps.
pub const panic = @import("std").debug.no_panic;

/// Its methods get names such as `Pair(f32).mix`, which Zig has to sanitise for PTX.
fn Pair(comptime T: type) type {
    return struct {
        sum: T,
        difference: T,

        noinline fn mix(a: T, b: T) @This() {
            return .{ .sum = a + b, .difference = a - b };
        }
    };
}

export fn add_subtract(a: [*]const f32, b: [*]const f32, out: [*][2]f32) callconv(.kernel) void {
    const i = @workItemId(0);
    const pair = Pair(f32).mix(a[i], b[i]);
    out[i] = .{ pair.sum, pair.difference };
}

fn threadId() u32 {
    return asm ("mov.u32 %[id], %tid.x;"
        : [id] "=r" (-> u32),
    );
}

export fn square_slice(in: []const i32, out: []i32) callconv(.kernel) void {
    const i = threadId();
    if (i < in.len and i < out.len) out[i] = in[i] * in[i];
}

var launches: u32 addrspace(.global) = 100;

export fn count_launch(out: *u32) callconv(.kernel) void {
    launches += 1;
    out.* = launches;
}

var tile: [64]u32 addrspace(.shared) = undefined;

export fn reverse_block(values: [*]u32) callconv(.kernel) void {
    const i = threadId();
    tile[i] = values[i];
    asm volatile ("bar.sync 0;" ::: .{ .memory = true });
    values[i] = tile[tile.len - 1 - i];
}

// Zig gives `addrspace(.constant)` a number that LLVM's PTX back end does not have.
comptime {
    asm (".const .align 4 .u32 primes[8] = {2, 3, 5, 7, 11, 13, 17, 19};");
}
const prime_count = 8;

fn prime(n: usize) u32 {
    return asm ("{ .reg .u64 place; mov.u64 place, primes; add.u64 place, place, %[offset];" ++
            " ld.const.u32 %[value], [place]; }"
        : [value] "=r" (-> u32),
        : [offset] "l" (n * @sizeOf(u32)),
    );
}

/// Thread i writes the sum of the first i % 8 + 1 primes, which it keeps in a local array.
export fn sum_primes(out: [*]u32) callconv(.kernel) void {
    var sums: [prime_count]u32 = undefined;
    const kept: *volatile [prime_count]u32 = &sums;
    var total: u32 = 0;
    for (0..prime_count) |n| {
        total += prime(n);
        kept[n] = total;
    }
    out[threadId()] = kept[threadId() % prime_count];
}

export fn scale(job: Job) callconv(.kernel) void {
    const i = threadId();
    if (i < job.len) job.values[i] = job.values[i] * job.factor + @as(f32, @floatFromInt(job.bias));
}

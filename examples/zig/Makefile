# Builds in the current folder: make -f path/to/Makefile run
HERE := $(dir $(lastword $(MAKEFILE_LIST)))
ZIG ?= zig
DIST ?= $(HERE)../../target/dist

PTX = $(ZIG) build-obj "$(HERE)kernels.zig" -target nvptx64-cuda -mcpu sm_75 -fno-emit-bin \
	-fno-ubsan-rt -femit-asm=$@

.PHONY: run release.ptx debug.ptx host

run: host release.ptx debug.ptx
	"$(DIST)/bin/cuprous" run -- ./host

release.ptx:
	$(PTX) -O ReleaseFast -fstrip

debug.ptx:
	$(PTX) -O Debug -fno-strip

host:
	$(ZIG) build-exe "$(HERE)host.zig" -lc -L"$(DIST)/lib" -lcuda

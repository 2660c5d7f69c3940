"""Each conversion of Ascend950's threads and registers does what its name says."""

import math
import random
import subprocess
from functools import cache

from conversions_950 import OF_REGISTERS, OF_THREADS
from number_formats import Integer, whole

from toprope import _toolkit

ROW_BYTES = 256  # of each conversion's input and output
THREADS = 32

MAIN = """
#include <cstdio>
#include "acl/acl.h"
int main() {
    static uint8_t rows[%(bytes)d];
    uint8_t* device = nullptr;
    aclInit(nullptr);
    aclrtSetDevice(0);
    aclrtMalloc(reinterpret_cast<void**>(&device), sizeof rows, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMemcpy(device, sizeof rows, rows, std::fread(rows, 1, sizeof rows, stdin), ACL_MEMCPY_HOST_TO_DEVICE);
    convert<<<%(launch)s, nullptr>>>(device);
    aclrtSynchronizeStream(nullptr);
    aclrtMemcpy(rows, sizeof rows, device, sizeof rows, ACL_MEMCPY_DEVICE_TO_HOST);
    std::fwrite(rows, 1, sizeof rows, stdout);
}
"""
THREADS_KERNEL = """
#include "simt_api/asc_simt.h"
#define CONVERT(name, From, To) \\
    *reinterpret_cast<To*>(slot) = name(*reinterpret_cast<From*>(slot)); slot += 256;
__global__ void convert(uint8_t* rows) {
    uint8_t* slot = rows + 8 * threadIdx.x;
    %(calls)s
}
"""
REGISTERS_KERNEL = """
#include "c_api/asc_simd.h"
#include "kernel_operator.h"
#define CONVERT(name, From, To) \\
    __simd_vf__ void name##_in_place(__ubuf__ uint8_t* row) { \\
        const vector_bool all = asc_create_mask_b8(PAT_ALL); \\
        vector_##From from; \\
        vector_##To to; \\
        asc_loadalign(from, row); \\
        name(to, from, all); \\
        asc_storealign(row, to, all); \\
    }
%(calls)s
#undef CONVERT
#define CONVERT(name, From, To) asc_vf_call<name##_in_place>(row); row += 256;
__global__ __vector__ void convert(__gm__ uint8_t* rows) {
    __ubuf__ uint8_t local[%(bytes)d];
    __ubuf__ uint8_t* row = &local[0];
    AscendC::SetCtrlSpr<60, 60>(0);  // each call decides about saturation
    asc_copy_gm2ub_align(row, rows, sizeof local);
    AscendC::PipeBarrier<PIPE_ALL>();
    %(calls)s
    AscendC::PipeBarrier<PIPE_ALL>();
    asc_copy_ub2gm_align(rows, &local[0], sizeof local);
}
"""


def converted(folder, kernel, launch, conversions, rows, *flags):
    """A row is one number, whose lowest byte comes first."""
    calls = "\n".join(f"CONVERT({one.name}, {one.source.spelling}, {one.target.spelling})" for one in conversions)
    source = folder / "convert.asc"
    source.write_text((kernel + MAIN) % {"calls": calls, "launch": launch, "bytes": len(rows) * ROW_BYTES})
    options = ["-O0", "--no-hooks", "--npu-arch=dav-3510", *flags]
    subprocess.run([_toolkit.command(), "cc", source, *options, "-o", folder / "convert"], check=True)
    given = b"".join(row.to_bytes(ROW_BYTES, "little") for row in rows)
    got = subprocess.run([folder / "convert"], input=given, stdout=subprocess.PIPE, check=True).stdout
    return [int.from_bytes(got[at : at + ROW_BYTES], "little") for at in range(0, len(got), ROW_BYTES)]


@cache
def samples(source, target, overflows):
    """Codes of the source. Few digits make ties."""
    generator = random.Random(source.bits * target.bits)
    lowest, largest = max(source.lowest, target.lowest), min(source.largest, target.largest)
    if overflows:
        lowest, largest = max(source.lowest, -4 * target.largest), min(source.largest, 4 * target.largest)
    top = math.ceil(math.log2(largest))
    bottom = -2 if isinstance(source, Integer) or isinstance(target, Integer) or target.bits == 4 else -26
    codes = []
    while len(codes) < 128:
        digits = generator.choice([generator.randint(1, source.precision), target.precision + 1])
        size = generator.getrandbits(digits) * 2 ** (generator.randint(bottom, top) - digits)
        value = generator.choice([size, -size])
        if lowest <= value <= largest:
            codes.append(source.code(value, "rz"))
    return codes


def expected(conversion, code, saturates):
    source, target = conversion.source.format, conversion.target.format
    value = source.value(code)
    if saturates:
        value = min(max(value, target.lowest), target.largest)
    if source is target and conversion.rounding:
        return whole(value, conversion.rounding)
    return target.value(target.code(value, conversion.rounding or "rn"))


def field(row, first_bit, number_format):
    return number_format.value(row >> first_bit & (1 << number_format.bits) - 1)


def test_threads_convert_as_named(tmp_path):
    def inputs(one):
        codes = samples(one.source.format, one.target.format, isinstance(one.target.format, Integer))
        return [codes[2 * thread : 2 * thread + one.source.lanes] for thread in range(THREADS)]

    rows = [
        sum(
            code << 64 * thread + lane * one.source.format.bits
            for thread, codes in enumerate(inputs(one))
            for lane, code in enumerate(codes)
        )
        for one in OF_THREADS
    ]
    results = converted(tmp_path, THREADS_KERNEL, f"1, {THREADS}, 0", OF_THREADS, rows, "--enable-simt")
    assert len(results) > 200
    for one, row in zip(OF_THREADS, results, strict=True):
        target = one.target.format
        for thread, codes in enumerate(inputs(one)):
            got = [field(row, 64 * thread + lane * target.bits, target) for lane in range(one.target.lanes)]
            wanted = [expected(one, code, isinstance(target, Integer)) for code in codes]
            assert got == wanted * (one.target.lanes // one.source.lanes), f"{one.name} of {codes}"


def places(conversion, side):
    """The first bit of each element. The narrower side uses the part of each wide place that the layout names."""
    widest = max(conversion.source.format.bits, conversion.target.format.bits)
    bits, lanes = side.format.bits, side.lanes
    start = conversion.layout * bits * lanes if bits < widest else 0
    return [start + index // lanes * lanes * widest + index % lanes * bits for index in range(8 * ROW_BYTES // widest)]


def test_registers_convert_as_named(tmp_path):
    def inputs(one):
        source, target = one.source.format, one.target.format
        wraps = isinstance(source, Integer) and isinstance(target, Integer) and target.bits < source.bits
        return samples(source, target, one.saturates or wraps)[: len(places(one, one.source))]

    rows = [
        sum(code << at for code, at in zip(inputs(one), places(one, one.source), strict=True)) for one in OF_REGISTERS
    ]
    results = converted(tmp_path, REGISTERS_KERNEL, "1, 0", OF_REGISTERS, rows)
    assert len(results) > 400
    for one, row in zip(OF_REGISTERS, results, strict=True):
        target, used = one.target.format, places(one, one.target)
        assert [field(row, at, target) for at in used] == [
            expected(one, code, one.saturates) for code in inputs(one)
        ], one.name
        assert row & ~sum((1 << target.bits) - 1 << at for at in used) == 0, f"{one.name} leaves other lanes zero"

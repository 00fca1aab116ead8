/* SPDX-License-Identifier: MIT */
/*
 * Invented counts, under the codes in Linux 6.12's event files, and the percentages that the formulas
 * in those files give for them. The general counters' events agree with the metrics register.
 */
#ifndef SEP_TESTS_TOPDOWN_KNOWN_H
#define SEP_TESTS_TOPDOWN_KNOWN_H

#include "events/topdown.h"

struct known {
	struct {
		uint64_t code;
		double count;
	} counts[32];
	double percent[TOPDOWN_NODES]; /* 0 for a node that it lacks */
};

/* clang-format off */
static const struct known skylake = {
	{
		{ 0x3c, 10000 }, { 0xc0, 9100 }, { 0x19c, 5300 }, { 0x400019c, 890 },
		{ 0x10e, 11300 }, { 0x2c2, 9700 }, { 0x4c2, 610 }, { 0x10d, 170 }, { 0x13c, 100 },
		{ 0xc5, 31 }, { 0x10401c3, 7 }, { 0x140014a3, 1900 }, { 0x40004a3, 3100 },
		{ 0x40a6, 230 }, { 0x2a6, 1300 }, { 0x4a6, 1700 }, { 0x23c, 100 },
	},
	{
		[TOPDOWN_FRONTEND] = 13.250, [TOPDOWN_FETCH_LATENCY] = 8.900,
		[TOPDOWN_FETCH_BANDWIDTH] = 4.350, [TOPDOWN_BAD_SPECULATION] = 5.700,
		[TOPDOWN_BRANCH_MISPREDICTS] = 4.650, [TOPDOWN_MACHINE_CLEARS] = 1.050,
		[TOPDOWN_BACKEND] = 56.800, [TOPDOWN_MEMORY] = 23.994, [TOPDOWN_CORE] = 32.806,
		[TOPDOWN_RETIRING] = 24.250, [TOPDOWN_LIGHT] = 21.225, [TOPDOWN_HEAVY] = 3.025,
	},
};

static const struct known skylake_smt = {
	{
		{ 0x3c, 10000 }, { 0xc0, 9100 }, { 0x19c, 5300 }, { 0x400019c, 890 },
		{ 0x10e, 11300 }, { 0x2c2, 9700 }, { 0x4c2, 610 }, { 0x10d, 170 }, { 0x13c, 100 },
		{ 0xc5, 31 }, { 0x10401c3, 7 }, { 0x140014a3, 1900 }, { 0x40004a3, 3100 },
		{ 0x40a6, 230 }, { 0x2a6, 1300 }, { 0x4a6, 1700 }, { 0x23c, 30 },
	},
	{
		[TOPDOWN_FRONTEND] = 20.385, [TOPDOWN_FETCH_LATENCY] = 13.692,
		[TOPDOWN_FETCH_BANDWIDTH] = 6.692, [TOPDOWN_BAD_SPECULATION] = 8.769,
		[TOPDOWN_BRANCH_MISPREDICTS] = 7.154, [TOPDOWN_MACHINE_CLEARS] = 1.615,
		[TOPDOWN_BACKEND] = 33.538, [TOPDOWN_MEMORY] = 13.570, [TOPDOWN_CORE] = 19.968,
		[TOPDOWN_RETIRING] = 37.308, [TOPDOWN_LIGHT] = 32.654, [TOPDOWN_HEAVY] = 4.654,
	},
};

static const struct known ice_lake = {
	{
		{ 0x400, 50000 }, { 0x8000, 14000 }, { 0x8100, 6000 }, { 0x8200, 11000 },
		{ 0x8300, 19000 }, { 0x1a4, 50000 }, { 0x19c, 11000 }, { 0x2a4, 19000 },
		{ 0x2c2, 14000 }, { 0x100d, 370 }, { 0x500019c, 1300 }, { 0xc5, 31 },
		{ 0x10401c3, 7 }, { 0x140014a3, 1900 }, { 0x40004a3, 3100 }, { 0x20040a6, 230 },
		{ 0x2a6, 1300 }, { 0x4a6, 1700 }, { 0x104010d, 43 }, { 0x10e, 17000 },
		{ 0x3079, 830 }, { 0x479, 4700 }, { 0x156, 1500 }, { 0x1000156, 1100 },
	},
	{
		[TOPDOWN_FRONTEND] = 21.260, [TOPDOWN_FETCH_LATENCY] = 12.260,
		[TOPDOWN_FETCH_BANDWIDTH] = 9.000, [TOPDOWN_BAD_SPECULATION] = 12.310,
		[TOPDOWN_BRANCH_MISPREDICTS] = 10.042, [TOPDOWN_MACHINE_CLEARS] = 2.268,
		[TOPDOWN_BACKEND] = 38.430, [TOPDOWN_MEMORY] = 16.031, [TOPDOWN_CORE] = 22.399,
		[TOPDOWN_RETIRING] = 28.000, [TOPDOWN_LIGHT] = 24.250, [TOPDOWN_HEAVY] = 3.750,
	},
};

static const struct known golden_cove = {
	{
		{ 0x400, 50000 }, { 0x8000, 14000 }, { 0x8100, 6000 }, { 0x8200, 11000 },
		{ 0x8300, 19000 }, { 0x1a4, 50000 }, { 0x19c, 11000 }, { 0x2a4, 19000 },
		{ 0x2c2, 14000 }, { 0x10ad, 370 }, { 0x600019c, 1300 }, { 0x8400, 2300 },
		{ 0x8500, 4100 }, { 0x8600, 7800 }, { 0x8700, 12700 }, { 0x1c2, 2300 },
		{ 0x8a4, 4100 }, { 0x10a4, 12700 },
	},
	{
		[TOPDOWN_FRONTEND] = 21.260, [TOPDOWN_FETCH_LATENCY] = 14.860,
		[TOPDOWN_FETCH_BANDWIDTH] = 6.400, [TOPDOWN_BAD_SPECULATION] = 12.740,
		[TOPDOWN_BRANCH_MISPREDICTS] = 8.200, [TOPDOWN_MACHINE_CLEARS] = 4.540,
		[TOPDOWN_BACKEND] = 38.000, [TOPDOWN_MEMORY] = 25.400, [TOPDOWN_CORE] = 12.600,
		[TOPDOWN_RETIRING] = 28.000, [TOPDOWN_LIGHT] = 23.400, [TOPDOWN_HEAVY] = 4.600,
	},
};

static const struct known gracemont = {
	{
		{ 0x3c, 10000 }, { 0x7271, 7900 }, { 0x8d71, 3100 }, { 0x473, 4300 },
		{ 0x373, 1300 }, { 0x174, 2900 }, { 0x71, 11000 }, { 0x74, 19000 },
		{ 0xc2, 14000 },
	},
	{
		[TOPDOWN_FRONTEND] = 22.000, [TOPDOWN_FETCH_LATENCY] = 15.800,
		[TOPDOWN_FETCH_BANDWIDTH] = 6.200, [TOPDOWN_BAD_SPECULATION] = 12.000,
		[TOPDOWN_BRANCH_MISPREDICTS] = 8.600, [TOPDOWN_MACHINE_CLEARS] = 2.600,
		[TOPDOWN_BACKEND] = 38.000, [TOPDOWN_CORE] = 5.800, [TOPDOWN_RETIRING] = 28.000,
		[TOPDOWN_RESOURCES] = 32.200,
	},
};

static const struct known crestmont = {
	{
		{ 0x3c, 10000 }, { 0x7271, 7900 }, { 0x8d71, 3100 }, { 0x473, 4300 },
		{ 0x373, 1300 }, { 0x174, 2900 }, { 0x71, 11000 }, { 0x74, 29000 },
		{ 0x72, 14000 }, { 0x73, 5600 },
	},
	{
		[TOPDOWN_FRONTEND] = 18.333, [TOPDOWN_FETCH_LATENCY] = 13.167,
		[TOPDOWN_FETCH_BANDWIDTH] = 5.167, [TOPDOWN_BAD_SPECULATION] = 9.333,
		[TOPDOWN_BRANCH_MISPREDICTS] = 7.167, [TOPDOWN_MACHINE_CLEARS] = 2.167,
		[TOPDOWN_BACKEND] = 48.333, [TOPDOWN_CORE] = 4.833, [TOPDOWN_RETIRING] = 23.333,
		[TOPDOWN_RESOURCES] = 43.500,
	},
};

static const struct known zen_4_known = {
	{
		{ 0x76, 10000 }, { 0x1000001a0, 11000 }, { 0x100001ea0, 19000 },
		{ 0x1000060a0, 9700 }, { 0x7aa, 20300 }, { 0xc1, 14000 }, { 0xc3, 31 },
		{ 0xa2d6, 2300 }, { 0x2d6, 3700 }, { 0x1000000c2, 830 }, { 0x1060001a0, 1300 },
		{ 0x96, 7 },
	},
	{
		[TOPDOWN_FRONTEND] = 18.333, [TOPDOWN_FETCH_LATENCY] = 13.000,
		[TOPDOWN_FETCH_BANDWIDTH] = 5.333, [TOPDOWN_BAD_SPECULATION] = 10.500,
		[TOPDOWN_BRANCH_MISPREDICTS] = 8.566, [TOPDOWN_MACHINE_CLEARS] = 1.934,
		[TOPDOWN_BACKEND] = 31.667, [TOPDOWN_MEMORY] = 19.685, [TOPDOWN_CORE] = 11.982,
		[TOPDOWN_RETIRING] = 23.333, [TOPDOWN_LIGHT] = 21.950, [TOPDOWN_HEAVY] = 1.383,
		[TOPDOWN_SMT] = 16.167,
	},
};

static const struct known zen_5_known = {
	{
		{ 0x76, 10000 }, { 0x1000001a0, 11000 }, { 0x100001ea0, 19000 },
		{ 0x1000060a0, 9700 }, { 0x7aa, 20300 }, { 0xc1, 14000 }, { 0xc3, 31 },
		{ 0xa2d6, 2300 }, { 0x2d6, 3700 }, { 0x1000000c2, 830 }, { 0x1080001a0, 1100 },
		{ 0x19f, 7 },
	},
	{
		[TOPDOWN_FRONTEND] = 13.750, [TOPDOWN_FETCH_LATENCY] = 11.000,
		[TOPDOWN_FETCH_BANDWIDTH] = 2.750, [TOPDOWN_BAD_SPECULATION] = 7.875,
		[TOPDOWN_BRANCH_MISPREDICTS] = 6.424, [TOPDOWN_MACHINE_CLEARS] = 1.451,
		[TOPDOWN_BACKEND] = 23.750, [TOPDOWN_MEMORY] = 14.764, [TOPDOWN_CORE] = 8.986,
		[TOPDOWN_RETIRING] = 17.500, [TOPDOWN_LIGHT] = 16.462, [TOPDOWN_HEAVY] = 1.038,
		[TOPDOWN_SMT] = 12.125,
	},
};
/* clang-format on */

#endif

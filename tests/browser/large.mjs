// SPDX-License-Identifier: MIT
// Pages that have to fit: they stay under 5 MB, say what they gave up, and keep their figures.
import { deepEqual, equal, match, ok } from 'node:assert/strict';
import { statSync } from 'node:fs';

import {
	MAX_PAGE_BYTES, START_NS, browser, grouped, pageOpen, rangeType, reportRows, sameRows, tableRead, traceMake,
} from './common.mjs';

/** Functions and processes, each with one sample and a name that does not compress. */
const RARE = 21000;

let seed = 1;

function nameDraw() {
	return Array.from({ length: 50 }, () => (seed = seed * 48271 % 2147483647).toString(36)).join('');
}

export const checks = {
	async 'what is rare is pooled, and totals stay exact'() {
		traceMake('make-trace', [], [
			'stacks|1', 'waits|2', 'event|cycles|1|3', 'session|1|1|app', 'module|1|1|/bin/app|A', 'mapping|1',
			...['main', 'middle', 'leaf'].map((name, i) => `symbol|1|${i}|1|${name}`), 'location|1|2||leaf.c|1',
			'thread|7|7|1|app|app', 'stack|0|0|1:0', 'samples|1000|1|1', `wait|${START_NS + 123456e3}|${17e9}|254|2`,
			...Array.from({ length: RARE }, (_, i) => i + 10).flatMap(i => [
				`symbol|1|${i}|1|${nameDraw()}`, `location|1|${i}||rare.c|${i}`, `thread|${i}|${i}|${i}|job|job`,
				...i % 2 ? [`stack|0|0|1:1|1:${i}|1:0`, 'samples|1|2|1'] : ['stack|0|0|1:0', `samples|1|${i}|1`]]),
			'end',
		]);
		await pageOpen();
		ok(statSync('page.html').size < MAX_PAGE_BYTES);
		match(await browser.text('#trust'), /functions, lines, threads and processes with fewer than 2 samples.*\[pruned\]/);
		sameRows(await tableRead('functions', 'Self', 'Total', 'Samples', 'Function'), [
			...reportRows('--sort', 'total', '--limit', '3').map(row =>
				[`${row.percent.toFixed(1)}%`, `${(row.total_samples / (RARE + 1000) * 100).toFixed(1)}%`, grouped(row.samples), row.function]),
			['47.7%', '≥47.7%', '10,500', '[rare functions]']]);
		sameRows(await tableRead('lines', 'Samples', 'Line'), [['10,500', 'leaf.c:1'], ['10,500', '[rare lines]']]);
		await browser.choose('process', '[rare processes]');
		match(await browser.text('#selected'), /^21,000 samples/);
	},

	async 'under a filter, a total that pruning may have lowered is marked'() {
		await browser.click('#reset');
		await rangeType('0', '3.2');
		const rows = await tableRead('functions', 'Function', 'Total', 'Samples');
		deepEqual(rows.find(([name]) => name === 'middle'), ['middle', '≥31.3%', '1,000']);
		deepEqual(rows.find(([name]) => name === 'leaf')?.[2], grouped(reportRows('--time', '0-3.2', '--limit', '1')[0].samples));
	},

	async 'longer slices keep a wait\'s time where it was'() {
		match(await browser.text('#footer'), /slices of 160 ms/);
		await browser.choose('event', 'blocked');
		for (const [from, until, expected] of [['0', '0.16', '1 wait, 36.5 ms'], ['0.16', '0.48', '0 waits, 320 ms'], ['0.48', '16.96', '0 waits, 16.5 s'], ['16.96', '20', '0 waits, 163 ms']]) {
			await browser.click('#reset');
			await rangeType(from, until);
			equal(await browser.text('#selected'), expected);
		}
	},
};

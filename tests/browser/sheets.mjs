// SPDX-License-Identifier: MIT
// The tabs of top-down, metrics, memory and branches.
import { deepEqual, equal, match, ok } from 'node:assert/strict';
import { readFileSync } from 'node:fs';

import { browser, pageOpen, tableRead, traceMake } from './common.mjs';

const SCRIPT = readFileSync(decodeURIComponent(new URL('../traces/precise.script', import.meta.url).pathname), 'latin1');

/** @param {(script: string) => string} change */
const keptMake = change => traceMake('make-trace', [], [change(SCRIPT)]);
const openTab = () => browser.texts('#sheet-tabs [aria-pressed=true]');

export const checks = {
	async 'a preset\'s page begins with its tab, which has the report\'s figures'() {
		keptMake(script => script);
		await pageOpen();
		deepEqual(await openTab(), ['Memory']);
		deepEqual((await tableRead('objects', 'Latency', 'Cycles', 'Mostly from', 'Object', 'Costliest access')).slice(0, 2),
			[['74.1%', '250', 'DRAM', 'table', 'walk (app.c:21)'], ['7.4%', '40', 'L2', '[heap]', 'walk']]);
		deepEqual(await tableRead('nodes', 'Loads'), [['89.5%'], ['10.5%']]);
	},

	async 'a contended line shows who uses its bytes'() {
		deepEqual(await tableRead('cache-lines', 'Sharing', 'Data'), [['false sharing', 'hits, misses'], ['true sharing', 'total']]);
		deepEqual(await tableRead('line-parts', 'Offset', 'By'), [['0', 'thread 7, CPU 0'], ['8', 'thread 8, CPU 1']]);
		deepEqual(await browser.run(() => Array.from(document.querySelectorAll('.bytes i'), mark => /** @type {HTMLElement} */ (mark).style.left)),
			['0%', '12.5%']);
		await browser.click('#cache-lines tbody tr', '25.0%');
		deepEqual(await tableRead('line-parts', 'By', 'Data'), [['2 threads, CPU 0-1', 'total']]);
	},

	async 'a row leads to its function, under an event that has it'() {
		await browser.click('#accessors tbody tr', '14.8%');
		equal(await browser.text('#focus-name'), 'count');
	},

	async 'the other tabs have branches, metrics and top-down'() {
		await browser.click('#sheet-tabs button', 'Branches');
		deepEqual(await tableRead('mispredicted', 'Taken', 'From', 'To'), [['33.3%', 'choose+0x10 (app.c:41)', 'choose+0x30']]);
		await browser.click('#sheet-tabs button', 'Metrics');
		deepEqual((await tableRead('metrics-0', 'ipc', 'Function')).slice(0, 2), [['0.50', 'walk'], ['2.00', 'choose']]);
		await browser.click('#sheet-tabs button', 'Top-down');
		deepEqual(await tableRead('topdown-0', 'Back end', 'Bound by'), [['70.0%', 'Back end'], ['~10.0%', 'Front end'], ['~50.0%', 'too few samples']]);
		await browser.click('#topdown-0 tbody tr', '25.0%');
		match(await browser.text('.verdict'), /bound by the front end: 60%/);
		await browser.click('#sheet-tabs button', 'Top-down');
		deepEqual(await openTab(), []);
	},

	async 'names of data stay text, and the command\'s filters apply'() {
		keptMake(script => script.replace('|misses', '|</script><img src=x>').replace('preset|memory', 'preset|hotspots'));
		await pageOpen('--memory', '--cpu', '1');
		deepEqual(await tableRead('objects', 'Object'), [['</script><img src=x>'], ['total']]);
		deepEqual(await browser.texts('#sheets img'), []);
	},

	async 'a page without such data has none of their scripts'() {
		traceMake('make-trace', [], ['event|cycles|1|3', 'session|1|1|app', 'thread|7|7|1|app|app', 'samples|1|1|1', 'end']);
		await pageOpen();
		ok(!readFileSync('page.html', 'latin1').includes('memoryFill'));
		deepEqual(await browser.texts('#sheets'), []);
	},
};

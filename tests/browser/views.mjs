// SPDX-License-Identifier: MIT
// Every view of one trace, used by mouse and by keys, beside sep report.
import { deepEqual, equal, match, notEqual, ok } from 'node:assert/strict';

import {
	START_NS, browser, functionsExpect, grouped, lanePoint, laneTip, pageOpen, rangeRead, rangeType, report,
	reportRows, sameRows, tableRead, traceMake,
} from './common.mjs';

const CONTAINER = 'c0ffee'.repeat(10);

// One second: a server that parses, then walks a tree, and a tool in a container that copies.
const SCRIPT = [
	'stacks|1', 'event|cycles|1000|3', 'event|misses|10|3', 'session|1|1|./server', 'uncore|1|Test',
	'module|1|1|/bin/server|S', 'module|2|1|/bin/tool|T', 'module|3|2',
	...['main', 'parse', 'walk', 'leaf'].map((name, i) => `symbol|1|${0x100 * (i + 1)}|0x100|${name}`),
	'symbol|1|0x500|0x100|twin', 'symbol|1|0x600|0x100|twin', 'symbol|2|0x100|0x100|copy', 'symbol|3|0x100|0x100|clear_page',
	'location|1|0x210|token|/src/lex.h|7||/src/parse.c|88', 'location|1|0x220||/src/parse.c|91', 'location|1|0x410||/src/leaf.c|3',
	'traffic|60|10|100/50|10/10', 'traffic|10|10|9000/1000|disturbed', 'traffic|29|10|9000/1000|4000/2000',
	'thread|10|10|1|server|server', 'place|0|0|/init.scope', 'mapping|1',
	'stack|0|0|1:0x110', 'samples|300|0x210|1000', 'samples|100|0x220|3000', 'samples|7|0x510|1000', 'samples|3|0x610|1000',
	'thread|10|11|1|walker|server', 'place|0|0|/init.scope',
	'stack|0|0|1:0x310|1:0x310|1:0x110', 'samples|190|0x410|1000', 'stack|2|0|1:0x310', 'samples|50|0x410|1000',
	'stack|0|0|1:0x110', 'samples|250|0x310|1000', 'samples|60|0x410|10|1', 'samples|40|0x220|10|1',
	'thread|20|20|2|tool|tool', `place|1|1|/docker/x|${CONTAINER}`, 'cpu|1', 'rewind|400',
	'mapping|2', 'stack|0|0', 'samples|333|0x110|1000', 'mapping|3', 'stack|0|0|2:0x110', 'samples|66|0x110|1000|0|1', 'samples|1|0x900|1000|0|1',
	`mark|${START_NS + 4e8}|walking`, `mark|${START_NS + 6e8}|copying`, `gap|1|1|${START_NS + 2e8}|${START_NS + 25e7}|50`,
	'totals|0|1000|1000|0|0|0|0', 'totals|1|450|400|50|0|0|0', 'end',
];

/** The frames from the top down, with their widths in percent. */
function framesRead() {
	return browser.run(() => Array.from(document.querySelectorAll('#frames [role=treeitem]'),
		frame => `${frame.getAttribute('aria-level')} ${frame.textContent} ${Math.round(parseFloat(/** @type {HTMLElement} */ (frame).style.width))}`));
}

/** @param {string} id */
function focusOn(id) {
	return browser.run(name => document.getElementById(name)?.focus(), id);
}

export const checks = {
	async 'the top says what ran, what matters, and every warning of the report'() {
		traceMake('make-trace', [], SCRIPT);
		await pageOpen();
		equal(await browser.text('#title'), report().split('\n')[0]);
		match(await browser.text('#machine'), /testhost.*Synthetic CPU.*6\.1\.0-test/);
		const findings = await browser.text('#findings li'), trust = await browser.text('#trust');
		match(findings, /^parse is the hottest function, with 40\.0% of cycles\. Then come copy \(22\.2%\) and walk \(16\.7%\)/);
		match(findings, /peaked at 16\.0 GB\/s\. .* copy had /);
		const { warnings } = JSON.parse(report('--format', 'json'));
		deepEqual(warnings.map((/** @type {{kind: string}} */ { kind }) => kind), ['lost', 'cut-stacks', 'unnamed']);
		for (const { message, remedy } of warnings)
			ok(trust.includes(message) && trust.includes(remedy ?? ''), message);
	},

	async 'functions and lines have the figures of the report, with and without inlined functions'() {
		for (const option of ['--no-inline', '--inline']) {
			await functionsExpect('-e', 'cycles', option);
			sameRows(await tableRead('lines', 'Samples', 'Line'), reportRows('-e', 'cycles', '--by', 'line', option)
				.filter(row => row.line && row.samples).map(row => [grouped(row.samples), `${row.file?.replace('/src/', '')}:${row.line}`]));
			await browser.click('#inlined');
		}
	},

	async 'callers and callees are those of the report, also in a recursion'() {
		await browser.click('#functions td', 'walk');
		for (const [id, title] of [['callers', 'Caller'], ['callees', 'Callee']])
			sameRows(await tableRead(id, 'Samples', title),
				reportRows('-e', 'cycles', `--${id}`, 'walk').map(row => [grouped(row.total_samples), row.function]));
		await browser.click('#callees td', 'leaf');
		deepEqual(await tableRead('focus-lines', 'Samples', 'Line'), [['240', 'leaf.c:3']]);
	},

	async 'a table sorts by any column, either way'() {
		const first = async () => (await tableRead('functions', 'Function'))[0][0];

		for (const [title, name] of [['Total', 'main'], ['Function', '[kernel]+0x900'], ['Function', 'walk'], ['Self', 'parse']]) {
			await browser.click('#functions th button', title);
			equal(await first(), name);
		}
	},

	async 'dragging filters everything, and a click undoes it'() {
		await browser.drag(await lanePoint('CPU 0', 0.8), await lanePoint('CPU 0', 0.45));
		const range = await rangeRead(), [from, until] = range.split('-').map(Number);
		ok(Math.abs(from - 0.45) < 0.005 && Math.abs(until - 0.8) < 0.005, range);
		await functionsExpect('-e', 'cycles', '--time', range);
		deepEqual(await tableRead('lines', 'Line'), [['leaf.c:3']]);
		ok(!(await framesRead()).join().includes('parse'));
		await browser.click('#time-in');
		match(await browser.text('#ticks span'), /^0\.(45|5) s/);
		await browser.click('#time-out');
		await browser.click('.lane canvas');
		await functionsExpect('-e', 'cycles');
	},

	async 'bandwidth, marks and lost spans are on the same axis'() {
		match(await laneTip('Socket 0', 0.3), /read: 100 MB\/s\nwrite: 50 MB\/s/);
		match(await laneTip('Socket 1', 0.65), /not counted/);
		match(await laneTip('CPU 1', 0.22), /CPU 1: 50 samples lost/);
		ok(!(await laneTip('CPU 0', 0.22)).includes('lost'));
		ok(Math.abs((await browser.box('#marks a', 'copying')).left - (await lanePoint('CPU 0', 0.6)).x) < 2);
		await browser.click('#marks a', 'walking');
		equal(await rangeRead(), '0.4-0.6');
		await rangeType('0.75', '0.95');
		deepEqual((await browser.texts('.lane .faint')).slice(1, 3), ['10.0 GB/s', '6.0 GB/s']);
		await browser.click('#reset');
	},

	async 'event, process, container, CPU and thread filter as the options do'() {
		for (const [id, text, ...options] of [['process', 'server 10', '-p', '10'], ['process', 'tool –', '-p', 'tool'],
			['container', 'c0ffee', '--container', 'c0ffee'], ['container', '[host]', '--container', 'host']]) {
			await browser.choose(id, text);
			await functionsExpect('-e', 'cycles', ...options);
			await browser.click('#reset');
		}
		await browser.click('.lane > div', 'CPU 1');
		await functionsExpect('-e', 'cycles', '--cpu', '1');
		await browser.click('#chips button');
		await browser.click('#by-thread');
		await browser.click('.lane > div', 'walker');
		await functionsExpect('-e', 'cycles', '--thread', 'walker');
		await browser.choose('event', 'misses');
		await functionsExpect('-e', 'misses', '--thread', 'walker');
		await browser.choose('event', 'cycles');
		await browser.click('#reset');
	},

	async 'the flame graph zooms and inverts'() {
		deepEqual((await framesRead()).slice(0, 4), ['1 all 100', '2 main 70', '2 copy 27', '2 [cut: broken] 3']);
		await browser.click('#frames div', 'walk');
		deepEqual(await framesRead(), ['1 all 100', '2 main 100', '3 walk 100', '4 walk 43', '5 leaf 43']);
		equal(await browser.text('#focus-name'), 'walk');
		await browser.click('#invert');
		await browser.click('#frames div', 'leaf');
		deepEqual(await framesRead(), ['1 all 100', '2 leaf 100', '3 walk 100', '4 walk 79', '4 [cut: broken] 21', '5 main 79']);
		await browser.click('#top-down');
	},

	async 'a search marks frames, narrows the tables, and counts a sample once'() {
		await browser.press('/', ...'WAL');
		deepEqual(await browser.texts('#frames .match'), ['walk', 'walk', 'walk']);
		equal(await browser.text('#matches'), 'Matches: 32.7% (490 samples)');
		deepEqual(await tableRead('functions', 'Function'), [['walk']]);
		await browser.press('Escape', ...'/^(leaf|copy)$/');
		deepEqual(await tableRead('functions', 'Function'), [['copy'], ['leaf']]);
		await browser.press('Escape');
		equal(await browser.text('#matches'), '');
	},

	async 'the keyboard alone chooses a range, a lane, a frame and a function'() {
		await pageOpen('-e', 'cycles');
		await browser.press('/', 'Tab', 'Tab', 'Tab', 'ArrowRight', 'ArrowRight', 'Shift+ArrowRight');
		equal(await rangeRead(), '0.0255-0.153');
		await functionsExpect('-e', 'cycles', '--time', '0.0255-0.153');
		await browser.press('Escape', 'ArrowDown', 'ArrowDown', 'Enter');
		await functionsExpect('-e', 'cycles', '--cpu', '1');
		await browser.press('c');
		await focusOn('flame');
		await browser.press('ArrowDown', 'ArrowRight', 'Enter');
		deepEqual((await framesRead()).slice(0, 3), ['1 all 100', '2 copy 100', '3 clear_page 17']);
		await browser.press('Escape', 'i');
		equal((await framesRead())[1], '2 parse 40');
		await browser.press(...Array(6).fill('Tab'), 'ArrowDown', 'ArrowDown', 'Enter');
		equal(await browser.text('#focus-name'), 'walk');
	},

	async 'the text of a frame can be selected, which does not zoom'() {
		const before = await framesRead(), { left, y } = await browser.box('#frames div', 'parse');

		await browser.drag({ x: left + 2, y }, { x: left + 90, y });
		equal(await browser.run(() => String(getSelection())), 'parse');
		deepEqual(await framesRead(), before);
	},

	async 'it is dark if the system is, until told otherwise'() {
		const colour = () => browser.run(() => getComputedStyle(document.body).backgroundColor), light = await colour();

		await browser.send('Emulation.setEmulatedMedia', { features: [{ name: 'prefers-color-scheme', value: 'dark' }] });
		await pageOpen('--process', 'server', '--time', '0.1-0.5', '--inline', '-e', 'cycles');
		notEqual(await colour(), light);
		await browser.press('d');
		equal(await colour(), light);
	},

	async 'the options of the command hold, and the page says so'() {
		await functionsExpect('--process', 'server', '--time', '0.1-0.5', '--inline', '-e', 'cycles');
		match(await browser.text('#trust'), /Filtered by --process server --time 0\.1-0\.5 --event cycles: 400 of 1,400 samples/);
		deepEqual(await browser.texts('#event option'), ['cycles']);
		equal(await rangeRead(), '0.1-0.5');
		await pageOpen('--no-inline');
		equal((await browser.box('#inlined')).width, 0);
	},
};
